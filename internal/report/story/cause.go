package story

import (
	"fmt"
	"regexp"
	"time"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/sim"
)

// Cause explains one run's verdict in Flink's terms, a fact to a line. It needs no trace.
func Cause(scenario *model.Scenario, run *sim.Result) []string {
	var lines []string
	incident := &run.Worst
	if run.Open != nil && run.GiveUp == nil && run.Verdict != sim.LosesData {
		// The verdict is about how the run ends.
		incident = run.Open
	}
	switch {
	case run.GiveUp != nil:
		lines = append(lines, gaveUp(scenario, run.GiveUp))
		if run.GiveUp.Error != "" {
			lines = append(lines, failed(run.GiveUp))
		}
		if checkpoints := scenario.Flink.Checkpoints; checkpoints.Interval > 0 && !checkpoints.KeptOnFailure {
			retention, _ := options.Spell(scenario.Flink.Version, "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION")
			lines = append(lines, "its checkpoints are not retained for a resubmission; "+retention.Key+" = "+retention.Value+" would keep them")
		}
		if incident.Last.At > run.GiveUp.At && incident.Last.Error != run.GiveUp.Error {
			lines = append(lines, lastFailure(incident))
		}
		if run.Metrics[model.Downtime].CutShort && incident.Last.GaveUp != "" {
			lines = append(lines, "the job is still down at the end of the run, "+human.Duration(scenario.Duration-incident.Last.At)+" later")
		} else {
			lines = append(lines, course(incident))
		}
	case run.Incidents > 0:
		lines = append(lines, began(scenario, incident))
		if incident.Last.Error != incident.First.Error {
			lines = append(lines, lastFailure(incident))
		}
		if run.Verdict != sim.RestartLoop || !incident.CutShort {
			lines = append(lines, course(incident))
		}
	case run.Metrics[model.TimeBehind].Value > 0:
		lines = append(lines, fmt.Sprintf("no task failed, but the job was behind for %s, by up to %s records",
			figure(run, model.TimeBehind), figure(run, model.PeakLag)))
	}
	if failed := run.Metrics[model.CheckpointsFailed].Value; run.Incidents == 0 && run.Verdict == sim.Recovers && failed > 0 {
		lines = append(lines, human.Plural(int(failed), "checkpoint")+" failed without a restart, while the input that a failure would replay grew")
	}
	if run.HeldWatermark > 0 {
		lines = append(lines, "an idle partition held the watermark back for "+human.Duration(run.HeldWatermark)+", so windows and timers were that late")
	}
	if run.Overtime > 0 {
		lines = append(lines, "the run went on past "+human.Clock(scenario.Duration)+", where its plots and tables end, until the job had recovered")
	}
	if line := standing(scenario, run); line != "" {
		lines = append(lines, line)
	}
	if run.WorstLoss != nil {
		line := lossText(run.WorstLoss)
		if run.WorstLoss.Cause.Lost() && run.Metrics[model.LostRecords].Value > 1.01*float64(run.WorstLoss.Records) {
			line += "; " + figure(run, model.LostRecords) + " are lost in all"
		}
		if run.Verdict == sim.LosesData {
			return append([]string{line}, lines...)
		}
		lines = append(lines, line)
	}
	return lines
}

// figure gives a metric of one run.
func figure(run *sim.Result, metric model.Metric) string {
	return atLeast(run.Metrics[metric].CutShort) + human.Metric(run.Metrics[metric].Value, metric.Info().Unit)
}

func atLeast(cutShort bool) string {
	if cutShort {
		return "at least "
	}
	return ""
}

func gaveUp(scenario *model.Scenario, failure *sim.Failure) string {
	text := fmt.Sprintf("failure %d at %s passed %s", failure.Number, human.Clock(failure.At), failure.GaveUp)
	if !namesLimit(failure.GaveUp) {
		text = fmt.Sprintf("the failure at %s ended the job: %s", human.Clock(failure.At), failure.GaveUp)
	}
	if failure.Regions > 1 {
		text += fmt.Sprintf(" (%s failed together, and each counts)", human.Plural(failure.Regions, "failover region"))
	}
	switch fault := failure.Fault; {
	case fault.Kind == "":
	case fault.End > failure.At && fault.End < model.Never:
		text += fmt.Sprintf("; the %s had %s to go", fault.Kind, human.Duration((fault.End - failure.At).Round(time.Second)))
	default:
		text += "; it came from " + faultName(scenario, fault) + " at " + human.Clock(fault.Start)
	}
	return text
}

