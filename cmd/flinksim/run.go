package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/sim/study"
)

// defaultFolder holds a folder for each scenario that is run without --out.
const defaultFolder = "flinksim-out"

func runCommand() *cli.Command {
	out := folderFlag("out")
	out.DefaultText = defaultFolder + "/NAME, or none with --json"
	return &cli.Command{
		Name:      "run",
		Usage:     "simulate a scenario many times: the verdict, its cause, recovery times, data loss and plots",
		ArgsUsage: "SCENARIO",
		Description: "A job that fails is a result, so the exit status is 0. Examples:\n\n" +
			"   flinksim run nightly-maintenance\n" +
			"   flinksim run job.toml --runs 1000 --set flink.heartbeat.timeout=120s --json",
		Flags: decisionFlags(out,
			&cli.StringFlag{Name: "show", Value: "worst", Usage: "tell and draw this `RUN`: worst, typical, or a number from 0"}),
		Action: runScenario,
	}
}

func runScenario(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "out")
	if err != nil {
		return err
	}
	s, err := onlySubject(c)
	if err == nil && s.runner.Observe == nil {
		// A run reports every metric, so a scenario's alert rules count even if no goal needs them.
		s.runner.Observe, err = studyObserver(s.Built)
	}
	if err != nil {
		return err
	}
	if out.format != formatJSON && out.folder == "" {
		out.folder = filepath.Join(defaultFolder, folderName(s.Scenario.Name))
		if err := out.checkTargets(s.Inputs); err != nil {
			return err
		}
	}
	runs := cmp.Or(s.Runs, study.DefaultRuns)
	pick, err := shownRun(c.String("show"), runs)
	if err != nil {
		return err
	}
	sample, err := withProgress(c, s.runner, runs, func(runner study.Runner) (*study.Sample, error) {
		return runner.Run(ctx, s.Scenario, runs)
	})
	if err != nil {
		return err
	}
	answer := story.NewRun(s.runner, s.Built, sample)
	document, err := tellRun(ctx, out, answer, sample, pick(answer.Summary))
	if err != nil {
		return err
	}
	// The command in the report then holds even if the defaults change.
	err = errors.Join(c.Set("runs", strconv.Itoa(runs)), c.Set("seed", strconv.FormatUint(s.Scenario.Seed, 10)))
	if err != nil {
		return err
	}
	return out.emit(ctx, document, answer.JSON(), s.Inputs)
}

// tellRun fills in the run that the answer shows, and returns its document. Only a report needs the run's trace.
func tellRun(ctx context.Context, out output, answer *story.Run, sample *study.Sample, run int) (_ *report.Document, err error) {
	if out.folder == "" {
		if answer.Shown, err = sample.Result(ctx, run); err != nil {
			return nil, err
		}
		return answer.Document(), nil
	}
	drawn, err := draw(ctx, sample, run, mostDrawn)
	if err != nil {
		return nil, err
	}
	answer.Shown = drawn.whole
	document := answer.Document()
	if drawn.whole.Trace == nil {
		drawn.addTo(document, answer.Summary)
	}
	return document, nil
}

func shownRun(choice string, runs int) (func(*study.Summary) int, error) {
	switch number, err := strconv.Atoi(choice); {
	case choice == "worst":
		return func(s *study.Summary) int { return s.WorstRun }, nil
	case choice == "typical":
		return func(s *study.Summary) int { return s.TypicalRun }, nil
	case err == nil && 0 <= number && number < runs:
		return func(*study.Summary) int { return number }, nil
	}
	return nil, badInputf("--show must be worst, typical, or a number from 0 to %d, not %q", runs-1, choice)
}

// folderName makes a scenario's name one safe element of a path, on every system.
func folderName(name string) string {
	const longest = 60
	safe := []rune(regexp.MustCompile(`[^\pL\pM\pN._-]+`).ReplaceAllString(name, "-"))
	name = cmp.Or(strings.Trim(string(safe[:min(len(safe), longest)]), ".-"), "scenario")
	if !filepath.IsLocal(name) {
		// Windows keeps names such as NUL for devices.
		return "_" + name
	}
	return name
}
