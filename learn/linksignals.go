package learn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"kith.example/kith.git/learn/sample"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// walkRounds is how far the walks of signals go. What lies beyond adds little to what a learner can tell.
const walkRounds = 10

// hops returns how many links away a signal may look.
func (s *stacker) hops(most int) int {
	if s.Rounds >= 0 {
		return min(most, s.Rounds)
	}
	return most
}

// sides returns the directions that the links of a layer have, with their names.
func (s *stacker) sides(layer int) (sides []links.Side, names []string) {
	for _, t := range s.Graph.Types {
		if side := links.Side(1 << t.Direction()); t.Layer() == layer && !slices.Contains(sides, side) {
			name, _ := strings.CutSuffix(s.Graph.TypeName(t), ":"+t.Band().String())
			sides, names = append(sides, side), append(names, name)
		}
	}
	return sides, names
}

// directed reports whether some links go one way only.
func (s *stacker) directed() bool {
	return slices.ContainsFunc(s.Graph.Types, func(t shard.Type) bool { return t.Direction() != shard.Mutual })
}

// means returns the means of a block over the neighbours on each side of a hop.
func (s *stacker) means(ctx context.Context, hop links.Hop, sides []string, b block) (block, error) {
	var names []string
	for _, side := range sides {
		names = append(names, prefixed("mean over "+side+" links of ", b.names)...)
	}
	column, err := hop.Means(ctx, s.Graph, b.Column)
	return block{names, column}, err
}

// meansByType returns the means of a block for each layer and direction.
func (s *stacker) meansByType(ctx context.Context, b block) (blocks []block, err error) {
	for layer := range shard.MaxLayers {
		sides, names := s.sides(layer)
		if sides == nil {
			continue
		}
		only := links.Arcs{Only: func(t shard.Type) bool { return t.Layer() == layer }}
		means, err := s.means(ctx, links.Hop{Arcs: only, Sides: sides}, names, b)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, means)
	}
	return blocks, nil
}

// heavyMeans returns the means of a block over the links that weigh more than most, if there are any.
func (s *stacker) heavyMeans(ctx context.Context, b block) ([]block, error) {
	heavy := func(t shard.Type) bool { return t.Band() != shard.Light }
	if !slices.ContainsFunc(s.Graph.Types, heavy) {
		return nil, nil
	}
	hop := links.Hop{Arcs: links.Arcs{Only: heavy}, Sides: []links.Side{links.Backwards, links.Forwards}}
	means, err := s.means(ctx, hop, []string{"heavy incoming", "heavy outgoing"}, b)
	return []block{means}, err
}

// around returns the means of a block by type of link and, with two hops, the
// means by type of the neighbours' own means. It closes the block.
func (s *stacker) around(ctx context.Context, b block, hops int) ([]block, error) {
	near, err := s.meansByType(ctx, b)
	if err != nil || s.hops(hops) < 2 {
		return near, errors.Join(err, b.Close())
	}
	// Where that makes few columns, each pair of directions is told apart: being
	// linked from the same hosts says other things than linking to the same.
	if len(near) > 0 && len(near[0].names) <= links.Lanes && s.size() <= hugeGraph {
		far, err := s.meansByType(ctx, near[0])
		return append(near, far...), errors.Join(err, b.Close())
	}
	all, err := s.means(ctx, links.Hop{Sides: []links.Side{links.BothWays}}, []string{"all"}, b)
	if err != nil {
		return nil, err
	}
	far, err := s.meansByType(ctx, all)
	if len(s.Graph.Types) == 1 {
		return append(near, far...), errors.Join(err, closeBlocks(b, all))
	}
	return append(append(near, all), far...), errors.Join(err, b.Close())
}

// lectureMeans gives the mean spamminess of the nodes that link to a node, and of those that it links to.
func lectureMeans(from origin) func(*stacker, context.Context, *stage, view) ([]block, error) {
	return func(s *stacker, ctx context.Context, _ *stage, v view) ([]block, error) {
		chances, err := s.chancesOf(ctx, "chance of ", v, from)
		if err != nil {
			return nil, err
		}
		hop, names := links.Hop{Sides: []links.Side{links.Backwards, links.Forwards}}, []string{"incoming", "outgoing"}
		means, err := s.means(ctx, hop, names, chances)
		return []block{means}, errors.Join(err, chances.Close())
	}
}

func (s *stacker) neighbourLabels(ctx context.Context, _ *stage, v view) ([]block, error) {
	labels, err := s.chancesOf(ctx, "label ", v, fromLabel)
	if err != nil {
		return nil, err
	}
	return s.nearAndFar(ctx, labels)
}

