package sim

import (
	"testing"

	"github.com/flinksim/flinksim/model"
)

func TestARecoveryFromRandomFaultsIsSeenOut(t *testing.T) {
	late, never := fault(model.Exception, 10*minute-second, 0), fault(model.Exception, 0, 0)
	never.MTBF = 1e5 * day
	flink := fixedDelay("1min", "5", "30s")
	timetabled := pipeline(model.Flink120, 1, model.Forward, flink, late)
	cut := traced(t, timetabled, 0)
	if cut.Verdict != StillRecovering || cut.Open == nil || !cut.Metrics[model.RecoveryTime].CutShort {
		t.Errorf("without random faults the job %s", cut.Verdict)
	}
	timetabled.Duration = 20 * minute
	want := traced(t, timetabled, 0)

	// Those that are due after the end must not happen.
	timed, tied := fault(model.Exception, 10*minute+40*second, 0), fault(model.Exception, 9*minute, 0)
	tied.After = model.TasksRunning
	got := traced(t, pipeline(model.Flink120, 1, model.Forward, flink, late, never, timed, tied), 0)
	for _, metric := range []model.Metric{model.RecoveryTime, model.Downtime, model.PeakLag, model.Restarts} {
		if got.Metrics[metric] != want.Metrics[metric] {
			t.Errorf("%s is %v, want %v", metric, got.Metrics[metric], want.Metrics[metric])
		}
	}
	if got.Verdict != Recovers || got.Overtime == 0 || got.Metrics[model.CheckpointsCompleted] != cut.Metrics[model.CheckpointsCompleted] {
		t.Errorf("the job %s, with %v checkpoints", got.Verdict, got.Metrics[model.CheckpointsCompleted])
	}

	idle := fault(model.IdlePartition, 9*minute, 3*minute)
	idle.Operator = 0
	if held := traced(t, pipeline(model.Flink120, 1, model.Forward, flink, idle, never), 0); held.Verdict != Recovers || held.HeldWatermark != 3*minute {
		t.Errorf("with an idle partition the job %s, after %v", held.Verdict, held.HeldWatermark)
	}

	endless := traced(t, pipeline(model.Flink120, 1, model.Forward, fixedDelay("1min", "5", "1h"), late, never), 0)
	if endless.Verdict != StillRecovering || endless.Metrics[model.RecoveryTime] != (Value{1, true, true}) {
		t.Errorf("a job that stays down %s, after %v", endless.Verdict, endless.Metrics[model.RecoveryTime])
	}
}
