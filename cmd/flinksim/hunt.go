package main

import (
	"context"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/internal/report/studies"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/hunt"
)

func huntCommand() *cli.Command {
	return &cli.Command{
		Name:      "hunt",
		Usage:     "generate fault sequences, and exit 1 with a small one that breaks [expect]",
		ArgsUsage: "SCENARIO",
		Description: "The generated faults take the place of the scenario's own. Examples:\n\n" +
			"   flinksim hunt nightly-maintenance\n" +
			"   flinksim hunt job.toml --kinds exception,taskmanager-loss --faults 2 --longest 1min --out found.toml",
		Flags: decisionFlags(folderFlag("report"),
			&cli.StringFlag{Name: "out", TakesFile: true, Usage: "write the scenario that misses to `FILE`"},
			&cli.StringFlag{Name: "kinds", Usage: "generate only these `KINDS` of fault, separated by commas", DefaultText: "eight common ones, and the scenario's own"},
			&cli.IntFlag{Name: "faults", Config: decimal, Value: 3, Usage: "put up to `N` faults in a sequence", Action: within("faults", hunt.MaxFaults)},
			&cli.StringFlag{Name: "longest", Usage: "let a fault last up to `DURATION`", DefaultText: "5min, or the scenario's longest"},
			&cli.StringFlag{Name: "within", Usage: "make every fault due within `DURATION` of the start", DefaultText: "a quarter of the scenario"},
			&cli.IntFlag{Name: "tries", Config: decimal, Value: 1000, Usage: "try up to `N` sequences", Action: within("tries", hunt.MaxTries)}),
		Action: huntScenario,
	}
}

func huntScenario(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "report")
	if err != nil {
		return err
	}
	s, err := onlySubject(c)
	if err != nil {
		return err
	}
	bounds, err := huntBounds(c)
	if err == nil {
		err = out.checkTargets(s.Inputs, "out")
	}
	if err != nil {
		return err
	}
	result, err := withProgress(c, s.runner, 0, func(runner study.Runner) (*hunt.Result, error) {
		return hunt.Find(ctx, runner, s.File, bounds)
	})
	if err != nil {
		return err
	}
	return tellHunt(ctx, out, s, result)
}

func tellHunt(ctx context.Context, out output, s subject, result *hunt.Result) (err error) {
	shown, heading := s.Base, "In detail: the scenario with its own faults"
	var cause []string
	if found := result.Found; found != nil {
		shown, heading = found.Base, "In detail: what was found"
		if cause, err = causeOfMiss(ctx, found.Sample); err != nil {
			return err
		}
	}
	answer := studies.NewHunt(s.Base, result, cause)
	document := answer.Document()
	path, writes := out.c.String("out"), out.c.IsSet("out") && answer.Found
	if writes {
		document.Add(report.Brief{report.Paragraph("Wrote " + path + ", on which flinksim test fails.")})
	}
	err = addEvidence(ctx, out, document, s.runner, shown, heading)
	if err == nil && writes {
		err = shown.File.Save(path, answer.Comments(), s.Inputs...)
	}
	if err != nil {
		return err
	}
	return judgement(!answer.Found, out.emit(ctx, document, answer, s.Inputs))
}

func huntBounds(c *cli.Command) (hunt.Bounds, error) {
	bounds := hunt.Bounds{Faults: c.Int("faults"), Tries: c.Int("tries")}
	for kind := range strings.FieldsSeq(strings.ReplaceAll(c.String("kinds"), ",", " ")) {
		bounds.Kinds = append(bounds.Kinds, model.FaultKind(strings.ToLower(kind)))
	}
	var err error
	if bounds.Longest, err = lengthFlag(c, "longest"); err == nil {
		bounds.Within, err = lengthFlag(c, "within")
	}
	return bounds, err
}

// lengthFlag reads a duration as scenarios write it. It is 0 if the flag is not given.
func lengthFlag(c *cli.Command, flag string) (time.Duration, error) {
	if !c.IsSet(flag) {
		return 0, nil
	}
	seconds, err := scenarios.Duration.Parse(c.String(flag))
	if err != nil || seconds <= 0 {
		return 0, badInputf("--%s must be a length of time above 0, such as 90s or 5min, not %q", flag, c.String(flag))
	}
	return model.Seconds(seconds).Round(time.Microsecond), nil
}
