package links

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"sync/atomic"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/raw"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
)

const (
	pieceBits  = 10
	mostPieces = 1000
	meanPiece  = 10 // nodes at least, on average
	// noPiece is the piece of a node that has none.
	noPiece = 1<<pieceBits - 1

	growingRounds  = 24 // at most
	refiningRounds = 20
	// Wishes for a piece are granted in the order of their urgency, which has so many steps.
	urgencies = 256
)

// Member is a node's place in a partition.
type Member struct {
	Piece uint16
	// Attached says that a neighbour is in the same piece. Other nodes only fill
	// it up, or have no links and so no piece.
	Attached bool

	urgency     uint8
	rival, wish uint16 // the piece to compare with next, and the one to move to
}

// Partition cuts the nodes that have links into pieces with few edges between
// them. No piece is more than a fifth above the mean size.
//
// Pieces grow from random nodes. Then, in each round, a node draws the piece of a
// random neighbour as a rival, and wishes to move if the last rival holds more
// of its neighbours than its own piece does. That needs two counts for a node,
// where finding the best piece would need one for every piece. A piece grants
// the most urgent wishes that it has room for.
type Partition struct {
	Members shard.Column[Member]
	Sizes   []int64 // by piece
	Inside  int64   // the ends whose edge stays within a piece
}

// partitioning is a Partition in the making.
type partitioning struct {
	Partition
	graph    *propagate.Graph
	hashes   shard.Column[uint64] // zero for a node without links
	capacity int64
	salt     uint64 // of this round's draws
	wishes   [][urgencies]atomic.Int64
	inside   atomic.Int64
}

// NewPartition makes 1,000 pieces, or fewer if they would be tiny.
func NewPartition(ctx context.Context, g *propagate.Graph, hashes Hashes, seed uint64) (_ *Partition, err error) {
	stage := progress.Start(ctx, "partition", growingRounds+refiningRounds)
	defer stage.End()
	ctx = progress.With(ctx, nil)
	p := &partitioning{graph: g}
	defer func() { err = errors.Join(err, p.hashes.Close()) }()
	linked, err := p.plant(ctx, hashes, seed)
	if err != nil {
		return nil, err
	}
	for round, moved := 0, linked; round < growingRounds && (round < 4 || moved > linked/200); round++ {
		if moved, err = p.step(ctx); err != nil {
			return nil, err
		}
		stage.Add(1)
	}
	for propagate.Total(p.Sizes) < linked {
		if err := p.scatter(ctx); err != nil {
			return nil, err
		}
	}
	for range refiningRounds {
		if _, err := p.step(ctx); err != nil {
			return nil, err
		}
		stage.Add(1)
	}
	err = p.compare(ctx)
	p.Inside = p.inside.Load()
	return &p.Partition, err
}

