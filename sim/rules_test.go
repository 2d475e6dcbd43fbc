package sim

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinksim/flinksim/model"
)

const (
	second = time.Second
	minute = time.Minute
)

// pipeline is a source of 1000 records a second and a sink that can take 2500, with no delays but Flink's own.
func pipeline(version model.Version, parallelism int, by model.Partitioning, flink keys, faults ...model.Fault) *model.Scenario {
	source, sink, first := model.DefaultSource(), model.DefaultSink(), time.Duration(0)
	source.Rate = 1000
	s := &model.Scenario{
		Duration: 10 * minute, Seed: 1, FirstCheckpoint: &first, Flink: settings(version, flink), Faults: faults,
		Cluster: model.DefaultCluster(), Storage: model.DefaultStorage(), OnCall: model.DefaultOnCall(),
		Operators: []model.Operator{
			{Name: "source", Parallelism: parallelism, Capacity: 1e6, RecordSize: 32 * model.KB, Selectivity: 1, Source: &source},
			{
				Name: "sink", Parallelism: parallelism, Capacity: 2500 / model.Rate(parallelism), RecordSize: 100, Selectivity: 1,
				Inputs: []model.Input{{Partitioning: by}}, Sink: &sink,
			},
		},
	}
	s.Cluster.TaskManagers = (parallelism-1)/s.Flink.SlotsPerTaskManager + 1
	s.Cluster.DeployTime, s.Cluster.CancelTime, s.Cluster.RPCTime, s.Cluster.SlotTime = 0, 0, 0, 0
	s.Storage.Latency = model.Fixed(0)
	return s
}

// withState gives the sink heap state that takes each of its subtasks so long to upload.
func withState(s *model.Scenario, upload time.Duration) *model.Scenario {
	state := model.DefaultState()
	state.EntryOverhead = 1e-9
	state.Size = s.Storage.Bandwidth.Over(upload) * model.Bytes(s.Operators[1].Parallelism)
	s.Operators[1].State = &state
	return s
}

func fault(kind model.FaultKind, at, length time.Duration) model.Fault {
	f := model.Fault{Kind: kind, At: at, Duration: model.Fixed(length), Operator: 1, Subtask: model.All}
	if kind == model.Exception || kind == model.StuckTask {
		f.Subtask = 0
	}
	return f
}

func checkpointed(interval string, more ...string) keys {
	k := keys{"execution.checkpointing.interval": interval}
	for pair := range slices.Chunk(more, 2) {
		k[pair[0]] = pair[1]
	}
	return k
}

func fixedDelay(interval, attempts, delay string, more ...string) keys {
	return checkpointed(interval, append(more, "restart-strategy.type", "fixed-delay",
		"restart-strategy.fixed-delay.attempts", attempts, "restart-strategy.fixed-delay.delay", delay)...)
}

func traced(t *testing.T, s *model.Scenario, run int) Result {
	t.Helper()
	result, err := New(s).Trace(context.Background(), run)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, result Result, metric model.Metric, want, tolerance float64) {
	t.Helper()
	if got := result.Metrics[metric]; !got.Present || math.Abs(got.Value-want) > tolerance {
		t.Errorf("%v is %+v, want %v ± %v", metric, got, want, tolerance)
	}
}

func triggerTimes(result Result, count int) (times []float64) {
	for _, cp := range result.Trace.Checkpoints[:count] {
		times = append(times, math.Round(cp.Triggered.Seconds()))
	}
	return times
}

// CheckpointRequestDecider.
func TestCheckpointScheduling(t *testing.T) {
	slow := model.Fault{Kind: model.StorageSlowdown, At: 5 * second, Duration: model.Fixed(35 * second), Operator: model.All}
	for _, c := range []struct {
		name   string
		flink  keys
		upload time.Duration
		faults []model.Fault
		want   []float64
	}{
		{"a fixed rate, whatever checkpoints take", checkpointed("10s"), 4 * second, nil, []float64{0, 10, 20, 30}},
		{"min-pause moves the timer", checkpointed("10s", "execution.checkpointing.min-pause", "8s"), 4 * second, nil, []float64{0, 12, 24, 36}},
		{"missed ticks run back to back", checkpointed("10s"), second, []model.Fault{slow}, []float64{0, 10, 41, 42, 43, 50}},
		{"concurrent ones start on time", checkpointed("10s", "execution.checkpointing.max-concurrent-checkpoints", "3"), second, []model.Fault{slow}, []float64{0, 10, 20, 30}},
	} {
		result := traced(t, withState(pipeline(model.Flink120, 2, model.Hash, c.flink, c.faults...), c.upload), 0)
		if got := triggerTimes(result, len(c.want)); !slices.Equal(got, c.want) {
			t.Errorf("%s: triggers at %v, want %v", c.name, got, c.want)
		}
	}
}

