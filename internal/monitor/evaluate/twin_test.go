package evaluate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/flinksim/flinksim/internal/monitor/fixture"
	"github.com/flinksim/flinksim/internal/monitor/rules"
	"github.com/flinksim/flinksim/internal/monitor/series"
	"github.com/flinksim/flinksim/model"
)

// evaluation is each member's points, and which short cuts gave them.
type evaluation struct {
	points         map[string]float64
	folded, pooled bool
}

// evaluateWhole goes through a run five minutes at a time.
func evaluateWhole(t *testing.T, store *series.Store, expr string, fold bool) evaluation {
	t.Helper()
	e := &evaluator{store: store, options: Options{Interval: series.DefaultInterval}, engine: newEngine(series.DefaultInterval)}
	all := evaluation{points: map[string]float64{}}
	tree := rules.MustParse(fixture.Names(expr))
	s := e.newSweep(&rules.Rule{}, tree, true, func(found stretch) error {
		all.pooled = all.pooled || slices.ContainsFunc(found.classes, func(c *series.Class) bool { return c.Parts != nil })
		for _, result := range found.matrix {
			for _, set := range (&track{labels: result.Metric, class: found.classOf(result.Metric)}).members() {
				for _, point := range result.Floats {
					all.points[fmt.Sprint(set, point.T)] = point.F
				}
			}
		}
		return nil
	})
	if !fold {
		s.query = tree.String()
	}
	for from := time.Duration(0); from < store.Scenario().Duration; from += 5 * time.Minute {
		if err := s.run(t.Context(), from, min(from+5*time.Minute, store.Scenario().Duration)); err != nil || s.failures > 0 {
			t.Fatal(expr, err, s.failure())
		}
	}
	if all.folded = strings.Contains(s.query, series.ClassLabel); len(all.points) == 0 {
		t.Error(expr, "gives nothing")
	}
	return all
}

func TestFoldingChangesNoResult(t *testing.T) {
	text := fixture.Job + fixture.Fault(model.GCPause, `at = "2min"`, `duration = "20s"`, `task_manager = 1`) +
		fixture.Fault(model.Slowdown, `operator = "write"`, `subtask = 5`, `at = "4min"`, `duration = "2min"`, `factor = 0.1`) +
		fixture.Fault(model.TaskManagerLoss, `at = "8min"`)
	store := fixture.Store(t, fixture.Scenario(t, text, "duration=14min", "operator.*.parallelism=8"), series.Options{})
	for expr, wantFolded := range map[string]bool{
		`TASK_busyTimeMsPerSecond > 200`:                                                      true,
		`sum by (task_name) (rate(TASK_numRecordsIn[2m]))`:                                    true,
		`count(TASK_busyTimeMsPerSecond > 250)`:                                               true,
		`avg(TASK_busyTimeMsPerSecond / (TASK_idleTimeMsPerSecond + 1))`:                      true,
		`max(OP_pendingRecords) / avg(OP_pendingRecords + 1)`:                                 true,
		`max_over_time(sum(OP_pendingRecords)[3m:45s] offset 1m)`:                             true,
		`sum(increase(TM_Status_JVM_GarbageCollector_All_Time[5m] offset 2m))`:                true,
		`JOB_uptime unless on (job_name) TASK_numRecordsIn`:                                   true,
		`OP_pendingRecords > 10 and on () JOB_numRestarts > 0`:                                true,
		`absent(OP_pendingRecords > 10)`:                                                      true,
		`sum(OP_numRecordsOutPerSecond and OP_pendingRecords)`:                                true,
		`TASK_busyTimeMsPerSecond > scalar(avg(TASK_busyTimeMsPerSecond))`:                    true,
		`sum by (tm_id) (TASK_busyTimeMsPerSecond)`:                                           false,
		`sum without (subtask_index) (OP_pendingRecords)`:                                     false,
		`sum(TASK_busyTimeMsPerSecond{subtask_index=~"[05]"})`:                                false,
		`stddev(TASK_busyTimeMsPerSecond)`:                                                    false,
		`quantile(0.9, TASK_busyTimeMsPerSecond)`:                                             false,
		`count(label_replace(OP_pendingRecords, "i", "$1", "subtask_index", "(.*)"))`:         false,
		`count(TASK_numRecordsIn and on (tm_id) TM_Status_JVM_GarbageCollector_All_Time > 0)`: false,
	} {
		want, got := evaluateWhole(t, store, expr, false), evaluateWhole(t, store, expr, true)
		if got.folded != wantFolded {
			t.Errorf("%s: folded is %v", expr, got.folded)
		}
		if !maps.EqualFunc(want.points, got.points, func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(a) }) {
			t.Errorf("%s gives other results when it is folded", expr)
		}
	}
}

