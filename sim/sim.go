// Package sim runs a scenario: Flink's runtime as events, and its data as a fluid. It does no I/O and reads no clock,
// so a run depends on the scenario and the run's number alone.
package sim

import (
	"context"
	"time"

	"github.com/flinksim/flinksim/model"
)

// Simulator runs one scenario any number of times. It is safe for concurrent use.
type Simulator struct {
	scenario *model.Scenario
	plan     *plan
}

// New prepares a validated scenario, which must not change afterwards.
func New(scenario *model.Scenario) *Simulator {
	slots := scenario.Cluster.TaskManagers * scenario.Flink.SlotsPerTaskManager
	return &Simulator{scenario, newPlan(scenario, fitted(statedParallelism(scenario), slots))}
}

// Run simulates one run. Runs with the same seed and number meet the same faults, whatever the settings. The error
// is the context's, or a [*TooBusyError].
func (s *Simulator) Run(ctx context.Context, run int) (Result, error) {
	return s.simulate(ctx, run, nil)
}

// Trace is Run, and also fills in [Result.Trace].
func (s *Simulator) Trace(ctx context.Context, run int) (Result, error) {
	rec := &recorder{withTasks: true}
	result, err := s.simulate(ctx, run, rec)
	if err != nil || rec.dropped == 0 {
		return result, err
	}
	rec = &recorder{withTasks: true, sized: true, Tasks: make([]TaskSample, 0, rec.droppedTasks+len(rec.Tasks))}
	return s.simulate(ctx, run, rec)
}

// Outline is Trace without [Trace.Tasks], which is most of a trace's cost.
func (s *Simulator) Outline(ctx context.Context, run int) (Result, error) {
	return s.simulate(ctx, run, &recorder{})
}

func (s *Simulator) simulate(ctx context.Context, run int, rec *recorder) (Result, error) {
	r := newRun(s.scenario, s.plan, run, rec)
	if err := r.runUntil(ctx, s.scenario.Duration); err != nil {
		return Result{}, err
	}
	return s.seeOut(ctx, r.finish())
}

// TooBusyError refuses a run that needs far more events than any real job does, or a trace of millions of entries.
type TooBusyError struct {
	// At is how far the run had come.
	At time.Duration
}

func (e *TooBusyError) Error() string {
	return "the run needs too many events by " + e.At.Round(time.Second).String() +
		"; shorten duration, or lengthen the restart delay, the checkpoint interval or the gaps between faults"
}
