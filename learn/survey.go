package learn

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"kith.example/kith.git/internal/exact"
	"kith.example/kith.git/propagate"
	"kith.example/kith.git/shard"
	"kith.example/kith.git/store"
)

// Survey sums up the data that a model is fitted to, so that a later run can
// tell whether they have drifted. It takes one exchange of messages.
type Survey struct {
	// Kinds lists the classes, the layers of edges and the features. A model is of
	// no use for others.
	Kinds  []string `json:"kinds"`
	Gauges []Gauge  `json:"gauges"`
}

// Gauge is one number of a survey.
type Gauge struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	Slack float64 `json:"slack"` // how far it may move before the model is fitted again
}

const (
	// A count may move by countSlack of itself, a share by shareSlack, and the mean
	// of a feature by featureSlack of its standard deviation. Each may also move
	// by as much as chance explains.
	countSlack, shareSlack, featureSlack = 0.1, 0.02, 0.1
	// leastSurveyed is the fewest things whose share is worth watching.
	leastSurveyed = 30
)

func (s *Survey) count(n int64, format string, args ...any) {
	s.Gauges = append(s.Gauges, Gauge{fmt.Sprintf(format, args...), float64(n), max(countSlack*float64(n), math.Sqrt(float64(n)))})
}

func (s *Survey) share(part float64, all int64, format string, args ...any) {
	s.shareWithin(shareSlack, part, all, fmt.Sprintf(format, args...))
}

func (s *Survey) shareWithin(slack, part float64, all int64, name string) {
	if n := float64(all); all >= leastSurveyed {
		p := part / n
		s.Gauges = append(s.Gauges, Gauge{name, p, max(slack, 2*math.Sqrt(max(p*(1-p), 0)/n))})
	}
}

// homophily gauges how often the neighbours of each sign show its class. Noisy priors
// agree little more than chance has them do, so the slack is a part of that excess.
func (s *Survey) homophily(ends []int64, signs int, classes []string, linkType string) {
	k := len(classes)
	showing := make([]int64, 2*k) // the neighbours of all nodes
	for row := range slices.Chunk(ends, signs) {
		propagate.AddTo(showing, row[:2*k])
	}
	for sign := range 2 * k {
		c, row := sign%k, ends[sign*signs:][:2*k]
		agreeing, all := float64(row[c]+row[k+c]), propagate.Total(row)
		excess := agreeing/float64(max(all, 1)) - float64(showing[c]+showing[k+c])/float64(max(propagate.Total(showing), 1))
		s.shareWithin(min(shareSlack, countSlack*math.Abs(excess)), agreeing, all,
			fmt.Sprintf("the homophily of %s links at nodes %s %s", linkType, [...]string{"labelled", "guessed to be"}[sign/k], classes[c]))
	}
}

// drift tells how today's data differ from those of the survey, or returns "".
func (s *Survey) drift(today *Survey) string {
	for _, kind := range slices.Concat(s.Kinds, today.Kinds) {
		if !slices.Contains(s.Kinds, kind) {
			return "the " + kind + " is new"
		} else if !slices.Contains(today.Kinds, kind) {
			return "the " + kind + " is gone"
		}
	}
	values := map[string]float64{}
	for _, g := range today.Gauges {
		values[g.Name] = g.Value
	}
	worst, why := 1.0, ""
	for _, g := range s.Gauges {
		// A gauge may have too little to go on today; then others have moved.
		if now, ok := values[g.Name]; ok && math.Abs(now-g.Value) > worst*g.Slack {
			worst, why = math.Abs(now-g.Value)/max(g.Slack, 1e-9), fmt.Sprintf("%s went from %s to %s", g.Name, rounded(g.Value), rounded(now))
		}
	}
	return why
}

