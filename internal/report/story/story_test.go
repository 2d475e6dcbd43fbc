package story

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

func TestVerdictGivesEachOutcomeItsInterval(t *testing.T) {
	summary := &study.Summary{Runs: 100, Verdicts: []study.VerdictShare{{Verdict: sim.Recovers, Runs: 90}, {Verdict: sim.LosesData, Runs: 10}}}
	summary.Metrics[model.GaveUp].Mean.Value = 0.05
	want := "The job recovers in 90 of 100 runs (90%; 95% interval 82.6% to 94.5%) and loses data in 10 (10%; 5.52% to 17.4%). " +
		"It gives up in 5 (5%; 2.15% to 11.2%), counting those with another verdict."
	if got, tone := Verdict(summary); got != want || tone != report.Bad {
		t.Errorf("got %s: %s", tone, got)
	}
}

func TestLastingLagIsNoGoodNews(t *testing.T) {
	summary := &study.Summary{Runs: 1, Verdicts: []study.VerdictShare{{Verdict: sim.Recovers, Runs: 1}}}
	summary.Metrics[model.TimeBehind].Max.Value = 600
	if got, tone := Verdict(summary); !strings.HasSuffix(got, "behind for up to 10m.") || tone != report.Warning {
		t.Errorf("got %s: %s", tone, got)
	}
}

var night = &model.Scenario{Duration: 6 * time.Hour, Faults: []model.Fault{{Name: "database", Kind: model.Outage, Operator: model.All}},
	Flink: model.Settings{Version: model.Flink120, Checkpoints: model.Checkpoints{Interval: time.Minute}}}

func failureAt(number int, after time.Duration) sim.Failure {
	return sim.Failure{
		At: 2*time.Hour + after, Number: number, Operator: "sink", Error: "refused", Delay: 10 * time.Second,
		Fault: sim.FaultSpan{Kind: model.Outage, Start: 2 * time.Hour, End: 2*time.Hour + 15*time.Minute},
	}
}

func TestCause(t *testing.T) {
	first, fatal := failureAt(1, 0), failureAt(4, 30*time.Second)
	fatal.GaveUp = "restart-strategy.fixed-delay.attempts = 3"
	dead := sim.Result{Verdict: sim.GivesUp, Incidents: 1, GiveUp: &fatal, Worst: sim.Incident{First: first, Last: fatal, CutShort: true}}
	dead.Metrics[model.Downtime].CutShort = true

	lossy := sim.Result{Verdict: sim.LosesData, Incidents: 1,
		Worst:     sim.Incident{First: first, Last: first, Restarts: 90, Running: 2*time.Hour + 15*time.Minute, End: 3 * time.Hour},
		WorstLoss: &sim.Loss{At: 3 * time.Hour, Cause: sim.RetentionPassed, Operator: "orders", Records: 2e6, From: -time.Minute, To: time.Hour},
	}
	expired := sim.Failure{At: 5 * time.Hour, Error: "Checkpoint expired"}
	relapsed := sim.Result{Verdict: sim.GivesUp, Incidents: 1, GiveUp: &fatal, Worst: sim.Incident{
		First: first, Last: expired, Running: 5 * time.Hour, End: 5 * time.Hour,
	}}
	late := sim.Result{Verdict: sim.StillRecovering, Incidents: 2, Worst: lossy.Worst, Open: &sim.Incident{
		First: expired, Last: expired, Start: 5 * time.Hour, Running: 6 * time.Hour, End: 6 * time.Hour, CutShort: true,
	}}
	for _, test := range []struct {
		run  sim.Result
		want []string
	}{
		{relapsed, append(Cause(night, &dead)[:3],
			"last, at 05:00:00, the JobManager logged: Checkpoint expired",
			"all tasks ran again at 05:00:00; the job had caught up at 05:00:00",
		)},
		{late, []string{
			"at 05:00:00, the JobManager logged: Checkpoint expired",
			"the job was not yet back for good when the run ended, 1h into the incident",
			"to see how it ends, set a duration longer than 6h",
		}},
		{sim.Result{}, nil},
		{dead, []string{
			"failure 4 at 02:00:30 passed restart-strategy.fixed-delay.attempts = 3; the outage had 14m30s to go",
			"a task of sink failed with: refused",
			"its checkpoints are not retained for a resubmission; execution.checkpointing.externalized-checkpoint-retention = RETAIN_ON_CANCELLATION would keep them",
			"the job is still down at the end of the run, 4h later",
		}},
		{lossy, []string{
			"2 million records that arrived from 1m before the run to 01:00:00 are lost for good: retention passed the job's position (at 03:00:00 in orders)",
			`the outage "database" at 02:00:00 lasted 15m; a task of sink failed with: refused`,
			"after 90 restarts, all tasks ran again at 02:15:00; the job had caught up at 03:00:00",
		}},
	} {
		if diff := cmp.Diff(test.want, Cause(night, &test.run)); diff != "" {
			t.Errorf("%s: %s", test.run.Verdict, diff)
		}
	}
}

