package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

const (
	// mostDrawn is the most events of a run that a report draws. The trace takes 170 to 600 bytes for each.
	mostDrawn = 1_500_000
	// drawingMemory makes the collector keep a large trace's garbage in check.
	drawingMemory = 600 << 20
)

// drawing is a run with as much of its trace as a report can hold.
type drawing struct {
	// whole has its trace only if all of the run is drawn.
	whole sim.Result
	// part is the traced run of scenario, which may end early.
	part     sim.Result
	scenario *model.Scenario
}

// draw repeats a run of a sample with its trace, up to about most events.
func draw(ctx context.Context, sample *study.Sample, run int, most float64) (d drawing, err error) {
	if debug.SetMemoryLimit(-1) > drawingMemory {
		debug.SetMemoryLimit(drawingMemory)
	}
	d.scenario = sample.Scenario()
	events := eventsOf(d.scenario, func(metric model.Metric) sim.Value { return sample.Value(metric, run) })
	if events <= most {
		d.part, err = sim.New(d.scenario).Outline(ctx, run)
		d.whole = d.part
		return d, err
	}
	if d.whole, err = sample.Result(ctx, run); err != nil {
		return d, err
	}
	// Events may crowd into the first part, so one cut is not always enough.
	for d.scenario = new(*d.scenario); events > most && d.scenario.Duration > time.Second; {
		d.scenario.Duration = max(time.Second, time.Duration(0.9*most/events*float64(d.scenario.Duration)).Truncate(time.Second))
		if d.part, err = sim.New(d.scenario).Run(ctx, run); err != nil {
			return d, err
		}
		events = eventsOf(d.scenario, func(metric model.Metric) sim.Value { return d.part.Metrics[metric] })
	}
	d.part, err = sim.New(d.scenario).Outline(ctx, run)
	d.part.Verdict = d.whole.Verdict
	return d, err
}

// eventsOf counts a run's checkpoints and restarts, and the beginnings and ends of its recurring faults.
func eventsOf(scenario *model.Scenario, value func(model.Metric) sim.Value) float64 {
	events := value(model.CheckpointsCompleted).Value + value(model.CheckpointsFailed).Value + value(model.Restarts).Value
	for _, fault := range scenario.Faults {
		if gap := max(fault.Every, fault.MTBF); gap > 0 {
			events += 2 * float64(max(fault.Burst, 1)) * float64(max(0, scenario.Duration-fault.At)/gap)
		}
	}
	return events
}

// addTo ends a document with the plots and tables of the run, and says so if they leave out its end.
func (d *drawing) addTo(document *report.Document, summary *study.Summary) {
	if d.whole.Trace == nil {
		document.Notices = append(document.Notices, fmt.Sprintf(
			"The run has too many events to draw, so its plots and tables show the first %s. The metrics cover all of it.",
			human.Duration(d.scenario.Duration)))
	}
	document.Add(story.Evidence(d.scenario, summary, &d.part))
}
