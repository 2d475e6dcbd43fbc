// Package sweep varies a scenario's inputs: over a grid, up to the edge at which [expect] stops holding, or one
// assumption at a time to see which matter. Every point meets the same faults.
package sweep

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

// Point is the scenario at one combination of values.
type Point struct {
	// Values has one for each axis.
	Values []string `json:"values"`
	// Digest is nil if the combination cannot be simulated. Refused then says why.
	*study.Digest
	Refused string `json:"refused,omitempty"`
}

// Grid is every combination of the axes' values. The last axis changes fastest.
type Grid struct {
	study.Header
	Axes     []Axis          `json:"axes"`
	Measures []study.Measure `json:"measures"`
	Points   []Point         `json:"points"`
}

// Size returns the number of combinations, and refuses more than [MaxPoints].
func Size(axes []Axis) (int, error) {
	size := 1
	for i, axis := range axes {
		if slices.ContainsFunc(axes[:i], func(a Axis) bool { return a.Path == axis.Path }) {
			return 0, study.Refuse("%s is varied twice; list all its values once", axis.Path)
		}
		if size *= len(axis.Values); size > MaxPoints {
			return 0, tooMany()
		}
	}
	return size, nil
}

// Run takes the measures at each combination. A combination that is invalid, such as too few slots for a
// parallelism, is marked.
func Run(ctx context.Context, runner study.Runner, base study.Base, axes []Axis, measures []study.Measure) (*Grid, error) {
	warnings, err := Check(ctx, runner, base, axes)
	if err != nil {
		return nil, err
	}
	p, err := newProber(runner, base, measures)
	if err != nil {
		return nil, err
	}
	p.Warn(warnings...)
	size, _ := Size(axes)
	grid := &Grid{p.Header, axes, measures, make([]Point, size)}
	return grid, runner.Each(ctx, size, func(ctx context.Context, runner study.Runner, i int) (err error) {
		grid.Points[i], _, err = p.probe(ctx, runner, overridesAt(axes, i)...)
		return err
	})
}

func overridesAt(axes []Axis, point int) []scenarios.Override {
	overrides := make([]scenarios.Override, len(axes))
	for i, axis := range slices.Backward(axes) {
		overrides[i] = scenarios.Override{Path: axis.Path, Value: axis.Values[point%len(axis.Values)]}
		point /= len(axis.Values)
	}
	return overrides
}

// Check refuses what [Size] does, and a value that is invalid in every combination. It returns the warnings of each
// value that draws one in every combination, and runs nothing.
func Check(ctx context.Context, runner study.Runner, base study.Base, axes []Axis) (warnings []string, err error) {
	size, err := Size(axes)
	if err != nil {
		return nil, err
	}
	stride := size
	for _, axis := range axes {
		period, ofValues := stride, make([][]string, len(axis.Values))
		stride /= len(axis.Values)
		err := runner.Each(ctx, len(axis.Values), func(ctx context.Context, _ study.Runner, value int) (err error) {
			ofValues[value], err = checkValue(ctx, base, axes, axis, func(yield func(int) bool) {
				for start := value * stride; start < size; start += period {
					for point := start; point < start+stride; point++ {
						if !yield(point) {
							return
						}
					}
				}
			})
			return err
		})
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, slices.Concat(ofValues...)...)
	}
	return warnings, nil
}

// checkValue goes through the points that have one value of an axis, until one is valid and draws no warning about it.
func checkValue(ctx context.Context, base study.Base, axes []Axis, axis Axis, points iter.Seq[int]) (warnings []string, refusal error) {
	// A warning begins with its key, and its fix may name others.
	key := axis.Path[strings.LastIndex(axis.Path, ".")+1:]
	aboutOthers := func(warning string) bool {
		subject, _, _ := strings.Cut(warning, ",")
		subject, _, _ = strings.Cut(subject, " unless ")
		return len(axes) > 1 && !strings.Contains(subject, key+" ") && !strings.Contains(subject, key+":")
	}
	for point := range points {
		varied, err := base.With(overridesAt(axes, point)...)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if refusal = err; err != nil {
			continue
		}
		own := slices.DeleteFunc(varied.WarningsBeyond(base), aboutOthers)
		if len(own) == 0 {
			return nil, nil
		}
		warnings = slices.Compact(append(warnings, own...))
	}
	if len(warnings) > 0 {
		return warnings, nil
	}
	return nil, refusal
}

// prober samples variations of one scenario.
type prober struct {
	study.Header
	base     study.Base
	measures []study.Measure
}

func newProber(runner study.Runner, base study.Base, measures []study.Measure) (prober, error) {
	header, err := runner.Header(base.Built)
	return prober{header, base, measures}, err
}

func (p prober) probe(ctx context.Context, runner study.Runner, overrides ...scenarios.Override) (Point, *study.Sample, error) {
	var point Point
	for _, override := range overrides {
		point.Values = append(point.Values, override.Value)
	}
	varied, err := p.base.With(overrides...)
	if err != nil {
		point.Refused = err.Error()
		return point, nil, nil //nolint:nilerr // The point carries it.
	}
	sample, err := runner.Run(ctx, varied.Scenario, p.Runs)
	if _, busy := errors.AsType[*sim.TooBusyError](err); busy {
		point.Refused = err.Error()
		return point, nil, nil
	} else if err != nil {
		return point, nil, err
	}
	digest := sample.Digest(runner.Decidable(varied.Expect, p.Runs), p.measures)
	point.Digest = &digest
	return point, sample, nil
}
