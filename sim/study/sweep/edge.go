package sweep

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
)

// reach is how far from its present value an edge is looked for, as a factor either way.
const reach = 1024

// Edge is how far one input can go before [expect] stops holding.
type Edge struct {
	// Grid has the values that were tried, in rising order.
	Grid
	// Current is the scenario as it is.
	Current Point `json:"current"`
	// Highest is true when Holding is the highest value that holds, and false when it is the least.
	Highest bool `json:"highest"`
	// Holding is the last value that holds, and Beyond the next one tried, which misses or is refused. Holding is nil
	// if no value holds, and Beyond if every one does.
	Holding *Point `json:"holding"`
	Beyond  *Point `json:"beyond"`
}

// FindEdge takes PATH or PATH=FROM..TO. From the present value it steps outward by doubling until the judgement turns,
// and then bisects, to a whole number or about 1 %. So it finds the nearest edge if there are several.
func FindEdge(ctx context.Context, runner study.Runner, base study.Base, text string, measures []study.Measure) (*Edge, error) {
	if err := study.RequireGoals(base.Built); err != nil {
		return nil, err
	}
	if _, err := runner.Plan(base.Built); err != nil {
		return nil, err
	}
	p, err := newProber(runner, base, measures)
	if err != nil {
		return nil, err
	}
	s := &edgeSearch{ctx: ctx, runner: runner, prober: p, tried: map[float64]*Point{}}
	current, err := s.limit(text)
	if err != nil {
		return nil, err
	}
	edge := &Edge{Highest: !moreHelps(s.path)}
	if edge.Current, _, err = p.probe(ctx, runner); err != nil {
		return nil, err
	} else if edge.Current.Digest == nil {
		return nil, study.Refuse("%s", edge.Current.Refused)
	}
	edge.Current.Values = []string{current.Text}
	s.locate(edge, min(max(current.Number, s.low), s.high))
	if values := s.values(); edge.Beyond != nil && len(values) > 0 {
		// One more value on the safe side gives the curve its shape there.
		safe := values[len(values)-1] * 1.5
		if edge.Highest {
			safe = values[0] / 2
		}
		s.at(min(max(s.round(safe), s.low), s.high))
	}
	for _, point := range []*Point{&edge.Current, edge.Holding} {
		if point == nil || point.Digest == nil {
			continue
		}
		if varied, err := base.With(scenarios.Override{Path: s.path, Value: point.Values[0]}); err == nil {
			s.Warn(varied.WarningsBeyond(base)...)
		}
	}
	edge.Grid = s.grid()
	return edge, s.err
}

// moreHelps says which edge is meant where there could be one on each side.
func moreHelps(path string) bool {
	return slices.ContainsFunc([]string{
		"parallelism", "task_managers", "spares", "capacity", "bandwidth", "_speed", "timeout", "retention", "attempts",
		"max-failures-per-interval", "mtbf", "every", "_limit", "tolerable-failed-checkpoints",
	}, func(suffix string) bool { return strings.HasSuffix(path, suffix) })
}

// edgeSearch keeps its first error, after which nothing holds, so that every loop ends.
type edgeSearch struct {
	ctx    context.Context
	runner study.Runner
	prober
	path      string
	kind      scenarios.Kind
	low, high float64
	tried     map[float64]*Point
	err       error
}

func (s *edgeSearch) limit(text string) (current scenarios.Value, err error) {
	path, ends, bounded := strings.Cut(text, "=")
	s.path = strings.TrimSpace(path)
	if current, err = s.base.Get(s.path); err != nil {
		return current, err
	}
	if s.kind = current.Kind; !s.kind.Numeric() {
		return current, study.Refuse("%s is not a quantity, so it has no edge; list its values with --vary", s.path)
	}
	if bounded {
		s.low, s.high, err = parseRange(s.path, s.kind, ends)
		return current, err
	}
	s.low, s.high = current.Number/reach, current.Number*reach
	switch duration := s.base.Scenario.Duration.Seconds(); {
	case s.kind == scenarios.Integer:
		s.low, s.high = 0, max(s.high, reach)
	case s.kind == scenarios.Duration && (current.Number == 0 || current.Number >= model.Never.Seconds()):
		s.low, s.high = 0, 2*duration
	case s.kind == scenarios.Duration:
		// No run can tell two lengths apart that both outlast it.
		s.high = max(min(s.high, 2*duration), current.Number)
	case current.Number <= 0:
		return current, study.Refuse("%s is %s, which gives no scale; name a range, as in %s=FROM..TO", s.path, current.Text, s.path)
	}
	return current, nil
}