func (s *stacker) neighbourOpinions(ctx context.Context, _ *stage, v view) ([]block, error) {
	opinions, err := s.chancesOf(ctx, "opinion of ", v, fromLabel|fromOpinion)
	if err != nil {
		return nil, err
	}
	return s.nearAndFar(ctx, opinions)
}

func (s *stacker) nearAndFar(ctx context.Context, b block) ([]block, error) {
	heavy, err := s.heavyMeans(ctx, b)
	if err != nil {
		return nil, err
	}
	blocks, err := s.around(ctx, b, 2)
	return append(blocks, heavy...), err
}

// linkFeatures gives the lecture's features of links, but for those that use labels.
func (s *stacker) linkFeatures(ctx context.Context, _ *stage, _ view) (blocks []block, err error) {
	if s.Graph.Ends() == 0 {
		return nil, nil
	}
	features := links.NewFeatures(s.Graph, s.Evidence, s.Snapshot.Hashes)
	features.Relative, features.Rounds = true, 2*walkRounds
	for _, family := range features.Families() {
		plain, err := family.Compute(ctx)
		if err != nil {
			return nil, err
		}
		b, err := s.derive(ctx, family.Columns, func(row []float32, from [][]float32) {
			for i, x := range from[0] {
				row[i] = squashed(x)
			}
		}, plain)
		if err = errors.Join(err, plain.Close()); err != nil {
			return nil, err
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// degrees gives each node's links by direction, and its neighbours' mean degrees.
func (s *stacker) degrees(ctx context.Context, _ *stage, _ view) ([]block, error) {
	g := s.Graph
	counted, err := g.Degrees(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{"degree"}
	if s.directed() {
		names = append(names, "out-degree", "in-degree", "reciprocity")
	}
	own, err := s.newBlock(ctx, names, func(tile *shard.Tile, rows []float32) error {
		byType := counted.ByType(tile)
		for node := range tile.Len {
			var n [3]float32
			for i, t := range g.Types {
				n[t.Direction()] += float32(byType[i][node])
			}
			out, in, mutual := n[shard.Out], n[shard.In], n[shard.Mutual]
			all := [...]float32{squashed(out + in + mutual), squashed(out + mutual), squashed(in + mutual), mutual / max(out+mutual, 1)}
			copy(rows[node*len(names):][:len(names)], all[:])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	means, err := s.meansByType(ctx, own)
	return append([]block{own}, means...), err
}

// neighbourFeatures gives the neighbours' means of some features.
func (s *stacker) neighbourFeatures(ctx context.Context, st *stage, _ view) ([]block, error) {
	stored := &table{snapshot: s.Snapshot}
	values, err := s.newBlock(ctx, st.Averaged, func(tile *shard.Tile, rows []float32) error {
		return stored.eachBatch(ctx, tile, st.Averaged, func(first int, m sample.Matrix) {
			for i, x := range m.Values {
				rows[first*m.Width+i] = squashed(x)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return s.around(ctx, values, 2)
}

// walk returns where a walk ends, under the names of its restart values, which it closes.
func (s *stacker) walk(ctx context.Context, w links.Walk, restart block) (block, error) {
	w.Rounds, w.Damping = max(s.hops(walkRounds), 1), cmp.Or(w.Damping, 0.85)
	scores, err := w.Run(ctx, s.Graph, restart.Column)
	if err != nil {
		return block{}, err
	}
	return block{restart.names, scores.Column}, restart.Close()
}

// way is a direction in which to walk.
type way struct {
	name  string
	along links.Side
}

func (s *stacker) ways() []way {
	if !s.directed() {
		return []way{{"forwards", links.Forwards}}
	}
	return []way{{"forwards", links.Forwards}, {"backwards", links.Backwards}}
}

// pageRanks returns PageRank for each of the ways.
func (s *stacker) pageRanks(ctx context.Context) ([]block, error) {
	const key = "plain ranks"
	for _, way := range s.ways()[len(s.fixed[key]):] {
		live, err := s.newBlock(ctx, []string{"rank " + way.name}, func(tile *shard.Tile, rows []float32) error {
			for node, fact := range s.Evidence.Facts.Read(tile) {
				rows[node] = float32(fact.Flags & propagate.Live)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		rank, err := s.walk(ctx, links.Walk{Along: way.along}, live)
		if err != nil {
			return nil, err
		}
		s.fixed[key] = append(s.fixed[key], rank)
	}
	return s.fixed[key], nil
}

// ranks gives PageRank along and against the links, in units of the mean, and the neighbours' means of those.
func (s *stacker) ranks(ctx context.Context, _ *stage, _ view) (blocks []block, err error) {
	plain, err := s.pageRanks(ctx)
	if err != nil {
		return nil, err
	}
	nodes := float32(s.Evidence.Nodes)
	for _, rank := range plain {
		scaled, err := s.derive(ctx, rank.names, func(row []float32, from [][]float32) { row[0] = squashed(from[0][0] * nodes) }, rank.Column)
		if err != nil {
			return nil, err
		}
		means, err := s.meansByType(ctx, scaled)
		if err != nil {
			return nil, err
		}
		blocks = append(append(blocks, scaled), means...)
	}
	return blocks, nil
}

// seededWalks gives the walks from the labels of each class: each way, divided by
// PageRank; and both ways, as in label spreading, as each class's share.
func (s *stacker) seededWalks(ctx context.Context, _ *stage, v view) (blocks []block, err error) {
	plain, err := s.pageRanks(ctx)
	if err != nil {
		return nil, err
	}
	walked := func(w links.Walk, name string) (block, error) {
		seeds, err := s.fromChances(ctx, prefixed("walk "+name+" from ", s.stack.Classes), v, fromLabel, func(row, p []float32) { copy(row, p) })
		if err != nil {
			return block{}, err
		}
		return s.walk(ctx, w, seeds)
	}
	for i, way := range s.ways() {
		ends, err := walked(links.Walk{Along: way.along}, way.name)
		if err != nil {
			return nil, err
		}
		ratios, err := s.derive(ctx, ends.names, func(row []float32, from [][]float32) {
			for class, x := range from[0] {
				row[class] = squashed(16 * x / from[1][0])
			}
		}, ends.Column, plain[i].Column)
		if err = errors.Join(err, ends.Close()); err != nil {
			return nil, err
		}
		blocks = append(blocks, ratios)
	}
	ends, err := walked(links.Walk{Along: links.BothWays, Norm: links.Symmetric}, "both ways")
	if err != nil {
		return nil, err
	}
	shares, err := s.sharesOf(ctx, "spread of label ", ends)
	return append(blocks, shares), err
}

// sharesOf turns a weight for each class into the logarithms of their shares, and closes the weights.
func (s *stacker) sharesOf(ctx context.Context, prefix string, weights block) (block, error) {
	shares, err := s.derive(ctx, s.stack.outputs(prefix), func(row []float32, from [][]float32) {
		var (
			total float32
			p     [256]float32
		)
		for _, x := range from[0] {
			total += x
		}
		for class, x := range from[0] {
			p[class] = float32(0.99*x/total) + 0.01/float32(len(from[0]))
		}
		if total > 0 {
			toBits(row, p[:len(from[0])])
			return
		}
		for i := range row {
			row[i] = sample.Missing()
		}
	}, weights.Column)
	return shares, errors.Join(err, weights.Close())
}

// smoothedResiduals spreads by how much the priors miss the labels, as the first
// half of Correct and Smooth does.
func (s *stacker) smoothedResiduals(ctx context.Context, _ *stage, v view) ([]block, error) {
	labels, err := s.chancesOf(ctx, "", v, fromLabel)
	if err != nil {
		return nil, err
	}
	priors, err := s.chancesOf(ctx, "", view{Evidence: s.Evidence}, fromOpinion)
	if err != nil {
		return nil, err
	}
	misses, err := s.derive(ctx, s.stack.outputs("smoothed residual of "), func(row []float32, from [][]float32) {
		for i := range row {
			row[i] = from[0][i] - from[1][i]
		}
	}, labels.Column, priors.Column)
	if err = errors.Join(err, closeBlocks(labels, priors)); err != nil {
		return nil, err
	}
	smoothed, err := s.walk(ctx, links.Walk{Along: links.BothWays, Norm: links.Mean, Damping: 0.8}, misses)
	return []block{smoothed}, err
}

// smoothedOpinions spreads labels and opinions, as the second half does.
func (s *stacker) smoothedOpinions(ctx context.Context, _ *stage, v view) ([]block, error) {
	opinions, err := s.fromChances(ctx, s.stack.Classes, v, fromLabel|fromOpinion, func(row, p []float32) { copy(row, p) })
	if err != nil {
		return nil, err
	}
	smoothed, err := s.walk(ctx, links.Walk{Along: links.BothWays, Norm: links.Symmetric, Damping: 0.8}, opinions)
	if err != nil {
		return nil, err
	}
	shares, err := s.sharesOf(ctx, "smoothed opinion ", smoothed)
	return []block{shares}, err
}
