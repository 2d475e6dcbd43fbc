package series_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	prom "github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"

	"github.com/flinksim/flinksim/internal/monitor/fixture"
	"github.com/flinksim/flinksim/internal/monitor/rules"
	"github.com/flinksim/flinksim/internal/monitor/series"
	"github.com/flinksim/flinksim/model"
)

// none is expected where no series matches.
var none = math.Inf(-1)

// sum adds up what one scrape finds for a selector.
func sum(t *testing.T, store *series.Store, selector string, at time.Duration) float64 {
	matchers := fixture.Must(rules.Parser().ParseMetricSelector(fixture.Names(selector)))(t)
	total, found := 0.0, false
	for _, bundle := range store.Select(matchers, at, at) {
		for _, point := range bundle.Samples(at, at) {
			for range bundle.Series(matchers) {
				total, found = total+point.F, true
			}
		}
	}
	if !found {
		return none
	}
	return total
}

type reading struct {
	selector, at string
	want, within float64
}

func check(t *testing.T, store *series.Store, readings ...reading) {
	t.Helper()
	for _, r := range readings {
		got := sum(t, store, r.selector, fixture.Must(time.ParseDuration(r.at))(t))
		if got != r.want && !(math.Abs(got-r.want) <= r.within) {
			t.Errorf("%s at %s is %v, want %v", r.selector, r.at, got, r.want)
		}
	}
}

func store(t *testing.T, text string, overrides ...string) *series.Store {
	return fixture.Store(t, fixture.Scenario(t, text, overrides...), series.Options{})
}

func TestTheJobHasASteadyPast(t *testing.T) {
	s := store(t, fixture.Job, "operator.read.source.backlog=10min")
	check(t, s,
		reading{`TASK_numRecordsInPerSecond{task_name="write"}`, "-5h", 4000, 1},
		reading{`TASK_backPressuredTimeMsPerSecond`, "-1m", 0, 0},
		reading{`OP_pendingRecords`, "-15s", 0, 0},
		reading{`OP_pendingRecords`, "0s", 2_400_000, 1},
		reading{`JOB_uptime`, "0s", float64(series.Past.Milliseconds()), 0})
	calm := store(t, fixture.Job)
	for at := -time.Hour; at < 50*time.Minute; at += time.Minute {
		const completed = "JOB_numberOfCompletedCheckpoints"
		if gained := sum(t, calm, completed, at+time.Minute) - sum(t, calm, completed, at); gained != 1 {
			t.Fatalf("%v checkpoints in the minute from %v", gained, at)
		}
	}
}

func TestARestartEndsTheTasksSeriesAndStartsNewOnes(t *testing.T) {
	s := store(t, fixture.Job+fixture.Fault(model.Exception, `operator = "write"`, `at = "601s"`))
	check(t, s,
		reading{`JOB_numRestarts`, "600s", 0, 0}, reading{`JOB_numRestarts`, "615s", 1, 0},
		reading{`JOB_uptime`, "615s", 0, 0}, reading{`JOB_restartingTime`, "615s", 14_000, 100},
		reading{`JOB_uptime`, "645s", 14_000, 100}, reading{`JOB_downtime`, "615s", 0, 0},
		reading{`OP_pendingRecords`, "615s", none, 0},
		reading{`TASK_numRecordsIn{task_attempt_num="0"}`, "645s", none, 0},
		// It catches up at 8,000 a second from about 633 s, and the meter shows a sixth of a minute of that.
		reading{`TASK_numRecordsIn{task_attempt_num="1"}`, "645s", 95_000, 5000},
		reading{`TASK_numRecordsInPerSecond`, "645s", 1250, 100},
		reading{`TASK_busyTimeMsPerSecond{task_name="write", subtask_index="0"}`, "660s", 1000, 20},
		// The source needs 40 % of its time. It is blocked for the rest, once the buffers are full.
		reading{`TASK_backPressuredTimeMsPerSecond{task_name="Source:_read", subtask_index="0"}`, "660s", 550, 50},
		reading{`OP_currentEmitEventTimeLag{subtask_index="0"}`, "660s", 46_000, 3000})

	old := s.Select([]*labels.Matcher{labels.MustNewMatcher(labels.MatchEqual, prom.MetricNameLabel, fixture.Names("OP_pendingRecords"))}, 0, 0)[0]
	if points := old.Samples(590*time.Second, time.Hour); len(points) != 2 || !value.IsStaleNaN(points[1].F) {
		t.Errorf("the old attempt ends with %v, and not with one staleness marker", points)
	}
}

