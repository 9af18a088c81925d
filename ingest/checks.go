package ingest

import (
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/name"
	"kith.example/kith.git/store"
)

// emptyInput is the error for files that would replace a kind of input with nothing.
func emptyInput(files []*File, what string) error {
	if len(files) == 0 {
		return fault.BadInput.Errorf("the input holds no %s, and an empty input replaces nothing", what)
	}
	others := ""
	if len(files) > 1 {
		others = " or in the other files of --" + files[0].Input
	}
	return fault.At(files[0].File, 0, "no %s here%s; an empty input replaces nothing", what, others)
}

// checkJoins fails if most nodes of a file are not in the graph.
func (j *job) checkJoins() error {
	for _, s := range j.sources {
		switch {
		case !j.summary.hasGraph: // the rows are all the nodes there are
			if s.stated > 0 && s.file != nil {
				s.file.Matched = s.file.Rows
			}
		case 2*s.joined >= s.stated:
		case s.stored:
			j.summary.notef("%d of the %d %s that the store keeps are for nodes that are not in the graph", s.stated-s.joined, s.stated, rowKinds[s.role].what)
		case !j.options.AllowUnmatched:
			return fault.At(s.file.File, int64(s.strayLine), "%q is not in the graph, like the nodes of %d of these %d rows; "+
				"check --names and --reversed-names, or pass --allow-unmatched", name.OfKey(s.stray), s.stated-s.joined, s.stated)
		}
	}
	return nil
}

// checkShrinking is the gate against a crawl that came in short.
func (j *job) checkShrinking(now *store.Snapshot) error {
	if now.Counts().Nodes == 0 {
		return fault.BadInput.Errorf("that would leave the store with no nodes; it needs --edges, --labels, --priors or --features")
	}
	for _, count := range []struct {
		what          string
		before, after int64
	}{
		{"arcs", j.old.LayerCounts(store.Links).Arcs, now.LayerCounts(store.Links).Arcs},
		{"nodes", j.old.Counts().Nodes, now.Counts().Nodes},
	} {
		lost := float64(count.before-count.after) / float64(count.before)
		if count.after < count.before && lost > j.options.MaxShrink && !j.options.Accept {
			return fault.Gate.Errorf("the store would shrink from %d %s to %d, by %.3g%% where --max-shrink allows %.3g%%; "+
				"nothing was changed, and --accept lets a real change through", count.before, count.what, count.after, 100*lost, 100*j.options.MaxShrink)
		}
	}
	return nil
}
