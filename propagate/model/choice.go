package model

import "kith.example/kith.git/internal/fault"

// Choice is what a user said about the model. What was not said is nil or empty.
type Choice struct {
	Homophily, PriorError *float64
	File                  string
}

// Check refuses a choice that contradicts itself, before any work is done.
func (c Choice) Check() error {
	switch {
	case c.File != "" && (c.Homophily != nil || c.PriorError != nil):
		return fault.Usage.Errorf("--model gives the whole model; leave out --homophily and --prior-error")
	case c.PriorError != nil && c.Homophily == nil:
		return fault.Usage.Errorf("--prior-error needs --homophily")
	}
	return nil
}

// Resolve returns the chosen model for the data's classes, or nil if the user
// chose none. Homophily without a prior error gives a model without Confusion.
func (c Choice) Resolve(classes []string) (*Model, error) {
	switch err := c.Check(); {
	case err != nil:
		return nil, err
	case c.PriorError != nil:
		return Symmetric(classes, *c.Homophily, *c.PriorError), nil
	case c.Homophily != nil:
		m := Symmetric(classes, *c.Homophily, 0)
		m.Confusion = nil
		return m, nil
	case c.File == "":
		return nil, nil
	}
	m, err := Load(c.File)
	if err != nil {
		return nil, err
	}
	if m, err = m.For(classes); err != nil {
		return nil, fault.At(c.File, 0, "%w", err)
	}
	return m, nil
}
