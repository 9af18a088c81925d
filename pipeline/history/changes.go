package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/store"
)

// Changes counts how the labels of one run differ from those of an earlier one.
type Changes struct {
	Since     int   `json:"since_run,omitempty"`
	Unchanged int64 `json:"unchanged"`
	Changed   int64 `json:"changed"` // nodes in both, with another label
	Added     int64 `json:"added"`
	Dropped   int64 `json:"dropped"`
	// Moves has the changed, added and dropped nodes by class, the most first.
	Moves []Move `json:"moves"`
}

// Move counts the nodes that went from one label to another. From is empty for
// added nodes, and To for dropped ones.
type Move struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Nodes int64  `json:"nodes"`
}

// Share returns the share of the earlier run's nodes that no longer have their
// label, whether they have another or are gone.
func (c Changes) Share() float64 {
	return float64(c.Changed+c.Dropped) / float64(max(c.Unchanged+c.Changed+c.Dropped, 1))
}

func (c Changes) String() string {
	return fmt.Sprintf("%d changed, %d added, %d dropped, %d unchanged", c.Changed, c.Added, c.Dropped, c.Unchanged)
}

// Missing stands for the label of a node that a run does not have.
const Missing store.Class = -2

// Tally counts nodes by their labels in two runs, whose classes it matches by name.
type Tally struct {
	before, after []string // by class, from Missing up
	same          []bool
	counts        []int64
}

// NewTally starts to compare labels under two lists of classes.
func NewTally(before, after []string) *Tally {
	t := &Tally{before: append([]string{"", Undecided}, before...), after: append([]string{"", Undecided}, after...)}
	for _, from := range t.before {
		for _, to := range t.after {
			t.same = append(t.same, strings.EqualFold(from, to))
		}
	}
	t.counts = make([]int64, len(t.same))
	return t
}

// Add counts a node, and reports whether its label differs.
func (t *Tally) Add(before, after store.Class) bool {
	cell := int(before-Missing)*len(t.after) + int(after-Missing)
	t.counts[cell]++
	return !t.same[cell]
}

// Names returns two labels as a Move has them.
func (t *Tally) Names(before, after store.Class) (from, to string) {
	return t.before[before-Missing], t.after[after-Missing]
}

// Changes sums up.
func (t *Tally) Changes() Changes {
	c := Changes{Moves: []Move{}}
	for cell, n := range t.counts {
		from, to := t.before[cell/len(t.after)], t.after[cell%len(t.after)]
		switch {
		case n == 0 || from == "" && to == "":
			continue
		case t.same[cell]:
			c.Unchanged += n
			continue
		case from == "":
			c.Added += n
		case to == "":
			c.Dropped += n
		default:
			c.Changed += n
		}
		c.Moves = append(c.Moves, Move{from, to, n})
	}
	slices.SortStableFunc(c.Moves, func(a, b Move) int { return cmp.Compare(b.Nodes, a.Nodes) })
	return c
}

// ClassCounts counts the nodes that have a label in each of two runs.
type ClassCounts struct {
	Class  string `json:"class"`
	Before int64  `json:"before"`
	After  int64  `json:"after"`
}

// Classes counts the nodes of every label that some node has.
func (t *Tally) Classes() (classes []ClassCounts) {
	of := func(class string) *ClassCounts {
		i := slices.IndexFunc(classes, func(c ClassCounts) bool { return strings.EqualFold(c.Class, class) })
		if i < 0 {
			i, classes = len(classes), append(classes, ClassCounts{Class: class})
		}
		return &classes[i]
	}
	for cell, n := range t.counts {
		if to := t.after[cell%len(t.after)]; n > 0 && to != "" {
			of(to).After += n
		}
		if from := t.before[cell/len(t.after)]; n > 0 && from != "" {
			of(from).Before += n
		}
	}
	slices.SortFunc(classes, func(a, b ClassCounts) int { return cmp.Compare(a.Class, b.Class) })
	return classes
}
