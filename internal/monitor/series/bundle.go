package series

import (
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
)

// ClassLabel takes the place of the identity labels, in a series that stands for a whole [Class].
const ClassLabel = "flinksim_class"

var identityLabels = []string{"host", "instance", "subtask_index", "task_attempt_id", "tm_id"}

// IsIdentity reports whether a label tells the members of a [Class] apart.
func IsIdentity(label string) bool { return slices.Contains(identityLabels, label) }

// Class is subtasks or processes with one history, so that each of their metrics is the same for all of them.
type Class struct {
	// Name is unique within a store.
	Name    string
	Members int
	// Its scraped series exist from the one time until the other, at most.
	from, to time.Duration
	// identities has the identity labels of each member.
	identities func() []labels.Labels
	// describe, if set, writes all that its metrics' changes within a window depend on.
	describe func(*maphash.Hash, Window)
	// Parts are the classes that a [Pool] stands for. It has no identities of its own.
	Parts []*Class
}

func (c *Class) class() *Class { return c }

// Expand yields shared, with each member's identity in the place of [ClassLabel].
func (c *Class) Expand(shared labels.Labels) iter.Seq[labels.Labels] {
	return func(yield func(labels.Labels) bool) {
		builder := labels.NewBuilder(shared)
		builder.Del(ClassLabel)
		for _, identity := range c.identities() {
			identity.Range(func(l labels.Label) { builder.Set(l.Name, l.Value) })
			if !yield(builder.Labels()) {
				return
			}
		}
	}
}

// asTargets returns the class with only the labels that Prometheus itself knows of a process.
func (c *Class) asTargets() *Class {
	targets := *c
	targets.identities = func() []labels.Labels {
		var all []labels.Labels
		for _, identity := range c.identities() {
			all = append(all, identity.MatchLabels(true, "instance"))
		}
		return all
	}
	return &targets
}

// Bundle is one metric of one class: series that have the same samples.
type Bundle struct {
	*Class
	// Labels are those that the series share, the metric's name among them.
	Labels labels.Labels
	// Samples returns those between two times, with a staleness marker wherever the series vanished.
	Samples func(from, to time.Duration) []promql.FPoint
	// first and last enclose the samples.
	first, last time.Duration
}

// Selected reports whether the bundle may have samples between two times, and meets the matchers that are not on
// identity labels.
func (b Bundle) Selected(matchers []*labels.Matcher, from, to time.Duration) bool {
	return b.first <= to && from <= b.last && matches(b.Labels, matchers, false)
}

// Series yields the labels of each of the bundle's series that the matchers on identity labels accept.
func (b Bundle) Series(matchers []*labels.Matcher) iter.Seq[labels.Labels] {
	return func(yield func(labels.Labels) bool) {
		for set := range b.Expand(b.Labels) {
			if matches(set, matchers, true) && !yield(set) {
				return
			}
		}
	}
}

func matches(set labels.Labels, matchers []*labels.Matcher, identity bool) bool {
	return !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool {
		return IsIdentity(m.Name) == identity && !m.Matches(set.Get(m.Name))
	})
}

// Recorded makes a bundle of the points that a recording rule wrote for a class, or for one series if that is nil.
func (s *Store) Recorded(set labels.Labels, class *Class, points []promql.FPoint) Bundle {
	if class == nil {
		class = &Class{Members: 1, identities: func() []labels.Labels { return []labels.Labels{labels.EmptyLabels()} }}
	}
	before := func(t time.Duration) int {
		return sort.Search(len(points), func(i int) bool { return s.Time(points[i].T) >= t })
	}
	return Bundle{
		Class: class, Labels: set, first: s.Time(points[0].T), last: s.Time(points[len(points)-1].T),
		Samples: func(from, to time.Duration) []promql.FPoint { return points[before(from):before(max(from, to+1))] },
	}
}

// gone is read where a scrape does not find the series. It is Prometheus's staleness marker.
var gone = math.Float64frombits(value.StaleNaN)

// scrape makes a bundle of a gauge that can be read at any time of its class's life.
func (s *Store) scrape(class *Class, set labels.Labels, read func(time.Duration) float64) Bundle {
	step := s.options.Interval
	b := Bundle{Class: class, Labels: set, first: class.from, last: min(class.to+step, s.scenario.Duration)}
	b.Samples = func(from, to time.Duration) []promql.FPoint {
		first, last := -floor(-max(from, b.first), step), min(to, b.last)
		points := make([]promql.FPoint, 0, max(0, (last-first)/step+1))
		present := false
		for t := first; t <= last; t += step {
			sample := gone
			if t < class.to {
				sample = read(t)
			}
			was := present
			if present = !value.IsStaleNaN(sample); present || was {
				points = append(points, promql.FPoint{T: s.timestamp(t), F: sample})
			}
		}
		return points
	}
	return b
}

// floor rounds down, below zero too.
func floor(t, step time.Duration) time.Duration { return t - (t%step+step)%step }
