package generate

import (
	"context"
	"errors"
	"math/bits"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/internal/table"
)

// Table is one of the tables that describe a graph. It is a flag value.
type Table string

// The tables. None has a header.
const (
	Edges  Table = "edges"  // source, target
	Priors Table = "priors" // every node and its prior
	Truth  Table = "truth"  // every node and its class
	Labels Table = "labels" // the labelled nodes and their classes
)

// Set parses the name of a table.
func (t *Table) Set(text string) error {
	if *t = Table(text); *t != Edges && *t != Priors && *t != Truth && *t != Labels {
		return errors.New("choose edges, priors, truth or labels")
	}
	return nil
}

func (t Table) String() string { return string(t) }

// Type names the value in help texts.
func (Table) Type() string { return "table" }

// Writer writes the tables of a graph.
type Writer struct {
	Graph   *Graph
	Classes []string
	Hosts   bool // nodes have host names in place of numbers
}

const (
	blockRows    = 1 << 15
	batchRows    = 512     // arcs are drawn and printed in batches that stay in the nearest cache
	workerMemory = 8 << 20 // a block and its compressor
)

// Write writes one table to path, in the format that its extension names.
func (w Writer) Write(ctx context.Context, b budget.Budget, t Table, path string) error {
	rows, columns := w.Graph.Nodes(), []table.Column{{Name: "node"}, {Name: "class"}}
	if t == Edges {
		rows, columns = w.Graph.Arcs(), []table.Column{{Name: "src"}, {Name: "dst"}}
		if !w.Hosts {
			columns[0].Type, columns[1].Type = table.Int, table.Int
		}
	}
	out, err := table.Create(path, columns, table.NoHeader)
	if err != nil {
		return err
	}
	defer out.Discard()
	out.KeepCached()
	stage := progress.Start(ctx, "generate "+string(t), rows)
	defer stage.End()
	workers := max(1, min(b.Threads, int(b.Working()/workerMemory)))
	err = out.WriteBlocks(ctx, workers, int((rows+blockRows-1)/blockRows), func(_, i int, block *table.Block) error {
		first := int64(i) * blockRows
		end := min(rows, first+blockRows)
		if t == Edges {
			w.addArcs(block, first, end)
		} else {
			w.addNodes(block, t, first, end)
		}
		stage.Add(end - first)
		return nil
	})
	if err != nil {
		return err
	}
	return out.Commit()
}

func (w Writer) addArcs(block *table.Block, first, end int64) {
	var batch [batchRows]Arc
	names := name.List{Refs: make([]name.Ref, 0, 2*batchRows)}
	for ; first < end; first += batchRows {
		arcs := batch[:min(batchRows, end-first)]
		w.Graph.Fill(arcs, first)
		if names.Reset(); w.Hosts {
			for _, arc := range arcs {
				w.addHost(&names, arc.Source)
				w.addHost(&names, arc.Target)
			}
		} else {
			refs := names.Refs[:2*len(arcs)]
			for i, arc := range arcs {
				refs[2*i], refs[2*i+1] = name.Ref(arc.Source), name.Ref(arc.Target)
			}
			names.Refs = refs
		}
		block.Names(&names)
	}
}

func (w Writer) addNodes(block *table.Block, t Table, first, end int64) {
	var names name.List
	for i := first; i < end; i++ {
		node := uint32(i)
		if t == Labels && !w.Graph.Labelled(node) {
			continue
		}
		if names.Reset(); w.Hosts {
			w.addHost(&names, node)
		} else {
			names.AddNumber(uint64(node))
		}
		block.Name(&names, 0)
		if t == Priors {
			block.String(w.Classes[w.Graph.Prior(node)])
		} else {
			block.String(w.Classes[w.Graph.Class(node)])
		}
	}
}

// addHost adds a name such as "bodaki-teno.example". It starts with the id, six
// bits to a syllable at a fixed width, so names are distinct and sort as ids do.
// Up to three more syllables vary its length.
func (w Writer) addHost(names *name.List, node uint32) {
	const consonants, vowels, suffix = "bcdfghklmnprstvz", "aeio", ".example"
	var host [32]byte
	spell := func(at int, syllable uint64) { host[at], host[at+1] = consonants[syllable>>2&15], vowels[syllable&3] }
	n := 0
	for shift := (bits.Len64(uint64(w.Graph.Nodes())) - 1) / 6 * 6; shift >= 0; shift -= 6 {
		spell(n, uint64(node)>>shift)
		n += 2
	}
	// All three are spelled and the suffix covers the rest, since a branch would be mispredicted.
	word := name.HashNumber(uint64(node))
	host[n] = '-'
	spell(n+1, word)
	spell(n+3, word>>6)
	spell(n+5, word>>12)
	n += int([4]uint8{0, 3, 5, 7}[word>>62])
	n += copy(host[n:n+len(suffix)], suffix)
	names.Add(host[:n])
}
