package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/scenarios"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a commented scenario to start from",
		ArgsUsage: "[NAME]",
		Description: "Writes NAME.toml, or scenario.toml, and never replaces a file. If NAME is a built-in scenario, the file\n" +
			"is a copy of it. Examples:\n\n   flinksim init orders\n   flinksim init gc-storm --out storm.toml",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "out", Usage: "write to `FILE`, or print if it is -", TakesFile: true}},
		Action: initScenario,
	}
}

func initScenario(_ context.Context, c *cli.Command) error {
	if c.NArg() > 1 {
		return badInputf("init takes at most one NAME and got %d; see flinksim init --help", c.NArg())
	}
	path := cmp.Or(c.Args().First(), "scenario")
	text := scenarios.Starter()
	if slices.Contains(scenarios.Builtins(), path) {
		var err error
		if text, err = scenarios.Source(path); err != nil {
			return err
		}
	}
	if filepath.Ext(path) != ".toml" {
		path += ".toml"
	}
	if path = cmp.Or(c.String("out"), path); path == "-" {
		_, err := c.Root().Writer.Write(text)
		return err
	}
	if err := files.Create(path, text); err != nil {
		return err
	}
	fmt.Fprintf(c.Root().Writer, "Wrote %s. Put in your job's figures, then: flinksim run %[1]s\n", path)
	return nil
}
