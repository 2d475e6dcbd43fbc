package main

import (
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/live/health"
	"github.com/flinksim/flinksim/internal/live/reading"
)

func healthCommand() *cli.Command {
	return &cli.Command{
		Name:      "health",
		Usage:     "judge whether a running job is alive, healthy and efficient",
		ArgsUsage: "URL",
		Description: "URL is a JobManager's REST address, or a reading from import --save. Every current job is judged unless\n" +
			"--job names one. Exits 1 if one falls short, and 3 if the cluster cannot be read. Examples:\n\n" +
			"   flinksim health http://localhost:8081\n   flinksim health http://localhost:8081 --job orders --require healthy",
		Flags: clusterFlags(
			&cli.StringFlag{Name: "require", Value: string(health.Efficient), Usage: "exit 1 below this `LEVEL`: alive, healthy or efficient"}),
		Action: judgeHealth,
	}
}

func judgeHealth(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "")
	if err != nil {
		return err
	}
	required := health.Level(strings.ToLower(c.String("require")))
	if !slices.Contains(health.Levels(), required) {
		return badInputf("unknown --require %q; %s", required, human.Suggest(string(required), health.Levels()))
	}
	r, err := readCluster(ctx, c, reading.Choose, true)
	if err != nil {
		return err
	}
	verdict := health.JudgeAll(r, required)
	document := verdict.Document()
	// Set here, since the command line may hold credentials.
	document.Command = "flinksim health URL"
	return judgement(verdict.Good(), out.emit(ctx, document, verdict, nil))
}
