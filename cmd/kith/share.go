package main

import (
	"errors"
	"strconv"
	"strings"
)

// share is a flag value from 0 to 1, written as "2%" or as "0.02".
type share float64

func (s share) String() string { return strconv.FormatFloat(100*float64(s), 'g', 6, 64) + "%" }

func (s *share) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("want a share from 0% to 100%, such as 2% or 0.02")
	}
	*s = share(value)
	return nil
}

func (*share) Type() string { return "share" }
