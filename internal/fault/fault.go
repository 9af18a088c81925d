// Package fault sorts errors by who has to act on them. The kind of an error
// is also the exit code of the command that met it.
package fault

import (
	"errors"
	"fmt"
)

// Kind is a class of error, numbered as its exit code.
type Kind int

// The kinds of error.
const (
	Failure  Kind = 1 // the machine or the store let us down
	Usage    Kind = 2 // the command line is wrong
	BadInput Kind = 3 // a user's file is wrong
	Busy     Kind = 4 // another process holds the store
	Gate     Kind = 5 // a result missed a limit that the user set
)

type kindError struct {
	error
	kind Kind
}

func (e kindError) Unwrap() error { return e.error }

// Errorf formats an error of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), k}
}

// At reports bad input as "FILE:LINE: cause", or as "FILE: cause" when line is 0.
func At(file string, line int64, format string, args ...any) error {
	if line > 0 {
		file = fmt.Sprintf("%s:%d", file, line)
	}
	return BadInput.Errorf("%s: %w", file, fmt.Errorf(format, args...))
}

// KindOf returns the kind of err. An error that nobody sorted is a Failure.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[kindError](err); ok {
		return e.kind
	}
	return Failure
}
