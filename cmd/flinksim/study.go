package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
)

// decisionFlags are those of every command that studies a scenario, followed by its own.
func decisionFlags(own ...cli.Flag) []cli.Flag {
	rules := &cli.StringFlag{Name: "rules", TakesFile: true, DefaultText: "the scenario's alert_rules",
		Usage: "take time_to_page and missed_incidents from the Prometheus rules in `FILE`"}
	return studyFlags(formatFlags(append(own, rules)...)...)
}

// subject is a scenario to study, with the runner for it.
type subject struct {
	study.Base
	runner study.Runner
}

// loadSubject reads a scenario as [loadScenario] does. Alert rules slow every run, so they are evaluated only if a
// goal needs them or --rules asks; a command that shows their metrics adds them itself.
func loadSubject(c *cli.Command, name string) (subject, error) {
	file, err := loadScenario(c, name)
	if err == nil && c.IsSet("rules") {
		// A scenario that is written then names the rules too.
		file, err = file.Set("alert_rules", c.String("rules"))
	}
	if err != nil {
		return subject{}, err
	}
	s := subject{runner: study.Runner{Workers: c.Int("workers")}}
	if s.Base, err = study.NewBase(file); err != nil {
		return s, err
	}
	if c.IsSet("rules") || slices.ContainsFunc(s.Expect, func(e scenarios.Expectation) bool { return study.NeedsAlerts(e.Metric) }) {
		s.runner.Observe, err = studyObserver(s.Built)
	}
	return s, err
}

func onlySubject(c *cli.Command) (subject, error) {
	name, err := oneArgument(c)
	if err != nil {
		return subject{}, err
	}
	return loadSubject(c, name)
}

func everySubject(c *cli.Command) (subjects []subject, inputs []string, err error) {
	if c.NArg() == 0 {
		return nil, nil, badInputf("%s takes at least one SCENARIO; see %s --help", c.Name, c.FullName())
	}
	for _, name := range c.Args().Slice() {
		s, err := loadSubject(c, name)
		if err != nil {
			return nil, nil, err
		}
		subjects, inputs = append(subjects, s), append(inputs, s.Inputs...)
	}
	return subjects, inputs, nil
}

// withProgress runs work with a runner that shows a bar for total runs, or a spinner if total is 0.
func withProgress[T any](c *cli.Command, runner study.Runner, total int, work func(study.Runner) (T, error)) (T, error) {
	bar := startProgress(c, "runs")
	defer bar.stop()
	runner.Progress = bar.counter(total)
	return work(runner)
}

// addEvidence ends a document with what it rests on. If a page is to be written, that includes a scenario's worst run.
func addEvidence(ctx context.Context, out output, document *report.Document, runner study.Runner, base study.Base, heading string) error {
	if out.folder != "" {
		header, err := runner.Header(base.Built)
		if err != nil {
			return err
		}
		sample, err := runner.Run(ctx, base.Scenario, header.Runs)
		if err != nil {
			return err
		}
		summary := sample.Summary()
		worst, err := draw(ctx, sample, summary.WorstRun, mostDrawn)
		if err != nil {
			return err
		}
		verdict, _ := story.Verdict(&summary)
		document.Add(report.Detail{report.Heading(heading), report.Paragraph(verdict)})
		worst.addTo(document, &summary)
	}
	document.Add(story.Inputs(base.Built)...)
	return nil
}

// causeOfMiss explains the worst run.
func causeOfMiss(ctx context.Context, sample *study.Sample) ([]string, error) {
	worst, err := sample.Result(ctx, sample.WorstRun())
	if err != nil {
		return nil, err
	}
	return story.Cause(sample.Scenario(), &worst), nil
}

func judgement(good bool, err error) error {
	if err == nil && !good {
		return errBadJudgement
	}
	return err
}
