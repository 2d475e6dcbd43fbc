package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/studies"
	"github.com/flinksim/flinksim/sim/study"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "judge the [expect] of scenarios, and exit 1 if a goal is missed",
		ArgsUsage: "SCENARIO...",
		Description: "A percentile that the run count cannot support is refused. Examples:\n\n" +
			"   flinksim test nightly-maintenance\n" +
			"   flinksim test outage.toml crash.toml --junit results.xml",
		Flags: decisionFlags(folderFlag("out"),
			&cli.StringFlag{Name: "junit", TakesFile: true, Usage: "also write the result as JUnit XML to `FILE`"}),
		Action: testScenarios,
	}
}

func testScenarios(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "out")
	if err != nil {
		return err
	}
	subjects, inputs, err := everySubject(c)
	if err != nil {
		return err
	}
	total, err := planTest(subjects)
	if err == nil {
		err = out.checkTargets(inputs, "junit")
	}
	if err != nil {
		return err
	}
	result, err := withProgress(c, study.Runner{}, total, func(counting study.Runner) (studies.Test, error) {
		tested := make([]studies.Tested, len(subjects))
		for i, s := range subjects {
			s.runner.Progress = counting.Progress
			if tested[i], err = testOne(ctx, c.Args().Get(i), s); err != nil {
				break
			}
		}
		return studies.NewTest(tested), err
	})
	if err == nil && c.IsSet("junit") {
		err = writeJUnit(c.String("junit"), result, inputs)
	}
	if err != nil {
		return err
	}
	document := result.Document()
	if out.folder != "" {
		// The page tells the story of the first scenario that misses.
		first := slices.IndexFunc(result.Scenarios, func(t studies.Tested) bool { return !t.Skipped && t.Holds == result.Holds })
		var page report.Document
		if err := addEvidence(ctx, out, &page, subjects[first].runner, subjects[first].Base, "In detail: "+c.Args().Get(first)); err != nil {
			return err
		}
		document.Add(report.Detail(page.Blocks))
	}
	return judgement(result.Holds, out.emit(ctx, document, result, inputs))
}

// planTest refuses what cannot be judged before anything runs, and returns the number of runs.
func planTest(subjects []subject) (total int, err error) {
	for _, s := range subjects {
		if len(s.Expect) > 0 {
			runs, err := s.runner.Plan(s.Built)
			if err != nil {
				return 0, err
			}
			total += runs
		}
	}
	if total == 0 {
		return 0, study.RequireGoals(subjects[0].Built)
	}
	return total, nil
}

func testOne(ctx context.Context, name string, s subject) (studies.Tested, error) {
	tested := studies.Tested{File: name, Built: s.Built, Skipped: len(s.Expect) == 0, Holds: true, Expect: study.Outcomes{}, Warnings: s.Warnings}
	if tested.Skipped {
		return tested, nil
	}
	sample, outcomes, err := s.runner.Test(ctx, s.Built)
	if err != nil {
		return tested, err
	}
	tested.Summary, tested.Expect, tested.Holds = new(sample.Summary()), outcomes, outcomes.Hold()
	if !tested.Holds {
		tested.Cause, err = causeOfMiss(ctx, sample)
	}
	return tested, err
}

func writeJUnit(path string, result studies.Test, inputs []string) error {
	data, err := result.JUnit()
	if err != nil {
		return err
	}
	return files.Write(path, data, inputs)
}
