package propagate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kith.example/kith.git/internal/curve"
	"kith.example/kith.git/propagate/model"
	"kith.example/kith.git/store"
)

// night is a problem with all that a run on it left.
type night struct {
	*problem
	Transcript
	trace, own, heard, p []float32
	reached              []Reached
	degrees              []uint32
	sources              []Source
}

func (p *problem) nightOf(t *testing.T, b *Beliefs) *night {
	answer, n := must(b.Predict(t.Context())), len(p.facts)
	if !b.HasCourse() {
		t.Fatalf("no course was kept: %+v", b.Outcome)
	}
	return &night{problem: p, own: all(b.Own, n), heard: all(b.Heard, n), p: all(answer.P, n), reached: all(b.Reached, n), degrees: all(b.Degrees, n), sources: all(answer.Sources, n)}
}

// whole runs over the whole graph.
func (p *problem) whole(t *testing.T, s Settings) *night {
	g, e := p.open(t, 2)
	s.Trace = &Trace{CourseRounds: tracedRounds, mostRounds: 1}
	n := p.nightOf(t, must(Infer(t.Context(), g, e, s)))
	for id := range uint32(len(p.facts)) {
		n.trace = must(s.Trace.Pick(n.trace, 0, []uint32{id}))
	}
	n.Transcript = s.Trace.Transcript
	return n
}

func (p *problem) edges() map[curve.Key]curve.Key {
	edges := map[curve.Key]curve.Key{}
	for _, arc := range p.arcs {
		key := curve.Arc(uint32(arc[0]), uint32(arc[1]))
		edges[key.Pair()] |= key
	}
	return edges
}

// revised takes the night on to another problem.
func (n *night) revised(t *testing.T, today *problem, threads int, boundless bool) (*night, *Revision, error) {
	before, after, changes := n.edges(), today.edges(), new(store.EdgeChanges)
	pairs := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(pairs)
	for _, pair := range slices.Compact(pairs) {
		if before[pair] != after[pair] {
			changes.Before.Keys, changes.After.Keys = append(changes.Before.Keys, pair|before[pair]), append(changes.After.Keys, pair|after[pair])
		}
	}
	width := n.Width()
	trace := append(slices.Clone(n.trace), make([]float32, (len(today.facts)-len(n.facts))*width)...)
	g, e := today.open(t, threads)
	b, err := Revise(t.Context(), g, e, Past{
		Transcript: &n.Transcript, Nodes: len(n.facts), boundless: boundless, Edges: changes,
		Read: func(first uint32, own, heard []float32, reached []Reached, degrees []uint32) error {
			if at := int(first); at < len(n.facts) {
				copy(own, n.own[at*Width(n.classes):])
				copy(heard, n.heard[at*Width(n.classes):])
				copy(reached, n.reached[at:])
				copy(degrees, n.degrees[at:])
			}
			return nil
		},
		Pick: func(ids []uint32) (rows []float32, _ error) {
			for _, id := range ids {
				rows = append(rows, trace[int(id)*width:][:width]...)
			}
			return rows, nil
		},
	})
	if err != nil {
		return nil, nil, err
	}
	next := today.nightOf(t, b)
	for i, id := range b.Revision.Nodes {
		copy(trace[int(id)*width:], b.Revision.Rows[i*width:][:width])
	}
	next.Transcript, next.trace = b.Revision.Transcript, trace
	return next, b.Revision, nil
}

func (p *problem) clone() *problem {
	return &problem{p.classes, slices.Clone(p.arcs), slices.Clone(p.facts), maps.Clone(p.soft), p.truth}
}

