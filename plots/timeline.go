package plots

import (
	"cmp"
	"image/color"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

var phaseColours = [sim.PhaseCount]color.NRGBA{
	sim.Detection: purple, sim.Backoff: sand, sim.AwaitingResubmission: salmon, sim.AwaitingSlots: brown,
	sim.Deployment: olive, sim.Restore: teal, sim.Relapse: pink, sim.CatchUp: sky,
}

// Timeline draws a traced run: its faults, the job's state, its checkpoints, any further lanes, and its lag. If the
// worst incident is a small part of the run, a close-up of it follows.
func Timeline(scenario *model.Scenario, run *sim.Result, more ...Lane) *Figure {
	// Each drawing would otherwise go through the whole trace again.
	views := sync.OnceValue(func() []timelineView {
		whole := window{0, scenario.Duration}
		views := []timelineView{newTimelineView(scenario, run.Trace, more, whole)}
		if focus, ok := closeUp(scenario, run); ok {
			views = append(views, newTimelineView(scenario, run.Trace, more, reachLanes(focus, more, whole)))
		}
		return views
	})
	return &Figure{Name: "timeline", Title: "Timeline of " + scenario.Name, rows: func() []row {
		whole := views()[0]
		overview := lagPanel(run.Trace, whole.window)
		rows := []row{{lanePanel("The whole run", whole.lanes, whole.window)}, {overview}}
		for _, focus := range views()[1:] {
			overview.shade(focus.window)
			detail := lanePanel(closeUpCaption(focus.window), focus.lanes, focus.window)
			detail.legend = nil
			rows = append(rows, row{detail}, row{lagPanel(run.Trace, focus.window)})
		}
		return rows
	}}
}

// timelineView is the lanes of the whole run, or of its close-up.
type timelineView struct {
	window
	lanes []lane
}

func newTimelineView(scenario *model.Scenario, trace *sim.Trace, more []Lane, view window) timelineView {
	lanes := slices.Concat(faultLanes(scenario, trace, view), jobLanes(trace, scenario.Duration, view), checkpointLanes(scenario, trace, view))
	for _, l := range more {
		lanes = append(lanes, l.layered(view))
	}
	return timelineView{view, lanes}
}

func lagPanel(trace *sim.Trace, w window) *panel {
	p := newPanel("", 105)
	p.joined = true
	p.setClock(w)
	peak := p.area(lagHistory(trace).during(w), blue)
	p.setY(Axis{Unit: model.UnitRecords}, extentOf(0, peak.value))
	label := "lag in records: none"
	if peak.value >= 0.5 {
		label = "lag in records: peak " + human.Metric(peak.value, model.UnitRecords) + " at " + human.Clock(model.Seconds(peak.at))
	}
	p.explain(key{label: label, colour: blue})
	return p
}

func lagHistory(trace *sim.Trace) history {
	return history{len(trace.Lag), func(i int) (time.Duration, float64) { return trace.Lag[i].At, float64(trace.Lag[i].Lag) }}
}

// shade marks the stretch that a close-up shows.
func (p *panel) shade(w window) {
	p.explain(key{label: "shown in the close-up", colour: tint(orange)})
	p.paint(func(s surface) {
		left, right := s.x(w.from.Seconds()), s.x(w.to.Seconds())
		widen := max(0, 4-(right-left)) / 2
		fillBox(s, tint(orange), left-widen, s.Min.Y, right+widen, s.Max.Y)
	})
}

func faultLanes(scenario *model.Scenario, trace *sim.Trace, view window) []lane {
	const mostLanes = 6
	lanes := make([]lane, min(len(scenario.Faults), mostLanes))
	for i := range lanes {
		fault := scenario.Faults[i]
		label, inside := cmp.Or(fault.Name, string(fault.Kind)), string(fault.Kind)
		if i == mostLanes-1 && len(scenario.Faults) > mostLanes {
			label, inside = "other faults", ""
		}
		lanes[i] = lane{label: label, layers: []*layer{newLayer("fault", inside, ink, view)}}
	}
	for _, fault := range trace.Faults {
		if i := min(fault.Index, len(lanes)-1); i >= 0 {
			lanes[i].layers[0].spans.add(window{fault.Start, fault.End})
		}
	}
	return lanes
}

// jobSpans yields each sample of the job with the span for which it holds.
func jobSpans(trace *sim.Trace, end time.Duration) iter.Seq2[*sim.JobSample, window] {
	return func(yield func(*sim.JobSample, window) bool) {
		for i := range trace.Job {
			job, span := &trace.Job[i], window{trace.Job[i].At, end}
			if i+1 < len(trace.Job) {
				span.to = trace.Job[i+1].At
			}
			if (span.length() != 0 || job.State == sim.JobFailed) && !yield(job, span) {
				return
			}
		}
	}
}

// jobLanes keeps Flink's state apart from the recovery, because Flink says RUNNING during most of one.
func jobLanes(trace *sim.Trace, end time.Duration, view window) []lane {
	state := stateLane(trace, end, view)
	if len(trace.Incidents) == 0 && len(trace.Failures) == 0 {
		return []lane{state}
	}
	failures := newLayer("", "", red, view)
	for i := range trace.Failures {
		failures.spans.add(window{trace.Failures[i].At, trace.Failures[i].At})
	}
	return []lane{{label: "failures", layers: []*layer{failures}}, state, recoveryLane(trace, end, view)}
}

func stateLane(trace *sim.Trace, end time.Duration, view window) lane {
	states := []sim.JobState{sim.JobRunning, sim.JobFinished, sim.JobRestarting, sim.JobGone, sim.JobFailed}
	var layers []*layer
	for i, colour := range []color.NRGBA{green, grey, orange, faint, red} {
		layers = append(layers, newLayer("", string(states[i]), colour, view))
	}
	for job, span := range jobSpans(trace, end) {
		if i := slices.Index(states, job.State); i >= 0 {
			layers[i].spans.add(span)
		}
	}
	for _, l := range layers {
		// Short spells are widened to be seen, so the legend says how much of the run they really take.
		l.label = l.inside + " " + human.Duration(l.spans.total)
	}
	return lane{label: "job state", layers: layers}
}

// recoveryLane puts the phase that took longest on top, so that it is the one seen where phases crowd.
func recoveryLane(trace *sim.Trace, end time.Duration, view window) lane {
	var phases []*layer
	for phase := range sim.PhaseCount {
		phases = append(phases, newLayer(phase.String(), phase.String(), phaseColours[phase], view))
	}
	incidents := trace.Incidents
	for job, span := range jobSpans(trace, end) {
		for len(incidents) > 0 && incidents[0].Running <= span.from {
			incidents = incidents[1:]
		}
		switch {
		case job.Down:
			phases[job.Phase].spans.add(span)
		case len(incidents) > 0 && incidents[0].Start <= span.from:
			phases[sim.Relapse].spans.add(span)
		}
	}
	for i := range trace.Incidents {
		incident := &trace.Incidents[i]
		// A frozen TaskManager's tasks count as running until they are known to have failed.
		if incident.First.At > incident.Start {
			phases[sim.Detection].spans.add(window{incident.Start, incident.First.At})
		}
		if incident.End > incident.Running {
			phases[sim.CatchUp].spans.add(window{incident.Running, incident.End})
		}
	}
	return lane{label: "recovery", layers: phases, longestOnTop: true}
}

func checkpointLanes(scenario *model.Scenario, trace *sim.Trace, view window) []lane {
	if len(trace.Checkpoints) == 0 {
		return nil
	}
	completed, savepoints := newLayer("completed checkpoint", "", blue, view), newLayer("savepoint", "", purple, view)
	pending, failed := newLayer("in progress", "", grey, view), newLayer("failed checkpoint", "", red, view)
	for i := range trace.Checkpoints {
		checkpoint, into := &trace.Checkpoints[i], completed
		switch {
		case checkpoint.Ended > scenario.Duration:
			into = pending
		case !checkpoint.Completed:
			into = failed
		case checkpoint.Savepoint:
			into = savepoints
		}
		into.spans.add(window{checkpoint.Triggered, checkpoint.Ended})
	}
	return []lane{{label: "checkpoints", apart: true, layers: []*layer{pending, completed, savepoints, failed}}}
}
