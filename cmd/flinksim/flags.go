package main

import (
	"context"
	"runtime"
	"slices"
	"strconv"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
)

const maxWorkers = 4096

// decimal keeps 010 from being eight.
var decimal = cli.IntegerConfig{Base: 10}

// scenarioFlags are the flags that [loadScenario] reads, followed by a command's own.
func scenarioFlags(own ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringSliceFlag{Name: "set", Usage: "override `PATH=VALUE`, as in flink.heartbeat.timeout=120s; repeatable"},
		&cli.StringFlag{Name: "variant", Usage: "start from the scenario's variant of this `NAME`"},
		&cli.Uint64Flag{Name: "seed", Config: decimal, Usage: "draw everything random from seed `N`", DefaultText: "the scenario's"},
	}, own...)
}

// studyFlags are [scenarioFlags] with --runs and --workers, followed by a command's own.
func studyFlags(own ...cli.Flag) []cli.Flag {
	return append(scenarioFlags(
		&cli.IntFlag{Name: "runs", Config: decimal, Usage: "simulate `N` runs", DefaultText: "the scenario's, or the command's own",
			Action: within("runs", study.MaxRuns)},
		&cli.IntFlag{Name: "workers", Config: decimal, Value: runtime.GOMAXPROCS(0), Usage: "use `N` cores; the result is the same",
			DefaultText: "all", Action: within("workers", maxWorkers)},
	), own...)
}

func within(flag string, most int) func(context.Context, *cli.Command, int) error {
	return func(_ context.Context, _ *cli.Command, n int) error {
		if n < 1 || n > most {
			return badInputf("--%s must be from 1 to %s, not %d", flag, human.Count(most), n)
		}
		return nil
	}
}

// oneArgument returns the only argument of a command, which its ArgsUsage names.
func oneArgument(c *cli.Command) (string, error) {
	if c.NArg() != 1 {
		return "", badInputf("%s takes one %s and got %d; see %s --help", c.Name, c.ArgsUsage, c.NArg(), c.FullName())
	}
	return c.Args().First(), nil
}

// loadScenario reads a scenario and applies --variant, --set, --seed and --runs, in that order. So Built.Runs is the
// number of runs to make, or 0 if the command is to choose.
func loadScenario(c *cli.Command, nameOrPath string) (*scenarios.File, error) {
	file, err := scenarios.Load(nameOrPath)
	if err != nil {
		return nil, err
	}
	if c.IsSet("variant") {
		if file, err = file.Variant(c.String("variant")); err != nil {
			return nil, err
		}
	}
	var overrides []scenarios.Override
	for _, text := range c.StringSlice("set") {
		override, err := scenarios.ParseOverride(text)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, override)
	}
	if c.IsSet("seed") {
		overrides = append(overrides, scenarios.Override{Path: "seed", Value: strconv.FormatUint(c.Uint64("seed"), 10)})
	}
	if c.IsSet("runs") {
		overrides = append(overrides, scenarios.Override{Path: "runs", Value: strconv.Itoa(c.Int("runs"))})
	}
	return file.With(overrides...)
}

// onlyScenario is [loadScenario] and Build for a command whose one argument is a SCENARIO.
func onlyScenario(c *cli.Command) (*scenarios.File, *scenarios.Built, error) {
	name, err := oneArgument(c)
	if err != nil {
		return nil, nil, err
	}
	file, err := loadScenario(c, name)
	if err != nil {
		return nil, nil, err
	}
	built, err := file.Build()
	return file, built, err
}

func flagNames(c *cli.Command) (names []string) {
	for _, flag := range c.Flags {
		names = append(names, "--"+flag.Names()[0])
	}
	slices.Sort(names)
	return names
}
