package ingest

import (
	"math"
	"slices"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/store"
)

// priorFold is the prior of the node at hand.
type priorFold struct {
	class store.Class // or NoClass, or Soft
	p     []float32   // by class, if Soft; NaN where no row has named the class
	at    spot
	row   []float32
}

var missing = float32(math.NaN())

// Rounding to two decimals may take a sum past 1 by a two-hundredth for each
// class. sumSlack allows for a few more.
const sumSlack = 5

func (f *fold) addPrior(s *source, m mention) (stated bool, err error) {
	p := &f.prior
	class := f.parsePrior(s, m.payload)
	switch {
	case class == store.NoClass:
		return false, nil
	case p.class == store.NoClass:
		p.class, p.at = class, m.spot()
		copy(p.p, p.row)
	case p.class != class || class == store.Soft && !agree(p.p, p.row):
		err = f.clash(p.at, m.spot(), f.subject()+" has two different priors", "keep one of them")
	}
	return true, err
}

// parsePrior returns the class of a row, and for Soft leaves its probabilities in row.
func (f *fold) parsePrior(s *source, payload []byte) store.Class {
	form := format.Form(payload[0])
	switch {
	case s.stored && len(payload) == 1:
		return store.Class(payload[0])
	case !s.stored && form == format.Hard:
		return f.classAt(payload[1:])
	}
	row := slices.Grow(f.prior.row[:0], len(f.prior.p))[:len(f.prior.p)]
	f.prior.row = row
	switch {
	case s.stored:
		copy(raw.Bytes(row), payload)
	case form == format.Full:
		if !isNumber(floatAt(payload[1:], 0)) {
			return store.NoClass
		}
		clear(row)
		for column, spelling := range s.classes {
			if class := f.classes.Of(spelling); class >= 0 {
				row[class] += floatAt(payload[1:], column)
			}
		}
	default:
		class := f.classAt(payload[1:])
		if class == store.NoClass {
			return class
		}
		for i := range row {
			row[i] = missing
		}
		row[class] = floatAt(payload[3:], 0)
	}
	return store.Soft
}

// agree fills what is missing in values from more, and reports whether they say
// the same wherever both have a number.
func agree(values, more []float32) bool {
	for i, x := range more {
		if isNumber(x) {
			if isNumber(values[i]) && values[i] != x {
				return false
			}
			values[i] = x
		}
	}
	return true
}

func (f *fold) writePrior() error {
	p := &f.prior
	if p.class != store.NoClass {
		f.inputs |= byPriors
	}
	if p.class != store.Soft {
		f.priors.Class(f.id, p.class)
		return nil
	}
	var sum, unnamed float64
	for _, x := range p.p {
		if isNumber(x) {
			sum += float64(x)
		} else {
			unnamed++
		}
	}
	switch {
	case len(p.p) < 2:
		return fault.At(f.fileOf(p.at), 0, "probabilities need two classes, and the inputs name only %s; give both with --classes", f.classNames()[0])
	case sum > 1+float64(len(p.p)+sumSlack)/200 || sum == 0 && unnamed == 0:
		return fault.At(f.fileOf(p.at), int64(p.at.line), "the probabilities of %s sum to %.4g and not to 1", f.subject(), sum)
	}
	for i, x := range p.p {
		if !isNumber(x) {
			p.p[i] = float32(max(1-sum, 0) / unnamed)
		}
	}
	f.priors.Floats(f.id, p.p)
	return nil
}