func TestAFailedJobVanishesAndItsResubmissionStartsFromZero(t *testing.T) {
	text := fixture.Job + fixture.Fault(model.Outage, `operator = "write"`, `at = "10min"`, `duration = "5min"`)
	s := store(t, text, "on_call.delay=20min")
	check(t, s,
		reading{`JOB_uptime`, "20m", none, 0}, reading{`JM_numRunningJobs`, "20m", 0, 0}, reading{`JM_taskSlotsAvailable`, "20m", 4, 0},
		reading{`JOB_numRestarts`, "40m", 0, 0}, reading{`JOB_numberOfCompletedCheckpoints`, "40m", 8, 1}, reading{`JM_taskSlotsAvailable`, "40m", 0, 0})
	exits := fixture.Store(t, fixture.Scenario(t, text), series.Options{ClusterExits: true})
	check(t, exits, reading{`JM_numRunningJobs`, "5m", 1, 0}, reading{`JM_numRunningJobs`, "20m", none, 0}, reading{`up`, "20m", none, 0})
}

func TestTaskManagersPauseDieAndAreReplaced(t *testing.T) {
	text := fixture.Job + fixture.Fault(model.GCPause, `at = "299s"`, `duration = "20s"`) +
		fixture.Fault(model.TaskManagerLoss, `at = "601s"`, `task_manager = 1`)
	const gc = `TM_Status_JVM_GarbageCollector_G1_Old_Generation_Time`
	check(t, store(t, text, "cluster.replace_time=2min"),
		reading{`up`, "0s", 3, 0}, reading{`up{instance="taskmanager-0:9249"}`, "300s", 0, 0},
		reading{`TASK_numRecordsIn{tm_id="taskmanager_0"}`, "300s", none, 0},
		reading{gc, "285s", 0, 0}, reading{gc, "330s", 20_000, 0},
		reading{`up{instance="taskmanager-1:9249"}`, "615s", none, 0},
		reading{`JM_taskSlotsTotal`, "690s", 2, 0}, reading{`JM_taskSlotsTotal`, "735s", 4, 0},
		reading{`TASK_numRecordsInPerSecond{tm_id="taskmanager_2"}`, "30m", 2000, 1})
	check(t, store(t, text, "cluster.replace_time=2min", "cluster.kind=standalone"),
		reading{`up{instance="taskmanager-1:9249"}`, "615s", 0, 0}, reading{`up{instance="taskmanager-1:9249"}`, "30m", none, 0})
}

func TestHeapFollowsGrowingState(t *testing.T) {
	s := store(t, fixture.Job, "flink.taskmanager.memory.task.heap.size=8g", "operator.write.state.new_keys=0.1")
	const used = `TM_Status_JVM_Memory_Heap_Used{tm_id="taskmanager_0"}`
	check(t, s, reading{`TM_Status_JVM_Memory_Heap_Max{tm_id="taskmanager_0"}`, "0s", float64(8*model.GB + 128*model.MB), 0})
	early, middle, late := sum(t, s, used, 0), sum(t, s, used, 15*time.Minute), sum(t, s, used, 30*time.Minute)
	if early < float64(20*model.MB) || middle < 5*early || math.Abs(late+early-2*middle) > 0.01*late {
		t.Errorf("the heap goes %v, %v, %v", early, middle, late)
	}
}

func TestAnIdlePartitionHoldsTheWatermarkDownstream(t *testing.T) {
	s := store(t, fixture.Job+fixture.Fault(model.IdlePartition, `at = "10min"`, `duration = "20min"`))
	const mark = `TASK_currentInputWatermark{subtask_index="0"}`
	stamp := func(at time.Duration) float64 { return float64(s.Date(at).UnixMilli()) }
	check(t, s, reading{mark, "5m", stamp(5 * time.Minute), 1000}, reading{mark, "25m", stamp(10 * time.Minute), 1000},
		reading{mark, "35m", stamp(35 * time.Minute), 1000})
}

