// Package report renders a run as one HTML page that needs nothing else: its
// charts are inline SVG, and it has no script, link or outside resource.
//
// Names of nodes and classes come from the open web. They reach the page only
// through html/template, as text, and the page's own policy forbids loading anything.
package report

import (
	_ "embed" // the page's template and style
	"fmt"
	"html/template"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate/model"
)

// Page is what a report shows. A part that is left empty says so on the page.
type Page struct {
	Run       int
	Time      time.Time
	Published bool
	Missed    []string // gates
	Summary   []string // the lines in which the run said what it did
	Nodes     int64
	Arcs      int64

	Classes  []string
	Counts   []int64 // of the nodes of each class
	Positive int     // the class of interest, or -1

	HeldBack eval.Sample
	Model    *model.Model
	Moves    []float32    // the most that a probability moved, by round from 1
	Losses   []eval.Score // held-back log loss, by round from 1

	Changes  *Changes
	Suspects []Host
	Picture  *Picture
}

// Host is a node with its answer.
type Host struct {
	Name, Label string
	// P is the probability of the class of interest, or else of the label.
	P float32
}

// Changes compares a run with an earlier one.
type Changes struct {
	Since                              int
	Changed, Added, Dropped, Unchanged int64
	Moves                              []Move
	Largest                            []Change
}

// Move counts the nodes that went from one label to another. From is empty for
// added nodes, and To for dropped ones.
type Move struct {
	From, To string
	Nodes    int64
}

// Change is a node whose label changed.
type Change struct {
	Node, From, To string
	Move           eval.Score // of probability, from some classes to others
}

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string

	page = template.Must(template.New("page").Funcs(template.FuncMap{
		"count":   humanize.Comma,
		"percent": func(part, whole int64) string { return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1))) },
		"chance":  func(p float32) string { return strconv.FormatFloat(float64(p), 'f', 6, 32) },
		"text":    Text,
	}).Parse(pageText + `{{define "style"}}<style>` + styleText + `</style>{{end}}`))
)

// Write renders the page.
func (p *Page) Write(w io.Writer) error {
	return page.Execute(w, struct {
		*Page
		Scores   []score
		Quality  []chart
		Course   []chart
		Matrices []matrix
		Drawing  *drawing
	}{p, p.scores(), p.quality(), p.course(), p.matrices(), p.drawing()})
}

// Text returns a name that is safe to show: what could hide, reorder or move
// the text around it, on a page or a terminal, is spelled as an escape.
func Text(name string) string {
	var b strings.Builder
	for _, r := range name {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// colours is the number of colours that the style has.
const colours = 8

// Colour returns the style's colour for a label. The first, red, is that of the class of interest.
func (p *Page) Colour(label string) string {
	others := 0
	for class, name := range p.Classes {
		switch {
		case name == label && class == p.Positive:
			return "c0"
		case name == label && p.Positive < 0:
			return fmt.Sprint("c", (class+1)%colours)
		case name == label:
			return fmt.Sprint("c", 1+others%(colours-1))
		case class != p.Positive:
			others++
		}
	}
	return "none"
}

// Interest names the class of interest, or is empty.
func (p *Page) Interest() string {
	if p.Positive < 0 {
		return ""
	}
	return p.Classes[p.Positive]
}
