package ingest

import (
	"encoding/binary"
	"fmt"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/store"
)

// The inputs that can name a node, as the store keeps them.
const (
	byLinks     store.Inputs = 1 << iota // it has a link
	byLabels                             // it has a label that no twin has borrowed
	byPriors                             // it has a prior
	byFeatures                           // it has features
	byNames                              // the table of names lists it
	byLinksFile                          // a file of links lists it on its own
	byTypes                              // it has an edge of another type
	byTypesFile                          // a file of such edges lists it on its own

	byGraph = byLinks | byLinksFile | byNames | byTypes | byTypesFile
)

// role says what the mentions of a source mean.
type role uint8

const (
	asNode      role = iota // the node exists, by the source's inputs
	asEnd                   // the same, and the place is a slot for its id
	asKept                  // the place is its slot, and the payload the inputs that still name it
	asLabel                 // the payload is a class
	asPrior                 // see appendPrior
	asFeatures              // see featureTable
	asDropped               // the node goes
	asRecrawled             // its out-links go
)

// source is where mentions come from: a file, or a part of the job.
type source struct {
	role  role
	names store.Inputs // for asNode and asEnd
	// stored says that payloads are rows of the store's columns.
	stored bool
	// named says that nodes go by their names here, and never by an id of the table.
	named bool

	file *File // nil unless it is a file
	// stated counts the rows that say something about a node, and joined those of
	// them whose node is in the graph.
	stated, joined int64
	// stray is the key of the first node that is not, and strayLine its line.
	stray     []byte
	strayLine uint64
	classes   []format.Spelling // the columns of Full priors
	table     *featureTable
}

// mention is what one source says about one node. It travels as a record whose
// key is the node's name or id, and whose value is two varints and the payload.
type mention struct {
	source  int
	place   uint64 // the line, or a slot
	payload []byte
}

func appendMention(dst []byte, source int, place uint64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(source)), place)
}

func parseMention(value []byte) mention {
	source, n := binary.Uvarint(value)
	place, m := binary.Uvarint(value[n:])
	return mention{int(source), place, value[n+m:]}
}

// addSource registers a source. No worker may be running.
func (j *job) addSource(s source) int {
	j.sources = append(j.sources, &s)
	return len(j.sources) - 1
}

// addFiles registers the files of one call of the reader, whose mentions have
// counted on taking the next numbers.
func (j *job) addFiles(flag string, reports []format.Report, like source) (rows int64) {
	for _, report := range reports {
		like.file = &File{Input: flag, Report: report}
		j.files = append(j.files, like.file)
		j.addSource(like)
		rows += report.Rows
	}
	return rows
}

// scribe is a worker's memory for writing mentions.
type scribe struct {
	key, value []byte
	_          [64]byte // keeps scribes on separate cache lines
}

// mentionRows makes a mention of each node of a batch from a file. first is the
// source of the call's first file. payload may be nil.
func (j *job) mentionRows(worker, first int, from *format.Origin, nodes *name.List, payload func(dst []byte, row int) []byte) error {
	s := &j.scribes[worker]
	for row := range nodes.Refs {
		s.key = nodes.AppendKey(s.key[:0], row)
		if s.value = appendMention(s.value[:0], first+from.Index, uint64(from.Line(row))); payload != nil {
			s.value = payload(s.value, row)
		}
		if err := j.mentions.Add(worker, s.key, s.value); err != nil {
			return err
		}
	}
	return nil
}

// spot is a line of a source.
type spot struct {
	source int
	line   uint64
}

func (m mention) spot() spot { return spot{m.source, m.place} }

func (j *job) fileOf(s spot) string {
	if file := j.sources[s.source].file; file != nil {
		return file.File
	}
	return "the store"
}

// clash reports that two lines say different things, at the later of them.
func (j *job) clash(a, b spot, problem, advice string) error {
	if j.sources[b.source].file == nil || j.sources[a.source].file != nil && (a.source > b.source || a.source == b.source && a.line > b.line) {
		a, b = b, a
	}
	other := j.fileOf(a)
	if a.line > 0 {
		other = fmt.Sprintf("%s:%d", other, a.line)
	}
	return fault.At(j.fileOf(b), int64(b.line), "%s, here and at %s; %s", problem, other, advice)
}

// both lists two things in an order that does not depend on which came first.
func both(a, b string) string { return min(a, b) + " and " + max(a, b) }
