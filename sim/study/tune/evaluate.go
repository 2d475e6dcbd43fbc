package tune

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

// evaluator judges candidates, and never does the same work twice. It keeps its first error, after which every
// candidate fails at once, so that the search winds up.
type evaluator struct {
	// warnings are those of the values that the user listed.
	warnings []string
	ctx      context.Context
	runner   study.Runner
	jobs     []Scenario
	space    space
	meter    meter
	exams    []*exam
	err      error

	// costs is by the costly knobs alone, and is nil for a candidate that cannot run.
	costs      map[point]*Cost
	before     Cost
	candidates map[point]*candidate
	// narrow is a candidate that was turned down for want of a margin alone.
	narrow *point
}

// candidate is what is known of one point.
type candidate struct {
	// samples has the largest one taken for each exam.
	samples map[*exam]*study.Sample
	// passed is the stage that it has reached in each.
	passed map[*exam]int
	// failure is nil until it misses.
	failure *failure
}

func (v *evaluator) candidate(p point) *candidate {
	if v.candidates[p] == nil {
		v.candidates[p] = &candidate{samples: map[*exam]*study.Sample{}, passed: map[*exam]int{}}
	}
	return v.candidates[p]
}

// build returns a job's scenario at a point, or nil if tune may not propose that.
func (v *evaluator) build(p point, job int) *model.Scenario {
	built, err := apply(v.jobs[job].Base, v.space.overrides(p))
	if err != nil || weakens(v.jobs[job].Scenario.Flink, built.Scenario.Flink) {
		return nil
	}
	return built.Scenario
}

func weakens(before, after model.Settings) bool {
	return !after.Restart.Stock ||
		after.Checkpoints.AtLeastOnce && !before.Checkpoints.AtLeastOnce ||
		after.Checkpoints.Interval == 0 && before.Checkpoints.Interval > 0 ||
		!after.Checkpoints.KeptOnFailure && before.Checkpoints.KeptOnFailure ||
		after.LeaderTimeout == 0 && before.LeaderTimeout > 0
}

// usable reports whether a run or a measurement gave a result. One that needs too many events is just a bad candidate.
func (v *evaluator) usable(err error) bool {
	if _, busy := errors.AsType[*sim.TooBusyError](err); !busy && v.err == nil {
		v.err = err
	}
	return err == nil
}

func (v *evaluator) runnerFor(job int) study.Runner {
	runner := v.runner
	runner.Observe = v.jobs[job].Observe
	return runner
}

// cost is nil for a candidate that, with no fault at all, is worse off than the job was or completes no checkpoint.
func (v *evaluator) cost(p point) *Cost {
	p = v.space.costlyPart(p)
	cost, known := v.costs[p]
	if known || v.err != nil {
		return cost
	}
	if built, err := apply(v.jobs[0].Base, v.space.overrides(p)); err == nil {
		measured, err := v.meter.measure(v.ctx, v.runner, built.Scenario)
		checkpointing := measured.checkpoints > 0 || built.Scenario.Flink.Checkpoints.Interval == 0 || p == v.space.current()
		if v.usable(err) && checkpointing && measured.verdict <= max(v.before.verdict, sim.StillRecovering) {
			cost = &measured
		}
	}
	v.costs[p] = cost
	return cost
}

// score is what the search lowers. It is infinite where there is no cost.
func (v *evaluator) score(p point) float64 {
	if cost := v.cost(p); cost != nil {
		return max(cost.Total, Negligible) + v.space.sum(p, func(c choice) float64 { return c.surcharge })
	}
	return math.Inf(1)
}

// plausible reports whether a few runs leave a candidate in the race.
func (v *evaluator) plausible(p point) bool { return v.check(p, 16) == nil }

func (v *evaluator) meets(p point) bool { return v.failure(p) == nil }

// failure is nil if the candidate passes every exam in full.
func (v *evaluator) failure(p point) *failure { return v.check(p, study.MaxRuns) }