// CheckpointFailureManager: with a tolerance of T, counted failure T+1 fails the job over.
func TestToleratedCheckpointFailures(t *testing.T) {
	outage := model.Fault{Kind: model.StorageOutage, At: 5 * second, Duration: model.Fixed(30 * second), Operator: model.All}
	for tolerance, restarts := range map[string]float64{"2": 1, "3": 0} {
		flink := fixedDelay("10s", "5", "20s", "execution.checkpointing.tolerable-failed-checkpoints", tolerance)
		result := traced(t, withState(pipeline(model.Flink120, 2, model.Hash, flink, outage), second), 0)
		expect(t, result, model.CheckpointsFailed, 3, 0)
		expect(t, result, model.Restarts, restarts, 0)
	}
}

// A task has one thread for its uploads, however many checkpoints may run at once.
func TestConcurrentCheckpointsUploadInTurn(t *testing.T) {
	flink := checkpointed("3s", "execution.checkpointing.max-concurrent-checkpoints", "3")
	for i, cp := range traced(t, withState(pipeline(model.Flink120, 2, model.Hash, flink), 5*second), 0).Trace.Checkpoints[:3] {
		if want := time.Duration(5+2*i) * second; cp.Duration.Round(time.Millisecond) != want {
			t.Errorf("checkpoint %d takes %v, want %v", cp.ID, cp.Duration, want)
		}
	}
}

func TestOneLostTaskManagerIsAFailureForEachRegion(t *testing.T) {
	loss := fault(model.TaskManagerLoss, minute, 0)
	for _, c := range []struct {
		version        model.Version
		name, failover string
		restarts       float64
	}{
		{model.Flink120, "fixed-delay", "region", 4}, {model.Flink120, "fixed-delay", "full", 1},
		{model.Flink118, "exponential-delay", "region", 4}, {model.Flink22, "exponential-delay", "region", 1},
	} {
		flink := checkpointed("10s", "restart-strategy.type", c.name, "restart-strategy.fixed-delay.attempts", "9",
			"taskmanager.numberOfTaskSlots", "4", "jobmanager.execution.failover-strategy", c.failover)
		expect(t, traced(t, pipeline(c.version, 8, model.Forward, flink, loss), 0), model.Restarts, c.restarts, 0)
	}
}

func TestOnlyTheFailedRegionRollsBack(t *testing.T) {
	result := traced(t, pipeline(model.Flink120, 4, model.Forward, fixedDelay("60s", "1", "10s"), fault(model.Exception, 100*second, 0)), 0)
	expect(t, result, model.RollbackWindow, 40, 0.01)
	expect(t, result, model.ReplayedRecords, 40*250, 1)
	expect(t, result, model.DuplicateRecords, 40*250, 1)
	expect(t, result, model.PeakDelay, 10+40/2.5, 0.05)
}

func TestDetectionTimes(t *testing.T) {
	for _, c := range []struct {
		kind      model.FaultKind
		by        model.Partitioning
		low, high time.Duration
		text      string
	}{
		{model.TaskManagerLoss, model.Hash, 0, 0, "RemoteTransportException"},
		{model.TaskManagerLoss, model.Forward, 10 * second, 20 * second, "no longer reachable"},
		{model.HostLoss, model.Hash, 40 * second, 50 * second, "Heartbeat"},
	} {
		s := pipeline(model.Flink118, 2, c.by, checkpointed("5min"), fault(c.kind, minute, 0))
		least, most := model.Never, time.Duration(0)
		for run := range 100 {
			worst := traced(t, s, run).Worst
			least, most = min(least, worst.Phases[Detection]), max(most, worst.Phases[Detection])
			if !strings.Contains(worst.First.Error, c.text) || worst.Start != minute {
				t.Fatalf("%s: %+v", c.kind, worst)
			}
		}
		if least < c.low || least > c.low+second || most > c.high || most < c.high-second {
			t.Errorf("%s over %s edges is noticed after %v to %v, want %v to %v", c.kind, c.by, least, most, c.low, c.high)
		}
	}
}

