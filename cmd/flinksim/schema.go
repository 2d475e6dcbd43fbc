package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/scenarios"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print a JSON Schema of scenario files, for editors",
		Description: "Editors that use Taplo read it if a scenario begins with \"#:schema ./flinksim.schema.json\". Example:\n\n" +
			"   flinksim schema > flinksim.schema.json",
		Action: func(_ context.Context, c *cli.Command) error {
			_, err := c.Root().Writer.Write(scenarios.Schema())
			return err
		},
	}
}
