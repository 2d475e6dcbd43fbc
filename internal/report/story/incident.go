package story

import (
	"fmt"
	"time"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/plots"
	"github.com/flinksim/flinksim/sim"
)

// tellIncident lists the events of a traced run's decisive incident or, if it had none, of the whole run.
func tellIncident(scenario *model.Scenario, run *sim.Result) []report.Block {
	events, trace := &chronicle{to: scenario.Duration}, run.Trace
	var incident sim.Incident
	if run.Incidents > 0 {
		incident = plots.DecisiveIncident(run)
		events.from, events.to = incident.Start, incident.End
		if incident.First.Fault.Kind != "" {
			events.from = min(events.from, incident.First.Fault.Start)
		}
	}
	events.addFaults(scenario, trace.Faults)
	events.addTaskManagers(trace.TaskManagers)
	events.addCheckpoints(trace.Checkpoints, true)
	events.addRestarts(trace)
	events.addCheckpoints(trace.Checkpoints, false)
	if run.Incidents > 0 {
		events.addEnding(&incident, scenario.Duration)
	}
	var intro report.Paragraph
	if run.Incidents > 1 {
		intro = report.Paragraph("This is the worst of the run's " + human.Plural(run.Incidents, "incident") + ".")
	}
	return report.Section("What happened", intro, events.table())
}

func (c *chronicle) addEnding(incident *sim.Incident, duration time.Duration) {
	say := func(at time.Duration, tone report.Tone, text string) {
		c.add(event{at, tone, func(int) string { return text }, 0})
	}
	if c.to > duration {
		say(duration, report.Warning, "The scenario's duration is over. The run goes on, without new faults and without a record of its events.")
	}
	if !incident.CutShort || incident.Running < incident.End {
		say(incident.Running, report.Good, "All tasks run again, for good.")
	}
	if incident.CutShort {
		say(incident.End, report.Warning, "The run ends before the job has recovered.")
	} else {
		say(incident.End, report.Good, "The job has caught up.")
	}
}

func (c *chronicle) addFaults(scenario *model.Scenario, faults []sim.FaultSpan) {
	begins := func(i int) string {
		fault := faults[i]
		text := "Fault: " + faultName(scenario, fault)
		if operator := scenario.Faults[fault.Index].Operator; operator >= 0 {
			text += " in " + scenario.Operators[operator].Name
		}
		if fault.End > fault.Start && fault.End < model.Never {
			text += ", for " + human.Duration(fault.End-fault.Start)
		}
		return text + "."
	}
	ends := func(i int) string { return "End of " + faultName(scenario, faults[i]) + "." }
	for i, fault := range faults {
		c.add(event{fault.Start, report.Warning, begins, i})
		if fault.End > fault.Start {
			c.add(event{fault.End, report.Neutral, ends, i})
		}
	}
}

func (c *chronicle) addTaskManagers(samples []sim.TaskManagerSample) {
	verbs := [...]string{sim.TaskManagerUp: "wakes", sim.TaskManagerFrozen: "freezes", sim.TaskManagerDead: "dies"}
	changes := func(i int) string { return fmt.Sprintf("TaskManager %d %s.", samples[i].ID, verbs[samples[i].State]) }
	joins := func(i int) string { return fmt.Sprintf("TaskManager %d is up.", samples[i].ID) }
	states := map[int]sim.TaskManagerState{}
	for i, sample := range samples {
		before, known := states[sample.ID]
		states[sample.ID] = sample.State
		if sample.State != before {
			c.add(event{sample.At, report.Neutral, changes, i})
		} else if !known && sample.At != 0 && sample.ID >= len(states)-1 {
			c.add(event{sample.At, report.Neutral, joins, i})
		}
	}
}

// addCheckpoints adds the failed checkpoints that can cause a failure, or those that a failure aborts.
func (c *chronicle) addCheckpoints(all []sim.Checkpoint, counted bool) {
	fails := func(i int) string {
		return fmt.Sprintf("Checkpoint %d fails after %s: %s", all[i].ID, human.Duration(all[i].Ended-all[i].Triggered), all[i].Failure)
	}
	for i := range all {
		if all[i].Failure != "" && all[i].Counted == counted {
			c.add(event{all[i].Ended, report.Neutral, fails, i})
		}
	}
}

func (c *chronicle) addRestarts(trace *sim.Trace) {
	fails := func(i int) string {
		failure := &trace.Failures[i]
		text := fmt.Sprintf("Failure %d: %s", failure.Number, failed(failure))
		if failure.GaveUp == "" {
			text += " (restart in " + human.Duration(failure.Delay) + ")"
		}
		return text
	}
	givesUp := func(i int) string { return "The job gives up: " + trace.Failures[i].GaveUp + "." }
	for i := range trace.Failures {
		failure := &trace.Failures[i]
		c.add(event{failure.At, report.Neutral, fails, i})
		if failure.GaveUp != "" {
			c.add(event{failure.At, report.Bad, givesUp, i})
		}
	}
	restores := func(i int) string {
		restore := &trace.Restores[i]
		return fmt.Sprintf("Restore from %s, which takes back %s of input.", snapshotName(restore), human.Duration(restore.Window))
	}
	for i, restore := range trace.Restores {
		c.add(event{restore.At, report.Neutral, restores, i})
	}
	loses := func(i int) string { return lossText(&trace.Losses[i]) + "." }
	for i, loss := range trace.Losses {
		if loss.Cause != sim.Duplicated {
			c.add(event{loss.At, report.Bad, loses, i})
		}
	}
}

func snapshotName(restore *sim.RestoreEvent) string {
	kind := "checkpoint"
	if restore.Savepoint {
		kind = "savepoint"
	}
	switch {
	case restore.Checkpoint < 0:
		return "no snapshot"
	case restore.Checkpoint == 0:
		return "the last " + kind + " before the run"
	}
	return fmt.Sprintf("%s %d", kind, restore.Checkpoint)
}
