package format

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/internal/table"
)

// The limits of a BV graph, whose decoder holds the lists of a window of nodes.
const (
	maxBVWindow = 1 << 10
	maxBVDegree = 1 << 22
)

func isBV(g *graphFile) bool {
	return strings.HasSuffix(g.Path, ".graph") && isFile(g.propertiesPath())
}

func (g *graphFile) propertiesPath() string {
	return strings.TrimSuffix(g.Path, ".graph") + ".properties"
}

// bvSource lets a BV graph be named by its base name, as WebGraph does, or by its properties.
func bvSource(source string) string {
	base := strings.TrimSuffix(source, ".properties")
	if _, err := os.Stat(base); err != nil && isFile(base+".graph") {
		return base + ".graph"
	}
	return source
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// bvDecoder decodes the format of Boldi and Vigna with its default codes. The
// list of a node x is, in order:
//
//	degree (gamma); if it is 0, nothing more
//	distance back to a reference list (unary), unless the window is 0
//	if there is one: a count of blocks (gamma) and their lengths (gamma, less 1
//	  after the first), which alternately copy and skip that list; an even count
//	  copies its rest
//	if targets remain and intervals are on: a count (gamma), then for each its
//	  start (gamma; signed from x, or the gap less 1) and length less the least (gamma)
//	each remaining target (zeta; signed from x, then the gap less 1)
type bvDecoder struct {
	bits                       bitReader
	nodes, arcs                uint64
	window, minInterval, zetaK uint64

	node, arcsSeen          uint64
	lists                   [][]uint32 // of the last window+1 nodes, by node modulo that
	copied, ranges, singles []uint32
	merged                  []uint32
	unsent                  []uint32 // targets of the last node that no block holds yet
}

var errBVDamaged = errors.New("a list of targets is impossible")

// noTarget stands in a block for the target of a node that has none.
const noTarget = math.MaxUint32

func openBV(g *graphFile) (table.Parser, error) {
	d, err := readBVProperties(g.propertiesPath())
	if err != nil {
		return table.Parser{}, g.Errorf(0, "%s: %w", g.propertiesPath(), err)
	}
	d.bits.source, d.lists = g.Raw(), make([][]uint32, d.window+1)
	return table.Parser{
		Next: func(buffer []byte) ([]byte, error) {
			block, err := d.next(buffer)
			if err != nil {
				return nil, g.Errorf(0, "node %d: %w; the file is truncated or damaged, or %s is not its own", d.node, err, g.propertiesPath())
			}
			return block, nil
		},
		Parse: func(worker int, rows *table.Rows) error {
			a := g.batch(worker)
			for data := rows.Data; len(data) >= 8; data = data[8:] {
				if src, dst := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:]); dst == noTarget {
					a.Lone.AddNumber(uint64(src))
				} else {
					a.Ends.Refs = append(a.Ends.Refs, name.Ref(src), name.Ref(dst))
				}
			}
			rows.Advance(len(rows.Data), a.Len())
			return g.deliver(worker, a, rows)
		},
	}, nil
}

func readBVProperties(path string) (*bvDecoder, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1<<20))
	if err != nil {
		return nil, err
	}
	values := map[string]string{"zetak": "3"}
	for line := range strings.Lines(string(text)) {
		if i := strings.IndexAny(line, "=:"); i >= 0 {
			values[strings.TrimSpace(line[:i])] = strings.TrimSpace(line[i+1:])
		}
	}
	if class := values["graphclass"]; class != "" && !strings.HasSuffix(class, "BVGraph") || values["compressionflags"] != "" ||
		values["endianness"] == "little" || values["version"] != "" && values["version"] != "0" {
		return nil, errors.New("only a big-endian BVGraph of version 0 with no compressionflags can be read; convert the graph to WebGraph's text form")
	}
	d := &bvDecoder{}
	for _, p := range []struct {
		key         string
		to          *uint64
		least, most uint64
	}{
		{"nodes", &d.nodes, 0, noTarget}, {"arcs", &d.arcs, 0, math.MaxInt64}, {"windowsize", &d.window, 0, maxBVWindow},
		{"minintervallength", &d.minInterval, 0, math.MaxInt32}, {"zetak", &d.zetaK, 1, 16},
	} {
		if *p.to, err = strconv.ParseUint(values[p.key], 10, 64); err != nil || *p.to < p.least || *p.to > p.most {
			return nil, fmt.Errorf("%s must be a number from %d to %d", p.key, p.least, p.most)
		}
	}
	return d, nil
}

