// Package studies turns the results of test, compare, sweep, tune and hunt into report documents, and those of test
// into JUnit XML.
package studies

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/plots"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/strategy"
)

// notices labels the strategies among the digests that Flink does not have, and names the goals that were left out.
// A nil digest is skipped.
func notices(header study.Header, digests ...*study.Digest) []string {
	var policies []strategy.Policy
	for _, d := range digests {
		if d != nil && !d.StockStrategy {
			policies = append(policies, strategy.Policy{Name: d.Strategy})
		}
	}
	notices := story.Notices(policies...)
	for _, why := range slices.Concat(header.Unjudged, header.Added) {
		notices = append(notices, why+".")
	}
	return notices
}

// figure puts the document's notices under the title, because a picture gets passed on without its page.
func figure(document *report.Document, f *plots.Figure, subtitle string) report.Block {
	f.Subtitle = strings.Join(append([]string{subtitle}, document.Notices...), " ")
	return report.Figure{Figure: f}
}

// theGoals does not let a verdict speak for a goal that was left out.
func theGoals(header study.Header) string {
	if len(header.Unjudged) > 0 {
		return "the judged goals"
	}
	return "the goals"
}

func sampling(header study.Header) string {
	return fmt.Sprintf("%s each, on the same faults, seed %d.", human.Plural(header.Runs, "run"), header.Seed)
}

// verdictCell gives the most common verdict, and its share and the worst one if runs differ.
func verdictCell(d *study.Digest) report.Cell {
	common, worst := d.Verdicts[0], d.Verdicts[0]
	for _, share := range d.Verdicts {
		if share.Verdict > worst.Verdict {
			worst = share
		}
	}
	text := common.Name
	if len(d.Verdicts) > 1 {
		text += " (" + human.Percent(common.Share) + ")"
	}
	if worst != common {
		text += ", " + worst.Name + " (" + human.Percent(worst.Share) + ")"
	}
	return report.Text(text).Toned(story.ToneOf(worst.Verdict))
}

// goalsCell names the goals that are missed.
func goalsCell(outcomes study.Outcomes) report.Cell {
	var keys []string
	for _, outcome := range outcomes.Missed() {
		keys = append(keys, outcome.Expectation.Key)
	}
	switch {
	case len(outcomes) == 0:
		return report.Cell{}
	case len(keys) == 0:
		return report.Text("hold").Toned(report.Good)
	}
	return report.Text("MISSED " + strings.Join(keys, ", ")).Toned(report.Bad)
}

// misses lists the missed goals with what was found: "gave_up.max == 0 (found 1)".
func misses(outcomes study.Outcomes) string {
	var texts []string
	for _, outcome := range outcomes.Missed() {
		found := "found " + outcome.Figure()
		if outcome.Undecided {
			found += ", cut short by the end of the run"
		}
		texts = append(texts, outcome.Goal+" ("+found+")")
	}
	return human.List(texts, "and")
}

// amount shows the mean of a flag as the probability that it is.
func amount(value float64, measure study.Measure) string {
	unit := measure.Metric.Info().Unit
	if unit == model.UnitFlag && measure.Statistic == scenarios.Mean {
		return human.Percent(value)
	}
	return human.Metric(value, unit)
}

func estimateCell(e study.Estimate, measure study.Measure) report.Cell {
	return report.Number(e.Value, amount(e.Value, measure)).AtLeast(e.AtLeast)
}

func measureCell(d *study.Digest, measure study.Measure) report.Cell {
	if e, ok := d.Measures[measure]; ok {
		return estimateCell(e, measure)
	}
	return report.Cell{}
}

func measureAxis(measure study.Measure) plots.Axis {
	return plots.Axis{Label: measure.String(), Unit: measure.Metric.Info().Unit}
}

// plotted is NaN where there is no estimate. An extreme gets no band, because its interval is open.
func plotted(d *study.Digest, measure study.Measure) plots.Estimate {
	if d == nil {
		return plots.Estimate{Value: math.NaN()}
	}
	e, ok := d.Measures[measure]
	switch {
	case !ok:
		return plots.Estimate{Value: math.NaN()}
	case measure.Statistic == scenarios.Min || measure.Statistic == scenarios.Max || math.IsInf(e.Interval.High, 1):
		e.Interval = study.Interval{Low: e.Value, High: e.Value}
	}
	return plots.Estimate{Value: e.Value, Low: e.Interval.Low, High: e.Interval.High, AtLeast: e.AtLeast}
}

func toneOf(good bool) report.Tone {
	if good {
		return report.Good
	}
	return report.Bad
}

// exact is a figure for CSV alone.
func exact(value float64) report.Cell { return report.Number(value, "") }

func boolCell(b bool) report.Cell { return report.Text(fmt.Sprint(b)) }

func outcomeCells(o study.Outcome) []report.Cell {
	cells := []report.Cell{report.Text(o.Goal), boolCell(o.Holds), {}, {}, report.Text(o.Note)}
	if o.Estimate != nil {
		cells[2], cells[3] = exact(o.Estimate.Value), boolCell(o.Estimate.AtLeast)
	}
	return cells
}

var outcomeColumns = []string{"goal", "holds", "found", "at_least", "note"}