func rounded(x float64) string {
	if x == math.Trunc(x) {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3f", x)
}

func (t *Task) takeSurvey(ctx context.Context, features bool) (*Survey, error) {
	p, err := t.countPairs(ctx, propagate.Hidden{})
	if err != nil {
		return nil, err
	}
	s, e, k := &Survey{}, t.Evidence, len(t.Evidence.Classes)
	s.count(e.Nodes, "the number of nodes")
	s.count(e.SoftPriors, "the number of priors with probabilities")
	s.count(propagate.Total(e.Hard), "the number of priors without probabilities")
	priors, totals := propagate.Total(p.Favoured), e.SoftTotals()
	for c, class := range e.Classes {
		s.Kinds = append(s.Kinds, fmt.Sprintf("class %q", class))
		s.count(e.Given[c], "the number of checked %s labels", class)
		s.count(e.Assumed[c], "the number of assumed %s labels", class)
		s.share(totals[c]+float64(e.Hard[c]), priors, "the mean prior of %s", class)
		s.share(float64(p.Favoured[c]), priors, "the share of priors that favour %s", class)
		s.share(float64(p.Checked[c*k+c]), propagate.Total(p.Checked[c*k:][:k]), "the priors' recall of %s", class)
	}
	for _, layer := range t.Snapshot.Layers() {
		s.Kinds = append(s.Kinds, fmt.Sprintf("layer of edges %q", layer))
	}
	// A rare type of link comes and goes with a few arcs, and has no say in the fit.
	ends := t.Graph.Ends()
	s.count(ends/2, "the number of linked pairs")
	for i, linkType := range t.Graph.Types {
		name, n := t.Graph.TypeName(linkType), t.Graph.EndsOfType[linkType]
		if s.share(float64(n), ends, "the share of %s links", name); float64(n) < shareSlack*float64(ends) {
			continue
		}
		s.homophily(p.Ends[i], p.signs(), e.Classes, name)
	}
	if features {
		err = t.surveyFeatures(ctx, s)
	}
	return s, err
}

// moments sums a feature on a logarithmic scale, on which no outlier rules.
type moments struct{ rows, sum, squares int64 }

// momentUnit leaves room to sum the squares of 2^31 values.
const momentUnit = 256

func (m *moments) add(value float32) {
	if value != value {
		return
	}
	x := int64(math.Copysign(exact.Log2(1+math.Abs(float64(value))), float64(value)) * momentUnit)
	m.rows, m.sum, m.squares = m.rows+1, m.sum+x, m.squares+x*x
}

func (t *Task) surveyFeatures(ctx context.Context, s *Survey) error {
	schema := t.Snapshot.Schema()
	if len(schema.Dense)+schema.Sparse == 0 {
		return nil
	}
	// A sample that the names choose is enough. The last column is the length of a sparse row.
	const mostRows = 100_000
	every, byWorker := uint64(1+t.Evidence.Nodes/mostRows), make([][]moments, t.Graph.Space().Workers())
	for i := range byWorker {
		byWorker[i] = make([]moments, len(schema.Dense)+1)
	}
	err := t.Graph.EachTile(ctx, func(tile *shard.Tile) error {
		columns, facts := byWorker[tile.Worker], t.Evidence.Facts.Read(tile)
		return t.Snapshot.Features(uint32(tile.First), tile.Len, func(id uint32, row store.FeatureRow) error {
			if uint64(facts[int(id)-tile.First].Draw) > 255/every {
				return nil
			}
			for i, value := range row.Dense {
				if categories := schema.Dense[i].Categories; categories != nil && value == value {
					value = 0 // their numbers follow the order of arrival
				}
				columns[i].add(value)
			}
			columns[len(row.Dense)].add(float32(len(row.Index)))
			return nil
		})
	})
	for i := range len(schema.Dense) + min(schema.Sparse, 1) {
		var all moments
		for _, columns := range byWorker {
			all = moments{all.rows + columns[i].rows, all.sum + columns[i].sum, all.squares + columns[i].squares}
		}
		name := "number of sparse features"
		if i < len(schema.Dense) {
			name = fmt.Sprintf("feature %q", schema.Dense[i].Name)
		}
		s.Kinds = append(s.Kinds, name)
		s.count(all.rows*int64(every), "the count of nodes with the %s", strings.TrimPrefix(name, "number of "))
		if n := float64(all.rows); n >= leastSurveyed {
			mean := float64(all.sum) / n
			spread := math.Sqrt(max(float64(all.squares)/n-float64(mean*mean), 1))
			s.Gauges = append(s.Gauges, Gauge{"the mean logarithm of the " + name, mean / momentUnit, spread / momentUnit * max(featureSlack, 2/math.Sqrt(n))})
		}
	}
	return err
}