// next appends the next arcs to block, each as two 32-bit numbers.
func (d *bvDecoder) next(block []byte) ([]byte, error) {
	const size = 8 * batchArcs / 2
	for len(block) < size {
		if len(d.unsent) == 0 {
			if d.node == d.nodes {
				break
			}
			err := d.decodeList()
			if d.bits.err != nil {
				return nil, d.bits.err
			}
			if err != nil {
				return nil, err
			}
			d.node++
		}
		n := min(len(d.unsent), (size-len(block))/8)
		for _, dst := range d.unsent[:n] {
			block = binary.LittleEndian.AppendUint64(block, (d.node-1)|uint64(dst)<<32)
		}
		d.unsent = d.unsent[n:]
	}
	if d.arcsSeen > d.arcs || d.node == d.nodes && d.arcsSeen != d.arcs {
		return nil, fmt.Errorf("%d arcs were found and %d promised", d.arcsSeen, d.arcs)
	}
	return block, nil
}

var onlyNoTarget = []uint32{noTarget}

func (d *bvDecoder) decodeList() error {
	list := &d.lists[d.node%uint64(len(d.lists))]
	degree := d.bits.gamma()
	if degree == 0 {
		*list, d.unsent = (*list)[:0], onlyNoTarget
		return nil
	}
	if degree > min(d.nodes, maxBVDegree) {
		return fmt.Errorf("%d targets are more than the nodes, or than the limit of %d", degree, maxBVDegree)
	}
	d.copied, d.ranges, d.singles = d.copied[:0], d.ranges[:0], d.singles[:0]
	if d.window > 0 && !d.decodeCopies() || uint64(len(d.copied)) > degree {
		return errBVDamaged
	}
	left := degree - uint64(len(d.copied))
	if left > 0 && d.minInterval > 0 && !d.decodeIntervals(left) {
		return errBVDamaged
	}
	var target uint64
	for i := range left - uint64(len(d.ranges)) {
		if gap := d.bits.zeta(uint(d.zetaK)); i == 0 {
			target = d.fromNode(gap)
		} else {
			target += gap + 1
		}
		if target >= d.nodes {
			return errBVDamaged
		}
		d.singles = append(d.singles, uint32(target))
	}
	d.merged = merge(d.merged[:0], d.ranges, d.singles)
	*list = merge((*list)[:0], d.copied, d.merged)
	d.unsent, d.arcsSeen = *list, d.arcsSeen+degree
	return nil
}

// fromNode undoes the mapping of 0, -1, 1, -2... to 0, 1, 2, 3... A target below 0 wraps to a huge one.
func (d *bvDecoder) fromNode(code uint64) uint64 { return d.node + (code>>1 ^ -(code & 1)) }

func (d *bvDecoder) decodeCopies() bool {
	back := d.bits.unary(maxBVWindow)
	if back == 0 || back > min(d.window, d.node) {
		return back == 0
	}
	reference := d.lists[(d.node-back)%uint64(len(d.lists))]
	blocks := d.bits.gamma()
	for i := range blocks {
		n := d.bits.gamma() + min(i, 1)
		if n > uint64(len(reference)) {
			return false
		}
		if i%2 == 0 {
			d.copied = append(d.copied, reference[:n]...)
		}
		reference = reference[n:]
	}
	if blocks%2 == 0 {
		d.copied = append(d.copied, reference...)
	}
	return true
}

func (d *bvDecoder) decodeIntervals(left uint64) bool {
	var at uint64
	for i := range d.bits.gamma() {
		if gap := d.bits.gamma(); i == 0 {
			at = d.fromNode(gap)
		} else {
			at += gap + 1
		}
		n := d.bits.gamma() + d.minInterval
		if at >= d.nodes || n > d.nodes-at || n > left {
			return false
		}
		for left -= n; n > 0; n, at = n-1, at+1 {
			d.ranges = append(d.ranges, uint32(at))
		}
	}
	return true
}

func merge(dst, a, b []uint32) []uint32 {
	for len(a) > 0 && len(b) > 0 {
		if a[0] < b[0] {
			dst, a = append(dst, a[0]), a[1:]
		} else {
			dst, b = append(dst, b[0]), b[1:]
		}
	}
	return append(append(dst, a...), b...)
}
