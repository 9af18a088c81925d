package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

// Norm is how a walk divides by degrees, or by weights where it has them.
type Norm int

// The norms.
const (
	Split     Norm = iota // a node splits its value among its neighbours: a random walk
	Mean                  // a node takes the mean of its neighbours: label propagation
	Symmetric             // each end divides by a square root: label spreading, Correct and Smooth
)

// Walk is a walk with restart. Under weights, a walk both ways takes the arc
// that points its way, and the opposite one only where there is no such arc.
type Walk struct {
	Arcs
	Along   Side // Forwards, Backwards or BothWays
	Norm    Norm
	Damping float64 // the chance of following a link, below 1
	// Tolerance ends the walk when a round changes every lane of a sweep by less
	// than this share of its restart values, both summed in magnitude.
	Tolerance float64
	// Rounds is the most that are run. With zero, the tolerance sets that too.
	Rounds int
	// Truncate lists the truncations that are wanted, rising from 1.
	Truncate []int
	// Arrivals leaves a node's own restart out of its score, which is then only what came along links.
	Arrivals   bool
	Checkpoint *propagate.Checkpoint
}

// Scores is where a walk ends. Its columns are as wide as the restart values.
type Scores struct {
	shard.Column[float32]
	Truncated []shard.Column[float32] // by Walk.Truncate
	Rounds    int                     // of the slowest lane
	Converged bool
	// Lengths holds, under Split, the sum of each lane's restart values times the
	// mean length of a walk. Lanes mixed in these proportions give the walk from
	// the sum of their restart values.
	Lengths []float64
}

// Close frees the columns. Closing their space does that too.
func (s *Scores) Close() error {
	err := s.Column.Close()
	for _, c := range s.Truncated {
		err = errors.Join(err, c.Close())
	}
	return err
}

// MostRounds returns the rounds after which the walk stops at the latest.
func (w Walk) MostRounds() int {
	if w.Rounds > 0 || w.Damping == 0 {
		return max(w.Rounds, 1)
	}
	// Round t changes a lane by at most 2 d^t. No float32 shows less than 1e-9.
	return max(1, int(math.Ceil(exact.Log2(max(w.Tolerance, 1e-9)/2)/exact.Log2(w.Damping))))
}

