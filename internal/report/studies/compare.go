package studies

import (
	"cmp"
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
	"github.com/flinksim/flinksim/sim/study/compare"
)

// Compare sets the variants side by side.
func Compare(c *compare.Comparison) *report.Document {
	document := &report.Document{Title: "compare " + c.Scenario, Verdict: compareVerdict(c), Data: compareData(c)}
	var digests []*study.Digest
	variants := report.Table{Columns: []string{"variant", "the job", "goals"}}
	settings := report.Table{Columns: []string{"setting"}}
	var descriptions report.List
	for _, column := range c.Columns {
		digests = append(digests, &column.Digest)
		variants.Row(report.Text(label(column)), verdictCell(&column.Digest), goalsCell(column.Expect))
		settings.Columns = append(settings.Columns, column.Name)
		if column.Description != "" {
			descriptions = append(descriptions, column.Name+": "+column.Description)
		}
	}
	if len(c.Columns[0].Expect) == 0 {
		variants.Columns = variants.Columns[:2]
	}
	for _, setting := range c.Settings {
		row := []report.Cell{report.Text(strings.TrimPrefix(setting.Path, "flink."))}
		for _, value := range setting.Values {
			row = append(row, report.Text(cmp.Or(value, "-")))
		}
		settings.Row(row...)
	}
	document.Notices = notices(c.Header, digests...)
	document.Add(variants, descriptions)
	document.Add(report.Section("Settings that differ", settings)...)
	addDifferences(document, c)
	return document
}

func label(column compare.Column) string {
	if !column.StockStrategy {
		return column.Name + " (not stock Flink)"
	}
	return column.Name
}

func compareVerdict(c *compare.Comparison) string {
	var meeting, missing []string
	var verdicts []string
	named := map[string][]string{}
	for _, column := range c.Columns {
		if column.Holds {
			meeting = append(meeting, label(column))
		} else {
			missing = append(missing, label(column))
		}
		verdict := verdictCell(&column.Digest).String()
		if named[verdict] = append(named[verdict], label(column)); len(named[verdict]) == 1 {
			verdicts = append(verdicts, verdict)
		}
	}
	switch {
	case len(c.Columns[0].Expect) == 0:
		for i, verdict := range verdicts {
			verdicts[i] = verdict + " with " + human.List(named[verdict], "and")
		}
		return "The job " + strings.Join(verdicts, "; it ") + "."
	case len(meeting) == 0:
		return "No variant meets the goals."
	case len(missing) == 0:
		return "Every variant meets " + theGoals(c.Header) + "."
	}
	return "The job meets " + theGoals(c.Header) + " with " + human.List(meeting, "and") + ", and misses them with " + human.List(missing, "and") + "."
}

// shownMetrics are those of the goals, and the usual ones.
func shownMetrics(c *compare.Comparison) []model.Metric {
	metrics := []model.Metric{
		model.GaveUp, model.Restarts, model.Downtime, model.RecoveryTime, model.RollbackWindow, model.LostRecords,
		model.CheckpointDuration, model.CheckpointSize, model.TimeToPage, model.MissedIncidents,
	}
	for _, outcome := range c.Columns[0].Expect {
		metrics = append(metrics, outcome.Expectation.Metric)
	}
	slices.Sort(metrics)
	return slices.DeleteFunc(slices.Compact(metrics), func(metric model.Metric) bool {
		return !slices.ContainsFunc(c.Columns, func(column compare.Column) bool { return column.Metrics[metric].Max.Value > 0 })
	})
}

func addDifferences(document *report.Document, c *compare.Comparison) {
	table := report.Table{Columns: []string{"metric", "variant", "mean", "difference", story.IntervalName, ""}}
	var panels []plots.RowPanel
	var alike []string
	for _, metric := range shownMetrics(c) {
		measure := study.Measure{Metric: metric, Statistic: scenarios.Mean}
		if !differs(c, metric) {
			alike = append(alike, fmt.Sprintf("%s (%s)", metric, estimateCell(c.Columns[0].Metrics[metric].Mean, measure)))
			continue
		}
		panel := plots.RowPanel{X: plots.Axis{Label: metric.String(), Unit: metric.Info().Unit}}
		name := metric.String()
		for _, column := range c.Columns {
			row := []report.Cell{report.Text(name), report.Text(column.Name), report.Text("none")}
			if stats := column.Metrics[metric]; stats.N > 0 {
				row[2] = estimateCell(stats.Mean, measure)
			}
			if d, ok := column.Differences[metric.String()]; ok {
				row = append(row, differenceCells(d, measure, c.Runs)...)
				panel.Rows = append(panel.Rows, differenceRow(column.Name, d))
			}
			table.Row(row...)
			name = ""
		}
		if len(panel.Rows) > 0 {
			panels = append(panels, panel)
		}
	}
	document.Add(report.Heading("Differences from "+c.Columns[0].Name), table,
		report.Paragraph(sampling(c.Header)+" Differences are paired run by run; ~ marks one that may be noise."))
	if len(alike) > 0 {
		document.Add(report.Paragraph("No difference beyond noise in " + human.List(alike, "or") + "."))
	}
	if len(panels) > 0 {
		document.Add(figure(document, plots.Differences("differences", "Differences from "+c.Columns[0].Name, panels...), sampling(c.Header)))
	}
}

