package studies

import (
	"fmt"
	"math"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/plots"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/sweep"
)

// Edge gives the last value that meets the goals, what goes wrong beyond it, and the values that were tried.
func Edge(edge *sweep.Edge) *report.Document {
	document := gridDocument(&edge.Grid)
	document.Verdict, document.Tone = edgeVerdict(edge), toneOf(edge.Current.Holds)
	now := "meets the goals"
	if !edge.Current.Holds {
		now = "misses " + misses(edge.Current.Expect)
	}
	facts := report.List{fmt.Sprintf("As it is, with %s, the job %s.", valueOf(edge, &edge.Current), now)}
	if beyond := edge.Beyond; beyond != nil && beyond.Digest != nil {
		facts = append(facts, fmt.Sprintf("With %s it misses %s.", valueOf(edge, beyond), misses(beyond.Expect)),
			"The edge is that of these runs, so leave a margin.")
	} else if beyond != nil {
		facts = append(facts, fmt.Sprintf("%s is refused: %s", beyond.Values[0], beyond.Refused))
	}
	document.Add(facts, report.Heading("Values tried"))
	addGrid(document, &edge.Grid, edge.Holding)
	return document
}

func edgeVerdict(edge *sweep.Edge) string {
	axis := edge.Axes[0]
	which, way := "least", "down to"
	if edge.Highest {
		which, way = "highest", "up to"
	}
	switch {
	case len(axis.Values) == 0:
		return fmt.Sprintf("No value of %s in that range can be simulated.", axis.Path)
	case edge.Holding == nil:
		return fmt.Sprintf("No value of %s from %s to %s meets the goals.", axis.Path, axis.Values[0], axis.Values[len(axis.Values)-1])
	case edge.Beyond == nil:
		return fmt.Sprintf("No edge: the goals hold for %s %s %s, as far as was tried.", axis.Path, way, valueOf(edge, edge.Holding))
	}
	return fmt.Sprintf("The %s %s that meets the goals is %s.", which, axis.Path, valueOf(edge, edge.Holding))
}

func valueOf(edge *sweep.Edge, point *sweep.Point) string {
	if resizes(&edge.Grid) {
		return point.Values[0] + " on " + human.Plural(point.TaskManagers, "TaskManager")
	}
	return point.Values[0]
}

// Ranking says which assumed inputs to go and measure.
func Ranking(ranking *sweep.Ranking) *report.Document {
	document := &report.Document{Title: "sweep " + ranking.Scenario, Notices: notices(ranking.Header, &ranking.Current)}
	document.Verdict, document.Tone = rankingVerdict(ranking)
	document.Data = &report.Table{Columns: []string{"input", "assumed", "tried", "turns_expect", "verdicts_changed", "measure", "from", "to"}}
	table := report.Table{Columns: []string{"input", "assumed", "if it were", "moves most", "from", "to", "verdicts changed", "goals"}}
	var bars []plots.Row
	var idle []string
	for _, input := range ranking.Inputs {
		var point sweep.Point
		for _, tried := range input.Tried {
			if tried.Values[0] == input.Value {
				point = tried
			}
		}
		names := []report.Cell{report.Text(input.Path), report.Text(input.Assumed), report.Text(input.Value)}
		moved := []report.Cell{report.Text(input.Measure.String()), measureCell(&ranking.Current, input.Measure), measureCell(point.Digest, input.Measure)}
		changed := report.Number(input.VerdictsChanged, human.Percent(input.VerdictsChanged))
		document.Data.Row(append(append(names, boolCell(input.Turns), changed), moved...)...)
		if !matters(input) {
			idle = append(idle, input.Path)
			continue
		}
		table.Row(append(append(names, moved...), changed, goalsCell(point.Expect))...)
		bar := plots.Row{Label: input.Path + " = " + input.Value, Value: max(input.VerdictsChanged, math.Abs(input.Shift))}
		if input.Turns {
			bar.Tone, bar.Label = report.Bad, bar.Label+" (turns a goal)"
		}
		bars = append(bars, bar)
	}
	if len(ranking.Current.Expect) == 0 {
		table.Columns = table.Columns[:len(table.Columns)-1]
	}
	document.Add(table)
	if len(bars) > 0 {
		axis := plots.Axis{Label: "verdicts changed or, if more, the move of a measure over its larger value", Unit: model.UnitFlag}
		document.Add(figure(document, plots.Bars("assumptions", "What the assumptions of "+ranking.Scenario+" move", axis, bars), sampling(ranking.Header)))
	}
	document.Add(report.Paragraph("Each assumed input was halved and doubled, alone. "+sampling(ranking.Header)),
		listing("These move no figure by as much as 1%: ", idle), listing("These cannot be halved or doubled, so check them yourself: ", ranking.Unranked))
	return document
}

func matters(input sweep.Influence) bool {
	return input.Turns || input.VerdictsChanged > 0 || math.Abs(input.Shift) >= 0.01
}

func rankingVerdict(ranking *sweep.Ranking) (string, report.Tone) {
	var deciding []string
	for _, input := range ranking.Inputs {
		if input.Turns || input.VerdictsChanged >= 1-study.Confidence {
			deciding = append(deciding, input.Path)
		}
	}
	switch {
	case len(deciding) > 0:
		return "Measure " + human.List(deciding, "and") + " first: the verdict depends on what was assumed.", report.Warning
	case len(ranking.Inputs) > 0 && matters(ranking.Inputs[0]):
		return "No assumed input turns the verdict when halved or doubled. The figures depend most on " + ranking.Inputs[0].Path + ".", report.Good
	}
	return "No assumed input moves the verdict or the figures when halved or doubled.", report.Good
}

func listing(start string, items []string) report.Paragraph {
	if len(items) == 0 {
		return ""
	}
	return report.Paragraph(start + human.List(items, "and") + ".")
}
