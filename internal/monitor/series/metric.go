package series

import (
	"iter"
	"slices"
	"sync"
	"time"

	prom "github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/model"
)

// Scope is what a metric describes. Its value is the start of the metric's name.
type Scope string

// The scopes.
const (
	JobManager  Scope = "flink_jobmanager_"
	Job         Scope = "flink_jobmanager_job_"
	TaskManager Scope = "flink_taskmanager_"
	Task        Scope = "flink_taskmanager_job_task_"
	Operator    Scope = "flink_taskmanager_job_task_operator_"
)

// Kind is how a metric's value moves. Flink gives them all the type gauge.
type Kind uint8

const (
	// Level goes up and down.
	Level Kind = iota
	// Total only rises, until a restart sets it back.
	Total
	// PerSecond is already a rate.
	PerSecond
)

// Metric is one that is simulated.
type Metric struct {
	Name string
	Kind Kind
	// Individual is true if its changes differ between classes that go through the same steps.
	Individual bool

	// needs is nil, or says what a scenario lacks for it.
	needs   func(*model.Scenario) string
	bundles func(s *Store, from, to time.Duration) iter.Seq[Bundle]
}

func (m *Metric) individual() *Metric {
	m.Individual = true
	return m
}

// Folds reports whether one series of a metric may stand for a whole [Class].
func Folds(name string) bool {
	scope, _ := Split(name)
	return scope != Job && scope != JobManager && scope != ""
}

func (m *Metric) refusedBy(matcher *labels.Matcher) bool {
	return matcher.Name == prom.MetricNameLabel && !matcher.Matches(m.Name)
}

// Find returns the metric of a name that is simulated in some scenario, or nil.
func Find(name string) *Metric {
	for _, metrics := range [][]*Metric{catalog(), onRequest()} {
		if i := slices.IndexFunc(metrics, named(name)); i >= 0 {
			return metrics[i]
		}
	}
	return nil
}

func named(name string) func(*Metric) bool { return func(m *Metric) bool { return m.Name == name } }

// Simulated returns the metrics that a scenario's runs have, apart from those of connectors.
func Simulated(scenario *model.Scenario) []*Metric {
	return slices.DeleteFunc(slices.Clone(catalog()), func(m *Metric) bool {
		return m.Name != up && !exposedBy(scenario.Flink.Version, m.Name) || m.needs != nil && m.needs(scenario) != ""
	})
}

// subject is what a scope's metrics are read from.
type subject interface {
	class() *Class
	// scraped reports whether a scrape finds its metrics.
	scraped(t time.Duration) bool
}

// roster is subjects, roughly in order of time. A restart loop has very many, so it is searched in blocks.
type roster[S subject] struct {
	all []S
	// blocks has the earliest start and latest end of each rosterBlock subjects.
	blocks [][2]time.Duration
}

const rosterBlock = 128

// lazyRoster finds the subjects when they are first asked for.
func lazyRoster[S subject](find func() []S) func() *roster[S] {
	return sync.OnceValue(func() *roster[S] {
		r := &roster[S]{all: find()}
		for block := range slices.Chunk(r.all, rosterBlock) {
			from, to := model.Never, -model.Never
			for _, of := range block {
				from, to = min(from, of.class().from), max(to, of.class().to)
			}
			r.blocks = append(r.blocks, [2]time.Duration{from, to})
		}
		return r
	})
}

func (r *roster[S]) between(from, to time.Duration) iter.Seq[S] {
	return func(yield func(S) bool) {
		for i, block := range r.blocks {
			if block[0] > to || block[1] < from {
				continue
			}
			for _, of := range r.all[i*rosterBlock : min(len(r.all), (i+1)*rosterBlock)] {
				if class := of.class(); class.from <= to && from <= class.to && !yield(of) {
					return
				}
			}
		}
	}
}

// table declares the metrics of one scope.
type table[S subject] struct {
	scope    Scope
	subjects func(*Store) *roster[S]
	labels   func(S) labels.Labels
	// only, if set, picks the subjects that have the metrics.
	only  func(S) bool
	needs func(*model.Scenario) string
}

func (t table[S]) metric(name string, kind Kind, read func(S, time.Duration) float64) *Metric {
	name = string(t.scope) + name
	return &Metric{Name: name, Kind: kind, needs: t.needs, bundles: t.bundles(name, func(of S, at time.Duration) float64 {
		if !of.scraped(at) {
			return gone
		}
		return read(of, at)
	})}
}

func (t table[S]) bundles(name string, read func(S, time.Duration) float64) func(*Store, time.Duration, time.Duration) iter.Seq[Bundle] {
	return func(s *Store, from, to time.Duration) iter.Seq[Bundle] {
		return func(yield func(Bundle) bool) {
			sets := map[labels.Labels]labels.Labels{}
			// A series's staleness marker comes up to one scrape after its end.
			for of := range t.subjects(s).between(from-s.options.Interval, to) {
				if t.only != nil && !t.only(of) {
					continue
				}
				shared := t.labels(of)
				set, found := sets[shared]
				if !found {
					set = labels.NewBuilder(shared).Set(prom.MetricNameLabel, name).Labels()
					sets[shared] = set
				}
				if !yield(s.scrape(of.class(), set, func(at time.Duration) float64 { return read(of, at) })) {
					return
				}
			}
		}
	}
}

// up is Prometheus's own metric of each target.
const up = "up"

// catalog is built on first use, so that commands without alerts do not pay for it.
var catalog = sync.OnceValue(func() []*Metric {
	return slices.Concat(jobMetrics(), checkpointMetrics(), clusterMetrics(), memoryMetrics(), taskMetrics(), operatorMetrics())
})

// onRequest has the metrics that only a selector with their very name finds.
var onRequest = sync.OnceValue(kafkaMetrics)

func zero[S subject](S, time.Duration) float64 { return 0 }