func differs(c *compare.Comparison, metric model.Metric) bool {
	return slices.ContainsFunc(c.Columns[1:], func(column compare.Column) bool {
		d, paired := column.Differences[metric.String()]
		return column.Metrics[metric].N != c.Columns[0].Metrics[metric].N || paired && (!d.Noise || math.Abs(d.Mean) > 0.05*d.Baseline)
	})
}

func differenceCells(d compare.Difference, measure study.Measure, runs int) []report.Cell {
	signed := func(x float64) string {
		switch {
		case x > 0:
			return "+" + amount(x, measure)
		case x < 0:
			return "-" + amount(-x, measure)
		}
		return "0"
	}
	text, interval, note := signed(d.Mean), signed(d.Interval.Low)+" to "+signed(d.Interval.High), ""
	switch {
	case d.Bound == compare.Unknown:
		text, interval, note = "?", "", "both cut short"
	case d.Bound == compare.AtLeast:
		text, interval = "at least "+text, ""
	case d.Bound == compare.AtMost:
		text, interval = "at most "+text, ""
	case d.Pairs < 2 && measure.Metric.Info().Unit != model.UnitFlag:
		interval = "too few runs"
	case !d.Noise && d.Baseline > 0 && measure.Metric.Info().Unit != model.UnitFlag:
		note = signedPercent(d.Mean / d.Baseline)
	}
	if interval == text+" to "+text {
		interval = text
	}
	if d.Noise && d.Bound != compare.Unknown {
		text = "~ " + text
	}
	if d.Pairs < runs {
		note = strings.TrimSpace(note + " in " + human.Plural(d.Pairs, "pair"))
	}
	return []report.Cell{report.Number(d.Mean, text).Toned(differenceTone(d)), report.Text(interval), report.Text(note)}
}

func signedPercent(share float64) string {
	if share < 0 {
		return "-" + human.Number(-100*share) + "%"
	}
	return "+" + human.Number(100*share) + "%"
}

// differenceTone takes less as better, which it is for all the usual metrics.
func differenceTone(d compare.Difference) report.Tone {
	if d.Noise {
		return report.Neutral
	}
	return toneOf(d.Mean < 0)
}

func differenceRow(name string, d compare.Difference) plots.Row {
	if d.Bound == compare.Unknown {
		return plots.Row{Label: name + " (both cut short)", Value: math.NaN()}
	}
	return plots.Row{Label: name, Tone: differenceTone(d), Value: d.Mean, Low: d.Interval.Low, High: d.Interval.High}
}

func compareData(c *compare.Comparison) *report.Table {
	table := &report.Table{Columns: []string{
		"variant", "stock_strategy", "verdict", "holds", "metric", "unit", "n", "cut_short", "mean", "p50", "p95", "max",
		"pairs", "difference", "difference_low", "difference_high", "difference_is", "noise",
	}}
	for _, column := range c.Columns {
		for metric := range model.MetricCount {
			stats := column.Metrics[metric]
			if stats.N == 0 {
				continue
			}
			row := []report.Cell{
				report.Text(column.Name), boolCell(column.StockStrategy), report.Text(column.Verdicts[0].Name), boolCell(column.Holds),
				report.Text(metric.String()), report.Text(string(metric.Info().Unit)), report.Int(stats.N), report.Int(stats.CutShort),
				exact(stats.Mean.Value), exact(stats.P50.Value), exact(stats.P95.Value), exact(stats.Max.Value),
			}
			if d, ok := column.Differences[metric.String()]; ok {
				row = append(row, report.Int(d.Pairs), exact(d.Mean), exact(d.Interval.Low), exact(d.Interval.High), report.Text(string(d.Bound)), boolCell(d.Noise))
			}
			table.Row(row...)
		}
	}
	return table
}
