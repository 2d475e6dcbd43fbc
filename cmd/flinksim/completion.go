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

// offerFiles ends the library's scripts for the shells in which they offer no file once a command has printed its flags.
var offerFiles = map[string]string{
	"zsh":  "_flinksim_or_files() { _flinksim || { compset -P 1 '--*='; _files } }\ncompdef _flinksim_or_files flinksim",
	"fish": "complete -c flinksim -n 'not __fish_use_subcommand' --force-files",
}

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
	for shell, lines := range offerFiles {
		script := command.Command(shell)
		printScript := script.Action
		script.Action = func(ctx context.Context, c *cli.Command) error {
			defer fmt.Fprintf(c.Root().Writer, "\n%s\n", lines)
			return printScript(ctx, c)
		}
	}
}

// completeCommand prints a command's flags and, where one fits, the scenarios: those that are built in, and those in
// the working folder, since a shell offers files only when nothing else matches.
func completeCommand(_ context.Context, c *cli.Command) {
	if awaitsValue(c) {
		return
	}
	words := flagNames(c)
	if strings.Contains(c.ArgsUsage, "SCENARIO") || c.Name == "init" {
		local, _ := filepath.Glob("*.toml")
		// The script puts a word on the command line unquoted, so other names are left to the shell.
		local = slices.DeleteFunc(local, func(name string) bool { return shellescape.Quote(name) != name })
		words = slices.Concat(words, scenarios.Builtins(), local)
	}
	fmt.Fprintln(c.Root().Writer, strings.Join(words, "\n"))
}

// awaitsValue reports whether the last word is a flag that takes a value, which is then left to the shell.
func awaitsValue(c *cli.Command) bool {
	typed := c.Root().Args()
	return slices.ContainsFunc(c.Flags, func(flag cli.Flag) bool {
		_, isSwitch := flag.(*cli.BoolFlag)
		return !isSwitch && typed.Get(typed.Len()-1) == "--"+flag.Names()[0]
	})
}
