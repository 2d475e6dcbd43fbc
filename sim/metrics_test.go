package sim

import (
	"testing"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/strategy"
)

const hour = time.Hour

// fourHours is the pipeline with a checkpoint each minute and unlimited restarts after 10 s.
func fourHours(faults ...model.Fault) *model.Scenario {
	s := pipeline(model.Flink120, 2, model.Hash, fixedDelay("1min", "2147483647", "10s"), faults...)
	s.Duration = 4 * hour
	return s
}

func scaled(kind model.FaultKind, at, length time.Duration, factor float64) model.Fault {
	f := fault(kind, at, length)
	if f.Factor = factor; kind != model.Slowdown {
		f.Operator = model.All
	}
	return f
}

func failingAfter(wait, at, length time.Duration) model.Fault {
	f := fault(model.Outage, at, length)
	f.FailAfter = wait
	return f
}

func rescaleTo(parallelism int, at time.Duration) model.Fault {
	f := scaled(model.RescaleJob, at, 30*second, 0)
	f.Parallelism, f.Format = parallelism, model.Native
	return f
}

func changed(s *model.Scenario, change func(*model.Scenario, *model.Source, *model.Sink)) *model.Scenario {
	change(s, s.Operators[0].Source, s.Operators[1].Sink)
	return s
}

func TestFiguresWorkedOutByHand(t *testing.T) {
	crash := fault(model.Exception, hour+30*second, 0)
	for _, c := range []struct {
		name            string
		scenario        *model.Scenario
		metric          model.Metric
		want, tolerance float64
	}{
		{
			"the last record of a burst waits longest",
			fourHours(scaled(model.Traffic, hour, 10*minute, 10)), model.PeakDelay, 600*10/2.5 - 600, 1,
		}, {
			"a sink that buffers is late all the same",
			changed(fourHours(failingAfter(hour, hour, 10*minute)), func(_ *model.Scenario, _ *model.Source, sink *model.Sink) {
				sink.Guarantee = model.NoGuarantee
			}), model.PeakDelay, 600, 1,
		}, {
			"a transaction begins after the restore",
			changed(withState(fourHours(crash), 200*second), func(s *model.Scenario, _ *model.Source, sink *model.Sink) {
				s.Operators[1].State.Size /= 100
				s.Faults = append(s.Faults, scaled(model.StorageSlowdown, hour+35*second, 15*minute, 1e-6))
				sink.Guarantee, sink.TransactionTimeout = model.ExactlyOnce, 10*minute
			}), model.Restarts, 1, 0,
		}, {
			"a blocked source finds out about retention when it fetches again",
			changed(fourHours(failingAfter(day, hour, 110*minute)), func(s *model.Scenario, source *model.Source, _ *model.Sink) {
				s.Flink.Checkpoints.TolerableFailures = 1000
				source.Retention, source.OffsetReset = hour, model.ResetLatest
			}), model.LostRecords, 110 * 60 * 1000, 100,
		}, {
			"the delay of a slow replay ends when retention makes the source skip",
			changed(fourHours(fault(model.Exception, 27*minute, 0), scaled(model.Slowdown, 27*minute, 11*minute, 5e-5)),
				func(s *model.Scenario, source *model.Source, _ *model.Sink) {
					s.Flink.Checkpoints.Interval, s.Faults[1].Operator = 2*hour, 0
					source.Retention, source.OffsetReset = 30*minute, model.ResetLatest
				}), model.PeakDelay, (33 - 27) * 60, 1, // The log is trimmed every 3 minutes, and first passes the source at 33.
		}, {
			"a capacity without limit does not read past the end of the log",
			changed(fourHours(crash, fault(model.Exception, hour+50*second, 0)), func(s *model.Scenario, _ *model.Source, _ *model.Sink) {
				s.Operators[0].Capacity, s.Operators[1].Capacity = 1e12, 1e12
			}), model.ReplayedRecords, (30 + 50) * 1000, 2,
		}, {
			"lost records are counted at the sinks",
			changed(fourHours(crash), func(s *model.Scenario, source *model.Source, _ *model.Sink) {
				source.Replayable, s.Operators[0].Selectivity = false, 0.01
			}), model.LostRecords, 10 * 1000 * 0.01, 1,
		}, {
			"a job that never writes again has no duplicates",
			changed(fourHours(failingAfter(0, hour+30*second, day)), func(*model.Scenario, *model.Source, *model.Sink) {}),
			model.DuplicateRecords, 0, 0.5,
		}, {
			"skipping the backlog does not end an incident",
			changed(fourHours(failingAfter(20*second, hour, 10*minute)), func(_ *model.Scenario, source *model.Source, _ *model.Sink) {
				source.Replayable = false
			}), model.Downtime, 580, 10,
		}, {
			"a pause that causes no restart is not part of an incident",
			changed(fourHours(fault(model.GCPause, hour+5*second, 30*second), crash), func(s *model.Scenario, _ *model.Source, _ *model.Sink) {
				s.Faults[0].TaskManager = 1
			}), model.Downtime, 10, 0.01,
		}, {
			"a stuck task goes with its process",
			fourHours(fault(model.StuckTask, 0, day), fault(model.TaskManagerLoss, hour, 0)), model.Downtime, 60, 0.01,
		}, {
			"a smaller job keeps no spares",
			fourHours(rescaleTo(1, minute), fault(model.TaskManagerLoss, hour, 0)), model.Downtime, 60, 0.01,
		}, {
			"a TaskManager that dies during a rescale is replaced as well",
			fourHours(rescaleTo(4, hour), fault(model.TaskManagerLoss, hour+29*second, 0)), model.Downtime, 90, 0.1,
		},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, traced(t, c.scenario, 0), c.metric, c.want, c.tolerance) })
	}
}