func TestIntervalText(t *testing.T) {
	for want, interval := range map[string]study.Interval{
		"1m to 1m30s": {Low: 60, High: 90}, "1m": {Low: 60, High: 60.1}, "1m or more": {Low: 60, High: math.Inf(1)}, "too few runs": {High: math.Inf(1)},
	} {
		if got := intervalText(interval, model.UnitSeconds); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func text(t *testing.T, blocks []report.Block) string {
	t.Helper()
	var out strings.Builder
	if err := (&report.Document{Blocks: blocks}).WriteText(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLongIncidentKeepsItsStartAndItsEnd(t *testing.T) {
	trace := &sim.Trace{Faults: []sim.FaultSpan{failureAt(1, 0).Fault}}
	for i := range 90 {
		trace.Failures = append(trace.Failures, failureAt(i+1, time.Duration(i)*10*time.Second))
	}
	run := &sim.Result{Incidents: 1, Trace: trace,
		Worst: sim.Incident{Start: 2 * time.Hour, Running: 2*time.Hour + 15*time.Minute, End: 3 * time.Hour, First: trace.Failures[0]}}
	got := text(t, tellIncident(night, run))
	for _, want := range []string{`Fault: the outage "database", for 15m.`, "Failure 23:", "58 more events", "Failure 82:", "1h  The job has caught up."} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestChronicleKeepsTheEndsInAnyOrderOfAdding(t *testing.T) {
	for count, hidden := range map[int]int{36: 0, 37: 0, 38: 2, 1000: 964} {
		events := chronicle{to: time.Hour}
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
			events.add(event{at: time.Duration(i) * time.Second, text: strconv.Itoa, index: i})
		}
		var got, want []string
		for _, row := range events.table().Rows {
			got = append(got, row[2].String())
		}
		for i := range count {
			want = append(want, strconv.Itoa(i))
		}
		if hidden > 0 {
			want = slices.Replace(want, firstEvents, firstEvents+hidden, strconv.Itoa(hidden)+" more events")
		}
		if diff := cmp.Diff(want, got); diff != "" || len(events.kept) != len(want) {
			t.Errorf("%d events, %d kept: %s", count, len(events.kept), diff)
		}
	}
}

func TestCheckpointHistoryShowsTheIncidentAndTheExtremes(t *testing.T) {
	trace := &sim.Trace{}
	for i := range 1000 {
		trace.Checkpoints = append(trace.Checkpoints, sim.Checkpoint{ID: i + 1, Triggered: time.Duration(i) * time.Minute, Completed: true})
	}
	trace.Checkpoints[7].Duration, trace.Checkpoints[900].Uploaded = time.Minute, model.GB
	trace.Checkpoints[120].Completed, trace.Checkpoints[120].Failure = false, "Checkpoint expired before completing."
	run := &sim.Result{Incidents: 1, Worst: sim.Incident{Start: 2 * time.Hour}, Trace: trace}
	got := text(t, checkpointHistory(run))
	for _, want := range []string{"Of 1,000 checkpoints", " 8  COMPLETED", "121  FAILED", "901  COMPLETED", "1  Checkpoint expired before completing."} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if rows := strings.Count(got, "COMPLETED"); rows != 15 {
		t.Errorf("%d completed rows", rows)
	}
}
