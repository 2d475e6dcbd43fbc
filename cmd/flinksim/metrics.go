package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/monitor/series"
	"github.com/flinksim/flinksim/internal/printable"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
)

const (
	maxExport = 4 * model.GB
	// leadIn is how much of the time before the run is exported, so that a dashboard's rates have a value at its start.
	leadIn = 15 * time.Minute
	// headBlock is the recent time that Prometheus still holds in memory, and that is not safe to backfill.
	headBlock = 3 * time.Hour
)

func metricsCommand() *cli.Command {
	return &cli.Command{
		Name:      "metrics",
		Usage:     "export a run as the series of Flink's Prometheus reporter, to view in your own dashboards",
		ArgsUsage: "SCENARIO",
		Description: "Writes OpenMetrics, for \"promtool tsdb create-blocks-from openmetrics FILE DIR\". Examples:\n\n" +
			"   flinksim metrics nightly-maintenance --out night.om\n" +
			"   flinksim metrics job.toml --match '{__name__=~\"flink_jobmanager.*\"}' --from 2h --to 3h",
		Flags: scrapeFlags(
			&cli.StringFlag{Name: "out", TakesFile: true, Usage: "write to `FILE`", DefaultText: "standard output"},
			&cli.StringSliceFlag{Name: "match", Usage: "export only the series of this `SELECTOR`; repeatable"},
			&cli.StringFlag{Name: "from", Usage: "begin at this `TIME` of the run", DefaultText: "15 minutes before it"},
			&cli.StringFlag{Name: "to", Usage: "end at this `TIME` of the run", DefaultText: "its end"},
			&cli.StringFlag{Name: "start", Usage: "give time 0 this `DATE`, as in 2026-03-01T00:00:00Z",
				DefaultText: "the last midnight, UTC, that puts the run 3 hours in the past"},
			&cli.BoolFlag{Name: "list", HideDefault: true, Usage: "only list the names of the scenario's metrics"}),
		Action: exportMetrics,
	}
}

func exportMetrics(ctx context.Context, c *cli.Command) error {
	_, built, err := onlyScenario(c)
	if err != nil {
		return err
	}
	if c.Bool("list") {
		for _, metric := range series.Simulated(built.Scenario) {
			fmt.Fprintln(c.Root().Writer, metric.Name)
		}
		return nil
	}
	export, start, err := chooseExport(ctx, c, built)
	if err != nil {
		return err
	}
	samples := 0
	write := func(w io.Writer) (err error) {
		samples, err = export.Write(ctx, w)
		return err
	}
	path := c.String("out")
	if path == "" || path == "-" {
		return write(c.Root().Writer)
	}
	if err := files.Stream(path, built.Inputs, write); err != nil {
		return err
	}
	fmt.Fprintf(c.Root().Writer, "Wrote %s to %s. Time 0 is %s. Load them with:\n\n   promtool tsdb create-blocks-from openmetrics %[2]s data\n",
		human.Plural(samples, "sample"), printable.Line(path), start.Format(time.RFC3339))
	return nil
}

func chooseExport(ctx context.Context, c *cli.Command, built *scenarios.Built) (*series.Export, time.Time, error) {
	var errs [4]error
	var options series.Options
	from, to := -leadIn, model.Never
	options, errs[0] = scrapeOptions(c, built)
	options.Start, errs[1] = startDate(c, built.Scenario.Duration)
	if c.IsSet("from") {
		from, errs[2] = durationOf(c, "from", 0, built.Scenario.Duration)
	}
	if c.IsSet("to") {
		to, errs[3] = durationOf(c, "to", max(0, from), model.Never)
	}
	result, err := tracedRun(ctx, c, built)
	if err := errors.Join(append(errs[:], err)...); err != nil {
		return nil, options.Start, err
	}
	store, err := series.New(ctx, built.Scenario, result.Trace, options)
	if err != nil {
		return nil, options.Start, err
	}
	export, err := store.Export(c.StringSlice("match"), from, to, maxExport)
	return export, options.Start, badInput(err)
}

func startDate(c *cli.Command, duration time.Duration) (time.Time, error) {
	if !c.IsSet("start") {
		return time.Now().UTC().Add(-duration - headBlock).Truncate(24 * time.Hour), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if start, err := time.Parse(layout, c.String("start")); err == nil && start.Year() > 1970 && start.Year() < 2200 {
			return start, nil
		}
	}
	return time.Time{}, badInputf("--start must be a date after 1970 such as 2026-03-01 or 2026-03-01T02:00:00Z, not %q", c.String("start"))
}
