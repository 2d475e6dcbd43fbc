// Package tune searches restart, checkpoint and heartbeat settings for those that meet the [expect] of one or several
// scenarios of a job at the least [Cost]. It proposes only what stock Flink of the job's version accepts, and never
// weakens a guarantee.
package tune

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/sweep"
)

// Scenario is one that the settings must suit. The first one stands for the job: its settings are the starting
// point, and the cost is measured on it.
type Scenario struct {
	study.Base
	// Observe is needed if its [expect] names a metric of alerts.
	Observe study.Observer
}

// Options says what may change.
type Options struct {
	// Parallelism and Spares let the cluster's size change, which then counts in the cost.
	Parallelism, Spares bool
	// Keep lists Flink keys that stay as they are. The start of a key, such as heartbeat, stands for all under it.
	Keep []string
	// Vary, if set, replaces tune's own choice of settings and values.
	Vary []sweep.Axis
}

// Result is the best settings found or, if Met is false, those that came closest.
type Result struct {
	Format int `json:"format"`
	// Met is true when every goal holds, with each scenario's own seed and with at least three in four fresh ones.
	Met bool `json:"met"`
	// FreshSeeds counts the seeds that the search had not seen, and FreshHeld those with which every goal holds.
	FreshSeeds int      `json:"fresh_seeds"`
	FreshHeld  int      `json:"fresh_seeds_held"`
	Changes    []Change `json:"changes"`
	// Config is the changed Flink keys as lines of config.yaml.
	Config     string       `json:"config"`
	CostBefore Cost         `json:"cost_before"`
	CostAfter  Cost         `json:"cost_after"`
	Scenarios  []Judgement  `json:"scenarios"`
	TradeOff   []TradePoint `json:"trade_off"`
	// IntervalUnlimited is true when no goal would notice a longer checkpoint interval, so that none was taken.
	IntervalUnlimited bool `json:"interval_unlimited"`
	// Resizable is true when the cluster's size could change.
	Resizable bool `json:"resizable"`
	// Runs counts every simulated run.
	Runs int `json:"runs"`
	// Tuned is the first scenario with the changes.
	Tuned study.Base `json:"-"`
}

// Judgement is how one scenario fares. Its outcomes are those of its goals, and then of what tune protects unasked.
type Judgement struct {
	study.Header
	// Goals is the number of its own.
	Goals       int            `json:"goals"`
	StockBefore bool           `json:"stock_strategy_before"`
	Before      study.Outcomes `json:"before"`
	After       study.Outcomes `json:"after"`
	// Fresh is with one of the fresh seeds: one that misses, if any does. It is nil if the search found nothing to confirm.
	Fresh     study.Outcomes `json:"fresh"`
	FreshSeed uint64         `json:"fresh_seed,omitempty"`
	// Sample has the runs behind After. It is nil if the settings could not be run.
	Sample *study.Sample `json:"-"`
}

// Search tunes. The runner's Observe is not used. The result does not depend on the number of workers.
func Search(ctx context.Context, runner study.Runner, jobs []Scenario, options Options) (*Result, error) {
	var runs atomic.Int64
	progress := runner.Progress
	runner.Progress = func(more int) {
		if runs.Add(int64(more)); progress != nil {
			progress(more)
		}
	}
	result := &Result{Format: study.Format}
	v, err := newEvaluator(ctx, runner, jobs, options)
	if err == nil {
		err = v.setExams(result)
	}
	if err != nil {
		return nil, err
	}
	best := v.settle(result, func() int { return v.freshSeeds(int(runs.Load()), options) })
	if v.err == nil {
		v.describe(best, result)
	}
	result.Runs = int(runs.Load())
	return result, v.err
}

func newEvaluator(ctx context.Context, runner study.Runner, jobs []Scenario, options Options) (v *evaluator, err error) {
	if len(jobs) == 0 {
		return nil, study.Refuse("tune needs a scenario")
	}
	v = &evaluator{ctx: ctx, runner: runner, jobs: jobs, costs: map[point]*Cost{}, candidates: map[point]*candidate{}}
	if v.warnings, err = sweep.Check(ctx, runner, jobs[0].Base, options.Vary); err != nil {
		return nil, err
	}
	if len(options.Vary) == 0 {
		v.space = defaultSpace(jobs, options)
	} else if v.space, err = listedSpace(jobs[0].Base, options.Vary); err != nil {
		return nil, err
	}
	if v.space, err = v.space.keep(options.Keep); err != nil {
		return nil, err
	}
	v.meter = meter{jobs[0].Scenario, slices.ContainsFunc(v.space, knob.resizes)}
	return v, nil
}

func (v *evaluator) setExams(result *Result) (err error) {
	for i, job := range v.jobs {
		if err := study.RequireGoals(job.Built); err != nil {
			return err
		}
		before, _, err := v.runnerFor(i).Test(v.ctx, job.Built)
		if err != nil {
			return err
		}
		e := &exam{i, job.Scenario.Seed, before.Runs(), slices.Concat(job.Expect, guards(job.Expect, before)), true}
		if job.Scenario.Flink.Restart.Stock {
			v.candidate(v.space.current()).samples[e] = before
		}
		v.exams = append(v.exams, e)
		header, _ := v.runnerFor(i).Header(job.Built)
		if i == 0 {
			header.Warn(v.warnings...)
		}
		result.Scenarios = append(result.Scenarios, Judgement{
			Header: header, Goals: len(job.Expect), StockBefore: job.Scenario.Flink.Restart.Stock, Before: before.Judge(e.goals),
		})
	}
	v.before, err = v.meter.measure(v.ctx, v.runner, v.jobs[0].Scenario)
	result.CostBefore, result.Resizable = v.before, v.meter.resizable
	return err
}
