package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/studies"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/sweep"
)

func sweepCommand() *cli.Command {
	return &cli.Command{
		Name:      "sweep",
		Usage:     "vary inputs over a grid, find the edge at which [expect] stops holding, or rank the assumed inputs",
		ArgsUsage: "SCENARIO",
		Description: "The path \"parallelism\" scales the whole job, and the cluster with it. Examples:\n\n" +
			"   flinksim sweep gc-storm --vary flink.heartbeat.timeout=30s,50s,2min\n" +
			"   flinksim sweep job.toml --vary parallelism=8..32:4 --vary flink.execution.checkpointing.interval=15s..4min:x2 --out report\n" +
			"   flinksim sweep job.toml --edge operator.orders.source.rate\n" +
			"   flinksim sweep job.toml --rank",
		Flags: decisionFlags(folderFlag("out"),
			varyFlag("try each of `PATH=A,B,C`, or of a range FROM..TO, FROM..TO:STEP or FROM..TO:xFACTOR; repeatable"),
			&cli.StringFlag{Name: "edge", Usage: "find how far `PATH`, or PATH=FROM..TO, can go while [expect] holds"},
			&cli.BoolFlag{Name: "rank", HideDefault: true, Usage: "rank the assumed inputs by how much they move the verdict"},
			&cli.StringSliceFlag{Name: "measure", Config: cli.StringConfig{TrimSpace: true}, Usage: "show `METRIC.STATISTIC`; repeatable", DefaultText: "those of [expect], and the usual ones"}),
		Action: sweepScenario,
	}
}

func varyFlag(usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: "vary", Usage: usage}
}

func variedAxes(c *cli.Command, base study.Base) ([]sweep.Axis, error) {
	var axes []sweep.Axis
	for _, text := range c.StringSlice("vary") {
		axis, err := sweep.ParseAxis(base, text)
		if err != nil {
			return nil, err
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

func sweepScenario(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "out")
	if err != nil {
		return err
	}
	s, err := onlySubject(c)
	if err != nil {
		return err
	}
	measures, err := shownMeasures(c, &s)
	if err != nil {
		return err
	}
	switch vary, edge, rank := c.IsSet("vary"), c.IsSet("edge"), c.Bool("rank"); {
	case vary && !edge && !rank:
		return sweepGrid(ctx, out, s, measures)
	case edge && !vary && !rank:
		return answerSweep(ctx, out, s, 0, studies.Edge, func(runner study.Runner) (*sweep.Edge, error) {
			return sweep.FindEdge(ctx, runner, s.Base, c.String("edge"), measures)
		})
	case rank && !vary && !edge:
		return answerSweep(ctx, out, s, 0, studies.Ranking, func(runner study.Runner) (*sweep.Ranking, error) {
			return sweep.Rank(ctx, runner, s.Base, measures)
		})
	}
	return badInputf("sweep takes one of --vary PATH=A,B,C, --edge PATH and --rank; see %s --help", c.FullName())
}

// shownMeasures also has the subject evaluate its alert rules, if a measure needs them.
func shownMeasures(c *cli.Command, s *subject) ([]study.Measure, error) {
	if !c.IsSet("measure") {
		return study.Measures(s.Expect), nil
	}
	var measures []study.Measure
	for _, name := range c.StringSlice("measure") {
		measure, err := study.ParseMeasure(name)
		if err == nil && study.NeedsAlerts(measure.Metric) {
			if s.runner.Observe, err = studyObserver(s.Built); s.runner.Observe == nil {
				err = badInputf("--measure %s needs alert rules; set alert_rules in the scenario, or give --rules FILE", name)
			}
		}
		if err != nil {
			return nil, err
		}
		measures = append(measures, measure)
	}
	return measures, nil
}

func sweepGrid(ctx context.Context, out output, s subject, measures []study.Measure) error {
	axes, err := variedAxes(out.c, s.Base)
	if err != nil {
		return err
	}
	points, err := sweep.Size(axes)
	if err != nil {
		return err
	}
	header, err := s.runner.Header(s.Built)
	if err != nil {
		return err
	}
	return answerSweep(ctx, out, s, points*header.Runs, studies.Sweep, func(runner study.Runner) (*sweep.Grid, error) {
		return sweep.Run(ctx, runner, s.Base, axes, measures)
	})
}

func answerSweep[T any](ctx context.Context, out output, s subject, runs int, tell func(T) *report.Document, work func(study.Runner) (T, error)) error {
	result, err := withProgress(out.c, s.runner, runs, work)
	if err != nil {
		return err
	}
	var document *report.Document
	if out.needsDocument() {
		document = tell(result)
		if err := addEvidence(ctx, out, document, s.runner, s.Base, "In detail: the scenario as it is"); err != nil {
			return err
		}
	}
	return out.emit(ctx, document, result, s.Inputs)
}
