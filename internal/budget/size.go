package budget

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes that reads and prints as "512MiB". It is a flag value.
type Size int64

func (s Size) String() string {
	if s == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(s))
}

// Set parses a size.
func (s *Size) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return errors.New("want a size such as 512MiB or 16GiB")
	}
	*s = Size(n)
	return nil
}

// Type names the value in help texts.
func (*Size) Type() string { return "size" }
