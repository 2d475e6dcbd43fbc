package evaluate

import (
	"context"
	"errors"
	"slices"
	"time"

	prom "github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"

	"github.com/flinksim/flinksim/internal/monitor/series"
)

var errOverBudget = errors.New("too many series for one stretch")

// querier gives one query the scraped and the recorded series.
type querier struct {
	// The engine asks for no label names or values.
	storage.LabelQuerier
	*evaluator
	// room is how many more series the query may have.
	room int
	// poolWindow is nil if no classes may be pooled.
	poolWindow *series.Window
	// points counts those of the series given so far.
	points int
	// classes are those that were given to the query as one series each, in that order.
	classes []*series.Class
	byName  map[string]*series.Class
}

func (q *querier) Querier(int64, int64) (storage.Querier, error) { return q, nil }

func (q *querier) Close() error { return nil }

// classOf returns the class that a series stands for, or nil.
func (q *querier) classOf(set labels.Labels) *series.Class {
	return q.byName[set.Get(series.ClassLabel)]
}

func (q *querier) Select(_ context.Context, _ bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	from, to := q.store.Time(hints.Start), q.store.Time(hints.End)
	all := len(matchers)
	matchers = slices.DeleteFunc(slices.Clone(matchers), func(m *labels.Matcher) bool { return m.Name == series.ClassLabel })
	folded := len(matchers) < all
	if len(matchers) == 1 && matchers[0].Value == membersMetric {
		return q.members(hints)
	}
	bundles := q.bundles(matchers, from, to)
	if folded && q.poolWindow != nil {
		bundles = series.Pool(bundles, *q.poolWindow)
	}
	for _, bundle := range bundles {
		if q.room--; !folded {
			q.room -= bundle.Members - 1
		}
	}
	if q.room < 0 {
		return storage.ErrSeriesSet(errOverBudget)
	}
	found := &seriesSet{}
	for _, bundle := range bundles {
		points := bundle.Samples(from, to)
		switch {
		case len(points) == 0:
		case folded:
			found.add(q.handOut(bundle), points)
		default:
			for set := range bundle.Series(matchers) {
				found.add(set, points)
			}
		}
	}
	q.points += found.points
	return found
}

// bundles looks among the recorded series first, since a recording rule may take the name of one of Flink's metrics.
func (e *evaluator) bundles(matchers []*labels.Matcher, from, to time.Duration) []series.Bundle {
	for _, matcher := range matchers {
		if matcher.Name != prom.MetricNameLabel || matcher.Type != labels.MatchEqual {
			continue
		}
		if recorded := e.recordings[matcher.Value]; recorded != nil {
			return recorded.selected(matchers, from, to)
		}
		// The plan has left out every rule that reads the values of such a metric.
		if e.store.KnowsPresence(matcher.Value) {
			return e.store.SelectPresence(matcher.Value, matchers, from, to)
		}
	}
	return e.store.Select(matchers, from, to)
}

func (q *querier) handOut(bundle series.Bundle) labels.Labels {
	if q.byName == nil {
		q.byName = map[string]*series.Class{}
	}
	if q.byName[bundle.Name] == nil {
		q.byName[bundle.Name] = bundle.Class
		q.classes = append(q.classes, bundle.Class)
	}
	return labels.NewBuilder(bundle.Labels).Set(series.ClassLabel, bundle.Name).Labels()
}

// members gives the size of each class handed out so far. The engine selects from left to right, and fold puts this
// metric to the right of the series that it weighs.
func (q *querier) members(hints *storage.SelectHints) storage.SeriesSet {
	found := &seriesSet{}
	for _, class := range q.classes {
		var points []promql.FPoint
		for t := hints.Start; t <= hints.End; t += lookback.Milliseconds() / 2 {
			points = append(points, promql.FPoint{T: t, F: float64(class.Members)})
		}
		found.add(labels.FromStrings(series.ClassLabel, class.Name), points)
	}
	return found
}

type seriesSet struct {
	all          []storage.Series
	next, points int
}

func (s *seriesSet) add(set labels.Labels, points []promql.FPoint) {
	s.points += len(points)
	s.all = append(s.all, promql.NewStorageSeries(promql.Series{Metric: set, Floats: points}))
}

func (s *seriesSet) Next() bool                        { s.next++; return s.next <= len(s.all) }
func (s *seriesSet) At() storage.Series                { return s.all[s.next-1] }
func (s *seriesSet) Err() error                        { return nil }
func (s *seriesSet) Warnings() annotations.Annotations { return nil }