func TestAJobShortOfSlots(t *testing.T) {
	for kind, gaveUpAt := range map[model.ClusterKind]float64{model.Kubernetes: 60 + 2*(30+300), model.Standalone: 60 + 2*30} {
		s := pipeline(model.Flink120, 2, model.Hash, fixedDelay("10s", "2", "30s"), fault(model.TaskManagerLoss, minute, 0))
		s.Duration, s.Cluster.Kind, s.Cluster.ReplaceTime = time.Hour, kind, model.Never
		result := traced(t, s, 0)
		expect(t, result, model.GaveUpAt, gaveUpAt, 0.01)
		if !strings.Contains(result.GiveUp.Error, "NoResourceAvailableException") || !result.Metrics[model.Downtime].CutShort {
			t.Errorf("%s: %+v", kind, result.GiveUp)
		}
	}
}

func TestATaskThatWillNotCancelTakesItsTaskManagerDown(t *testing.T) {
	s := pipeline(model.Flink120, 2, model.Hash, fixedDelay("10s", "1", "1s"),
		fault(model.StuckTask, 0, time.Hour), fault(model.Exception, minute, 0))
	expect(t, traced(t, s, 0), model.Downtime, 180+60, 0.01)
}

func TestASavepointIsNotUsedForRecovery(t *testing.T) {
	savepoint := fault(model.Savepoint, 90*second, 0)
	savepoint.Format = model.Canonical
	s := pipeline(model.Flink120, 2, model.Hash, fixedDelay("60s", "1", "1s"), savepoint, fault(model.Exception, 100*second, 0))
	expect(t, traced(t, s, 0), model.RollbackWindow, 40, 0.01)
}

func TestAResubmissionStartsFromWhatRetentionLeft(t *testing.T) {
	savepoint := fault(model.Savepoint, 70*second, 0)
	savepoint.Format = model.Native
	for _, c := range []struct {
		retention string
		faults    []model.Fault
		window    float64
	}{
		{"DELETE_ON_CANCELLATION", []model.Fault{savepoint}, 20},
		{"NO_EXTERNALIZED_CHECKPOINTS", []model.Fault{savepoint}, 130},
		{"NO_EXTERNALIZED_CHECKPOINTS", nil, 200},
	} {
		flink := checkpointed("60s", "restart-strategy.type", "none", "execution.checkpointing.externalized-checkpoint-retention", c.retention)
		s := pipeline(model.Flink120, 2, model.Hash, flink, append(c.faults, fault(model.Exception, 200*second, 0))...)
		s.OnCall.Delay = model.Fixed(minute)
		result := traced(t, s, 0)
		expect(t, result, model.RollbackWindow, c.window, 0.01)
		expect(t, result, model.ReplayedRecords, 1000*c.window, 1)
		expect(t, result, model.Downtime, 60, 0.01)
	}
}

func TestANewLeaderStartsWithAFreshRestartBudget(t *testing.T) {
	faults := []model.Fault{fault(model.Exception, minute, 0), fault(model.JobManagerLoss, 2*minute, 0), fault(model.Exception, 8*minute, 0)}
	for availability, gaveUp := range map[string]float64{"kubernetes": 0, "NONE": 1} {
		flink := fixedDelay("10s", "1", "1s", "high-availability.type", availability)
		expect(t, traced(t, pipeline(model.Flink120, 2, model.Hash, flink, faults...), 0), model.GaveUp, gaveUp, 0)
	}
}

func TestWhatEachSourceAndSinkLosesOrRepeats(t *testing.T) {
	for _, c := range []struct {
		name             string
		change           func(*model.Source, *model.Sink)
		lost, duplicated float64
	}{
		{"at least once", func(*model.Source, *model.Sink) {}, 0, 40_000},
		{"exactly once", func(_ *model.Source, sink *model.Sink) { sink.Guarantee = model.ExactlyOnce }, 0, 0},
		{"no replay", func(source *model.Source, _ *model.Sink) { source.Replayable = false }, 120_000, 0},
		{"no replay, exactly once", func(source *model.Source, sink *model.Sink) {
			source.Replayable, sink.Guarantee = false, model.ExactlyOnce
		}, 160_000, 0},
		{"retention, earliest", func(source *model.Source, _ *model.Sink) { source.Retention = 100 * second }, 20_000, 0},
		{"retention passes only what was delivered", func(source *model.Source, _ *model.Sink) { source.Retention = 150 * second }, 0, 30_000},
		{"retention, latest", func(source *model.Source, _ *model.Sink) {
			source.Retention, source.OffsetReset = 150*second, model.ResetLatest
		}, 120_000, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := pipeline(model.Flink120, 2, model.Hash, fixedDelay("60s", "1", "120s"), fault(model.Exception, 100*second, 0))
			c.change(s.Operators[0].Source, s.Operators[1].Sink)
			result := traced(t, s, 0)
			expect(t, result, model.LostRecords, c.lost, 5)
			expect(t, result, model.DuplicateRecords, c.duplicated, 5)
		})
	}
}

