package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"kith.example/kith.git/learn/sample"
)

type modelJSON struct {
	Classes int        `json:"classes"`
	Columns []column   `json:"columns"`
	Gains   []float64  `json:"gains"`
	Base    []float64  `json:"base_logits,omitempty"`
	Trees   []treeJSON `json:"trees"`
}

// treeJSON lists the nodes, root first. A leaf has no left child: Left is 0.
type treeJSON struct {
	Left   []uint32  `json:"left"` // the right child follows it
	Column []uint32  `json:"column"`
	Right  []string  `json:"right_bins"` // in hexadecimal, since JSON readers round 64-bit numbers
	Values []float32 `json:"values"`
}

// MarshalJSON writes all that a prediction or an explanation needs.
func (m *Model) MarshalJSON() ([]byte, error) {
	saved := modelJSON{Classes: m.classes, Columns: m.columns, Gains: m.gains, Base: m.base}
	for _, t := range m.trees {
		out := treeJSON{Values: t.values}
		for _, n := range t.nodes {
			out.Left = append(out.Left, n.left*count(n.right != 0))
			out.Column = append(out.Column, n.offset/tileRows)
			out.Right = append(out.Right, strconv.FormatUint(n.right, 16))
		}
		saved.Trees = append(saved.Trees, out)
	}
	return json.Marshal(saved)
}

// UnmarshalJSON reads a model, and refuses one that is not whole and sound.
func (m *Model) UnmarshalJSON(text []byte) error {
	var saved modelJSON
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	if err := saved.check(); err != nil {
		return fmt.Errorf("tree model: %w", err)
	}
	loaded := Model{classes: saved.Classes, columns: saved.Columns, gains: saved.Gains, base: saved.Base}
	for i, in := range saved.Trees {
		t, err := in.load(&loaded)
		if err != nil {
			return fmt.Errorf("tree model: tree %d: %w", i, err)
		}
		loaded.trees = append(loaded.trees, t)
	}
	*m = *loaded.compile()
	return nil
}

func (saved *modelJSON) check() error {
	switch {
	case saved.Classes < 2:
		return errors.New("it needs two classes or more")
	case len(saved.Columns) > math.MaxUint32/tileRows:
		return errors.New("too many columns")
	case len(saved.Gains) != len(saved.Columns) || slices.ContainsFunc(saved.Gains, func(gain float64) bool { return gain < 0 }):
		return errors.New("each column needs a gain that is not negative")
	case saved.Base == nil && len(saved.Trees) == 0:
		return errors.New("it has no trees")
	case saved.Base != nil && len(saved.Base) != sample.Outputs(saved.Classes):
		return fmt.Errorf("%d base logits for %d classes", len(saved.Base), saved.Classes)
	}
	for i, c := range saved.Columns {
		if len(c.Cuts) >= missingBin+int(count(c.Categorical)) || !slices.IsSorted(c.Cuts) {
			return fmt.Errorf("column %d: the cuts are too many or out of order", i)
		}
	}
	return nil
}

func (in *treeJSON) load(m *Model) (tree, error) {
	n, outputs := len(in.Left), sample.Outputs(m.classes)
	if n == 0 || len(in.Column) != n || len(in.Right) != n || len(in.Values)%n != 0 || len(in.Values)/n != outputs {
		return tree{}, errors.New("its lists are empty or differ in length")
	}
	if n >= 2<<planes {
		return tree{}, fmt.Errorf("it has more than %d leaves", 1<<planes)
	}
	if m.base == nil && (slices.Min(in.Values) < 0 || slices.Max(in.Values) > 1) {
		return tree{}, errors.New("a probability is outside 0 to 1")
	}
	t, depths := tree{nodes: make([]node, n), values: in.Values}, make([]int, n)
	for i, left := range in.Left {
		if left == 0 {
			t.nodes[i].left = uint32(i)
			continue
		}
		right, err := strconv.ParseUint(in.Right[i], 16, 64)
		switch {
		case err != nil || right == 0:
			return tree{}, fmt.Errorf("node %d: %q is no set of bins", i, in.Right[i])
		case int(left) <= i || int(left)+1 >= n || depths[left]+depths[left+1] > 0:
			return tree{}, fmt.Errorf("node %d: its children are out of place", i)
		case int(in.Column[i]) >= len(m.columns):
			return tree{}, fmt.Errorf("node %d: there is no column %d", i, in.Column[i])
		case depths[i] >= maxDepth:
			return tree{}, fmt.Errorf("it is more than %d deep", maxDepth)
		}
		t.nodes[i] = node{right: right, offset: in.Column[i] * tileRows, left: left}
		depths[left], depths[left+1] = depths[i]+1, depths[i]+1
		t.depth = max(t.depth, depths[i]+1)
	}
	return t, nil
}
