package plots

import (
	"fmt"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot/vg"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// mostBars is how many checkpoints a panel can show one by one.
const mostBars = 90

// Checkpoints draws the duration of a traced run's checkpoints by phase, beside their size.
func Checkpoints(scenario *model.Scenario, run *sim.Result) *Figure {
	return &Figure{Name: "checkpoints", Title: "Checkpoints of " + scenario.Name, rows: func() []row {
		all, whole := run.Trace.Checkpoints, window{0, scenario.Duration}
		if len(all) == 0 || all[0].Ended > whole.to && len(all) == 1 {
			reason := "No checkpoint ended within this run."
			if scenario.Flink.Checkpoints.Interval == 0 {
				reason = "Checkpoints are off: execution.checkpointing.interval is not set."
			}
			return []row{{emptyPanel("", reason)}}
		}
		// A job that died early would leave most of the axis empty.
		last := all[len(all)-1]
		if end := max(last.Triggered+scenario.Flink.Checkpoints.Interval, last.Ended); 0 < end && end < whole.to*3/4 {
			whole.to = end
		}
		return []row{{durationPanel(all, whole), sizePanel(all, whole)}}
	}}
}

// bars is the checkpoints that a panel shows: all of them or, if they are many, the greatest in each stretch.
type bars struct {
	shown []bar
	// width is in seconds. stretch is 0 if no checkpoint is left out.
	width   float64
	stretch time.Duration
}

type bar struct {
	at float64
	*sim.Checkpoint
}

// pickBars leaves out the checkpoints whose measure is negative.
func pickBars(all []sim.Checkpoint, w window, measure func(*sim.Checkpoint) float64) bars {
	var picked bars
	gap := w.length() / 20
	if len(all) > mostBars {
		gap = max(w.length()/mostBars, 1)
		picked.stretch = gap
	} else {
		for i := 1; i < len(all); i++ {
			gap = min(gap, all[i].Triggered-all[i-1].Triggered)
		}
	}
	picked.width = 0.85 * gap.Seconds()
	for i := range all {
		next := bar{all[i].Triggered.Seconds(), &all[i]}
		if measure(next.Checkpoint) < 0 {
			continue
		}
		if picked.stretch > 0 {
			next.at = (all[i].Triggered / gap * gap).Seconds()
		}
		if n := len(picked.shown); n == 0 || picked.shown[n-1].at != next.at {
			picked.shown = append(picked.shown, next)
		} else if measure(next.Checkpoint) > measure(picked.shown[n-1].Checkpoint) {
			picked.shown[n-1] = next
		}
	}
	return picked
}

func (b bars) caption(name, greatest string) string {
	if b.stretch == 0 {
		return name
	}
	return fmt.Sprintf("%s: the %s in each %s", name, greatest, human.Duration(b.stretch))
}

// part is one colour of stacked bars.
type part struct {
	label  string
	colour color.NRGBA
	value  func(*sim.Checkpoint) float64
}

// stack draws the parts one on another, and returns the height of the tallest bar.
func (p *panel) stack(b bars, parts ...part) (tallest float64) {
	tops := make([]float64, len(b.shown))
	for _, part := range parts {
		type piece struct{ at, bottom, top float64 }
		var pieces []piece
		for i, bar := range b.shown {
			if value := part.value(bar.Checkpoint); value > 0 {
				pieces = append(pieces, piece{bar.at, tops[i], tops[i] + value})
				tops[i] += value
				tallest = max(tallest, tops[i])
				p.explain(key{label: part.label, colour: part.colour})
			}
		}
		p.paint(func(s surface) {
			var filled boxes
			width := max(s.x(b.width)-s.x(0), 1.4)
			for _, piece := range pieces {
				x := s.x(piece.at)
				filled.add(x, s.y(piece.bottom), min(x+width, s.Max.X), max(s.y(piece.top), s.Min.Y+1))
			}
			filled.fill(s, part.colour)
		})
	}
	return tallest
}

const checkpointHeight vg.Length = 170

func durationPanel(all []sim.Checkpoint, w window) *panel {
	completed := pickBars(all, w, func(c *sim.Checkpoint) float64 {
		if !c.Completed {
			return -1
		}
		return float64(c.Duration)
	})
	untilAborted := func(c *sim.Checkpoint) float64 {
		if c.Completed || c.Ended > w.to {
			return -1
		}
		return (c.Ended - c.Triggered).Seconds()
	}
	p := newPanel(completed.caption("Duration by phase", "longest"), checkpointHeight)
	p.setClock(w)
	phase := func(i int) func(*sim.Checkpoint) float64 {
		return func(c *sim.Checkpoint) float64 { return splitDuration(c)[i].Seconds() }
	}
	ys := extentOf(0, p.stack(completed,
		part{"start delay", orange, phase(0)}, part{"alignment", purple, phase(1)}, part{"sync", teal, phase(2)},
		part{"async", sky, phase(3)}, part{"other", grey, phase(4)},
	))
	var failed []Dot
	for _, bar := range pickBars(all, w, untilAborted).shown {
		failed = append(failed, Dot{X: bar.Triggered.Seconds(), Y: untilAborted(bar.Checkpoint)})
		ys.include(untilAborted(bar.Checkpoint))
	}
	p.dots("failed after this long", red, slices.Values(failed))
	p.setY(Axis{Unit: model.UnitSeconds}, ys)
	return p
}

// splitDuration gives the four phases in order, and the rest. Each phase is the maximum over all subtasks, so
// together they can exceed the end-to-end duration. They are then cut off there.
func splitDuration(c *sim.Checkpoint) [5]time.Duration {
	parts, left := [5]time.Duration{c.StartDelay, c.Alignment, c.Sync, c.Async, c.Duration}, c.Duration
	for i := range parts {
		parts[i] = min(parts[i], left)
		left -= parts[i]
	}
	return parts
}

func sizePanel(all []sim.Checkpoint, w window) *panel {
	var fullSize model.Bytes
	largest := pickBars(all, w, func(c *sim.Checkpoint) float64 {
		if !c.Completed {
			return -1
		}
		fullSize = max(fullSize, c.FullSize)
		return float64(c.Uploaded)
	})
	if len(largest.shown) == 0 {
		return emptyPanel("Uploaded size", "No checkpoint completed.")
	}
	p := newPanel(largest.caption("Uploaded size", "largest"), checkpointHeight)
	p.setClock(w)
	state := func(savepoint bool) func(*sim.Checkpoint) float64 {
		return func(c *sim.Checkpoint) float64 {
			if c.Savepoint != savepoint {
				return 0
			}
			return float64(c.Uploaded - c.InFlight)
		}
	}
	p.setY(Axis{Unit: model.UnitBytes}, extentOf(0, p.stack(largest,
		part{"state, of a full size of up to " + human.Size(fullSize), blue, state(false)},
		part{"savepoint", purple, state(true)},
		part{"in-flight data", orange, func(c *sim.Checkpoint) float64 { return float64(c.InFlight) }},
	)))
	return p
}