func TestVerdicts(t *testing.T) {
	badRecord := fault(model.Exception, hour, model.Never)
	badRecord.Cause = strategy.Permanent
	curved := func(factors ...float64) *model.Scenario {
		return changed(fourHours(), func(_ *model.Scenario, source *model.Source, _ *model.Sink) { source.DailyCurve = factors })
	}
	for name, c := range map[string]struct {
		scenario *model.Scenario
		want     Verdict
	}{
		"no faults":                 {fourHours(), Undisturbed},
		"a burst":                   {fourHours(scaled(model.Traffic, hour, 10*minute, 5)), Recovers},
		"an outage that just ended": {fourHours(failingAfter(0, 3*hour, hour-second)), StillRecovering},
		"a daily peak":              {curved(3, 3, 1, 1, 1, 1), StillRecovering},
		"a curve above capacity":    {curved(3, 4), NeverCatchesUp},
		"a slowdown for good":       {fourHours(scaled(model.Slowdown, minute, model.Never, 0.1), fault(model.Exception, hour, 0)), NeverCatchesUp},
		"a bad record":              {fourHours(badRecord), RestartLoop},
		"swallowed errors":          {fourHours(fault(model.SilentOutage, hour, hour)), WrongResults},
	} {
		if got := traced(t, c.scenario, 0).Verdict; got != c.want {
			t.Errorf("%s: the job %v, want: %v", name, got, c.want)
		}
	}
}

func TestFiguresThatAreStillRisingAreCutShort(t *testing.T) {
	result := traced(t, fourHours(scaled(model.Traffic, 3*hour, day, 5)), 0)
	for _, metric := range []model.Metric{model.TimeBehind, model.PeakLag, model.PeakDelay} {
		if !result.Metrics[metric].CutShort {
			t.Errorf("%v is taken as final", metric)
		}
	}
}

func TestAnUpgradeThatARestartAbortsIsTriedAgain(t *testing.T) {
	result := traced(t, withState(fourHours(rescaleTo(3, hour), fault(model.Exception, hour+5*second, 0)), 20*second), 0)
	if last := result.Trace.Tasks[len(result.Trace.Tasks)-1]; last.Parallelism != 3 {
		t.Errorf("the job ends at parallelism %d", last.Parallelism)
	}
}
