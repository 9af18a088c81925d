//go:build linux

package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// A target judges a result. Those that read a case's output come first in its
// list, since those that name another case may run it.
type target func(b *bench, r *result) (verdict, error)

type verdict struct {
	text string
	met  bool
}

func want(targets ...target) []target { return targets }

// within is met by a time above zero: a round that is lost in the noise shows nothing.
func within(r *result, seconds float64, format string, args ...any) (verdict, error) {
	return verdict{fmt.Sprintf(format, args...), r.seconds > 0 && r.seconds <= seconds}, nil
}

func inY(y float64) target {
	return func(b *bench, r *result) (verdict, error) { return within(r, y*b.y, "%s", ratio(y)) }
}

// plusY allows another case's time and so many Y.
func plusY(y float64, other string) target {
	return func(b *bench, r *result) (verdict, error) {
		o := b.result(other)
		if o.err != nil {
			return verdict{}, o.err
		}
		return within(r, o.seconds+y*b.y, "“%s” + %g Y (is %+.2f)", other, y, (r.seconds-o.seconds)/b.y)
	}
}

// times allows a multiple of another case's time for each row.
func times(factor float64, other string) target {
	return func(b *bench, r *result) (verdict, error) {
		o := b.result(other)
		if o.err != nil {
			return verdict{}, o.err
		}
		alike := o.seconds
		if o.rows > 0 {
			alike *= r.rows / o.rows
		}
		return within(r, factor*alike, "%.2g × “%s” (is %.2f)", factor, other, r.seconds/alike)
	}
}

func timesLimit(factor float64) target {
	return func(_ *bench, r *result) (verdict, error) {
		return within(r, factor*r.limit, "%g × %s", factor, r.against)
	}
}

func atMost(what string, value, most float64) verdict {
	return verdict{fmt.Sprintf("%s %.4g (is %.4g)", what, most, value), value <= most}
}

var memoryFlag = regexp.MustCompile(`--memory (\d+)MiB`)

// withinBudget is the target of every command that sets --memory.
func withinBudget(command string) []target {
	match := memoryFlag.FindStringSubmatch(command)
	if match == nil {
		return nil
	}
	budget, _ := strconv.ParseFloat(match[1], 64)
	return want(func(_ *bench, r *result) (verdict, error) {
		return verdict{fmt.Sprintf("%g MiB", 1.25*budget), r.peak <= 1.25*budget*(1<<20)}, nil
	})
}

func (t traffic) readsAtMost(factor float64) target {
	return func(_ *bench, r *result) (verdict, error) {
		return atMost("reads over need", r.read/(t.read*r.rows), factor), nil
	}
}

// storeSize judges a store's size without its cache.
func storeSize(store string, judge func(r *result, bytes float64) verdict) target {
	return func(b *bench, r *result) (verdict, error) {
		var bytes float64
		err := b.figure("kith status --json --store "+store, "bytes", &bytes)
		return judge(r, bytes), err
	}
}

func bytesPerArc(most float64) target {
	return storeSize("out", func(r *result, bytes float64) verdict { return atMost("bytes an arc", bytes/r.rows, most) })
}

func writesShare(most float64) target {
	return storeSize("out", func(r *result, bytes float64) verdict { return atMost("writes over store", r.written/bytes, most) })
}

// nodeError is the share of wrong labels in out.tsv.
func (b *bench) nodeError(truth string) (float64, error) {
	var accuracy float64
	err := b.figure("kith eval --json --memory 1GiB --predictions out.tsv --truth "+truth, "accuracy", &accuracy)
	return 1 - accuracy, err
}

func errorAtMost(most float64, truth string) target {
	return func(b *bench, _ *result) (verdict, error) {
		wrong, err := b.nodeError(truth)
		return atMost("error", wrong, most), err
	}
}

// errorAsPredicted compares out.tsv with the analysis of so many rounds of SMP on a random graph of some mean degree.
func errorAsPredicted(rounds int, degree float64, truth string) target {
	return func(b *bench, _ *result) (verdict, error) {
		var predicted []float64
		if err := b.figure(fmt.Sprint("kith analyze --json --rounds ", rounds, " --degree ", degree), "node_error", &predicted); err != nil {
			return verdict{}, err
		}
		wrong, err := b.nodeError(truth)
		return verdict{fmt.Sprintf("error %.4f ± 0.005 (is %.4f)", predicted[rounds], wrong), math.Abs(wrong-predicted[rounds]) <= 0.005}, err
	}
}

func sameBytes(file, other string) target {
	return func(b *bench, _ *result) (verdict, error) {
		_, differs, err := b.shell("cmp -s " + file + " " + other + " || echo differs")
		return verdict{"the same bytes", len(differs) == 0}, err
	}
}