func TestEveryKindOfFaultLeavesWellFormedSeries(t *testing.T) {
	values := map[string]string{"operator": `"write"`, "duration": `"90s"`, "factor": "0.3", "parallelism": "3"}
	for _, kind := range model.FaultKinds() {
		if kind.Kind == model.LockWait {
			continue // It needs a JDBC sink, and is to the series what a slowdown is.
		}
		lines := []string{`at = "5min"`, `every = "11min"`}
		for _, key := range kind.Required {
			lines = append(lines, key+" = "+values[key])
		}
		text := fixture.Job + fixture.Fault(kind.Kind, lines...) + fixture.Fault(model.Exception, `operator = "read"`, `at = "6min"`)
		for _, setting := range []string{"flink.jobmanager.scheduler=adaptive", "flink.high-availability.type=kubernetes", "cluster.kind=standalone"} {
			s := store(t, text, setting, "duration=30min", "on_call.delay=2min", "flink.taskmanager.memory.process.size=4g")
			seen := map[string]bool{}
			for _, bundle := range s.Select(nil, 0, time.Hour) {
				points := bundle.Samples(0, time.Hour)
				for set := range bundle.Series(nil) {
					if len(points) > 0 && seen[set.String()] {
						t.Fatalf("%s, %s: two series are %s", kind.Kind, setting, set)
					}
					seen[set.String()] = seen[set.String()] || len(points) > 0
				}
				name := bundle.Labels.Get(prom.MetricNameLabel)
				for _, point := range points {
					if !value.IsStaleNaN(point.F) && !(point.F >= 0 || point.F == -1 || strings.HasSuffix(name, "Watermark")) {
						t.Fatalf("%s, %s: %s is %v", kind.Kind, setting, name, point.F)
					}
				}
			}
		}
	}
}

func TestMissingIsSaidOnlyWhenItIsCertain(t *testing.T) {
	for name, want := range map[string]string{
		"JOB_numFailedCheckpoints":        "did you mean flink_jobmanager_job_numberOfFailedCheckpoints",
		"numFailedCheckpoints":            "did you mean flink_jobmanager_job_numberOfFailedCheckpoints",
		"flink_jobmanger_job_numRestarts": "did you mean flink_jobmanager_job_numRestarts",
		"JOB_numrestarts":                 "did you mean flink_jobmanager_job_numRestarts",
		"JOB_numRestarts_total":           "did you mean flink_jobmanager_job_numRestarts",
		"JM_numRestarts":                  "did you mean flink_jobmanager_job_numRestarts",
		"TASK_pendingRecords":             "did you mean flink_taskmanager_job_task_operator_pendingRecords",
		"JOB_fullRestarts":                "use numRestarts",
		"JOB_status":                      "has no metric",
		"flink_job_state":                 "has no metric",
		"JOB_uptime":                      "",
		"JOB_runningState":                "",
		"JOB_restartingTimeTotal":         "",
		"TASK_currentInput1Watermark":     "",
		"OP_numRecordsSend":               "",
		"OP_myOwnCounter":                 "",
		"OP_watermarkLag":                 "",
		"node_load1":                      "",
		"uptime":                          "",
		"TM_Status_JVM_GarbageCollector_PS_MarkSweep_Time": "",
	} {
		got := series.Missing(fixture.Names(name), model.Flink22)
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestExportEscapesLabelsAndNamesEachSeriesOnce(t *testing.T) {
	options := series.Options{Labels: map[string]string{"team": "a\"b\\\n订单"}}
	s := fixture.Store(t, fixture.Scenario(t, fixture.Job), options)
	var text bytes.Buffer
	export := fixture.Must(s.Export([]string{fixture.Names("JM_taskSlotsTotal"), `{__name__=~".*SlotsTotal"}`}, 0, 15*time.Second, model.MB))(t)
	fixture.Must(export.Write(t.Context(), &text))(t)
	const line = `flink_jobmanager_taskSlotsTotal{host="jobmanager",instance="jobmanager:9249",job="flink",team="a\"b\\\n订单"} 4 %d` + "\n"
	if want := fmt.Sprintf("# TYPE flink_jobmanager_taskSlotsTotal gauge\n"+line+line+"# EOF\n", 1704067200, 1704067215); text.String() != want {
		t.Errorf("got\n%swant\n%s", &text, want)
	}
	if _, err := s.Export(nil, 0, model.Never, model.MB); err == nil || !strings.Contains(err.Error(), "limit of 1 MB") {
		t.Errorf("an export past its limit gives %v", err)
	}
}
