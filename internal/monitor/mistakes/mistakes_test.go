package mistakes_test

import (
	"strings"
	"testing"

	"github.com/flinksim/flinksim/internal/monitor/fixture"
	"github.com/flinksim/flinksim/internal/monitor/mistakes"
	"github.com/flinksim/flinksim/internal/monitor/series"
)

func TestFind(t *testing.T) {
	store := fixture.Store(t, fixture.Scenario(t, fixture.Job, "flink_version=2.2"), series.Options{})
	// A kind that ends in ! is fatal.
	for _, c := range []struct{ expr, kinds, advice string }{
		{`increase(JOB_numFailedCheckpoints[5m]) > 0`, "no-such-metric!", "numberOfFailedCheckpoints"},
		{`increase(JOB_fullRestarts[5m]) > 0`, "no-such-metric!", "use numRestarts"},
		{`increase(JOB_fullRestarts[5m]) > 0 or increase(JOB_numRestarts[5m]) > 0`, "", ""},
		{`JOB_numRestarts{namespace='prod'} > 0`, "no-such-label", "--label namespace=VALUE"},
		{`TASK_busyTimeMsPerSecond{task_name='Source: read'} > 900`, "no-such-label", `"Source:_read"`},
		{`TASK_busyTimeMsPerSecond{subtask_index='3', job_name=~'my.*'} > 900`, "", ""},

		{`rate(TASK_numRecordsInPerSecond[5m]) > 10`, "rate-of-rate!", "already a rate"},
		{`rate(TASK_numBytesInPerSecond[5m]) > 10`, "rate-of-rate!", "already a rate"},
		{`rate(throughput[5m]) > 10`, "rate-of-rate!", "throughput is already a rate"},
		{`rate(rate(TASK_numRecordsIn[5m])[10m:]) > 10`, "rate-of-rate!", "result of rate()"},
		{`rate(TASK_numRecordsIn[5m]) > 10`, "", ""},
		{`deriv(TASK_numRecordsInPerSecond[5m]) > 10`, "", ""},
		{`rate(JOB_lastCheckpointSize[5m]) > 10`, "rate-of-gauge", "deriv()"},
		{`delta(JOB_numRestarts[5m]) > 1`, "delta-of-total", "increase()"},
		{`increase(JOB_numRestarts[15s]) > 0`, "range-too-short!", "two samples"},

		{`rate(JOB_numberOfFailedCheckpoints[10m]) > 1`, "unreachable-threshold!", "every 1m"},
		{`sum(rate(JOB_numberOfFailedCheckpoints[5m])) > 0.1`, "unreachable-threshold!", "increase()"},
		{`rate(JOB_numberOfFailedCheckpoints[10m]) * 60 > 0.5`, "", ""},
		{`increase(JOB_numberOfFailedCheckpoints[10m]) > 50`, "unreachable-threshold!", "10m holds about 10"},
		{`increase(JOB_numberOfFailedCheckpoints[10m]) > 1`, "", ""},
		{`max(TASK_backPressuredTimeMsPerSecond) > 60000`, "unreachable-threshold!", "cannot pass 1,000"},
		{`50 < avg_over_time(TASK_backPressuredTimeMsPerSecond[5m]) / 1000`, "unreachable-threshold!", "cannot pass 1"},
		{`sum(TASK_backPressuredTimeMsPerSecond) > 2000`, "", ""},
		{`JOB_lastCheckpointDuration > 15 * 60 * 1000`, "unreachable-threshold!", "expires after 10m"},
		{`TASK_isBackPressured > 1 or JOB_numRestarts > 1`, "unreachable-threshold", "0 or 1"},
		{`JOB_numRestarts < 0`, "unreachable-threshold!", "below 0"},

		{`count(TM_Status_JVM_CPU_Time{app='flink'}) > 9`, "no-such-label", "--label app=VALUE"},
		{`OP_KafkaSourceReader_KafkaConsumer_records_lag_max > 9`, "vanishing-series blind-spot", "NaN"},
		{`JOB_uptime == 0`, "vanishing-series", "or absent(flink_jobmanager_job_uptime)"},
		{`JOB_uptime == 0 or absent(JOB_uptime)`, "", ""},
		{`throughput < 10`, "vanishing-series", "its tasks are down"},
		{`count(TM_Status_JVM_CPU_Time) < 2`, "vanishing-series", "TaskManager is gone"},
		{`count(TM_Status_JVM_CPU_Time) == 0`, "vanishing-series!", "absent()"},
		{`sum(OP_pendingRecords) > 1000`, "vanishing-series blind-spot", "while lag grows"},
		{`(sum(OP_pendingRecords) or vector(0)) < 1`, "", ""},
		{`JM_numRunningJobs == 0`, "vanishing-series blind-spot", "restarts in a loop"},
		{`JM_numRegisteredTaskManagers < 1`, "vanishing-series blind-spot", "every TaskManager"},
		{`JM_numRegisteredTaskManagers < 2`, "vanishing-series", "JobManager exits"},
		{`JOB_downtime > 0`, "blind-spot", "stays 0"},
		{`JOB_lastCheckpointDuration > 60000`, "blind-spot", "newer ones expire"},
		{`rate(node_cpu_seconds_total[10s]) < 1`, "", ""},
	} {
		all := fixture.Rules(t, `record: throughput, expr: "sum(rate(TASK_numRecordsIn[1m]))"`, `alert: A, expr: "`+c.expr+`"`)
		var kinds, texts []string
		for _, m := range mistakes.Find(all, store) {
			kinds, texts = append(kinds, string(m.Kind)+map[bool]string{true: "!"}[m.Fatal]), append(texts, m.Text)
		}
		if strings.Join(kinds, " ") != c.kinds || !strings.Contains(strings.Join(texts, " "), c.advice) {
			t.Errorf("%s: got %v %q, want %s with %q", c.expr, kinds, texts, c.kinds, c.advice)
		}
	}
}

func TestALagRuleNeedsAnotherThatNoticesABlockedSource(t *testing.T) {
	store := fixture.Store(t, fixture.Scenario(t, fixture.Job), series.Options{})
	for other, want := range map[string]int{
		"JOB_numRestarts > 3": 1, "TASK_isBackPressured > 0": 0, "TASK_backPressuredTimeMsPerSecond > 500": 0,
		"changes(JOB_numberOfCompletedCheckpoints[9m]) == 0": 0,
	} {
		all := fixture.Rules(t, `alert: A, expr: OP_pendingRecords > 9`, `alert: B, expr: "`+other+`"`,
			`alert: C, expr: absent(OP_pendingRecords) or absent(JOB_uptime)`)
		if found := mistakes.Find(all, store); len(found) != want || want > 0 && !strings.Contains(found[0].Text, "stands still") {
			t.Errorf("beside %s: %+v", other, found)
		}
	}
}

func TestAnotherRuleMayWatchForAbsence(t *testing.T) {
	store := fixture.Store(t, fixture.Scenario(t, fixture.Job), series.Options{})
	all := fixture.Rules(t, `alert: A, expr: JOB_uptime == 0, labels: {up: "{{ $value }}"}`, `alert: B, expr: absent(JOB_numRestarts)`)
	if found := mistakes.Find(all, store); len(found) != 1 || found[0].Kind != mistakes.ValueInLabel {
		t.Errorf("got %v", found)
	}
}
