package pipeline

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/safefile"
)

// Metrics is a Prometheus text file that describes one job.
type Metrics struct {
	path, command string
	start         time.Time
	registry      *prometheus.Registry
}

// StartMetrics begins to time a job whose metrics go to a file.
func StartMetrics(path, command string) (*Metrics, error) {
	return &Metrics{path, command, time.Now(), prometheus.NewRegistry()}, checkTarget("--metrics", path)
}

// Write replaces the file. A job that failed has no summary worth reading,
// unless it got as far as its gates.
func (m *Metrics) Write(exitCode int, summary fmt.Stringer) error {
	m.gauge("job_exit_code", "Exit code of the last job.", float64(exitCode))
	m.gauge("job_end_timestamp_seconds", "When the last job ended.", float64(time.Now().Unix()))
	m.gauge("job_duration_seconds", "How long the last job took.", time.Since(m.start).Seconds())
	switch s := summary.(type) {
	case RunSummary:
		m.ingested(s.Summary)
		m.propagated(s.PropagateSummary)
	case PropagateSummary:
		m.propagated(s)
	case *ingest.Summary:
		m.ingested(s)
	case StatusSummary:
		if exitCode == 0 {
			m.stored(s)
		}
	}
	families, err := m.registry.Gather()
	var text bytes.Buffer
	for i := 0; i < len(families) && err == nil; i++ {
		_, err = expfmt.MetricFamilyToText(&text, families[i])
	}
	if err == nil {
		err = safefile.WriteFile(m.path, text.Bytes())
	}
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	return nil
}

// gauge adds a sample, with labels as names and values in turn. Every sample
// names its command, since a collector refuses two files with the same series.
func (m *Metrics) gauge(name, help string, value float64, labels ...string) {
	all := prometheus.Labels{"command": m.command}
	for i := 0; i < len(labels); i += 2 {
		all[labels[i]] = strings.ToValidUTF8(labels[i+1], "\uFFFD")
	}
	g := prometheus.NewGauge(prometheus.GaugeOpts{Namespace: "kith", Name: name, Help: help, ConstLabels: all})
	g.Set(value)
	_ = m.registry.Register(g) // it refuses only a second class whose invalid bytes print alike
}

func (m *Metrics) inputs(nodes, arcs, labels int64) {
	m.gauge("nodes", "Nodes in the store.", float64(nodes))
	m.gauge("arcs", "Distinct arcs in the store.", float64(arcs))
	m.gauge("checked_labels", "Checked labels in the store.", float64(labels))
}

func (m *Metrics) ingested(s *ingest.Summary) {
	if s != nil {
		m.inputs(s.Nodes, s.Arcs, s.Labels)
	}
}

func (m *Metrics) stored(s StatusSummary) {
	m.inputs(s.Nodes, s.Arcs, s.Labels)
	m.gauge("store_bytes", "Size of the store without its cache.", float64(s.Bytes))
	var published int64
	for _, run := range s.Runs {
		if run.Published {
			published = run.Time.Unix()
		}
	}
	m.gauge("published_timestamp_seconds", "When the last published run was made; 0 if there is none.", float64(published))
}

func (m *Metrics) propagated(s PropagateSummary) {
	if s.Nodes == 0 {
		return
	}
	m.gauge("run_number", "Number of the run.", float64(s.Run))
	m.gauge("run_rounds", "Rounds that the run took.", float64(s.Rounds))
	m.gauge("run_gates_missed", "Gates that the run missed, accepted or not.", float64(len(s.Missed)))
	if s.AUC.Defined() {
		m.gauge("run_auc", "AUC on held-back labels.", float64(s.AUC))
	}
	if w := s.Warm; w != nil {
		worked := s.Nodes
		if w.Revised != nil {
			worked = int64(w.Revised.Nodes)
		}
		m.gauge("run_worked_nodes", "Nodes that the run worked on; all, unless it revised the last.", float64(worked))
		m.gauge("run_model_of_run", "The run that fitted the model; this one's own number after a refit.", float64(cmp.Or(w.FittedIn, s.Run)))
	}
	for class, nodes := range s.Labelled {
		m.gauge("run_labelled_nodes", "Nodes by label.", float64(nodes), "class", class)
	}
	if c := s.Changes; c != nil {
		for kind, nodes := range map[string]int64{"changed": c.Changed, "added": c.Added, "dropped": c.Dropped} {
			m.gauge("run_changed_nodes", "Nodes that differ from the last published run.", float64(nodes), "kind", kind)
		}
	}
}
