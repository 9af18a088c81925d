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
	// tracedNumbers bounds a trace of more than leastTraced rounds, unless it is a course.
	// Those two have what a neighbour believed, and what the node had told it.
	tracedNumbers = 1 << 20
	leastTraced   = 2
	tracedRounds  = 32
)

// Trace keeps enough of a run to work out any of its messages again. The messages
// themselves would outweigh the graph, so it keeps each node's stance, which is
// all that the node sends from, in the last few rounds. A trace of all rounds is
// a course, which Revise can start from.
type Trace struct {
	Transcript
	// CourseRounds is the most rounds of a run whose course is wanted.
	CourseRounds int
	mostRounds   int // in place of tracedRounds, if it is set
	weights      shard.Column[float32]
	stances      []shard.Column[float32] // by round from First
	kept         int                     // stances that are heard, if there is no course
	from         int                     // the first round that is noted
	rounds       []Wording               // from that round on
	noting       bool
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
	// AtRest says that the run ended because its beliefs no longer moved.
	AtRest bool `json:"at_rest,omitempty"`
	// Revisions counts those that changed the trace since a run went over the whole
	// graph, and Revised adds up the shares of the inputs that they changed.
	Revisions int     `json:"revisions,omitempty"`
	Revised   float64 `json:"revised,omitempty"`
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
	if tr.kept == 0 {
		if err := tr.start(in); err != nil {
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
	return tr.makeRoom(in)
}

func (tr *Trace) start(in *inference) (err error) {
	tr.Model, tr.Code, tr.Types, tr.Matrices = in.Model, in.Code, in.graph.Types, in.matrices
	tr.kept = min(max(tracedNumbers/(in.graph.Nodes*in.width), leastTraced), cmp.Or(tr.mostRounds, tracedRounds), max(in.Rounds, 1))
	if in.round > 0 || in.Code != BP {
		tr.CourseRounds = 0
	}
	if tr.from = in.round; in.Tolerance == 0 && in.Watch == nil && in.Rounds > tr.CourseRounds {
		tr.from = max(in.round, in.Rounds-tr.kept)
	}
	tr.First = tr.from
	tr.weights, err = shard.NewColumn[float32](in.graph.Layout, 1)
	return err
}

// makeRoom adds a column for the round's stances. Those of the last round are
// heard by nobody, and take one more place than is kept.
func (tr *Trace) makeRoom(in *inference) error {
	if in.round <= tr.CourseRounds || len(tr.stances) <= tr.kept {
		column, err := shard.NewColumn[float32](in.graph.Layout, in.width)
		tr.stances = append(tr.stances, column)
		return err
	}
	dropped := tr.stances[:len(tr.stances)-tr.kept]
	tr.stances, tr.First = append(tr.stances[len(dropped):], dropped[0]), tr.First+len(dropped)
	return errors.Join(dropped[0].Renew(), closeAll(dropped[1:]))
}

func closeAll(columns []shard.Column[float32]) (err error) {
	for _, column := range columns {
		err = errors.Join(err, column.Close())
	}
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
	stances := tr.stances[len(tr.stances)-1].Write(tile.Tile)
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
	tr.Stances = max(heard-tr.First, 1)
	tr.Rounds = tr.rounds[tr.First-tr.from : max(heard, tr.First)-tr.from+1]
	tr.AtRest = in.notes.Stop == Converged || in.notes.Stop == Settled
}

// Noted reports whether a run of inference has filled the trace.
func (tr *Trace) Noted() bool { return tr != nil && tr.Stances > 0 }

// IsCourse reports whether a run can be revised from the trace. What packed messages are
// worth follows from the whole graph, and the least change in that tips ties everywhere. A damped
// round mixes in what was heard before it, which a stance under a label does not tell.
func (t *Transcript) IsCourse() bool {
	return t.First == 0 && len(t.Rounds) > 1 && t.Code == BP && !t.Rounds[len(t.Rounds)-1].Damped
}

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
			column = tr.stances[i-1]
		}
		if picked, err = column.Pick(picked[:0], worker, ids); err != nil {
			return nil, err
		}
		for at, n := 0, column.Width(); at < n; at++ {
			for v := range ids {
				dst[start+v*width+at] = picked[v*n+at]
			}
		}
		start += column.Width()
	}
	return dst, nil
}

// Close frees the columns. Closing their space does that too.
func (tr *Trace) Close() error {
	if tr == nil {
		return nil
	}
	return closeAll(append(tr.stances, tr.weights))
}