func TestExactlyOnceOutputWaitsForItsCommit(t *testing.T) {
	s := withState(pipeline(model.Flink120, 2, model.Hash, checkpointed("60s")), 5*second)
	s.Operators[1].Sink.Guarantee = model.ExactlyOnce
	expect(t, traced(t, s, 0), model.PeakDelay, 60+5+0.1, 0.01)
}

func TestLocalRecoverySkipsTheDownloadExceptOnANewTaskManager(t *testing.T) {
	flink := fixedDelay("60s", "5", "30s", "state.backend.type", "rocksdb", "state.backend.local-recovery", "true")
	for kind, downloads := range map[model.FaultKind]bool{model.Exception: false, model.TaskManagerLoss: true} {
		result := traced(t, withState(pipeline(model.Flink120, 2, model.Hash, flink, fault(kind, 100*second, 0)), 20*second), 0)
		if restore := result.Worst.Phases[Restore]; downloads && restore < 20*second || !downloads && restore > 0 {
			t.Errorf("after %s the restore takes %v", kind, restore)
		}
	}
}

func TestANewFaultShiftsNoOtherDraw(t *testing.T) {
	pauses := model.Fault{Kind: model.GCPause, MTBF: minute, Operator: model.All, TaskManager: model.Random, Duration: model.Distribution{Max: second}}
	starts := func(faults ...model.Fault) (times []time.Duration) {
		for _, span := range traced(t, pipeline(model.Flink120, 2, model.Hash, checkpointed("10s"), faults...), 3).Trace.Faults {
			if span.Kind == model.GCPause {
				times = append(times, span.Start, span.End)
			}
		}
		return times
	}
	other := fault(model.Exception, 0, 0)
	other.MTBF = minute
	if alone, together := starts(pauses), starts(other, pauses); len(alone) == 0 || !slices.Equal(alone, together) {
		t.Errorf("pauses at %v, and with another fault at %v", alone, together)
	}
}

func TestARestartEveryMillisecondIsRefusedEarlyInALongRun(t *testing.T) {
	s := pipeline(model.Flink120, 1, model.Forward, fixedDelay("1min", "2147483647", "0s"), fault(model.Outage, 0, model.Never))
	s.Duration = 1000 * day
	var busy *TooBusyError
	if _, err := New(s).Run(context.Background(), 0); !errors.As(err, &busy) || busy.At > day {
		t.Errorf("got %v", err)
	}
}

func TestALongTraceIsWholeAndAnEndlessOneIsRefusedWithoutBeingKept(t *testing.T) {
	s := pipeline(model.Flink120, 1, model.Forward, fixedDelay("1min", "2147483647", "1s"), fault(model.Outage, 0, model.Never))
	s.Duration = day
	result := traced(t, s, 0)
	trace := result.Trace
	if len(trace.Tasks) < mostUnsized || trace.Tasks[0].At != 0 || len(trace.Failures) != int(result.Metrics[model.Restarts].Value) {
		t.Errorf("%d samples from %v on, and %d failures", len(trace.Tasks), trace.Tasks[0].At, len(trace.Failures))
	}
	s.Duration = 1000 * day
	rec := &recorder{withTasks: true}
	_, err := New(s).simulate(context.Background(), 0, rec)
	if _, busy := errors.AsType[*TooBusyError](err); !busy || cap(rec.Tasks) > 3*mostUnsized {
		t.Errorf("got %v, with room for %d samples", err, cap(rec.Tasks))
	}
}

func TestACancelledRunStops(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := New(pipeline(model.Flink120, 2, model.Hash, checkpointed("10s"))).Run(ctx, 0); err == nil {
		t.Error("the run went on")
	}
}
