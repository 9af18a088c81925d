package ingest

import (
	"kith.example/kith.git/internal/progress"
)

const (
	coCitationLayer = "co-citation"
	// mostCoCited bounds the cap: a source with n out-links makes n(n-1)/2 pairs.
	mostCoCited = 1000
)

// coCite links each two nodes that a source links to, weighted by the number of
// such sources. Sources with more out-links than hubs do not count.
func (j *job) coCite(hubs int) error {
	if hubs == 0 {
		return j.tx.WriteEdges(coCitationLayer).Close()
	}
	stage := progress.Start(j.ctx, "finding co-citations", 0)
	defer stage.End()
	now := j.tx.View()
	bySource, pairs := newNumbers[uint64](j, 3*j.eighth), j.newArcSorter(4*j.eighth)
	if err := sortArcs(j.ctx, j.budget.Threads, now, bySource, joinIDs); err != nil {
		return err
	}
	var source uint32
	var targets []uint32
	var keys []uint64
	pair := func() (err error) {
		for i := 1; i < len(targets) && len(targets) <= hubs && err == nil; i++ {
			keys = keys[:0]
			for _, other := range targets[:i] {
				keys = append(keys, arcKey(other, targets[i], true))
			}
			err = pairs.add(0, keys, nil)
		}
		targets = targets[:0]
		return err
	}
	err := bySource.Each(func(arcs []uint64) error {
		for _, arc := range arcs {
			if uint32(arc>>32) != source {
				if err := pair(); err != nil {
					return err
				}
				source = uint32(arc >> 32)
			}
			if uint32(arc) != source && len(targets) <= hubs {
				targets = append(targets, uint32(arc))
			}
		}
		return nil
	})
	if err == nil {
		err = pair()
	}
	if err == nil {
		_, err = pairs.write(coCitationLayer, stage.Add)
	}
	return err
}
