package sim

import (
	"context"
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
)

// seeOut lets a run that is still recovering from random faults go on, with no new ones, for up to as long again. With
// such faults no duration ends every run at a quiet moment. The result stands unless the job recovers in that time.
func (s *Simulator) seeOut(ctx context.Context, result Result) (Result, error) {
	if result.Verdict != StillRecovering || !hasRandomFaults(s.scenario) {
		return result, nil
	}
	// Closing the books has changed the first run's state, so it is repeated.
	r, end := newRun(s.scenario, s.plan, result.Run, nil), s.scenario.Duration
	r.lastMoment = 2 * end
	for extra := time.Minute; r.Now < r.lastMoment && (r.Now < end || r.trend() > Recovers); extra *= 2 {
		if err := r.runUntil(ctx, end+min(extra, end)); err != nil {
			return result, ctx.Err()
		}
	}
	longer := r.finish()
	if longer.Verdict > Recovers {
		return result, nil
	}
	for _, metric := range []model.Metric{
		model.CheckpointsCompleted, model.CheckpointsFailed, model.CheckpointStall,
		model.CheckpointDuration, model.CheckpointDurationMax, model.CheckpointSize,
	} {
		longer.Metrics[metric] = result.Metrics[metric]
	}
	longer.Trace, longer.Overtime = result.Trace, r.Now-end
	return longer, nil
}

func hasRandomFaults(scenario *model.Scenario) bool {
	return slices.ContainsFunc(scenario.Faults, func(f model.Fault) bool { return f.MTBF > 0 })
}
