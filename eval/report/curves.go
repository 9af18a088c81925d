package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"kith.example/kith.git/eval"
	"kith.example/kith.git/propagate/model"
)

// guide is the colour of a line that only helps to read the others.
const guide = "guide"

type score struct {
	Name  string
	Value eval.Score
}

func (p *Page) scores() []score {
	if len(p.HeldBack.Truth) == 0 {
		return nil
	}
	tally := p.HeldBack.Tally()
	return []score{{"AUC", p.HeldBack.AUC()}, {"Accuracy", tally.Accuracy()}, {"Macro F1", tally.MacroF1()}, {"Log loss", tally.LogLoss()}}
}

// shown returns, rising, the class of interest and the commonest others, up to so many.
func (p *Page) shown(most int) []int {
	classes := make([]int, len(p.Classes))
	for class := range classes {
		classes[class] = class
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(p.Counts[b], p.Counts[a]) })
	if classes = classes[:min(most, len(classes))]; p.Positive >= 0 && !slices.Contains(classes, p.Positive) {
		classes[len(classes)-1] = p.Positive
	}
	slices.Sort(classes)
	return classes
}

// quality returns the ROC, precision-recall and calibration charts.
func (p *Page) quality() []chart {
	s := p.HeldBack
	if len(s.Truth) == 0 {
		return nil
	}
	roc := newChart("ROC", "Each class against the rest. The diagonal is a guess.", unit("false positive rate"), unit("true positive rate"))
	recall := newChart("Precision and recall", "What is caught, and how cleanly, as the threshold falls.", unit("recall"), unit("precision"))
	classes := p.shown(colours)
	if s.Classes == 2 {
		classes, roc.Caption = []int{p.oneOfTwo()}, "What is caught, against false alarms. The diagonal is a guess."
	}
	roc.add("", guide, []point{{0, 0}, {1, 1}})
	for _, class := range classes {
		name, ranked := p.Classes[class], s.Rank(class, 1)
		if !ranked.AUC.Defined() {
			continue
		}
		rates, precisions := curves(s, class)
		roc.add(fmt.Sprintf("%s: AUC %.3f", name, ranked.AUC), p.Colour(name), rates)
		recall.add(fmt.Sprintf("%s: average precision %.3f", name, ranked.AveragePrecision), p.Colour(name), precisions)
	}
	return []chart{roc, recall, p.calibration()}
}

// oneOfTwo returns the class that stands for both.
func (p *Page) oneOfTwo() int {
	if p.Positive < 0 {
		return 1
	}
	return p.Positive
}

// curves returns the points of a class's ROC and precision-recall curves: one for each distinct score.
func curves(s eval.Sample, class int) (roc, precisions []point) {
	chance := func(row int) float32 { return s.P[row*s.Classes+class] }
	order := make([]int, len(s.Truth))
	for row := range order {
		order[row] = row
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chance(b), chance(a)) })
	var hits, misses float64
	roc = []point{{0, 0}}
	for i, row := range order {
		if int(s.Truth[row]) == class {
			hits += float64(s.Weight(row))
		} else {
			misses += float64(s.Weight(row))
		}
		if hits+misses > 0 && (i == len(order)-1 || chance(order[i+1]) != chance(row)) {
			roc = append(roc, point{misses, hits})
		}
	}
	for i, at := range roc[1:] {
		// Precision holds over the recall that a step gains, as in the average precision.
		precision := at.y / (at.x + at.y)
		roc[i+1] = point{at.x / misses, at.y / hits}
		if roc[i+1].y > roc[i].y {
			precisions = append(precisions, point{roc[i].y, precision}, point{roc[i+1].y, precision})
		}
	}
	return roc, precisions
}