func began(scenario *model.Scenario, incident *sim.Incident) string {
	first := &incident.First
	if first.Fault.Kind == "" {
		return "at " + human.Clock(first.At) + ", " + failed(first)
	}
	text := faultName(scenario, first.Fault) + " at " + human.Clock(first.Fault.Start)
	if length := first.Fault.End - first.Fault.Start; length > 0 && first.Fault.End < model.Never {
		text += " lasted " + human.Duration(length)
	}
	if first.At-first.Fault.Start >= time.Second {
		return text + "; " + human.Duration(first.At-first.Fault.Start) + " in, " + failed(first)
	}
	return text + "; " + failed(first)
}

func failed(failure *sim.Failure) string {
	if failure.Operator == "" {
		return "the JobManager logged: " + failure.Error
	}
	return "a task of " + failure.Operator + " failed with: " + failure.Error
}

func lastFailure(incident *sim.Incident) string {
	return "last, at " + human.Clock(incident.Last.At) + ", " + failed(&incident.Last)
}

// course says how far an incident got.
func course(incident *sim.Incident) string {
	restarts := ""
	if incident.Restarts > 0 {
		restarts = "after " + human.Plural(incident.Restarts, "restart") + ", "
	}
	if incident.CutShort && incident.Running >= incident.End {
		return restarts + "the job was not yet back for good when the run ended, " + human.Duration(incident.End-incident.Start) + " into the incident"
	}
	text := restarts + "all tasks ran again at " + human.Clock(incident.Running)
	if incident.CutShort {
		return text + "; the run ended before the job had caught up"
	}
	return text + "; the job had caught up at " + human.Clock(incident.End)
}

// standing says why the job is not well at the end of the run, for the verdicts that no one failure explains.
func standing(scenario *model.Scenario, run *sim.Result) string {
	switch run.Verdict {
	case sim.StillRecovering:
		return "to see how it ends, set a duration longer than " + human.Duration(scenario.Duration)
	case sim.NoCheckpoints:
		if scenario.Flink.Checkpoints.Interval == 0 {
			return "checkpoints are off, so the exactly-once sink never commits and its readers see nothing; set execution.checkpointing.interval"
		}
		return fmt.Sprintf("%s checkpoints failed and %s completed, and they still fail at the end, so the input that a failure would replay keeps growing",
			figure(run, model.CheckpointsFailed), figure(run, model.CheckpointsCompleted))
	case sim.WrongResults:
		return figure(run, model.WrongRecords) + " records were handled while errors were swallowed, which shows in no Flink metric"
	case sim.RestartLoop:
		return fmt.Sprintf("after %s restarts the job still fails before it completes a checkpoint, and restart-strategy.type = %s goes on restarting it",
			figure(run, model.Restarts), scenario.Flink.Restart.Name)
	case sim.NeverCatchesUp:
		if open := run.Open; open != nil && open.Running >= open.End && open.Phases[sim.AwaitingSlots] > 0 {
			return "the job has too few slots to run on"
		}
		return "the job has no capacity to spare, so its lag does not fall"
	default:
		return ""
	}
}

func faultName(scenario *model.Scenario, span sim.FaultSpan) string {
	text := "the " + string(span.Kind)
	if name := scenario.Faults[span.Index].Name; name != "" {
		text += ` "` + name + `"`
	}
	return text
}

func lossText(loss *sim.Loss) string {
	fate := "are lost for good"
	switch loss.Cause {
	case sim.Duplicated:
		fate = "are duplicated"
	case sim.Swallowed:
		fate = "have wrong results"
	default:
	}
	where := ""
	if loss.Operator != "" {
		where = " in " + loss.Operator
	}
	return fmt.Sprintf("%s records that arrived from %s to %s %s: %s (at %s%s)",
		human.Metric(float64(loss.Records), model.UnitRecords), arrival(loss.From), arrival(loss.To), fate, loss.Cause, human.Clock(loss.At), where)
}

func arrival(t time.Duration) string {
	if t.Round(time.Second) < 0 {
		return human.Duration(-t) + " before the run"
	}
	return human.Clock(t)
}

// namesLimit tells a setting that counts failures, "key = 3", from other reasons to give up.
var namesLimit = regexp.MustCompile(`^restart-strategy\.\S+ = \d`).MatchString
