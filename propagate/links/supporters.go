package links

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/internal/vec"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

const (
	// Distances is the greatest distance at which supporters are counted.
	Distances = 4
	// DefaultPasses gives a median error well under a tenth on web graphs.
	DefaultPasses = 6

	registers      = 16 // in a sketch
	levelsInOctave = 4
	topLevel       = 127
)

// Hashes reads the name.Hash of the nodes from first up.
type Hashes func(first uint32, hashes []uint64) error

// Supporters counts, for each d up to Distances, the nodes whose shortest path
// to a node has d links. The first count is exact.
//
// Each name draws one of m registers and a number between 0 and 1. A node's
// sketch holds, for each register, the least number among the nodes within d
// links, so a round takes the minimum over the links in. If that round lowers k
// registers and leaves them summing to s, the likeliest count of new nodes is
// m k / s. That beats the difference of two estimates of the whole. Both k and s
// add up over passes of 16 registers each, which keeps messages short.
type Supporters struct {
	Arcs
	Hashes Hashes
	Passes int // the error falls with its square root
}

// sketch holds a level of seven bits in each byte. A higher level is a lower
// number, and zero is none.
type sketch [registers / 8]uint64

// numbers holds the least number of each level, and after those the typical ones.
var numbers = func() (numbers [2 * (topLevel + 1)]float32) {
	for level := range topLevel + 1 {
		numbers[level] = float32(exact.Exp2(-float64(level) / levelsInOctave))
		numbers[topLevel+1+level] = float32(exact.Exp2(-(float64(level) - 0.5) / levelsInOctave))
	}
	return numbers
}()

func levelOf(hash uint64) uint64 {
	level := min(levelsInOctave*bits.LeadingZeros64(hash), topLevel-1) + 1
	for number := float32(hash>>1) / (1 << 63); level < topLevel && number < numbers[level]; {
		level++
	}
	return uint64(level)
}

// higher returns the higher of each pair of levels.
func higher(a, b uint64) uint64 {
	const tops = 0x8080808080808080
	aWins := ((a | tops) - b) & tops
	return b ^ (a^b)&(aWins-aWins>>7)
}

// sighting is the k and the s of a node at one distance.
type sighting struct{ lowered, sum float32 }

// Count returns a row of Distances counts for each node.
func (s Supporters) Count(ctx context.Context, g *propagate.Graph) (counts shard.Column[float32], err error) {
	s.Weighted = false
	degrees, err := s.strengths(ctx, g)
	if err != nil {
		return counts, err
	}
	p := &supporting{Supporters: s}
	defer func() { err = errors.Join(err, degrees.Close(), p.sketches.Close(), p.sightings.Close()) }()
	var errs [3]error
	p.sketches, errs[0] = shard.NewColumn[sketch](g.Layout, 1)
	p.sightings, errs[1] = shard.NewColumn[sighting](g.Layout, Distances-1)
	counts, errs[2] = shard.NewColumn[float32](g.Layout, Distances)
	if err := errors.Join(errs[:]...); err != nil {
		return counts, err
	}
	for pass := range s.Passes {
		if err := g.EachTile(ctx, func(t *shard.Tile) error { return p.draw(t, pass) }); err != nil {
			return counts, err
		}
		if _, err := propagate.Iterate(ctx, g, propagate.Loop{Name: "count supporters", Bits: 8 * registers, Rounds: Distances}, p); err != nil {
			return counts, err
		}
	}
	return counts, g.EachTile(ctx, func(t *shard.Tile) error {
		rows, sightings, in := counts.Write(t), p.sightings.Read(t), degrees.Read(t)
		for v := range in {
			rows[v*Distances] = in[v].on(Backwards, false)
			for d, seen := range sightings[v*(Distances-1):][:Distances-1] {
				rows[v*Distances+1+d] = float32(math.Round(float64(registers*s.Passes) * float64(seen.lowered) / float64(seen.sum)))
			}
		}
		return nil
	})
}

// supporting is the Process of one pass.
type supporting struct {
	Supporters
	rounds
	sketches  shard.Column[sketch]
	sightings shard.Column[sighting]
}

// draw gives each node the sketch of itself alone.
func (p *supporting) draw(t *shard.Tile, pass int) error {
	hashes, sketches := make([]uint64, t.Len), p.sketches.Write(t)
	clear(sketches)
	err := p.Hashes(uint32(t.First), hashes)
	for v, hash := range hashes {
		register, _ := bits.Mul64(hash, uint64(registers*p.Passes))
		if int(register/registers) == pass {
			sketches[v][register%registers/8] = levelOf(name.HashNumber(hash)) << (register % 8 * 8)
		}
	}
	return err
}

func (p *supporting) Kernel() shard.Kernel { return &supporter{p: p} }

type supporter struct {
	p        *supporting
	sketches [vec.TileSize]sketch
}

func (k *supporter) Enter(t *shard.Tile) { copy(k.sketches[:], k.p.sketches.Read(t)) }

func (k *supporter) Receive(run shard.Run, in []byte) {
	if !Backwards.has(run.Type.Direction()) || !k.p.uses(run.Type) {
		return
	}
	messages := raw.As[sketch](in)[:len(run.At)]
	for i, at := range run.At {
		s := &k.sketches[at]
		s[0], s[1] = higher(s[0], messages[i][0]), higher(s[1], messages[i][1])
	}
}

func (k *supporter) Settle(t *shard.Tile) {
	if round := k.p.round; round > 1 {
		sightings := rewrite(k.p.sightings, t)
		for v, before := range k.p.sketches.Read(t) {
			seen := &sightings[v*(Distances-1)+round-2]
			for word, now := range k.sketches[v] {
				seen.add(before[word], now)
			}
		}
	}
	copy(k.p.sketches.Write(t), k.sketches[:])
}

// add takes eight registers. Only a number below a level could have lowered a
// register that stayed at it.
func (s *sighting) add(before, now uint64) {
	const tops, lows = 0x8080808080808080, 0x7f7f7f7f7f7f7f7f
	lowered := ((before ^ now) + lows) & tops
	var at [8]byte
	binary.LittleEndian.PutUint64(at[:], now|lowered)
	s.lowered += float32(bits.OnesCount64(lowered))
	s.sum += ((numbers[at[0]] + numbers[at[1]]) + (numbers[at[2]] + numbers[at[3]])) + ((numbers[at[4]] + numbers[at[5]]) + (numbers[at[6]] + numbers[at[7]]))
}

func (k *supporter) Send(run shard.Run, _, out []byte) {
	if Forwards.has(run.Type.Direction()) && k.p.uses(run.Type) {
		vec.Gather(raw.As[sketch](out), run.At, &k.sketches)
	}
}
