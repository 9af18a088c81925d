package main

import (
	"errors"
	"strconv"

	"github.com/spf13/pflag"

	"kith.example/kith.git/propagate/model"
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

// addRecipeFlags adds the flags that describe a model where there are no data.
func addRecipeFlags(flags *pflag.FlagSet, recipe *model.Recipe) {
	addModelFlags(flags, &recipe.Choice)
	flags.Lookup("homophily").Usage += " (default 0.7)"
	flags.Lookup("prior-error").Usage += " (default 0.3)"
	flags.StringSliceVar(&recipe.Classes, "classes", nil, "the classes' `names`, or their number (default green,red)")
	flags.Float64SliceVar(&recipe.Shares, "shares", nil, "each class's `share` of the nodes, as in 0.9,0.1 (default: equal)")
	flags.Lookup("shares").DefValue = ""
	flags.BoolVar(&recipe.ClassTree, "class-tree", false, "put the classes at the leaves of a binary tree; near ones link and are confused more")
}

// count is a flag for a number of things, which may be written as 1e9.
type count int64

func (c *count) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !(n >= 0 && n <= 1<<53) || n != float64(int64(n)) {
		return errors.New("give a whole number, such as 50000 or 5e4")
	}
	*c = count(n)
	return nil
}

func (c *count) String() string { return strconv.FormatInt(int64(*c), 10) }
func (*count) Type() string     { return "count" }
