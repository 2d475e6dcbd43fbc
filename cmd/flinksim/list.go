package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/scenarios"
)

func listCommand() *cli.Command {
	return &cli.Command{
		Name:        "list",
		Usage:       "name the built-in scenarios",
		Description: "Example:\n\n   flinksim list",
		Action:      listScenarios,
	}
}

func listScenarios(_ context.Context, c *cli.Command) error {
	table := tabwriter.NewWriter(c.Root().Writer, 0, 0, 2, ' ', 0)
	for _, name := range scenarios.Builtins() {
		file, err := scenarios.Builtin(name)
		if err != nil {
			return err
		}
		description, err := file.Get("description")
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", name, description.Text)
	}
	return table.Flush()
}
