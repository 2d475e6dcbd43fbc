package studies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/plots"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/tune"
	"github.com/flinksim/flinksim/strategy"
)

// Tune gives the settings, why each is there and what it costs; or, if none will do, the goals that bind and
// the cause of their miss.
func Tune(result *tune.Result, jobs []tune.Scenario, cause []string) *report.Document {
	var policies []strategy.Policy
	for _, job := range jobs {
		policies = append(policies, job.Scenario.Flink.Restart)
	}
	document := &report.Document{
		Title: "tune " + jobs[0].Scenario.Name, Verdict: tuneVerdict(result), Tone: toneOf(result.Met),
		Notices: append(story.Notices(policies...), result.Scenarios[0].Added...),
		Data:    &report.Table{Columns: []string{"met", "path", "from", "to", "reason", "price"}},
	}
	heading := "The closest settings, which are not enough"
	if result.Met {
		heading = "Why, and at what price"
		document.Add(report.Section("For config.yaml (Flink "+jobs[0].Scenario.Flink.Version.String()+")", report.Code{Language: "yaml", Text: strings.TrimSpace(result.Config)})...)
	}
	var changes report.List
	for _, change := range result.Changes {
		var settings []string
		for _, s := range change.Settings {
			setting := strings.TrimPrefix(s.Path, "flink.") + " = " + s.To
			if s.From != "" && s.From != s.To {
				setting += " (was " + s.From + ")"
			}
			settings = append(settings, setting)
			document.Data.Row(boolCell(result.Met), report.Text(s.Path), report.Text(s.From), report.Text(s.To), report.Text(change.Reason), report.Text(change.Price))
		}
		text := strings.Join(settings, ", ") + "."
		if result.Met {
			text += " " + change.Reason
		}
		if result.Met && change.Price != "" {
			text += " Price: " + change.Price
		}
		changes = append(changes, text)
	}
	document.Add(report.Section(heading, changes)...)
	document.Add(report.Section("Cause, in the worst run", report.List(cause))...)
	document.Add(report.Heading("Goals"), goalTable(result), report.Heading("Cost while nothing is wrong"), costTable(result))
	if result.IntervalUnlimited {
		document.Add(report.Paragraph("No goal would notice rarer checkpoints, so the interval was not raised to save cost. To let it grow, add a failure and a goal on recovery_time or rollback_window."))
	}
	if !result.Met && !result.Resizable {
		document.Add(report.Paragraph("The cluster's size was left as it is; --allow parallelism,spares lets it change."))
	}
	addTradeOff(document, result)
	effort := "The search took " + human.Plural(result.Runs, "run")
	if result.FreshSeeds > 0 {
		effort += fmt.Sprintf(", and the goals held with %d of %d fresh seeds", result.FreshHeld, result.FreshSeeds)
	}
	document.Add(report.Paragraph(effort + "."))
	return document
}

func tuneVerdict(result *tune.Result) string {
	var binding, unsteady []string
	for _, s := range result.Scenarios {
		if !s.After.Hold() {
			binding = append(binding, misses(s.After)+" in "+s.Scenario)
		} else if !s.Fresh.Hold() {
			unsteady = append(unsteady, misses(s.Fresh)+" in "+s.Scenario)
		}
	}
	confirmed := "Confirmed on fresh seeds."
	if result.FreshHeld < result.FreshSeeds {
		confirmed = fmt.Sprintf("That holds with %d of %d fresh seeds, and no steadier settings were found: one missed %s.",
			result.FreshHeld, result.FreshSeeds, human.List(unsteady, "and"))
	}
	switch {
	case result.Met && len(result.Changes) == 0:
		return "The settings already meet every goal, and none that were tried cost less. " + confirmed
	case result.Met:
		return fmt.Sprintf("With %s, the job meets every goal. %s", human.Plural(len(result.Changes), "change"), confirmed)
	case len(binding) > 0:
		return "No settings were found that meet every goal. What binds is " + human.List(binding, "and") + "."
	}
	return "No settings were found that meet every goal with every seed. What binds is " + human.List(unsteady, "and") + "."
}

