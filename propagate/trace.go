package propagate

import (
	"cmp"
	"errors"
	"slices"

	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate/analysis"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/shard"
)

const (
	// tracedNumbers bounds a trace of more than leastTraced rounds. Those two have
	// what a neighbour believed, and what the node had told it.
	tracedNumbers = 1 << 20
	leastTraced   = 2
	tracedRounds  = 32
)

// Trace keeps enough of a run to work out any of its messages again. The messages
// themselves would outweigh the graph, so it keeps each node's stance, which is
// all that the node sends from, in the last few rounds.
type Trace struct {
	Transcript
	mostRounds int // in place of tracedRounds, if it is set
	weights    shard.Column[float32]
	ring       []shard.Column[float32] // stances, by round modulo the length
	from       int                     // the first round that is noted
	rounds     []Wording               // from that round on
	noting     bool
}

// Transcript is the part of a trace that does not grow with the graph.
type Transcript struct {
	Model *model.Model `json:"model"`
	Code  Code         `json:"code"`
	Types []shard.Type `json:"types"`
	// Matrices go by Types.
	Matrices []model.Matrix `json:"matrices"`
	// First is the first round of which stances are kept, and Stances says how many are.
	First   int `json:"first"`
	Stances int `json:"stances"`
	// Rounds runs from First to the round that the beliefs have heard.
	Rounds []Wording `json:"rounds"`
}

// Wording is what the messages of one round mean. Its slices go by type of link.
type Wording struct {
	Cuts    analysis.Cuts `json:"cuts,omitzero"`     // of the levels that are sent
	Values  [][]float32   `json:"values,omitempty"`  // of the levels or votes that are heard, in bits
	Classes [][]int32     `json:"classes,omitempty"` // that the votes count for
	Offsets [][]float32   `json:"offsets,omitempty"`
	Damped  bool          `json:"damped,omitempty"`
}

// begin follows the code's own begin. Like the other hooks it does nothing without a trace.
func (tr *Trace) begin(in *inference) (err error) {
	if tr == nil {
		return nil
	}
	if tr.ring == nil {
		if err := tr.allocate(in); err != nil {
			return err
		}
	}
	if tr.noting = in.round >= tr.from; !tr.noting {
		return nil
	}
	w := Wording{Offsets: in.offsets, Damped: in.notes.DampedFrom > 0}
	for _, t := range in.graph.Types {
		var (
			values  []float32
			classes []int32
		)
		switch c := in.code.(type) {
		case *levelCode:
			w.Cuts = c.cuts
			for _, value := range c.values[c.group[t]] {
				values = append(values, value/vec.Unit)
			}
		case *voteCode:
			for _, b := range c.ballots[t][:c.symbols] {
				values, classes = append(values, float32(b.worth())/vec.Unit), append(classes, int32(b.class()))
			}
		}
		w.Values, w.Classes = append(w.Values, values), append(w.Classes, classes)
	}
	tr.rounds = append(tr.rounds, w)
	return tr.ring[in.round%len(tr.ring)].Renew()
}

func (tr *Trace) allocate(in *inference) (err error) {
	// The stances of the last round were heard by nobody, and take one more place.
	kept := min(max(tracedNumbers/(in.graph.Nodes*in.width), leastTraced), cmp.Or(tr.mostRounds, tracedRounds), max(in.Rounds, 1))
	if tr.from = in.round; in.Tolerance == 0 && in.Watch == nil {
		tr.from = max(in.round, in.Rounds-kept)
	}
	tr.ring = make([]shard.Column[float32], kept+1)
	for i := range tr.ring {
		if tr.ring[i], err = shard.NewColumn[float32](in.graph.Layout, in.width); err != nil {
			return err
		}
	}
	tr.Model, tr.Code, tr.Types, tr.Matrices = in.Model, in.Code, in.graph.Types, in.matrices
	tr.weights, err = shard.NewColumn[float32](in.graph.Layout, 1)
	return err
}

// note keeps the stances of a tile that a coder has loaded.
func (tr *Trace) note(b *believer, tile settled) {
	if tr == nil || !tr.noting {
		return
	}
	if b.in.round == tr.from {
		copy(tr.weights.Write(tile.Tile), tile.weights)
	}
	stances := tr.ring[b.in.round%len(tr.ring)].Write(tile.Tile)
	votes, ok := b.coder.(*voteCoder)
	if !ok {
		copy(stances, tile.fields)
		return
	}
	clear(stances)
	for v, voter := range votes.voters[:tile.Len] {
		row := stances[v*b.in.width:]
		row[0], row[1], row[2] = float32(voter.best()), float32(voter.second()), float32(voter.margin())/vec.Unit
	}
}

// end follows the stopping rule, which may go back to the round before.
func (tr *Trace) end(in *inference) {
	if tr == nil || !tr.noting {
		return
	}
	heard := in.round
	if in.notes.Stop == Worsening {
		heard--
	}
	// A run that resumed in its last round has only the stances of that round.
	tr.First = max(tr.from, in.round-len(tr.ring)+1)
	tr.Stances = max(heard-tr.First, 1)
	tr.Rounds = tr.rounds[tr.First-tr.from : max(heard, tr.First)-tr.from+1]
}

// Noted reports whether a run of inference has filled the trace.
func (tr *Trace) Noted() bool { return tr != nil && tr.Stances > 0 }

// Width returns the numbers that are kept of a node: the weight of what it
// hears, and then its stance in each round.
func (t *Transcript) Width() int { return 1 + t.Stances*Width(len(t.Model.Classes)) }

// Pick appends the rows of some nodes to dst.
func (tr *Trace) Pick(dst []float32, worker int, ids []uint32) (_ []float32, err error) {
	start, width := len(dst), tr.Width()
	dst = slices.Grow(dst, len(ids)*width)[:start+len(ids)*width]
	var picked []float32
	for i := range 1 + tr.Stances {
		column := tr.weights
		if i > 0 {
			column = tr.ring[(tr.First+i-1)%len(tr.ring)]
		}
		if picked, err = column.Pick(picked[:0], worker, ids); err != nil {
			return nil, err
		}
		for v := range ids {
			copy(dst[start+v*width:], picked[v*column.Width():][:column.Width()])
		}
		start += column.Width()
	}
	return dst, nil
}

// Close frees the columns. Closing their space does that too.
func (tr *Trace) Close() (err error) {
	if tr != nil && tr.ring != nil {
		for _, column := range append(tr.ring, tr.weights) {
			err = errors.Join(err, column.Close())
		}
	}
	return err
}
