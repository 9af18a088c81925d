package eval

import (
	"encoding/json"
	"math"
	"strconv"
)

// Score is the value of a metric, or NaN where the metric is undefined.
type Score float64

// Undefined returns the score that is null in JSON.
func Undefined() Score { return Score(math.NaN()) }

func ratio(part, whole float64) Score {
	if whole == 0 {
		return Undefined()
	}
	return Score(part / whole)
}

// Defined reports whether the score has a value.
func (s Score) Defined() bool { return !math.IsNaN(float64(s)) }

// String gives four decimals, or a dash.
func (s Score) String() string {
	if !s.Defined() {
		return "-"
	}
	return strconv.FormatFloat(float64(s), 'f', 4, 64)
}

// MarshalJSON writes a number, or null.
func (s Score) MarshalJSON() ([]byte, error) {
	if !s.Defined() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(s))
}

// UnmarshalJSON reads a number, or null.
func (s *Score) UnmarshalJSON(text []byte) error {
	*s = Undefined() // null leaves it so
	return json.Unmarshal(text, (*float64)(s))
}

// Mean averages the scores that are defined.
func Mean(scores []Score) Score {
	var sum, n float64
	for _, s := range scores {
		if s.Defined() {
			sum += float64(s)
			n++
		}
	}
	return ratio(sum, n)
}