// Run walks from each lane of restart, which may have any sign and must be zero
// for dead ids. A missing value counts as zero.
func (w Walk) Run(ctx context.Context, g *propagate.Graph, restart shard.Column[float32]) (_ *Scores, err error) {
	extents, err := measure(ctx, g, restart)
	if err != nil {
		return nil, err
	}
	factors, heaviest, err := w.factors(ctx, g)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, factors.Close()) }()
	columns := make([]shard.Column[float32], 1+len(w.Truncate))
	for i := range columns {
		if columns[i], err = shard.NewColumn[float32](g.Layout, restart.Width()); err != nil {
			return nil, err
		}
	}
	scores := &Scores{Column: columns[0], Truncated: columns[1:], Converged: true}
	for _, lanes := range groupsOf(restart.Width(), sharing(g, restart.Width())) {
		p := &walking{Walk: w, group: lanes, graph: g, factors: factors}
		if err := p.start(ctx, restart, extents[lanes.first:], heaviest); err != nil {
			return nil, err
		}
		if err := errors.Join(p.run(ctx, scores), p.restart.Close(), p.now.Close(), p.next.Close()); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// factor is what a node multiplies by when it sends and when it has received.
type factor struct{ send, receive float32 }

// factors also returns a bound on the strength of any node.
func (w Walk) factors(ctx context.Context, g *propagate.Graph) (factors shard.Column[factor], heaviest float64, err error) {
	s, err := w.strengths(ctx, g)
	if err != nil {
		return factors, 0, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if factors, err = shard.NewColumn[factor](g.Layout, 1); err != nil {
		return factors, 0, err
	}
	inverse := func(x float32) float32 {
		if x == 0 {
			return 0
		}
		return 1 / x
	}
	root := func(x float32) float32 { return float32(math.Sqrt(float64(x))) }
	return factors, float64(s.most), g.EachTile(ctx, func(t *shard.Tile) error {
		rows, strengths := factors.Write(t), s.Read(t)
		for v := range rows {
			leaving := inverse(strengths[v].on(w.Along, w.Along != Backwards))
			arriving := inverse(strengths[v].on(w.Along.mirror(), w.Along == Backwards))
			switch w.Norm {
			case Split:
				rows[v] = factor{leaving, 1}
			case Mean:
				rows[v] = factor{1, arriving}
			case Symmetric:
				rows[v] = factor{root(leaving), root(arriving)}
			}
		}
		return nil
	})
}

// walking is the Process of one group of lanes. It scales each lane so that its
// largest restart value is about one, or, under Split, so that they sum to one.
type walking struct {
	Walk
	group
	graph              *propagate.Graph
	factors            shard.Column[factor]
	restart, now, next shard.Column[float32]
	scales             [Lanes]laneScale

	onward         bool // round 0 starts from now, not from restart
	round          int
	jump           [Lanes]float32 // what this round multiplies the restart values by
	notes          walkNotes
	stuck, changed [Lanes]atomic.Int64
}

type laneScale struct {
	unit     float32 // of the sums of messages
	total    float32 // of sums over all nodes
	mass     float64 // the sum of the magnitudes of the restart values
	unscaled float64 // the mass as it was given
	result   float64 // undoes the scaling
}

type walkNotes struct {
	Stuck     [Lanes]float64 // the sum over the nodes with no way on
	Converged bool
}

func (p *walking) start(ctx context.Context, restart shard.Column[float32], extents []extent, heaviest float64) error {
	var errs [3]error
	p.restart, errs[0] = shard.NewColumn[float32](p.graph.Layout, p.lanes)
	p.now, errs[1] = shard.NewColumn[float32](p.graph.Layout, p.lanes)
	p.next, errs[2] = shard.NewColumn[float32](p.graph.Layout, p.lanes)
	var masses [Lanes]atomic.Int64
	eachLane := func(t *shard.Tile, visit func(lane int, values []float32)) {
		rows, values := restart.Read(t), make([]float32, t.Len)
		for lane := range p.lanes {
			for v := range values {
				if values[v] = rows[v*restart.Width()+p.first+lane]; missing(values[v]) {
					values[v] = 0
				}
			}
			visit(lane, values)
		}
	}
	massUnit := func(lane int) float64 { return unitFor(extents[lane].largest * float64(extents[lane].nonzero)) }
	err := cmp.Or(errors.Join(errs[:]...), p.graph.EachTile(ctx, func(t *shard.Tile) error {
		eachLane(t, func(lane int, values []float32) {
			sum, unit := int64(0), massUnit(lane)
			for _, x := range values {
				sum += int64(math.Abs(float64(x)) * unit)
			}
			masses[lane].Add(sum)
		})
		return nil
	}))
	if err != nil {
		return err
	}
	var gains [Lanes]float64
	for lane := range p.lanes {
		p.scales[lane], gains[lane] = p.Norm.scale(extents[lane], float64(masses[lane].Load())/massUnit(lane), heaviest)
	}
	return p.graph.EachTile(ctx, func(t *shard.Tile) error {
		scaled := p.restart.Write(t)
		eachLane(t, func(lane int, values []float32) {
			for v, x := range values {
				scaled[v*p.lanes+lane] = float32(float64(x) * gains[lane])
			}
		})
		return nil
	})
}

// scale returns the units of a lane, and what its restart values are multiplied by.
func (n Norm) scale(e extent, mass, heaviest float64) (_ laneScale, gain float64) {
	if n == Split {
		return laneScale{unit: 1 << 60, total: 1 << 60, mass: 1, unscaled: mass, result: 1}, 1 / cmp.Or(mass, 1)
	}
	// Mean never passes the largest restart value, and Symmetric never lengthens
	// the vector. Either way 2^31 nodes sum to at most 2^31.
	gain, bound := unitFor(e.largest)/(1<<61), heaviest
	if n == Symmetric {
		bound = math.Sqrt(heaviest * float64(e.nonzero))
	}
	return laneScale{unit: float32(unitFor(bound)), total: 1 << 30, mass: mass * gain, result: 1 / gain}, gain
}

// run fills the group's lanes of the scores.
func (p *walking) run(ctx context.Context, scores *Scores) error {
	loop := propagate.Loop{Name: "walk", Bits: p.bits(), Rounds: p.MostRounds(), Checkpoint: p.Checkpoint}
	if p.first > 0 {
		loop.Name = fmt.Sprint("walk from lane ", p.first)
	}
	rounds, err := propagate.Iterate(ctx, p.graph, loop, p)
	if err != nil {
		return err
	}
	scores.Rounds, scores.Converged = max(scores.Rounds, rounds), scores.Converged && p.notes.Converged
	for lane, s := range p.scales[:p.lanes] {
		scores.Lengths = append(scores.Lengths, s.unscaled/(1-p.Damping+float64(p.Damping*p.notes.Stuck[lane])))
	}
	if err := p.keep(ctx, scores.Column); err != nil {
		return err
	}
	p.Damping, p.Tolerance, p.onward = 1, 0, true
	steps := 0
	for i, truncation := range p.Truncate {
		loop = propagate.Loop{Name: "truncate the walk", Bits: p.bits(), Rounds: truncation + 1 - steps}
		if _, err := propagate.Iterate(ctx, p.graph, loop, p); err != nil {
			return err
		}
		if err := p.keep(ctx, scores.Truncated[i]); err != nil {
			return err
		}
		steps += loop.Rounds
	}
	return nil
}

func (p *walking) keep(ctx context.Context, to shard.Column[float32]) error {
	return p.graph.EachTile(ctx, func(t *shard.Tile) error {
		now, restart, rows := p.now.Read(t), p.restart.Read(t), rewrite(to, t)
		for lane := range p.lanes {
			var own float32
			if p.Arrivals {
				own = p.jump[lane]
			}
			for v := range t.Len {
				x := now[v*p.lanes+lane] - float32(own*restart[v*p.lanes+lane])
				rows[v*to.Width()+p.first+lane] = finite(float64(x) * p.scales[lane].result)
			}
		}
		return nil
	})
}

func (p *walking) Kernel() shard.Kernel {
	c := newCarrier(p.Arcs, p.Along, p.group, false)
	c.reversed = p.Along == Backwards
	return &walker{c, p}
}

func (p *walking) Begin(round int) error {
	p.round = round
	for lane := range p.lanes {
		if p.jump[lane] = float32(1 - p.Damping); round == 0 {
			p.jump[lane] = 1 // and the sums are zero
		} else if p.Norm == Split {
			p.jump[lane] += float32(p.Damping * p.notes.Stuck[lane])
		}
	}
	return p.next.Renew()
}

func (p *walking) End(round int) (bool, error) {
	p.now, p.next = p.next, p.now
	p.notes.Converged = round > 0 && p.Tolerance > 0
	for lane, s := range p.scales[:p.lanes] {
		p.notes.Stuck[lane] = float64(p.stuck[lane].Swap(0)) / float64(s.total)
		if float64(p.changed[lane].Swap(0))/float64(s.total) > p.Tolerance*s.mass {
			p.notes.Converged = false
		}
	}
	return p.notes.Converged, nil
}

func (p *walking) State() (*walkNotes, []shard.State) { return &p.notes, []shard.State{p.now} }

type walker struct {
	carrier
	p *walking
}

func (k *walker) Settle(t *shard.Tile) {
	p, sums := k.p, k.sums[0][:t.Len*k.stride]
	factors, restart, next := p.factors.Read(t), p.restart.Read(t), p.next.Write(t)
	now := restart
	if p.round > 0 || p.onward {
		now = p.now.Read(t)
	}
	if p.round == 0 {
		restart = now
	}
	for lane, s := range p.scales[:p.lanes] {
		follow, jump := float32(p.Damping)/s.unit, p.jump[lane]
		var stuck, changed int64
		i, j, lanes, stride, table := lane, lane, p.lanes, k.stride, k.table
		for _, f := range factors {
			x := float32(float32(float32(sums[j])*follow)*f.receive) + float32(jump*restart[i])
			moved := int64((x - now[i]) * s.total)
			changed += max(moved, -moved)
			if f.send == 0 {
				stuck += int64(x * s.total)
			}
			next[i], table[j] = x, float32(x*s.unit)*f.send
			i, j = i+lanes, j+stride
		}
		p.stuck[lane].Add(stuck)
		p.changed[lane].Add(changed)
	}
	clear(sums)
}
