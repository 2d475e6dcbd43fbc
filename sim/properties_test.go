package sim

import (
	"context"
	"flag"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/flinksim/flinksim/model"
)

var (
	generated = flag.Int("scenarios", 400, "how many scenarios each property generates")
	firstSeed = flag.Int64("seed", 1, "the seed that they are generated from")
)

// forAll checks a property of generated scenarios. check returns what is wrong, or "". A failure prints the number
// that generate turns into the scenario.
func forAll(t *testing.T, count int, tame bool, check func(*model.Scenario, Result) string) {
	t.Helper()
	parameters := gopter.DefaultTestParametersWithSeed(*firstSeed)
	parameters.MinSuccessfulTests = count
	properties := gopter.NewProperties(parameters)
	properties.Property(t.Name(), prop.ForAllNoShrink(func(seed uint64) string {
		s := generate(seed, tame)
		result, err := New(s).Trace(context.Background(), 0)
		if err == nil {
			return check(s, result)
		}
		// A job that restarts every millisecond outgrows a trace. The run itself must still finish.
		if plain, _ := New(s).Run(context.Background(), 0); plain.Metrics[model.Restarts].Value > 100_000 {
			return ""
		}
		return err.Error()
	}, gen.UInt64Range(0, 1<<40)))
	properties.TestingRun(t)
}

func TestEveryRunKeepsTheInvariants(t *testing.T) {
	forAll(t, *generated, false, brokenInvariant)
}

func brokenInvariant(s *model.Scenario, result Result) string {
	for _, check := range []func(*model.Scenario, Result) string{
		repeatsWithoutTrace, figuresAreSane, booksBalance, lagIsWhatTheSourcesHaveYetToRead, checkpointsKeepTheirLimits, restoresUseCompletedSnapshots,
		phasesAddUp, nothingIsLostWithoutACause,
	} {
		if wrong := check(s, result); wrong != "" {
			return wrong
		}
	}
	return ""
}

func repeatsWithoutTrace(s *model.Scenario, traced Result) string {
	plain, _ := New(s).Run(context.Background(), 0)
	if traced.Trace = nil; !reflect.DeepEqual(plain, traced) {
		return fmt.Sprintf("the run differs when repeated:\n%+v\n%+v", plain, traced)
	}
	return ""
}

func figuresAreSane(s *model.Scenario, result Result) string {
	for metric, v := range result.Metrics {
		if math.IsNaN(v.Value) || math.IsInf(v.Value, 0) || v.Value < 0 {
			return fmt.Sprint(model.Metric(metric), " is ", v.Value)
		}
	}
	for _, metric := range []model.Metric{model.TotalDowntime, model.RecoveryTime, model.TimeBehind, model.CheckpointDurationMax} {
		if result.Metrics[metric].Value > (s.Duration + result.Overtime).Seconds() {
			return fmt.Sprint(metric, " is longer than the run")
		}
	}
	if age := time.Duration(result.Metrics[model.PeakDelay].Value * 1e9); age > 100*s.Duration {
		return fmt.Sprint("peak_delay is ", age)
	}
	for _, task := range result.Trace.Tasks {
		if !(task.In >= 0 && task.Lag >= 0 && task.Busy+task.BackPressured <= 1.0001) {
			return fmt.Sprintf("impossible task: %+v", task)
		}
	}
	return ""
}

func booksBalance(s *model.Scenario, result Result) string {
	for op, a := range result.Trace.Books {
		slack := 1 + 1e-5*math.Max(math.Abs(float64(a.Offered)), float64(s.InputRate().Over(s.Duration)))
		if missing := a.Offered - a.Waiting - a.Processed - a.Skipped; !(math.Abs(float64(missing)) <= slack) || float64(a.Waiting) < -slack {
			return fmt.Sprintf("operator %d is missing %v records: %+v", op, missing, a)
		}
	}
	return ""
}

func lagIsWhatTheSourcesHaveYetToRead(s *model.Scenario, result Result) string {
	var unread model.Records
	for op, a := range result.Trace.Books {
		if s.Operators[op].Source != nil {
			unread += a.Waiting
		}
	}
	if lag := result.Trace.Lag[len(result.Trace.Lag)-1].Lag; math.Abs(float64(lag-unread)) > 1+1e-6*float64(unread) {
		return fmt.Sprint("the lag ends at ", lag, ", with ", unread, " records unread")
	}
	return ""
}

