package evaluate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/monitor/rules"
)

const (
	// These three are Prometheus's defaults.
	lookback     = 5 * time.Minute
	queryTimeout = 2 * time.Minute
	maxSamples   = 50_000_000

	// The engine's work and memory are series times steps, even for series that are there for one step only. So a
	// stretch is halved until it is within the budget, which keeps restart loops and wide jobs cheap.
	longestStretch  = 2048
	shortestStretch = 8
	stretchBudget   = 250_000
	// worthHalving is the work at which the engine's fixed cost for a query no longer counts.
	worthHalving = 10_000
)

func newEngine(interval time.Duration) *promql.Engine {
	return promql.NewEngine(promql.EngineOpts{
		MaxSamples: maxSamples, Timeout: queryTimeout, LookbackDelta: lookback,
		EnableAtModifier: true, EnableNegativeOffset: true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return interval.Milliseconds() },
	})
}

// stretch is the result of evaluations in a row, all of which succeeded. It is valid only during the visit.
type stretch struct {
	// first is the time of the first evaluation, which looks at the group's query_offset before it.
	first  time.Duration
	steps  int
	matrix promql.Matrix
	*querier
}

// sweep evaluates one expression of a rule through the run.
type sweep struct {
	*evaluator
	rule  *rules.Rule
	query string
	// reach is from [evaluator.poolReach].
	reach parser.Expr
	visit func(stretch) error

	// length is the number of steps to try next.
	length       int
	failures     int
	firstFailure string
}

func (e *evaluator) newSweep(rule *rules.Rule, expr parser.Expr, classesOut bool, visit func(stretch) error) *sweep {
	// In a rule, start() and end() are the time of the evaluation, and not the ends of our stretch.
	expr = rules.MustParse(expr.String())
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		switch n := node.(type) {
		case *parser.VectorSelector:
			n.StartOrEnd = 0
		case *parser.SubqueryExpr:
			n.StartOrEnd = 0
		}
		return nil
	})
	reach := e.poolReach(expr)
	return &sweep{evaluator: e, rule: rule, reach: reach, query: e.fold(expr, classesOut).String(), visit: visit}
}

// run visits the evaluations between two times, in order.
func (s *sweep) run(ctx context.Context, from, to time.Duration) error {
	step := s.interval(s.rule)
	s.length = longestStretch
	for first := from; first <= to; {
		steps := min(s.length, int((to-first)/step)+1)
		if err := s.evaluate(ctx, first, steps); err != nil {
			return err
		}
		first += time.Duration(steps) * step
	}
	return nil
}

// evaluate halves a stretch that is too large, or that fails: in Prometheus only the evaluations at fault would.
func (s *sweep) evaluate(ctx context.Context, first time.Duration, steps int) error {
	step := s.interval(s.rule)
	start := s.store.Date(first - s.rule.Group.QueryOffset)
	end := start.Add(time.Duration(steps-1) * step)
	source := &querier{evaluator: s.evaluator, room: maxSamples, poolWindow: s.poolWindow(start, end)}
	if steps > shortestStretch {
		source.room = stretchBudget / steps
	}
	room := source.room
	query, err := s.engine.NewRangeQuery(ctx, source, nil, s.query, start, end, step)
	if err != nil {
		return fmt.Errorf("%s: %w", s.rule.Position(), err)
	}
	matrix, failure := query.Exec(ctx).Matrix()
	defer query.Close()
	_, slow := errors.AsType[promql.ErrQueryTimeout](failure)
	_, large := errors.AsType[promql.ErrTooManySamples](failure)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case failure == nil:
		s.length = nextLength(steps, steps*(room-source.room), source.points)
		return s.visit(stretch{first, steps, source.unpool(matrix), source})
	case slow || large && steps == 1:
		return tooLarge(s.rule, "is beyond Prometheus's own limits on a query")
	case steps == 1:
		// The engine goes on to list every label of the series at fault.
		cause, _, _ := strings.Cut(failure.Error(), ": [{")
		s.fail(first, cause)
		return nil
	}
	if err := s.evaluate(ctx, first, steps/2); err != nil {
		return err
	}
	return s.evaluate(ctx, first+time.Duration(steps/2)*step, steps-steps/2)
}

// nextLength sizes the next stretch from the work that this one took, in series times steps, and the points that it had.
func nextLength(steps, work, points int) int {
	switch {
	case work > worthHalving && work > 4*points:
		return max(steps/2, shortestStretch)
	case 4*work < stretchBudget || steps < shortestStretch:
		return min(2*steps, longestStretch)
	}
	return steps
}

func (s *sweep) fail(at time.Duration, why string) {
	if at < 0 {
		return
	}
	if s.failures++; s.failures == 1 {
		s.firstFailure = fmt.Sprintf("first at %s: %s", human.Clock(at), why)
	}
}

func (s *sweep) failure() string {
	if s.failures == 0 {
		return ""
	}
	return human.Plural(s.failures, "evaluation") + " failed, " + s.firstFailure
}

// index returns which of a stretch's evaluations gave a point.
func (s *sweep) index(of stretch, point promql.FPoint) int {
	return int((s.store.Time(point.T) + s.rule.Group.QueryOffset - of.first) / s.interval(s.rule))
}

// overLimit marks the evaluations that give more series than the group's limit, and so give none.
func (s *sweep) overLimit(of stretch) []bool {
	over := make([]bool, of.steps)
	limit := s.rule.Group.Limit
	if limit <= 0 {
		return over
	}
	counts := make([]int, of.steps)
	for _, result := range of.matrix {
		members := 1
		if class := of.classOf(result.Metric); class != nil {
			members = class.Members
		}
		for _, point := range result.Floats {
			counts[s.index(of, point)] += members
		}
	}
	for i, count := range counts {
		if over[i] = count > limit; over[i] {
			s.fail(of.first+time.Duration(i)*s.interval(s.rule), fmt.Sprintf("%d series exceed the group's limit of %d", count, limit))
		}
	}
	return over
}
