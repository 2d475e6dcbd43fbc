package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/studies"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/tune"
)

func tuneCommand() *cli.Command {
	return &cli.Command{
		Name:      "tune",
		Usage:     "find the cheapest restart, checkpoint and heartbeat settings that meet [expect], or exit 1",
		ArgsUsage: "SCENARIO...",
		Description: "Several scenarios must be of one job; the settings then suit them all. Examples:\n\n" +
			"   flinksim tune nightly-maintenance\n" +
			"   flinksim tune outage.toml crash.toml --allow parallelism --keep heartbeat --out tuned.toml --report report",
		Flags: decisionFlags(folderFlag("report"),
			&cli.StringFlag{Name: "out", TakesFile: true, Usage: "write the first scenario, with the new settings, to `FILE`"},
			&cli.StringSliceFlag{Name: "allow", Usage: "also change `WHAT`: parallelism or spares; repeatable"},
			&cli.StringSliceFlag{Name: "keep", Usage: "leave the Flink `KEY`, or all under it, as it is; repeatable"},
			varyFlag("try only `PATH=A,B,C`, or a range as in sweep; repeatable")),
		Action: tuneScenarios,
	}
}

func tuneScenarios(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "report")
	if err != nil {
		return err
	}
	subjects, inputs, err := everySubject(c)
	if err != nil {
		return err
	}
	options, err := tuneOptions(c, subjects[0].Base)
	if err == nil {
		err = out.checkTargets(inputs, "out")
	}
	if err != nil {
		return err
	}
	var jobs []tune.Scenario
	for _, s := range subjects {
		jobs = append(jobs, tune.Scenario{Base: s.Base, Observe: s.runner.Observe})
	}
	result, err := withProgress(c, subjects[0].runner, 0, func(runner study.Runner) (*tune.Result, error) {
		return tune.Search(ctx, runner, jobs, options)
	})
	if err != nil {
		return err
	}
	var cause []string
	if i := slices.IndexFunc(result.Scenarios, func(s tune.Judgement) bool { return !s.After.Hold() && s.Sample != nil }); i >= 0 {
		if cause, err = causeOfMiss(ctx, result.Scenarios[i].Sample); err != nil {
			return err
		}
	}
	document := studies.Tune(result, jobs, cause)
	path, writes := c.String("out"), c.IsSet("out") && result.Met
	if writes {
		document.Add(report.Brief{report.Paragraph("Wrote " + path + ".")})
	}
	err = addEvidence(ctx, out, document, subjects[0].runner, result.Tuned, "In detail: "+jobs[0].Scenario.Name+" with these settings")
	if err == nil && writes {
		err = result.Tuned.File.Save(path, result.Comments(), inputs...)
	}
	if err != nil {
		return err
	}
	return judgement(result.Met, out.emit(ctx, document, result, inputs))
}

func tuneOptions(c *cli.Command, base study.Base) (options tune.Options, err error) {
	allowed := strings.FieldsFunc(strings.Join(c.StringSlice("allow"), ","), func(r rune) bool { return r == ',' || r == ' ' })
	known := []string{"parallelism", "spares"}
	for _, what := range allowed {
		if !slices.Contains(known, what) {
			return options, badInputf("cannot --allow %q; %s", what, human.Suggest(what, known))
		}
	}
	if len(allowed) > 0 && c.IsSet("vary") {
		return options, badInputf("--vary lists all that may change, so --allow has no effect; use --vary parallelism=... or --vary cluster.spares=...")
	}
	options = tune.Options{Parallelism: slices.Contains(allowed, known[0]), Spares: slices.Contains(allowed, known[1]), Keep: c.StringSlice("keep")}
	options.Vary, err = variedAxes(c, base)
	return options, err
}
