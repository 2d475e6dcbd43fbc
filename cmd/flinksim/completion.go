package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/scenarios"
)

// describeCompletion fits the library's command in with ours.
func describeCompletion(command *cli.Command) {
	command.Hidden, command.HideHelpCommand = false, true
	command.Usage = "print the completion script for bash, zsh, fish or pwsh"
	command.Description = "Example, for ~/.bashrc:\n\n   source <(flinksim completion bash)"
	command.Action = func(_ context.Context, c *cli.Command) error {
		if !c.Args().Present() {
			return badInputf("completion takes a shell: %s", human.List(commandNames(c), "or"))
		}
		return badInputf("no completion for %q; %s", c.Args().First(), human.Suggest(c.Args().First(), commandNames(c)))
	}
}

// completeCommand prints a command's flags and, where one fits, the scenarios: those that are built in, and those in
// the working folder, since a shell offers files only when nothing else matches.
func completeCommand(_ context.Context, c *cli.Command) {
	words := flagNames(c)
	if strings.Contains(c.ArgsUsage, "SCENARIO") || c.Name == "init" {
		local, _ := filepath.Glob("*.toml")
		// The script puts a word on the command line unquoted, so other names are left to the shell.
		local = slices.DeleteFunc(local, func(name string) bool { return shellescape.Quote(name) != name })
		words = slices.Concat(words, scenarios.Builtins(), local)
	}
	fmt.Fprintln(c.Root().Writer, strings.Join(words, "\n"))
}
