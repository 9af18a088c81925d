package format

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"kith.example/kith.git/internal/curve"
)

// numberStyle says what a file's other numbers tell about 1,234 and 1.234.
type numberStyle uint8

const (
	decimalPoint numberStyle = iota // 1.234 is a fraction; 1,234 is ambiguous
	decimalComma                    // 1,234 is a fraction; 1.234 is ambiguous
	groupComma                      // 1.234 is a fraction; 1,234 is a whole number
)

var (
	commaFraction = regexp.MustCompile(`^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+([eE][+-]?\d+)?$`)
	commaGroups   = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	pointGroups   = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(\.\d{3})+$`)
	spaceGroups   = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
	dropSpaces    = strings.NewReplacer(" ", "", "'", "", "\u00a0", "", "\u202f", "")
)

func styleOf(sample []sampleRow, separator byte) numberStyle {
	style := decimalPoint
	for _, row := range sample {
		for _, cell := range row.cells {
			if !strings.Contains(cell, ",") {
				if separator == ',' && strings.Contains(cell, ".") && looksNumeric(cell) {
					style = groupComma
				}
				continue
			}
			cell = dropSpaces.Replace(strings.TrimSuffix(cell, "%"))
			switch fraction, groups := commaFraction.MatchString(cell), commaGroups.MatchString(cell); {
			case fraction && !groups:
				return decimalComma
			case groups && !fraction:
				style = groupComma
			}
		}
	}
	return style
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parse reads a finite number, as programs or spreadsheets write it.
func (style numberStyle) parse(cell []byte) (float64, error) {
	if len(cell) == 0 || len(cell) > 15 {
		return style.parseAny(string(cell))
	}
	mark := byte('.')
	if style == decimalComma {
		mark = ','
	}
	// Fifteen digits and their power of ten are exact, so one division rounds correctly.
	var n int64
	point := -1
	for i, c := range cell {
		switch {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case c == mark && point < 0 && i > 0:
			point = i
		default:
			return style.parseAny(string(cell))
		}
	}
	if point < 0 {
		return float64(n), nil
	}
	return float64(n) / powersOfTen[len(cell)-1-point], nil
}

func (style numberStyle) parseAny(cell string) (float64, error) {
	text, percent := strings.CutSuffix(cell, "%")
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || style == decimalComma {
		plain, sure := style.ungroup(strings.Replace(strings.TrimSpace(text), "\u2212", "-", 1))
		if !sure {
			return 0, fmt.Errorf("%q could be a fraction or thousands; write numbers with a decimal point and no groups", cell)
		}
		v, err = strconv.ParseFloat(plain, 64)
	}
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%.60q is not a finite number", cell)
	}
	if percent {
		v /= 100
	}
	return v, nil
}

// ungroup rewrites a number with a decimal point and no thousands marks.
func (style numberStyle) ungroup(text string) (plain string, sure bool) {
	if spaceGroups.MatchString(text) {
		return strings.Replace(dropSpaces.Replace(text), ",", ".", 1), true
	}
	fraction, groups := commaFraction.MatchString(text), commaGroups.MatchString(text)
	switch {
	case fraction && (!groups || style == decimalComma):
		return strings.Replace(strings.ReplaceAll(text, ".", ""), ",", ".", 1), true
	case groups:
		return strings.ReplaceAll(text, ",", ""), !fraction || style == groupComma
	case pointGroups.MatchString(text) && strings.Count(text, ".") > 1:
		return strings.ReplaceAll(text, ".", ""), true
	}
	return text, style != decimalComma || !pointGroups.MatchString(text)
}

// weight reads the weight of an arc. One too small to hold is the least there is.
func (style numberStyle) weight(cell []byte) (curve.Weight, error) {
	v, err := style.parse(cell)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the weight %w; --weight-column none ignores weights", err)
	case v <= 0 || v > MaxWeight:
		return 0, fmt.Errorf("the weight %.60s is not above 0 and at most %g; --weight-column none ignores weights", cell, MaxWeight)
	}
	whole, fraction := math.Modf(v)
	return max(curve.Weight(whole)*curve.One+curve.Weight(math.Round(fraction*float64(curve.One))), 1), nil
}

// probability reads a number from 0 to 1, give or take a classifier's rounding.
func (style numberStyle) probability(cell []byte) (float32, error) {
	v, err := style.parse(cell)
	if err != nil && strings.HasPrefix(string(cell), "1,") { // 1,000 can only be one
		v, err = decimalComma.parse(cell)
	}
	switch {
	case err != nil:
		return 0, fmt.Errorf("the probability %w", err)
	case v < -1e-6 || v > 1+1e-6:
		return 0, fmt.Errorf("the probability %.60s is not between 0 and 1", cell)
	}
	return float32(min(max(v, 0), 1)), nil
}
