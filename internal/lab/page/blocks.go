package page

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/lab"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/model"
)

func markdown(columns []string, rows [][]string) string {
	table := report.Table{Columns: columns}
	for _, row := range rows {
		var cells []report.Cell
		for _, text := range row {
			cells = append(cells, report.Text(text))
		}
		table.Row(cells...)
	}
	var text strings.Builder
	_ = (&report.Document{Blocks: []report.Block{table}}).WriteMarkdown(&text) // A Builder does not fail.
	return "\n" + text.String() + "\n"
}

func folded(summary, body string) string {
	return "<details><summary>" + summary + "</summary>\n" + body + "</details>\n"
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func outOf(t lab.Tally) string { return fmt.Sprintf("%d of %d", t.Right, t.Of) }

func shareOf(t lab.Tally) string { return percent(t.Share()) + " of " + human.Count(t.Of) }

func (rs Results) headline() string {
	sentence := func(s lab.Score) string {
		return fmt.Sprintf("the outcome right in %s, %s figures in agreement, and a mean recovery-time error of %s",
			outOf(s.Outcomes), shareOf(s.Figures), percent(s.RecoveryError))
	}
	text := "On the recordings of real Flink that it was built and corrected on, flinksim has " + sentence(rs.all().Score()) + ".\n"
	for _, r := range slices.Backward(rs) {
		if r.Set.FirstTry != nil {
			return text + "On the latest set that it predicted before it was recorded, it had " + sentence(r.Set.Judge(r.Set.FirstTry).Score()) + ".\n"
		}
	}
	return text
}

func (rs Results) sets() string {
	var rows [][]string
	add := func(set, when string, s lab.Score) {
		weakest := 1.0
		for _, family := range s.Families {
			weakest = min(weakest, family.Share())
		}
		goal := map[bool]string{true: "met", false: "missed"}[s.MeetsGoal()]
		rows = append(rows, []string{set, when, outOf(s.Outcomes), shareOf(s.Figures), percent(weakest), percent(s.RecoveryError), goal})
	}
	for _, r := range rs {
		if r.Set.FirstTry != nil {
			add(r.Set.Name(), "first try", r.Set.Judge(r.Set.FirstTry).Score())
		}
		add(r.Set.Name(), "now", r.Judgements.Score())
	}
	add("all", "by another run of Flink", rs.flinkAgainstItself().Score())
	return markdown([]string{"Set", "Predicted", "Outcomes right", "Figures that agree", "Weakest family", "Recovery-time error", "Goal"}, rows)
}

func (rs Results) flinkAgainstItself() lab.Judgements {
	var all lab.Judgements
	for _, r := range rs {
		all = append(all, r.Set.JudgeFlink()...)
	}
	return all
}

// byMetric returns a metric's agreement and its mean relative error.
func byMetric(all lab.Judgements, metric model.Metric) (lab.Tally, string) {
	var tally lab.Tally
	var errors []float64
	for _, j := range all {
		if f, ok := j.Figure(metric); ok {
			tally = tally.With(f)
			if off, ok := f.RelativeError(); ok && !cutShort(j, metric) {
				errors = append(errors, off)
			}
		}
	}
	if len(errors) == 0 {
		return tally, ""
	}
	return tally, percent(stat.Mean(errors, nil))
}

func (rs Results) metrics() string {
	var rows [][]string
	ours, flinks := rs.all(), rs.flinkAgainstItself()
	for metric := range model.MetricCount {
		if tally, ourError := byMetric(ours, metric); tally.Of > 0 {
			_, flinksError := byMetric(flinks, metric)
			rows = append(rows, []string{metric.String(), outOf(tally), ourError, flinksError})
		}
	}
	return markdown([]string{"Metric", "Agree", "Mean error of flinksim", "Of Flink against itself"}, rows)
}

func show(metric model.Metric, value *float64) string {
	switch {
	case value == nil:
		return "none"
	case metric.Info().Unit == model.UnitSeconds:
		return human.Number(*value) + " s"
	}
	return human.Metric(*value, metric.Info().Unit)
}

var tabulated = []model.Metric{
	model.Restarts, model.GaveUpAt, model.Downtime, model.RecoveryTime, model.RollbackWindow, model.PeakLag,
	model.CheckpointDuration, model.CheckpointSize,
}

func (rs Results) mechanisms() string {
	var text strings.Builder
	for _, m := range rs.byMechanism() {
		score := m.cases.Score()
		summary := fmt.Sprintf("%s: %s, %s figures agree", m.name, human.Plural(len(m.cases), "case"), outOf(score.Figures))
		text.WriteString(folded(summary, caseTable(m.cases)))
	}
	return text.String()
}

func caseTable(cases lab.Judgements) string {
	columns, rows := []string{"Case"}, make([][]string, len(cases))
	for i, j := range cases {
		rows[i] = []string{j.Case.Name}
	}
	for _, metric := range tabulated {
		if tally, _ := byMetric(cases, metric); tally.Of == 0 {
			continue
		}
		columns = append(columns, metric.String())
		for i, j := range cases {
			cell := ""
			if f, ok := j.Figure(metric); ok {
				cell = show(metric, f.Predicted) + " / " + show(metric, f.Measured)
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return markdown(columns, rows)
}

func (rs Results) misses() string {
	var rows [][]string
	for _, r := range rs {
		for _, j := range r.Judgements {
			for _, f := range j.Misses() {
				var seen []string
				for _, value := range f.Seen {
					seen = append(seen, show(f.Metric, &value))
				}
				rows = append(rows, []string{r.Set.Name() + "/" + j.Case.Name, f.Metric.String(), show(f.Metric, f.Predicted), strings.Join(seen, "; ")})
			}
		}
	}
	if len(rows) == 0 {
		return "None.\n"
	}
	return markdown([]string{"Case", "Metric", "flinksim", "Each run of Flink"}, rows)
}