// plant gives each piece its first node, and returns the number of nodes with links.
func (p *partitioning) plant(ctx context.Context, hashes Hashes, seed uint64) (int64, error) {
	degrees, err := p.graph.Degrees(ctx)
	var errs [2]error
	p.hashes, errs[0] = shard.NewColumn[uint64](p.graph.Layout, 1)
	p.Members, errs[1] = shard.NewColumn[Member](p.graph.Layout, 1)
	if err := errors.Join(err, errs[0], errs[1]); err != nil {
		return 0, err
	}
	var linked atomic.Int64
	err = p.graph.EachTile(ctx, func(t *shard.Tile) error {
		drawn, members, n := p.hashes.Write(t), p.Members.Write(t), int64(0)
		err := hashes(uint32(t.First), drawn)
		for v, degree := range degrees.Total.Read(t) {
			members[v] = Member{Piece: noPiece, rival: noPiece, wish: noPiece}
			if drawn[v] = name.HashNumber(drawn[v]^name.HashNumber(seed)) | 1; degree == 0 {
				drawn[v], n = 0, n-1
			}
		}
		linked.Add(n + int64(t.Len))
		return err
	})
	if err != nil {
		return 0, err
	}
	pieces := min(max(linked.Load()/meanPiece, 1), mostPieces)
	p.Sizes, p.wishes, p.capacity = make([]int64, pieces), make([][urgencies]atomic.Int64, pieces), max(linked.Load()*6/5/pieces, (linked.Load()+pieces-1)/pieces)

	// The hashes fall into a range for each piece, and the highest in it is planted.
	highest := make([]atomic.Uint64, pieces)
	err = p.graph.EachTile(ctx, func(t *shard.Tile) error {
		for _, hash := range p.hashes.Read(t) {
			top := &highest[pick(hash, len(highest))]
			for old := top.Load(); hash > old && !top.CompareAndSwap(old, hash); {
				old = top.Load()
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return linked.Load(), p.invite(ctx, func(hash uint64) uint16 {
		if piece := pick(hash, len(highest)); highest[piece].Load() == hash {
			return uint16(piece)
		}
		return noPiece
	})
}

// pick returns one of n places for a hash.
func pick(hash uint64, n int) int {
	place, _ := bits.Mul64(hash, uint64(n))
	return int(place)
}

func (p *partitioning) draw(hash uint64) uint64 { return name.HashNumber(hash ^ p.salt) }

// scatter offers the nodes that no piece has reached to those that have room.
func (p *partitioning) scatter(ctx context.Context) error {
	var open []uint16
	for piece, size := range p.Sizes {
		if size < p.capacity {
			open = append(open, uint16(piece))
		}
	}
	return p.invite(ctx, func(hash uint64) uint16 { return open[pick(p.draw(hash), len(open))] })
}

// invite has each node without a piece wish for the one that choose names, and grants what fits.
func (p *partitioning) invite(ctx context.Context, choose func(hash uint64) uint16) error {
	err := p.graph.EachTile(ctx, func(t *shard.Tile) error {
		members := rewrite(p.Members, t)
		for v, hash := range p.hashes.Read(t) {
			if m := &members[v]; hash != 0 && m.Piece == noPiece {
				p.wish(m, choose(hash), uint8(p.draw(hash)))
			}
		}
		return nil
	})
	if err == nil {
		_, err = p.grant(ctx)
	}
	return err
}

func (p *partitioning) wish(m *Member, piece uint16, urgency uint8) {
	if m.wish, m.urgency = piece, urgency; piece != noPiece {
		p.wishes[piece][urgency].Add(1)
	}
}

// grant moves the nodes whose wishes fit, and returns how many. It does not
// count on the room that others leave, since their wishes may fail.
func (p *partitioning) grant(ctx context.Context) (moved int64, err error) {
	least, left := make([]int, len(p.Sizes)), make([]atomic.Int64, noPiece+1)
	for piece := range least {
		for least[piece] = urgencies; least[piece] > 0; least[piece]-- {
			n := p.wishes[piece][least[piece]-1].Load()
			if p.Sizes[piece]+n > p.capacity {
				break
			}
			p.Sizes[piece], moved = p.Sizes[piece]+n, moved+n
		}
	}
	err = p.graph.EachTile(ctx, func(t *shard.Tile) error {
		members := rewrite(p.Members, t)
		for v := range members {
			m := &members[v]
			if m.wish != noPiece && int(m.urgency) >= least[m.wish] {
				left[m.Piece].Add(1)
				m.Piece = m.wish
			}
			m.wish = noPiece
		}
		return nil
	})
	for piece := range p.Sizes {
		p.Sizes[piece] -= left[piece].Load()
	}
	clear(p.wishes)
	p.salt = name.HashNumber(p.salt)
	return moved, err
}

func (p *partitioning) step(ctx context.Context) (moved int64, err error) {
	if err := p.compare(ctx); err != nil {
		return 0, err
	}
	return p.grant(ctx)
}

// compare has every node count its neighbours' pieces and make its wish.
func (p *partitioning) compare(ctx context.Context) error {
	p.inside.Store(0)
	_, err := propagate.Iterate(ctx, p.graph, propagate.Loop{Name: "compare pieces", Bits: 32, Rounds: 1}, &comparing{partitioning: p})
	return err
}

type comparing struct {
	*partitioning
	rounds
}

func (c *comparing) Kernel() shard.Kernel {
	return &comparer{comparing: c, offers: make([]uint32, c.graph.TileSize()), polls: make([]poll, c.graph.TileSize())}
}

// comparer sends each node's piece below a random ticket, which is zero if the piece is full.
type comparer struct {
	*comparing
	offers []uint32
	polls  []poll
}

// poll is what a node learns of its neighbours' pieces.
type poll struct {
	piece, rival     uint16
	inPiece, inRival uint32
	best             uint32 // the offer of another piece with the highest ticket
}

func (k *comparer) Enter(t *shard.Tile) {
	for v, m := range k.Members.Read(t) {
		k.polls[v] = poll{piece: m.Piece, rival: m.rival}
	}
}

func (k *comparer) Send(run shard.Run, _, out []byte) {
	offers := raw.As[uint32](out)
	for i, at := range run.At {
		offers[i] = k.offers[at]
	}
}

func (k *comparer) Receive(run shard.Run, in []byte) {
	for i, offer := range raw.As[uint32](in) {
		p, piece := &k.polls[run.At[i]], uint16(offer&noPiece)
		var own, rival uint32
		if piece == p.piece {
			own, offer = 1, 0
		}
		if piece == p.rival {
			rival = 1
		}
		p.inPiece, p.inRival, p.best = p.inPiece+own, p.inRival+rival, max(p.best, offer)
	}
}

func (k *comparer) Settle(t *shard.Tile) {
	hashes := k.hashes.Read(t)
	if k.round == 0 {
		for v, hash := range hashes {
			piece := k.polls[v].piece
			if k.offers[v] = uint32(piece); piece != noPiece && k.Sizes[piece] < k.capacity {
				k.offers[v] |= uint32(k.draw(hash)>>32)&^noPiece | 1<<31
			}
		}
		return
	}
	members, inside := rewrite(k.Members, t), int64(0)
	for v, hash := range hashes {
		m, p, draw, drawn := &members[v], k.polls[v], k.draw(hash), uint16(noPiece)
		if p.best > noPiece {
			drawn = uint16(p.best & noPiece)
		}
		if m.Piece == noPiece {
			k.wish(m, drawn, uint8(draw))
			continue
		}
		m.Attached, m.rival, inside = p.inPiece > 0, drawn, inside+int64(p.inPiece)
		if p.rival == noPiece || p.inRival <= p.inPiece {
			continue
		}
		// Some nodes wait, or two neighbours would swap pieces for ever.
		if m.rival = p.rival; draw>>8%4 != 0 {
			gain := min(bits.Len32(p.inRival-p.inPiece), math.MaxUint8>>5)
			k.wish(m, p.rival, uint8(gain<<5)|uint8(draw)>>3)
			m.rival = drawn
		}
	}
	k.inside.Add(inside)
}