func TestPoolingChangesResultsOnlyByTheRoundingOfCounts(t *testing.T) {
	text := strings.Replace(fixture.Job, `"hash"`, `"forward"`, 1) +
		fixture.Fault(model.Exception, `operator = "write"`, `mtbf = "4min"`) +
		fixture.Fault(model.GCPause, `mtbf = "10min"`, `duration = "20s"`) +
		fixture.Fault(model.Slowdown, `operator = "write"`, `at = "40min"`, `duration = "6min"`, `factor = 0.1`)
	scenario := fixture.Scenario(t, text, "operator.*.parallelism=12", "flink.restart-strategy.fixed-delay.attempts=100",
		"flink.taskmanager.memory.task.heap.size=8g")
	store := fixture.Store(t, scenario, series.Options{})
	for expr, wantPooled := range map[string]bool{
		`TASK_backPressuredTimeMsPerSecond > 200`:                   true,
		`sum by (task_attempt_num) (rate(TASK_numRecordsIn[2m]))`:   true,
		`sum(OP_numRecordsOutPerSecond and OP_pendingRecords)`:      true,
		`max_over_time(sum(OP_pendingRecords)[3m:45s] offset 7m)`:   true,
		`avg(OP_currentEmitEventTimeLag)`:                           true,
		`count(TASK_numRecordsIn) + max(changes(JOB_uptime[1d]))`:   true,
		`increase(TM_Status_JVM_GarbageCollector_All_Time[5m]) > 0`: true,
		`count(up == 1)`:                                false,
		`sum(TASK_numRecordsIn)`:                        false,
		`max(TM_Status_JVM_GarbageCollector_All_Count)`: false,
		`TM_Status_JVM_Memory_Heap_Used and increase(TM_Status_JVM_GarbageCollector_All_Time[5m]) > 0`: false,
	} {
		want, got := evaluateWhole(t, store, expr, false), evaluateWhole(t, store, expr, true)
		if got.pooled != wantPooled {
			t.Errorf("%s: pooled is %v", expr, got.pooled)
		}
		const aRecordAMinuteEach = 12.0 / 60
		if !maps.EqualFunc(want.points, got.points, func(a, b float64) bool { return math.Abs(a-b) <= aRecordAMinuteEach }) {
			t.Errorf("%s gives other results when it is pooled", expr)
		}
	}
}

// stepByStep is Prometheus's state machine for one alert, an evaluation at a time.
func stepByStep(holds []bool, times []time.Duration, rule *rules.Rule) []Alert {
	var alerts []Alert
	active, firing := model.Never, false
	missingSince := model.Never
	for i, now := range times {
		if holds[i] {
			active, missingSince = min(active, now), model.Never
			if !firing && now-active >= rule.For {
				alerts, firing = append(alerts, Alert{Active: active, Fired: now, Cleared: model.Never}), true
			}
			continue
		}
		if missingSince = min(missingSince, now); firing && now-missingSince < rule.KeepFiringFor {
			continue
		}
		if firing {
			alerts[len(alerts)-1].Cleared = now
		}
		active, firing = model.Never, false
	}
	return alerts
}

func TestFiringsAgreeWithTheStateMachine(t *testing.T) {
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	properties.Property("same alerts", prop.ForAll(func(truths []bool, wait, keep int) string {
		rule := &rules.Rule{For: time.Duration(wait) * time.Second, KeepFiringFor: time.Duration(keep) * time.Second}
		var times []time.Duration
		var holds []hold
		for i, truth := range truths {
			if times = append(times, time.Duration(i+1)*10*time.Second); truth {
				holds = append(holds, hold{i, i})
			}
		}
		slices.Reverse(holds)
		return cmp.Diff(stepByStep(truths, times, rule), firings(joined(holds), times, rule), cmpopts.IgnoreFields(Alert{}, "Labels"))
	}, gen.SliceOf(gen.Bool()), gen.IntRange(0, 30), gen.IntRange(0, 30)))
	properties.TestingRun(t)
}