// changed makes one change of every kind.
func (p *problem) changed(rng *rand.Rand) *problem {
	p = p.clone()
	node := func() int { return rng.IntN(len(p.facts)) }
	p.facts[node()] = Fact{Flags: Live | Given, Label: uint8(rng.IntN(p.classes))}
	p.facts[node()] = Fact{Flags: Live | HardPrior, Guess: uint8(rng.IntN(p.classes))}
	for _, flags := range []Flags{Given, Prior} {
		for v := node(); v < len(p.facts); v++ {
			if p.facts[v].Flags&flags != 0 {
				p.facts[v].Flags &^= flags
				break
			}
		}
	}
	dropped := node()
	p.facts[dropped], p.arcs = Fact{}, slices.DeleteFunc(p.arcs[1:], func(arc [2]int) bool { return arc[0] == dropped || arc[1] == dropped })
	p.facts = append(p.facts, Fact{Flags: Live})
	some, other := p.arcs[rng.IntN(len(p.arcs))], p.arcs[rng.IntN(len(p.arcs))]
	p.arcs = append(p.arcs, [2]int{some[1], some[0]}, [2]int{some[0], other[1]}, [2]int{len(p.facts) - 1, other[0]}, [2]int{other[1], other[1]})
	return p
}

// gap returns the largest difference between two nights' probabilities, if all else is equal.
func (n *night) gap(t *testing.T, want *night) (worst float64) {
	t.Helper()
	for v := range want.facts {
		if n.sources[v] != want.sources[v] || n.reached[v] != want.reached[v] || n.degrees[v] != want.degrees[v] {
			t.Fatalf("node %d is %v, reached %x, of degree %d; want %v, %x, %d", v, n.sources[v], n.reached[v], n.degrees[v], want.sources[v], want.reached[v], want.degrees[v])
		}
	}
	for i, chance := range want.p {
		worst = max(worst, math.Abs(float64(n.p[i]-chance)))
	}
	return worst
}

func TestRevisionsFollowRunsOverTheWholeGraph(t *testing.T) {
	for _, classes := range []int{2, 5} {
		for _, blank := range []bool{false, true} {
			t.Run(fmt.Sprint(classes, blank), func(t *testing.T) {
				rng := rand.New(rand.NewPCG(7, uint64(classes)))
				p := planted(1, classes, 4000, 7000, 0.8, 0.3).mixEvidence(rng)
				for v := range p.facts {
					if blank && v%12 > 0 {
						p.facts[v].Flags = Live
					}
				}
				for _, arc := range p.arcs[:300] {
					p.arcs = append(p.arcs, [2]int{arc[1], arc[0]}, [2]int{0, arc[1]})
				}
				m := tuned(randomModel(rng, classes))
				m.Tuning.Recentre = false // its offsets are worked out anew too
				s := Settings{Model: m, Code: BP, Rounds: 4}
				last := p.whole(t, s)
				for range 4 {
					p = p.changed(rng)
					next, revision, err := last.revised(t, p, 2, true)
					if err != nil {
						t.Fatal(err)
					}
					if alone, _, _ := last.revised(t, p, 1, true); !slices.Equal(alone.p, next.p) {
						t.Error("the result depends on the threads")
					}
					if gap := next.gap(t, p.whole(t, s)); gap > 0.02 || len(revision.Nodes) > len(p.facts)*2/3 {
						t.Fatalf("a probability is off by %g, after work on %d nodes", gap, len(revision.Nodes))
					}
					last = next
				}
			})
		}
	}
}

func TestRevisionKeepsTheOffsetsOfRecentredRounds(t *testing.T) {
	p, rng := planted(2, 2, 6000, 24000, 0.75, 0.3), rand.New(rand.NewPCG(1, 2))
	s := Settings{Model: tuned(model.Symmetric(classNames(2), 0.75, 0.3)), Code: BP, Rounds: 5}
	s.Model.Links[0].Matrix = model.Matrix{{0.9, 0.1}, {0.4, 0.6}} // which is not centred
	today := p.changed(rng)
	next, _, err := p.whole(t, s).revised(t, today, 2, true)
	if err != nil {
		t.Fatal(err)
	}
	if worst := next.gap(t, today.whole(t, s)); worst > 0.02 {
		t.Errorf("a probability is off by %g", worst)
	}
}

