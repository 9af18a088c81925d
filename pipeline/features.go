package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/propagate/links"
	"kith.example/kith.git/shard"
)

// FeaturesOptions says which link features to write.
type FeaturesOptions struct {
	WalkOptions
	Only   []string // families; none for all
	Output OutputOptions
}

// FeaturesSummary is what features did.
type FeaturesSummary struct {
	Nodes   int64    `json:"nodes"`
	Columns []string `json:"columns"`
	Output  string   `json:"output"`
	Written int64    `json:"rows_written"`
}

func (s FeaturesSummary) String() string {
	return fmt.Sprintf("wrote %d features of %d of %d nodes to %s\n", len(s.Columns), s.Written, s.Nodes, s.Output)
}

func (o FeaturesOptions) check() error {
	for _, name := range o.Only {
		if !slices.Contains(links.FamilyNames(), name) {
			return fault.Usage.Errorf("--only names %q; choose from %s", name, strings.Join(links.FamilyNames(), ", "))
		}
	}
	return cmp.Or(o.WalkOptions.check(), o.Output.check())
}

// Features writes the link features of every node of a store.
func Features(ctx context.Context, b budget.Budget, s StoreOptions, o FeaturesOptions) (summary FeaturesSummary, err error) {
	if err := o.check(); err != nil {
		return summary, err
	}
	h, err := hold(ctx, b, s, "features", needExisting)
	if err != nil {
		return summary, err
	}
	defer h.release()
	bad, _, err := badClass(h.Snapshot(), o.Output.Reading.Positive)
	if err != nil {
		return summary, err
	}
	e, err := h.openEngine(ctx, demand{width: links.Lanes, bits: links.Bits, weighted: o.Weighted})
	if err != nil {
		return summary, err
	}
	defer e.close()
	evidence, err := propagate.StoredEvidence(ctx, e.Graph, e.snapshot)
	if err != nil {
		return summary, err
	}
	if bad < 0 && propagate.Total(evidence.Given)+propagate.Total(evidence.Assumed) > 0 {
		progress.Notef(ctx, "leaving out TrustRank and anti-TrustRank; name the bad class with --positive to get them")
	}
	f := links.NewFeatures(e.Graph, evidence, e.snapshot.Hashes)
	f.Arcs, f.Bad = links.Arcs{Only: links.Hyperlinks, Weighted: o.Weighted}, bad
	f.Damping, f.Tolerance, f.Rounds = o.Damping, o.Tolerance, o.Rounds

	summary = FeaturesSummary{Nodes: evidence.Nodes, Output: o.Output.Path}
	var (
		columns []shard.Column[float32]
		ranked  int
	)
	for _, family := range f.Families() {
		if len(o.Only) > 0 && !slices.Contains(o.Only, family.Name) {
			continue
		}
		column, err := family.Compute(ctx)
		if err != nil {
			return summary, err
		}
		if family.Columns[0] == "pagerank" {
			ranked = len(columns)
		}
		columns, summary.Columns = append(columns, column), append(summary.Columns, family.Columns...)
	}
	summary.Written, err = e.write(ctx, numberTable(summary.Columns, columns, ranked), o.Output)
	return summary, err
}