// goalTable leaves out what tune protects unasked, unless that binds.
func goalTable(result *tune.Result) report.Table {
	table := report.Table{Columns: []string{"scenario", "goal", "before", "after", "fresh seed"}}
	if result.Scenarios[0].Fresh == nil {
		table.Columns = []string{"scenario", "goal", "before", "closest"}
	}
	for _, s := range result.Scenarios {
		for i, before := range s.Before {
			if i >= s.Goals && s.After[i].Holds {
				continue
			}
			row := []report.Cell{report.Text(s.Scenario), report.Text(before.Goal), foundCell(before), foundCell(s.After[i])}
			if fresh := slices.IndexFunc(s.Fresh, func(o study.Outcome) bool { return o.Goal == before.Goal }); fresh >= 0 {
				row = append(row, foundCell(s.Fresh[fresh]))
			}
			table.Row(row...)
		}
	}
	return table
}

func foundCell(o study.Outcome) report.Cell {
	if o.Holds {
		return report.Text(o.Figure()).Toned(report.Good)
	}
	return report.Text(o.Figure() + " MISSED").Toned(report.Bad)
}

func costTable(result *tune.Result) report.Table {
	table := report.Table{Columns: []string{"", "before", "after"}}
	row := func(name string, cell func(tune.Cost) report.Cell) {
		table.Row(report.Text(name), cell(result.CostBefore), cell(result.CostAfter))
	}
	row("checkpoint upload an hour", uploadCell)
	row("checkpoint stalls an hour", func(c tune.Cost) report.Cell { return report.Number(c.Stall, human.Seconds(3600*c.Stall)) })
	row("TaskManagers", func(c tune.Cost) report.Cell { return report.Int(c.TaskManagers) })
	row("cost, as a share of the cluster", func(c tune.Cost) report.Cell { return costCell(c) })
	return table
}

func costCell(c tune.Cost) report.Cell {
	if c.Total < tune.Negligible/10 {
		return report.Number(c.Total, "under "+human.Percent(tune.Negligible/10))
	}
	return report.Number(c.Total, human.Percent(c.Total))
}

func hourlyUpload(c tune.Cost) float64 { return 3600 * float64(c.Upload) }

func uploadCell(c tune.Cost) report.Cell {
	return report.Number(hourlyUpload(c), human.Size(model.Bytes(hourlyUpload(c))))
}

func addTradeOff(document *report.Document, result *tune.Result) {
	if len(result.TradeOff) < 2 || !slices.ContainsFunc(result.TradeOff, func(p tune.TradePoint) bool { return !p.Recovery.AtLeast }) {
		return
	}
	table := report.Table{Columns: []string{"interval", "worst recovery", "upload an hour", "cost", ""}}
	groups := []plots.Dots{{Name: "no miss seen", Tone: report.Good}, {Name: "misses, or too close", Tone: report.Bad}}
	var winner *plots.Dot
	for _, point := range result.TradeOff {
		dot, group, note := plots.Dot{X: point.Cost.Total, Y: point.Recovery.Value, Label: human.Seconds(point.Interval)}, 0, ""
		if point.Misses {
			group, note = 1, "misses, or too close"
		}
		if point.Recovery.AtLeast {
			dot.Label += " (at least)"
		}
		if point.Chosen {
			winner, note = &dot, "chosen"
		} else {
			groups[group].Dots = append(groups[group].Dots, dot)
		}
		table.Row(report.Number(point.Interval, human.Seconds(point.Interval)), story.EstimateCell(point.Recovery, model.UnitSeconds),
			uploadCell(point.Cost), costCell(point.Cost), report.Text(note))
	}
	picture := plots.TradeOff("trade-off", "Recovery time against checkpoint cost",
		plots.Axis{Label: "cost, as a share of the cluster", Unit: model.UnitFlag, Log: true},
		plots.Axis{Label: "worst recovery time of 16 runs", Unit: model.UnitSeconds}, groups, winner)
	document.Add(report.Heading("Other checkpoint intervals"), figure(document, picture, "Each dot is a checkpoint interval, with the other settings as tuned."), table)
}
