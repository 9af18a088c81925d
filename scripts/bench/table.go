//go:build linux

package main

import (
	"fmt"
	"strings"
)

const tableHead = `| Case | Time | In Y | Target | Met | Per arc or row | Peak | Device reads; writes | Over the limit |
|---|--:|--:|---|---|--:|--:|--:|---|
`

// row formats a result, and counts it.
func (b *bench) row(c benchmark, r *result) string {
	if r.err != nil {
		b.failed++
		return cells(c.name, "", "", r.err.Error(), "**failed**", "", "", "", "")
	}
	var targets, met []string
	for _, v := range r.met {
		if targets = append(targets, v.text); v.met {
			b.met, met = b.met+1, append(met, "yes")
		} else {
			b.missed, met = b.missed+1, append(met, "**no**")
		}
	}
	var perRow, device, overLimit string
	if c.part == nil {
		device = fmt.Sprintf("%.0f; %.0f MB", max(r.read, 0)/1e6, max(r.written, 0)/1e6)
	}
	if r.rows > 0 {
		perRow = duration(r.seconds / r.rows)
	}
	if r.limit > 0 {
		overLimit = fmt.Sprintf("%.1f × %s", r.seconds/r.limit, r.against)
	}
	return cells(c.name, duration(r.seconds), ratio(r.seconds/b.y), strings.Join(targets, "; "), strings.Join(met, "; "),
		perRow, fmt.Sprintf("%.0f MiB", r.peak/(1<<20)), device, overLimit)
}

func cells(texts ...string) string {
	for i, text := range texts {
		texts[i] = strings.NewReplacer("|", `\|`, "\n", " ").Replace(text)
	}
	return "| " + strings.Join(texts, " | ") + " |"
}

// digits writes three significant digits or more, without an exponent.
func digits(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

func duration(seconds float64) string {
	units := []string{"s", "ms", "µs", "ns"}
	for ; seconds > 0 && seconds < 1 && len(units) > 1; units = units[1:] {
		seconds *= 1000
	}
	return digits(seconds) + " " + units[0]
}

func ratio(y float64) string {
	if y > 0 && y < 1 {
		return "Y/" + digits(1/y)
	}
	return digits(y) + " Y"
}