func checkpointsKeepTheirLimits(s *model.Scenario, result Result) string {
	limits, all := s.Flink.Checkpoints, result.Trace.Checkpoints
	for i, cp := range all {
		if cp.Completed && (cp.Duration < 0 || cp.Ended-cp.Triggered > limits.Timeout) {
			return fmt.Sprintf("checkpoint %d completed after %v", cp.ID, cp.Duration)
		}
		concurrent := 1
		for _, earlier := range all[max(0, i-50):i] {
			if earlier.Ended > cp.Triggered {
				concurrent++
			} else if earlier.Completed && !cp.Savepoint && earlier.Ended < cp.Triggered && cp.Triggered < earlier.Ended+limits.MinPause {
				return fmt.Sprintf("checkpoint %d began within the pause after %d", cp.ID, earlier.ID)
			}
		}
		if concurrent > limits.MaxConcurrent && !cp.Savepoint {
			return fmt.Sprintf("checkpoint %d is one of %d at once", cp.ID, concurrent)
		}
	}
	return ""
}

func restoresUseCompletedSnapshots(_ *model.Scenario, result Result) string {
	for _, restore := range result.Trace.Restores {
		if restore.Checkpoint <= 0 {
			continue
		}
		if cp := result.Trace.Checkpoints[restore.Checkpoint-1]; !cp.Completed || cp.Ended > restore.At || cp.Savepoint != restore.Savepoint {
			return fmt.Sprintf("%+v restores %+v", restore, cp)
		}
	}
	return ""
}

func phasesAddUp(_ *model.Scenario, result Result) string {
	var previousEnd time.Duration
	for _, incident := range result.Trace.Incidents {
		var sum time.Duration
		for _, phase := range incident.Phases {
			if sum += phase; phase < 0 {
				return fmt.Sprintf("negative phase: %+v", incident)
			}
		}
		if sum != incident.End-incident.Start || incident.Start < previousEnd || incident.Running < incident.Start || incident.End < incident.Running {
			return fmt.Sprintf("inconsistent incident: %+v", incident)
		}
		previousEnd = incident.End
	}
	return ""
}

func nothingIsLostWithoutACause(s *model.Scenario, result Result) string {
	safe, onlyOnce := true, s.Flink.Checkpoints.Interval > 0 && result.GiveUp == nil
	for _, op := range s.Operators {
		if source := op.Source; source != nil {
			safe = safe && source.Replayable && source.Retention == model.Never && source.OffsetReset != model.ResetLatest
		}
		if sink := op.Sink; sink != nil {
			safe = safe && sink.Guarantee != model.NoGuarantee && sink.TransactionTimeout > s.Duration
			onlyOnce = onlyOnce && sink.Guarantee == model.ExactlyOnce
		}
	}
	if lost := result.Metrics[model.LostRecords].Value; safe && lost > 0 {
		return fmt.Sprint(lost, " records lost: ", result.WorstLoss.Cause)
	}
	if again := result.Metrics[model.DuplicateRecords].Value; onlyOnce && !s.Flink.Checkpoints.AtLeastOnce && again > 0 {
		return fmt.Sprint(again, " duplicates from exactly-once sinks")
	}
	return ""
}

func TestOnceFaultsStopTheJobCatchesUpOrHasFailedForAReason(t *testing.T) {
	forAll(t, *generated/4, true, func(_ *model.Scenario, result Result) string {
		if result.GiveUp != nil {
			if result.GiveUp.GaveUp == "" || result.GiveUp.Error == "" {
				return fmt.Sprintf("no reason is given: %+v", *result.GiveUp)
			}
			return ""
		}
		if lag := result.Trace.Lag[len(result.Trace.Lag)-1].Lag; result.Metrics[model.RecoveryTime].CutShort || result.Metrics[model.TimeBehind].CutShort {
			return fmt.Sprint("the job ", result.Verdict, ", with a lag of ", lag)
		}
		return ""
	})
}

// Each of these once broke an invariant: rates that never settled, cohorts that were not wired alike, transactions
// that were mixed up in a merge, rebalances that piled up, buffers that a barrier cut to nothing, a source so fast that
// it read past the end of its log, and a rescale that never started.
func TestScenariosThatLongSearchesFound(t *testing.T) {
	for _, seed := range []uint64{37, 1368, 2212, 2777, 4638, 11889, 880080297862, 755017680066, 243661455093, 1052532730341, 463559227888} {
		s := generate(seed, false)
		if seed == 755017680066 {
			// It restarts every millisecond from 5m17s on.
			s.Duration = 330 * time.Second
		}
		if wrong := brokenInvariant(s, traced(t, s, 0)); wrong != "" {
			t.Errorf("scenario %d: %s", seed, wrong)
		}
	}
}
