package match

import (
	"bytes"
	"context"
	"slices"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
)

// Answer is what one file says of a node.
type Answer struct {
	Present bool
	Label   int       // or -1
	P       []float32 // by class
}

// Pair is two files of predictions to compare.
type Pair struct {
	Files   [2]string
	Reading format.Options
	Memory  int64 // the part of the budget that reading and sorting them may take
}

// Each tells start the classes of the files, and then visits each node of either
// once, in no set order.
func (p Pair) Each(ctx context.Context, b budget.Budget, start func(classes []string), visit func(key []byte, answers [2]Answer) error) error {
	reader, err := format.NewReader(p.Reading, b)
	if err != nil {
		return err
	}
	in := newIntake(ctx, b, Options{Reading: p.Reading}, p.Memory-format.Memory(b))
	defer in.close()
	var second int // the number of the second side's first part
	for _, file := range p.Files {
		second = len(in.files)
		if err := in.keep(reader.Priors(ctx, []string{file}, in.addPredictions)); err != nil {
			return err
		}
		if !slices.ContainsFunc(in.files[second:], func(file format.Report) bool { return file.Rows > 0 }) {
			return fault.At(file, 0, "there are no labels")
		}
	}
	classes, err := reader.Classes()
	if err != nil {
		return err
	}
	result := &Result{Classes: classesOf(classes)}
	start(result.Classes)

	sides := [2]*join{newJoin(in, classes, result, nil), newJoin(in, classes, result, nil)}
	var key []byte
	settle := func() error {
		for twin := range 2 {
			answers := [2]Answer{sides[0].twins[twin].answer(), sides[1].twins[twin].answer()}
			if !answers[0].Present && !answers[1].Present {
				continue
			}
			if key = append(key[:0], sides[0].key...); twin == 1 {
				key = name.AppendKey(key[:0], []byte(sides[0].name(twin)))
			}
			if err := visit(key, answers); err != nil {
				return err
			}
		}
		return nil
	}
	err = in.byNode.Each(func(key, value []byte) error {
		if !bytes.Equal(key, sides[0].key) {
			if err := settle(); err != nil {
				return err
			}
			sides[0].key = append(sides[0].key[:0], key...)
			sides[1].key = sides[0].key
		}
		if row(value).place().file() < second {
			return sides[0].take(value)
		}
		return sides[1].take(value)
	})
	if err == nil {
		err = settle()
	}
	if err != nil {
		return err
	}
	return reader.Close()
}

// answer takes the node's prediction, and readies it for the next key.
func (n *node) answer() Answer {
	if !n.hasPrediction {
		return Answer{}
	}
	n.hasPrediction = false
	return Answer{true, n.resolve(), n.p}
}
