package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/report/studies"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/compare"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "run a scenario's variants on the same faults, and show how they differ",
		ArgsUsage: "SCENARIO",
		Description: "A scenario without variants is run under each of Flink's four restart strategies. Examples:\n\n" +
			"   flinksim compare nightly-maintenance\n" +
			"   flinksim compare job.toml --runs 1000 --out report",
		Flags:  decisionFlags(folderFlag("out")),
		Action: compareVariants,
	}
}

func compareVariants(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "out")
	if err != nil {
		return err
	}
	s, err := onlySubject(c)
	if err != nil {
		return err
	}
	if s.runner.Observe, err = studyObserver(s.Built); err != nil {
		return err
	}
	arms, err := compare.Arms(s.File)
	if err != nil {
		return err
	}
	header, err := s.runner.Header(s.Built)
	if err != nil {
		return err
	}
	result, err := withProgress(c, s.runner, header.Runs*len(arms), func(runner study.Runner) (*compare.Comparison, error) {
		return compare.Run(ctx, runner, arms)
	})
	if err != nil {
		return err
	}
	document := studies.Compare(result)
	if err := addEvidence(ctx, out, document, s.runner, s.Base, "In detail: "+arms[0].Name); err != nil {
		return err
	}
	return out.emit(ctx, document, result, s.Inputs)
}
