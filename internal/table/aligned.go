package table

import (
	"strings"
	"text/tabwriter"
)

// Aligned collects text for a terminal, and lines up the cells that tabs part.
type Aligned struct {
	*tabwriter.Writer
	text strings.Builder
}

// NewAligned returns an empty text.
func NewAligned() *Aligned {
	a := new(Aligned)
	a.Writer = tabwriter.NewWriter(&a.text, 0, 0, 2, ' ', 0)
	return a
}

// String ends the text and returns it.
func (a *Aligned) String() string {
	_ = a.Flush() // a Builder never fails
	return a.text.String()
}
