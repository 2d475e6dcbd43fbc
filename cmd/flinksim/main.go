// Flinksim simulates how an Apache Flink job checkpoints, fails and recovers.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/printable"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

func commands() []*cli.Command {
	return []*cli.Command{
		runCommand(),
		compareCommand(),
		sweepCommand(),
		tuneCommand(),
		testCommand(),
		huntCommand(),
		checkCommand(),
		importCommand(),
		healthCommand(),
		alertsCommand(),
		metricsCommand(),
		packCommand(),
		listCommand(),
		initCommand(),
		schemaCommand(),
	}
}

const (
	exitBadJudgement = 1
	exitBadInput     = 2
	exitOther        = 3
)

// errBadJudgement ends a command that judges, once it has printed why the judgement is bad.
var errBadJudgement = errors.New("the judgement is bad")

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// badInput marks an error as the user's to fix. Those of scenarios and files need no mark. It keeps nil as nil.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func badInputf(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C then ends the process at once.
	context.AfterFunc(ctx, stop)
	signal.Ignore(syscall.SIGPIPE)
	// Runs leave next to nothing behind, so without a floor under the heap the collector would stop the workers every
	// few milliseconds. The pages are never touched.
	heapFloor := make([]byte, 16<<20)
	status := execute(ctx, os.Args, os.Stdout, os.Stderr)
	runtime.KeepAlive(heapFloor)
	os.Exit(status)
}

// execute runs one command line and returns its exit status. Commands print to c.Root().Writer and c.Root().ErrWriter.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	output := &checkedWriter{to: stdout}
	err := newApp(output, stderr).Run(ctx, args)
	if output.err != nil && !errors.Is(output.err, syscall.EPIPE) {
		err = fmt.Errorf("cannot print the result: %w", output.err)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errBadJudgement):
		return exitBadJudgement
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "flinksim: interrupted")
		return exitOther
	}
	fmt.Fprintln(stderr, "flinksim:", printable.Lines(err.Error()))
	if is[inputError](err) || is[*scenarios.Error](err) || is[*files.InputError](err) || is[*sim.TooBusyError](err) ||
		is[*study.InputError](err) || is[cli.ExitCoder](err) {
		return exitBadInput
	}
	return exitOther
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func newApp(stdout, stderr io.Writer) *cli.Command {
	app := &cli.Command{
		Name:      "flinksim",
		Usage:     "simulate how an Apache Flink job checkpoints, fails and recovers",
		UsageText: "flinksim COMMAND [ARGUMENTS] [FLAGS]",
		Description: "A SCENARIO is a TOML file or the name of a built-in one. To begin:\n\n" +
			"   flinksim run nightly-maintenance\n   flinksim init job.toml",
		Version:      version(),
		Commands:     commands(),
		Writer:       stdout,
		ErrWriter:    stderr,
		Action:       noCommand,
		OnUsageError: usageError,
		// The default handler would exit by itself, with statuses of its own.
		ExitErrHandler:                  func(context.Context, *cli.Command, error) {},
		ConfigureShellCompletionCommand: describeCompletion,
	}
	for _, command := range app.Commands {
		command.ShellComplete, command.DisableSliceFlagSeparator = completeCommand, true
		if command.ArgsUsage == "" {
			command.ArgValidator = noArguments
		}
		// Otherwise a scenario named "help" or "h" could not be run.
		command.HideHelpCommand = true
	}
	return app
}

func noCommand(_ context.Context, c *cli.Command) error {
	if !c.Args().Present() {
		return cli.ShowRootCommandHelp(c)
	}
	return badInputf("unknown command %q; %s", c.Args().First(), human.Suggest(c.Args().First(), commandNames(c)))
}

func commandNames(c *cli.Command) (names []string) {
	for _, command := range c.VisibleCommands() {
		names = append(names, command.Name)
	}
	return names
}

func noArguments(ctx context.Context, c *cli.Command) error {
	if c.Args().Present() {
		return usageError(ctx, c, fmt.Errorf("%s takes no arguments", c.Name), true)
	}
	return nil
}

func usageError(_ context.Context, c *cli.Command, err error, isSubcommand bool) error {
	if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown && isSubcommand {
		return badInputf("%s has no flag --%s; %s", c.Name, name, human.Suggest("--"+name, flagNames(c)))
	}
	if name, bare := strings.CutPrefix(err.Error(), "flag needs an argument: "); bare {
		err = fmt.Errorf("%s needs a value", name)
	}
	if found := regexp.MustCompile(`^invalid value (".*") for flag -([\w-]+): `).FindStringSubmatch(err.Error()); found != nil {
		err = fmt.Errorf("--%s cannot be %s", found[2], found[1])
	}
	return badInputf("%w; see %s --help", err, c.FullName())
}

// release is set by make, which names the commit even where Go is told not to stamp it.
var release string

func version() string {
	stamped := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(build.Main.Version, stamped)
	}
	return fmt.Sprintf("%s, %s, %s/%s", cmp.Or(release, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// checkedWriter keeps its first error to itself and drops what follows, so that a command whose reader has gone, as
// with "| head", still writes its files and gives its judgement.
type checkedWriter struct {
	to  io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	if w.err == nil {
		_, w.err = w.to.Write(p)
	}
	return len(p), nil
}