// check adds runs in stages, because most candidates are far from the goals, which the first few show.
func (v *evaluator) check(p point, most int) *failure {
	c := v.candidate(p)
	for _, stage := range []int{2, 4, 8, 16, 32, 64, 256, study.MaxRuns} {
		for _, e := range v.exams {
			if c.failure == nil && stage <= most && c.passed[e] < min(stage, e.runs) {
				c.failure, c.passed[e] = v.sit(p, e, min(stage, e.runs)), stage
			}
		}
	}
	return c.failure
}

func (v *evaluator) sit(p point, e *exam, runs int) *failure {
	var sample *study.Sample
	if v.cost(p) != nil {
		sample = v.sample(p, e, runs)
	}
	if sample == nil {
		return &failure{witnesses: []witness{{e, 0}}, shortfall: math.Inf(1)}
	}
	outcomes := sample.Judge(e.goals)
	missed := slices.DeleteFunc(outcomes.Missed(), func(o study.Outcome) bool { return runs < e.runs && !sample.RulesOut(o.Expectation) })
	if len(missed) == 0 && e.margin {
		if missed = slices.DeleteFunc(outcomes, func(o study.Outcome) bool { return !e.lacksMargin(sample, o) }); len(missed) > 0 {
			v.narrow = &p
		}
	}
	if len(missed) == 0 {
		return nil
	}
	return e.failureOf(sample, missed)
}

// sample is nil if the candidate may not be proposed, or cannot be run.
func (v *evaluator) sample(p point, e *exam, runs int) *study.Sample {
	c, runner := v.candidate(p), v.runnerFor(e.job)
	var sample *study.Sample
	var err error
	if known := c.samples[e]; known != nil && known.Runs() == runs {
		return known
	} else if known != nil {
		sample, err = runner.Resize(v.ctx, known, runs)
	} else if scenario := v.build(p, e.job); scenario != nil && v.err == nil {
		scenario.Seed = e.seed
		sample, err = runner.Run(v.ctx, scenario, runs)
	}
	if v.usable(err) && sample != nil && (c.samples[e] == nil || runs > c.samples[e].Runs()) {
		c.samples[e] = sample
	}
	return sample
}

// dropMargins lets a goal be met narrowly from now on, and returns a candidate that did so, if there was one.
func (v *evaluator) dropMargins() (point, bool) {
	if v.narrow == nil {
		return point{}, false
	}
	for _, e := range v.exams {
		e.margin = false
	}
	for _, c := range v.candidates {
		c.failure = nil
		clear(c.passed)
	}
	narrow := *v.narrow
	v.narrow = nil
	return narrow, true
}

// pressures returns, for each point, the summed excess of every goal over the witnesses. A point is dropped, with an
// infinite pressure, as soon as it has passed limit.
func (v *evaluator) pressures(points []point, witnesses []witness, limit float64) []float64 {
	pressures, errs := make([]float64, len(points)), make([]error, len(points))
	v.usable(v.runner.Each(v.ctx, len(points), func(_ context.Context, _ study.Runner, i int) error {
		pressures[i], errs[i] = v.pressure(points[i], witnesses, limit)
		return nil
	}))
	for _, err := range errs {
		v.usable(err)
	}
	return pressures
}

func (v *evaluator) pressure(p point, witnesses []witness, limit float64) (float64, error) {
	total := 0.0
	built := map[int]*model.Scenario{}
	for _, w := range witnesses {
		if built[w.exam.job] == nil {
			built[w.exam.job] = v.build(p, w.exam.job)
		}
		if built[w.exam.job] == nil || total > limit {
			return math.Inf(1), nil
		}
		seeded := *built[w.exam.job]
		seeded.Seed = w.exam.seed
		result, err := v.runnerFor(w.exam.job).Repeat(v.ctx, &seeded, w.run)
		if err != nil {
			return math.Inf(1), err
		}
		for _, goal := range w.exam.goals {
			total += excess(goal, result.Metrics[goal.Metric])
		}
	}
	return total, nil
}
