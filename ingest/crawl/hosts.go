package crawl

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"kith.example/kith.git/ingest/crawl/page"
	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/curve"
)

// statistics names what a host gets for each feature.
var statistics = [...]string{"home", "top", "mean", "deviation"}

const batchRows = 1 << 12

// Hosts is a folded crawl.
type Hosts struct {
	name  string
	pages int64
	arcs  spill // see walk.writeArcs
	// rows holds a host's number of pages, the statistics of each feature, and its name.
	rows  spill
	known [page.FeatureCount]bool // whether any page has the feature
}

// Close frees the disk.
func (h *Hosts) Close() {
	h.arcs.close()
	h.rows.close()
}

// HasFeatures is false if the crawl is all redirects.
func (h *Hosts) HasFeatures() bool { return slices.Contains(h.known[:], true) }

// summarise writes each host's row, from the rows and ranks of its pages.
func (h *Hosts) summarise(pages *spill, rank func(visit func([]float32) error) error) error {
	var host hostFolder
	next := pages.reader()
	err := rank(func(ranks []float32) error {
		for _, rank := range ranks {
			row, err := next()
			if err != nil {
				return err
			}
			if node := row[likenessLen+featuresLen:]; !bytes.Equal(node, host.node) {
				if err := h.write(&host); err != nil {
					return err
				}
				host = hostFolder{node: append(host.node[:0], node...)}
			}
			host.add(row, rank)
		}
		return nil
	})
	return errors.Join(err, h.write(&host))
}

func (h *Hosts) write(host *hostFolder) error {
	if host.pages == 0 {
		return nil
	}
	row := appendFloat(make([]byte, 0, 256), float32(host.pages))
	for i, m := range host.moments {
		h.known[i] = h.known[i] || m.n > 0
		mean := math.NaN()
		if m.n > 0 {
			mean = m.mean
		}
		for _, value := range [len(statistics)]float32{host.home[i], host.top[i], float32(mean), float32(math.Sqrt(m.squares / m.n))} {
			row = appendFloat(row, value)
		}
	}
	return h.rows.add(append(row, host.node...))
}

// appendFloat writes every NaN alike, since CPUs differ in the one that they make.
func appendFloat(dst []byte, value float32) []byte {
	if math.IsNaN(float64(value)) {
		value = float32(math.NaN())
	}
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(value))
}

func floatAt(data []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
}

// likenessLen is what starts a page's row: a byte of likeness, and two for the length of its address.
const likenessLen = 3

// hostFolder takes the pages of one host. They come in the order of their
// addresses, so sums of floats do not depend on the order of the input.
type hostFolder struct {
	node                      []byte
	pages                     int
	home, top                 page.Features
	homeLikeness, topLikeness uint32
	topRank                   float32
	moments                   [page.FeatureCount]struct{ n, mean, squares float64 } // Welford's
}

// add takes a row of a page's likeness to a home page, the length of its address, and its features.
func (h *hostFolder) add(row []byte, rank float32) {
	if row[0] == withoutText {
		return
	}
	var features page.Features
	for i := range features {
		features[i] = floatAt(row[likenessLen:], i)
		if x, m := float64(features[i]), &h.moments[i]; !math.IsNaN(x) {
			step := x - m.mean
			m.n++
			m.mean += step / m.n
			m.squares += float64(step * (x - m.mean))
		}
	}
	likeness := binary.BigEndian.Uint32(row) >> 8
	if h.pages++; h.pages == 1 || likeness < h.homeLikeness {
		h.home, h.homeLikeness = features, likeness
	}
	if h.pages == 1 || rank > h.topRank || rank == h.topRank && likeness < h.topLikeness {
		h.top, h.topRank, h.topLikeness = features, rank, likeness
	}
}

func (h *Hosts) report(s *spill, rows int64) []format.Report {
	return []format.Report{{File: h.name, Format: "crawl", Rows: rows, Checksum: fmt.Sprintf("%016x", s.hash.Sum64())}}
}

// Arcs reads the links between hosts as a format.Reader reads a file. Every crawled host is a node.
func (h *Hosts) Arcs(ctx context.Context, _ *format.Reader, emit func(worker int, batch *format.Arcs) error) ([]format.Report, error) {
	batch, rows := &format.Arcs{Origin: format.Origin{File: h.name}}, int64(0)
	flush := func() error {
		rows += int64(batch.Len())
		err := errors.Join(ctx.Err(), emit(0, batch))
		batch.Ends.Reset()
		batch.Lone.Reset()
		batch.Weights = batch.Weights[:0]
		return err
	}
	err := h.arcs.each(func(record []byte) error {
		source, targets := cutSized(record)
		if len(targets) == 0 {
			batch.Lone.Add(source)
		}
		for len(targets) > 0 {
			var target []byte
			links, n := binary.Uvarint(targets)
			target, targets = cutSized(targets[n:])
			batch.Ends.Add(source)
			batch.Ends.Add(target)
			batch.Weights = append(batch.Weights, curve.Weight(links)*curve.One)
			if batch.Len() == batchRows {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		if batch.Lone.Len() < batchRows {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return h.report(&h.arcs, rows), err
}

// Features reads the hosts' features as a format.Reader reads a file. A feature
// that no page has is left out.
func (h *Hosts) Features(ctx context.Context, _ *format.Reader, emit func(worker int, batch *format.Features) error) ([]format.Report, error) {
	schema, places := &format.Schema{Columns: []format.Column{{Name: "pages"}}}, []int{0}
	for i, feature := range page.FeatureNames {
		for j, statistic := range statistics {
			if h.known[i] {
				schema.Columns = append(schema.Columns, format.Column{Name: feature + "_" + statistic})
				places = append(places, 1+i*len(statistics)+j)
			}
		}
	}
	batch, rows := &format.Features{Origin: format.Origin{File: h.name}, Schema: schema, Starts: []int32{0}}, int64(0)
	flush := func() error {
		rows += int64(batch.Nodes.Len())
		err := errors.Join(ctx.Err(), emit(0, batch))
		batch.Nodes.Reset()
		batch.Starts, batch.Values = batch.Starts[:1], batch.Values[:0]
		return err
	}
	err := h.rows.each(func(row []byte) error {
		batch.Nodes.Add(row[4+len(statistics)*featuresLen:])
		for _, place := range places {
			batch.Values = append(batch.Values, floatAt(row, place))
		}
		if batch.Starts = append(batch.Starts, int32(len(batch.Values))); batch.Nodes.Len() < batchRows {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	return h.report(&h.rows, rows), err
}