func (p *Page) calibration() chart {
	var (
		s    = p.HeldBack
		bins [10]struct{ rows, weight, said, right float64 }
		most float64
	)
	for row, truth := range s.Truth {
		chances, class := s.P[row*s.Classes:][:s.Classes], p.oneOfTwo()
		if s.Classes > 2 {
			class = eval.Likeliest(chances)
		}
		bin, weight := &bins[min(int(chances[class]*10), 9)], float64(s.Weight(row))
		bin.rows, bin.weight, bin.said = bin.rows+1, bin.weight+weight, bin.said+float64(weight*float64(chances[class]))
		if most = max(most, bin.rows); int(truth) == class {
			bin.right += weight
		}
	}
	of, colour := "the label", "c1"
	if s.Classes == 2 {
		of = p.Classes[p.oneOfTwo()]
		colour = p.Colour(of)
	}
	c := newChart("Calibration", "Honest probabilities lie on the diagonal. A larger dot holds more labels.", unit("stated probability"), unit("share that came true"))
	c.add("", guide, []point{{0, 0}, {1, 1}})
	var (
		points []point
		rows   []float64
	)
	for _, bin := range bins {
		if bin.weight > 0 {
			points, rows = append(points, point{bin.said / bin.weight, bin.right / bin.weight}), append(rows, bin.rows)
		}
	}
	l := c.add(fmt.Sprintf("%s: mean gap %.3f", of, s.Tally().CalibrationError()), colour, points)
	for i, at := range points {
		c.mark(l, at, 2+float64(5*math.Sqrt(rows[i]/most)), fmt.Sprintf("%g labels", rows[i]))
	}
	return c
}

// course returns the charts of convergence.
func (p *Page) course() (charts []chart) {
	byRound := func(title, caption string, y axis, values []float64) {
		c := newChart(title, caption, whole("round", 1, len(values), strconv.Itoa), y)
		var points []point
		for i, value := range values {
			points = append(points, point{float64(i + 1), value})
		}
		l := c.add("", "c1", points)
		for _, at := range points {
			c.mark(l, at, 2.5, fmt.Sprint("round ", at.x))
		}
		charts = append(charts, c)
	}
	if len(p.Moves) > 0 {
		const least = 1e-8 // stands for no move at all
		var powers []float64
		for _, move := range p.Moves {
			powers = append(powers, math.Log10(max(float64(move), least)))
		}
		y := whole("largest move", min(int(math.Floor(slices.Min(powers))), -1), 0, func(power int) string { return fmt.Sprint(math.Pow10(power)) })
		byRound("Movement", "The most that any node's probability moved in each round.", y, powers)
	}
	var losses []float64
	for _, loss := range p.Losses {
		if loss.Defined() {
			losses = append(losses, float64(loss))
		}
	}
	if len(losses) > 0 {
		y := linear("log loss", 0, max(slices.Max(losses)*1.1, 1e-3))
		byRound("Held-back loss", "How well each round predicted hidden labels. Lower is better.", y, losses)
	}
	return charts
}

// matrix is a fitted matrix as the template draws it.
type matrix struct {
	Title, Caption string
	Classes        []string
	Rows           [][]cell
}

type cell struct {
	Text  string
	Shade int // from 0 to 9
}

func (p *Page) matrices() (all []matrix) {
	const mostClasses = 12
	if p.Model == nil {
		return nil
	}
	classes := p.shown(mostClasses)
	add := func(title, caption string, values [][]float64) {
		m := matrix{Title: title, Caption: caption}
		for _, a := range classes {
			var row []cell
			for _, b := range classes {
				row = append(row, cell{fmt.Sprintf("%.3f", values[a][b]), min(int(values[a][b]*10), 9)})
			}
			m.Classes, m.Rows = append(m.Classes, p.Classes[a]), append(m.Rows, row)
		}
		if len(classes) < len(p.Classes) {
			m.Caption += fmt.Sprintf(" The %d commonest of %d classes.", len(classes), len(p.Classes))
		}
		all = append(all, m)
	}
	for _, link := range p.Model.Links {
		title := link.Type + " links"
		if link.Type == model.AnyType {
			title = "links of any type"
		}
		add(title, "", link.Matrix)
	}
	if p.Model.Confusion != nil {
		add("the classifier's errors", "A column is the class that the prior names.", p.Model.Confusion)
	}
	return all
}