func (s *edgeSearch) locate(edge *Edge, start float64) {
	if s.holds(start) {
		near, far := s.gallop(start, edge.Highest)
		if !s.holds(far) {
			near, far = s.bisect(near, far)
		}
		if edge.Holding = s.at(far); !s.holds(far) {
			edge.Holding, edge.Beyond = s.at(near), s.at(far)
		}
		return
	}
	for _, highest := range []bool{edge.Highest, !edge.Highest} {
		if near, far := s.gallop(start, !highest); s.holds(far) {
			near, far = s.bisect(near, far)
			edge.Highest, edge.Holding, edge.Beyond = highest, s.at(far), s.at(near)
			return
		}
	}
}

// gallop returns the last two values of a walk that ends where the judgement turns, or at the limit.
func (s *edgeSearch) gallop(start float64, up bool) (near, far float64) {
	for near, far = start, start; s.err == nil && s.holds(far) == s.holds(start); {
		next := far / 2
		if up {
			next = cmp.Or(far*2, min(1, s.high/reach))
		} else if next < start/reach {
			next = s.low
		}
		if s.kind == scenarios.Integer {
			next = math.Floor(next)
			if up {
				next = max(next, 1)
			}
		}
		if next = min(max(s.round(next), s.low), s.high); next == far {
			break
		}
		near, far = far, next
	}
	return near, far
}

// bisect narrows two values that are judged differently, and keeps their order.
func (s *edgeSearch) bisect(near, far float64) (float64, float64) {
	for s.err == nil {
		middle := s.round((near + far) / 2)
		if middle <= min(near, far) || middle >= max(near, far) || math.Abs(near-far) < (s.high-s.low)/(reach*reach*reach) {
			break
		}
		if s.holds(middle) == s.holds(near) {
			near = middle
		} else {
			far = middle
		}
	}
	return near, far
}

// round keeps the digits that people would write, which also ends the bisection at steps of 0.2 % to 2 %.
func (s *edgeSearch) round(x float64) float64 {
	if x == 0 {
		return 0
	}
	unit := 1.0
	for (s.kind == scenarios.Size || s.kind == scenarios.Bandwidth) && x >= 1024*unit {
		if whole := x / (1024 * unit); whole < 50 && whole == math.Trunc(whole) {
			return x
		} else if whole < 50 {
			break
		}
		unit *= 1024
	}
	for s.kind == scenarios.Duration && unit < 3600 && x >= 100*60*unit {
		unit *= 60
	}
	step := math.Pow(10, math.Floor(math.Log10(math.Abs(x)/unit/5))-1) * unit
	switch {
	case s.kind == scenarios.Integer && x < 10_000:
		step = 1
	case s.kind == scenarios.Duration:
		step = max(step, 0.001)
	case s.kind == scenarios.Size || s.kind == scenarios.Bandwidth:
		step = max(step, 1)
	}
	return significant(math.Round(x/step)*step, 14)
}

func (s *edgeSearch) at(value float64) *Point {
	if s.tried[value] == nil {
		var point Point
		if s.err == nil {
			point, _, s.err = s.probe(s.ctx, s.runner, scenarios.Override{Path: s.path, Value: s.kind.Format(value)})
		}
		s.tried[value] = &point
	}
	return s.tried[value]
}

func (s *edgeSearch) holds(value float64) bool { return s.at(value).Digest != nil && s.at(value).Holds }

// values returns those that could be simulated, in rising order.
func (s *edgeSearch) values() []float64 {
	var values []float64
	for value, point := range s.tried {
		if point.Digest != nil {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

func (s *edgeSearch) grid() Grid {
	axis, points := Axis{Path: s.path, Kind: s.kind}, []Point{}
	for _, value := range s.values() {
		axis.Values, points = append(axis.Values, s.at(value).Values[0]), append(points, *s.at(value))
	}
	return Grid{s.Header, []Axis{axis}, s.measures, points}
}
