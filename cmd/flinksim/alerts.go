package main

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/monitor"
	"github.com/flinksim/flinksim/internal/monitor/pack"
	"github.com/flinksim/flinksim/internal/monitor/routing"
	"github.com/flinksim/flinksim/internal/monitor/rules"
	"github.com/flinksim/flinksim/internal/monitor/series"
	"github.com/flinksim/flinksim/internal/monitor/summary"
	"github.com/flinksim/flinksim/internal/monitor/trouble"
	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

func alertsCommand() *cli.Command {
	return &cli.Command{
		Name:      "alerts",
		Usage:     "rehearse Prometheus alert rules on a simulated incident: who is paged, and when",
		ArgsUsage: "SCENARIO...",
		Description: "Exits 1 if a spell of trouble is missed, a page comes while nothing is wrong, or a rule can never work.\n" +
			"Nothing is ever sent. Examples:\n\n" +
			"   flinksim alerts nightly-maintenance\n" +
			"   flinksim alerts job.toml --rules rules.yml --label namespace=prod --alertmanager alertmanager.yml --out report",
		Flags: scrapeFlags(formatFlags(folderFlag("out"),
			&cli.StringSliceFlag{Name: "rules", TakesFile: true, DefaultText: "the scenario's alert_rules, or the pack",
				Usage: "evaluate the rule `FILE`, plain or a PrometheusRule; repeatable"},
			&cli.StringFlag{Name: "alertmanager", TakesFile: true, Usage: "route the alerts by this configuration `FILE`"},
			durationFlag("evaluation-interval", series.DefaultInterval, "evaluate groups without an interval of their own every `DURATION`"),
			durationFlag("tolerate", trouble.DefaultTolerance, "a spell of up to this `DURATION` needs no page"))...),
		Action: rehearseAlerts,
	}
}

func rehearseAlerts(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "out")
	if err != nil {
		return err
	}
	if !c.Args().Present() {
		return badInputf("alerts takes at least one SCENARIO; see flinksim alerts --help")
	}
	inputs := append(c.StringSlice("rules"), c.String("alertmanager"))
	var all []*monitor.Rehearsal
	var built *scenarios.Built
	for _, name := range c.Args().Slice() {
		file, err := loadScenario(c, name)
		if err != nil {
			return err
		}
		if built, err = file.Build(); err != nil {
			return err
		}
		rehearsal, err := rehearse(ctx, c, built)
		if err != nil {
			return err
		}
		all, inputs = append(all, rehearsal), append(inputs, built.Inputs...)
	}
	document := summary.Document(all)
	if len(all) == 1 {
		document.Add(story.Inputs(built)...)
		err = out.emit(ctx, document, summary.JSON(all[0]), inputs)
	} else {
		err = out.emit(ctx, document, summary.JSONOfSeveral(all), inputs)
	}
	if err == nil && slices.ContainsFunc(all, func(r *monitor.Rehearsal) bool { return !r.Passed() }) {
		return errBadJudgement
	}
	return err
}

func rehearse(ctx context.Context, c *cli.Command, built *scenarios.Built) (*monitor.Rehearsal, error) {
	setup, err := monitoringSetup(c, built)
	if err != nil {
		return nil, err
	}
	bar := startProgress(c, "rules")
	defer bar.stop()
	setup.Evaluation.Workers, setup.Evaluation.Progress = runtime.GOMAXPROCS(0), bar.update
	result, err := tracedRun(ctx, c, built)
	if err != nil {
		return nil, err
	}
	return setup.Rehearse(ctx, built.Scenario, &result)
}

func monitoringSetup(c *cli.Command, built *scenarios.Built) (monitor.Setup, error) {
	var setup monitor.Setup
	var errs [5]error
	switch {
	case c.IsSet("rules"):
		setup.Rules, errs[0] = rules.Read(c.StringSlice("rules")...)
	case built.AlertRules != "":
		setup.Rules, errs[0] = rules.Read(built.AlertRules)
	default:
		setup.Rules, errs[0] = pack.Rules()
	}
	if c.IsSet("alertmanager") {
		setup.Alertmanager, errs[1] = routing.Read(c.String("alertmanager"))
	}
	setup.Scrape, errs[2] = scrapeOptions(c, built)
	setup.Evaluation.Interval, errs[3] = durationOf(c, "evaluation-interval", time.Second, time.Hour)
	setup.Tolerance, errs[4] = durationOf(c, "tolerate", 0, model.Never)
	return setup, errors.Join(errs[:]...)
}

// scrapeFlags are [scenarioFlags] with those that [scrapeOptions] and [tracedRun] read, followed by a command's own.
func scrapeFlags(own ...cli.Flag) []cli.Flag {
	return append(scenarioFlags(
		&cli.UintFlag{Name: "run", Config: decimal, Usage: "take the run of this `NUMBER`; each meets other random faults"},
		durationFlag("scrape-interval", series.DefaultInterval, "scrape every `DURATION`"),
		&cli.StringSliceFlag{Name: "label", Usage: "add `NAME=VALUE` to every series, or set job or job_name; repeatable"},
		&cli.BoolFlag{Name: "cluster-exits", HideDefault: true, Usage: "the JobManager exits when the job ends, as in a plain application cluster"},
	), own...)
}

func scrapeOptions(c *cli.Command, built *scenarios.Built) (series.Options, error) {
	interval, err := durationOf(c, "scrape-interval", time.Second, 5*time.Minute)
	options := series.Options{Interval: interval, Labels: map[string]string{}, ClusterExits: c.Bool("cluster-exits")}
	maps.Copy(options.Labels, built.AlertLabels)
	for _, pair := range c.StringSlice("label") {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return options, badInputf("--label takes NAME=VALUE, not %q", pair)
		}
		options.Labels[strings.TrimSpace(name)] = value
	}
	return options, errors.Join(err, badInput(options.Check()))
}

func tracedRun(ctx context.Context, c *cli.Command, built *scenarios.Built) (sim.Result, error) {
	if c.Uint("run") >= study.MaxRuns {
		return sim.Result{}, badInputf("--run must be below %s", human.Count(study.MaxRuns))
	}
	return sim.New(built.Scenario).Trace(ctx, int(c.Uint("run")))
}

// durationFlag takes a duration as scenarios write it.
func durationFlag(name string, value time.Duration, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Value: scenarios.Duration.Format(value.Seconds()), Usage: usage}
}

func durationOf(c *cli.Command, flag string, least, most time.Duration) (time.Duration, error) {
	seconds, err := scenarios.Duration.Parse(c.String(flag))
	if err != nil {
		return 0, badInputf("--%s: %w", flag, err)
	}
	d := model.Seconds(seconds).Truncate(time.Millisecond)
	if d < least || d > most {
		return 0, badInputf("--%s must be from %s to %s, not %s", flag, human.Duration(least), human.Duration(most), human.Duration(d))
	}
	return d, nil
}