// A weak homophily on many links: the first messages are faint, and then the whole farm is sure.
func TestRevisionForgetsAWithdrawnLabel(t *testing.T) {
	const farm = 400
	p := planted(3, 2, farm, 40*farm, 0.5, 0.3)
	for v := range p.facts {
		p.facts[v] = Fact{Flags: Live}
	}
	// A far prior keeps every node in reach, so that only beliefs can carry the change.
	for v := 1; v < farm; v++ {
		p.facts[v].Flags, p.soft[v] = Live|SoftPrior, []float32{0.5, 0.5}
	}
	labelled := p.clone()
	labelled.facts[0] = Fact{Flags: Live | Given, Label: 1}
	s := Settings{Model: model.Symmetric(classNames(2), 0.53, 0.3), Code: BP, Rounds: 12}
	sure := labelled.whole(t, s)
	if least := sure.p[2*farm-1]; least < 0.99 {
		t.Fatalf("the label gives a far node a chance of only %g", least)
	}
	withdrawn, _, err := sure.revised(t, p, 2, true)
	if err != nil {
		t.Fatal(err)
	}
	if worst := withdrawn.gap(t, p.whole(t, s)); worst > 1e-3 {
		t.Errorf("without the label a probability is off by %g", worst)
	}
	again, _, err := withdrawn.revised(t, labelled, 2, true)
	if err != nil {
		t.Fatal(err)
	}
	if worst := again.gap(t, sure); worst > 1e-3 {
		t.Errorf("with the label back a probability is off by %g", worst)
	}
}

func TestRevisionKnowsItsLimits(t *testing.T) {
	p := planted(4, 2, 20_000, 30_000, 0.8, 0.3)
	p.arcs = append(p.arcs, [2]int{19_998, 19_999})
	s := Settings{Model: model.Symmetric(classNames(2), 0.6, 0.3), Code: BP, Rounds: 30, Tolerance: 1e-2}
	first := p.whole(t, s)
	if same, revision, err := first.revised(t, p, 2, false); err != nil || len(revision.Nodes) > 0 || revision.Revisions > 0 || !slices.Equal(same.p, first.p) {
		t.Fatalf("without a change there is the revision %+v: %v", revision, err)
	}
	flipped := func(p *problem, first, n int) *problem {
		p = p.clone()
		for v := range n {
			p.facts[first+v].Guess ^= 1
		}
		return p
	}
	refuses := func(from *night, today *problem, boundless bool, why string) {
		t.Helper()
		_, _, err := from.revised(t, today, 2, boundless)
		if said, _ := errors.AsType[Unrevisable](err); !strings.Contains(string(said), why) {
			t.Errorf("got %v, want a refusal since %s", err, why)
		}
	}
	refuses(first, flipped(p, 0, 30), false, "over 0.1% of the evidence")
	refuses(first, flipped(p, 0, 1000), false, "too much of the graph")

	hub := p.clone()
	for v := range 300 {
		hub.arcs = append(hub.arcs, [2]int{0, 1 + v})
	}
	refuses(hub.whole(t, s), flipped(hub, 0, 1), false, "too much of the graph")

	last := first
	for i := range mostRevisions {
		var err error
		if last, _, err = last.revised(t, flipped(last.problem, i, 1), 2, false); err != nil {
			t.Fatal(i, err)
		}
	}
	refuses(last, flipped(last.problem, 0, 1), false, "in a row")
	if _, _, err := last.revised(t, last.problem, 2, false); err != nil {
		t.Errorf("no change counts as one: %v", err)
	}

	// Around a new farm, a label's word grows for longer than the rest of the graph took.
	farm, size := p.clone(), 30
	for v := range size {
		farm.facts = append(farm.facts, Fact{Flags: Live})
		for step := 1; step <= 5; step++ {
			farm.arcs = append(farm.arcs, [2]int{len(p.facts) + v, len(p.facts) + (v+step)%size})
		}
	}
	farm.facts[len(p.facts)] = Fact{Flags: Live | Given, Label: 1}
	refuses(first, farm, true, "more rounds")

	// Along a new chain it fades, but would still reach further.
	chain := p.clone()
	for v := len(p.facts); v < len(p.facts)+size; v++ {
		chain.facts, chain.arcs = append(chain.facts, Fact{Flags: Live}), append(chain.arcs, [2]int{v - 1, v})
	}
	refuses(first, chain, true, "more rounds")
}
