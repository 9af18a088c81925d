package main

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"kith/propagate/model"
)

// addModelFlags adds the flags with which a user gives a model.
func addModelFlags(flags *pflag.FlagSet, choice *model.Choice) {
	flags.Func("homophily", "`chance` that a link joins two nodes of one class (the paper's beta)", optionalChance(&choice.Homophily))
	flags.Func("prior-error", "`chance` that a prior names the wrong class (the paper's gamma)", optionalChance(&choice.PriorError))
	flags.StringVar(&choice.File, "model", "", "JSON `file` with a full model, as --save-model writes it")
}

// optionalChance parses a flag that stays nil unless it is given.
func optionalChance(value **float64) func(string) error {
	return func(text string) error {
		chance, err := strconv.ParseFloat(text, 64)
		if err != nil || !(chance >= 0 && chance <= 1) {
			return errors.New("give a number from 0 to 1, such as 0.7")
		}
		*value = &chance
		return nil
	}
}
