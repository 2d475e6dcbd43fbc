package evaluate

import (
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/flinksim/flinksim/internal/monitor/rules"
	"github.com/flinksim/flinksim/internal/monitor/series"
)

// ofChange are the functions that give the same for a total wherever it stands.
var ofChange = []string{"rate", "irate", "increase", "delta", "idelta", "deriv", "changes", "resets"}

// poolReach returns an expression that reads as far as expr reads the series of classes, or nil if expr could tell
// apart the classes that [series.Pool] takes for one.
func (e *evaluator) poolReach(expr parser.Expr) parser.Expr {
	expr = rules.MustParse(expr.String())
	counted, blind := presenceOnly(expr), true
	parser.Inspect(expr, func(node parser.Node, path []parser.Node) error {
		selector, ok := node.(*parser.VectorSelector)
		if !ok {
			return nil
		}
		name := rules.MetricName(selector)
		var ranged *parser.MatrixSelector
		var call *parser.Call
		if last := len(path) - 1; last >= 1 {
			ranged, _ = path[last].(*parser.MatrixSelector)
			call, _ = path[last-1].(*parser.Call)
		}
		switch metric := series.Find(name); {
		case !e.hasClasses(name):
			if selector.OriginalOffset, selector.Timestamp = 0, nil; ranged != nil {
				ranged.Range = 0
			}
		case e.recordings[name] != nil:
			blind = false
		case counted[selector]:
		case metric == nil || metric.Individual:
			blind = false
		case metric.Kind == series.Total:
			blind = blind && ranged != nil && call != nil && slices.Contains(ofChange, call.Func.Name)
		}
		return nil
	})
	if !blind {
		return nil
	}
	return expr
}

// poolWindow returns the times in which classes must be alike for a stretch, or nil if none may be pooled.
func (s *sweep) poolWindow(start, end time.Time) *series.Window {
	if s.reach == nil {
		return nil
	}
	from, to := promql.FindMinMaxTime(&parser.EvalStmt{Expr: s.reach, Start: start, End: end, LookbackDelta: lookback})
	return &series.Window{From: s.store.Time(from), To: s.store.Time(to)}
}

// unpool gives each part of a pool the pool's result, since a pool lasts only for one query.
func (q *querier) unpool(matrix promql.Matrix) (results promql.Matrix) {
	for _, result := range matrix {
		pool := q.classOf(result.Metric)
		if pool == nil || pool.Parts == nil {
			results = append(results, result)
			continue
		}
		for _, part := range pool.Parts {
			q.byName[part.Name] = part
			set := labels.NewBuilder(result.Metric).Set(series.ClassLabel, part.Name).Labels()
			results = append(results, promql.Series{Metric: set, Floats: result.Floats})
		}
	}
	return results
}
