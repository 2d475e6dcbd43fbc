package plots

import (
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot/vg"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

// DataLoss draws the rollback window of a traced run over time, under the stretches of input that were lost,
// duplicated or handled wrongly. Below are the distributions of those figures over all runs.
func DataLoss(scenario *model.Scenario, run *sim.Result, summary *study.Summary) *Figure {
	return &Figure{Name: "data-loss", Title: "Data-loss window of " + scenario.Name, rows: func() []row {
		whole := window{0, scenario.Duration}
		for _, loss := range run.Trace.Losses {
			// Input from before the run is shown, as long as the run keeps most of the axis.
			whole.from = max(min(whole.from, loss.From), -scenario.Duration/2)
		}
		overview := rollbackPanel("Rollback window: the input that a restore would take back", run.Trace, whole)
		overview.joined = true
		rows := []row{{lanePanel("Stretches of input, by when they arrived", lossLanes(run.Trace, whole), whole)}, {overview}}

		var small row
		if focus, ok := closeUp(scenario, run); ok && run.Incidents > 0 {
			// A few checkpoints on each side show what the window is like when all is well.
			lead := 2 * scenario.Flink.Checkpoints.Interval
			if focus = (window{max(0, focus.from-lead), min(whole.to, focus.to+lead)}); focus.length() < whole.length()/3 {
				overview.shade(focus)
				detail := rollbackPanel(closeUpCaption(focus), run.Trace, focus)
				detail.legend = nil
				small = append(small, detail)
			}
		}
		small = append(small, distributionPanel("Largest rollback", summary, model.RollbackWindow, "No run rolled back."))
		for _, harm := range harms {
			if summary.Metrics[harm.metric].Max.Value > 0 {
				small = append(small, distributionPanel(harm.caption, summary, harm.metric, ""))
			}
		}
		return append(rows, inPairs(small)...)
	}}
}

func rollbackPanel(caption string, trace *sim.Trace, w window) *panel {
	p := newPanel(caption, sideHeight)
	p.setClock(w)
	rollback := history{len(trace.Rollback), func(i int) (time.Duration, float64) {
		return trace.Rollback[i].At, float64(trace.Rollback[i].Window) / float64(time.Second)
	}}
	samples := rollback.during(window{max(w.from, 0), w.to})
	peak := p.area(samples, teal)
	label := "peak " + human.Seconds(peak.value)
	if vg.Length(samples.count) > narrow/columnWidth {
		label += "; where checkpoints crowd, the line joins the peaks"
	}
	p.explain(key{label: label, colour: teal})
	ys := extentOf(0, peak.value)

	restores := func(yield func(Dot) bool) {
		for _, restore := range trace.Restores {
			if w.from <= restore.At && restore.At <= w.to && !yield(Dot{X: restore.At.Seconds(), Y: restore.Window.Seconds()}) {
				return
			}
		}
	}
	for restore := range restores {
		ys.include(restore.Y)
	}
	p.dots("taken back by a restore", ink, restores)
	p.setY(Axis{Unit: model.UnitSeconds}, ys)
	return p
}

var harms = []struct {
	metric        model.Metric
	lane, caption string
	has           func(sim.LossCause) bool
	// colours has one for each cause.
	colours []color.NRGBA
}{
	{model.LostRecords, "lost for good", "Records lost for good", sim.LossCause.Lost, []color.NRGBA{red, brown, pink, ink, faint}},
	{model.DuplicateRecords, "duplicated", "Duplicate records", func(c sim.LossCause) bool { return c == sim.Duplicated }, []color.NRGBA{orange}},
	{model.WrongRecords, "wrong", "Wrong results", func(c sim.LossCause) bool { return c == sim.Swallowed }, []color.NRGBA{purple}},
}

// lossLanes always has the lane of lost records, because it is news that it is empty.
func lossLanes(trace *sim.Trace, view window) []lane {
	var causes []sim.LossCause
	spans, totals := map[sim.LossCause]*spanSet{}, map[sim.LossCause]model.Records{}
	for _, loss := range trace.Losses {
		if spans[loss.Cause] == nil {
			causes, spans[loss.Cause] = append(causes, loss.Cause), &spanSet{view: view}
		}
		spans[loss.Cause].add(window{loss.From, loss.To})
		totals[loss.Cause] += loss.Records
	}
	var lanes []lane
	for _, harm := range harms {
		l := lane{label: harm.lane}
		for _, cause := range slices.DeleteFunc(slices.Clone(causes), func(c sim.LossCause) bool { return !harm.has(c) }) {
			count := human.Metric(float64(totals[cause]), model.UnitRecords)
			colour := harm.colours[len(l.layers)%len(harm.colours)]
			l.layers = append(l.layers, &layer{count + " " + harm.lane + ": " + string(cause), count, colour, *spans[cause]})
		}
		if harm.metric == model.LostRecords && l.layers == nil {
			l.layers = []*layer{newLayer("", "none", paper, view)}
			l.layers[0].spans.add(view)
		}
		if l.layers != nil {
			lanes = append(lanes, l)
		}
	}
	return lanes
}
