package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/printable"
	"github.com/flinksim/flinksim/internal/report"
	"github.com/flinksim/flinksim/scenarios"
)

// format is how a command prints its answer.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatCSV      format = "csv"
	formatMarkdown format = "markdown"
)

// formatFlags are --json and --format, followed by a command's own.
func formatFlags(own ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.BoolFlag{Name: "json", Usage: "short for --format json", HideDefault: true},
		&cli.StringFlag{Name: "format", Usage: "print as `FORMAT`: text, json, csv or markdown", DefaultText: string(formatText)},
	}, own...)
}

// folderFlag names the report's folder. It is --out, or --report for a command whose --out is a file.
func folderFlag(name string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: "write " + report.PageName + " and the plots into `DIR`", TakesFile: true}
}

// output is where a command's answer goes.
type output struct {
	c      *cli.Command
	format format
	// folder is empty if no report is to be written. folderFlag is the name of the flag that sets it.
	folder, folderFlag string
}

// newOutput reads [formatFlags], and the [folderFlag] of that name unless it is empty. Call it before long work.
func newOutput(c *cli.Command, folderFlag string) (output, error) {
	o := output{c, format(strings.ToLower(c.String("format"))), c.String(folderFlag), folderFlag}
	if c.Bool("json") {
		if o.format != "" && o.format != formatJSON {
			return o, badInputf("--json and --format %s contradict each other; give one", o.format)
		}
		o.format = formatJSON
	}
	o.format = cmp.Or(o.format, formatText)
	formats := []string{string(formatText), string(formatJSON), string(formatCSV), string(formatMarkdown)}
	if !slices.Contains(formats, string(o.format)) {
		return o, badInputf("unknown --format %q; %s", o.format, human.Suggest(string(o.format), formats))
	}
	if info, err := os.Stat(o.folder); err == nil && !info.IsDir() {
		return o, badInputf("--%s %s is a file; name a folder", folderFlag, o.folder)
	}
	return o, o.checkTargets(nil)
}

// needsDocument is false when [output.emit] will use the JSON alone.
func (o output) needsDocument() bool { return o.format != formatJSON || o.folder != "" }

// emit prints the document, or data as JSON, and writes the report if there is a folder. It replaces none of inputs.
func (o output) emit[Data any](ctx context.Context, document *report.Document, data Data, inputs []string) error {
	if o.needsDocument() && document.Command == "" {
		document.Command = o.commandLine()
	}
	var err error
	switch stdout := o.c.Root().Writer; o.format {
	case formatText:
		err = document.WriteText(stdout)
	case formatCSV:
		err = document.WriteCSV(stdout)
	case formatMarkdown:
		err = document.WriteMarkdown(stdout)
	case formatJSON:
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(data)
	}
	if err != nil || o.folder == "" {
		return err
	}
	return o.writeFolder(ctx, document, inputs)
}

func (o output) writeFolder(ctx context.Context, document *report.Document, inputs []string) error {
	all, missing, err := document.Files()
	if err != nil {
		return err
	}
	backups, err := files.ReplaceSet(ctx, o.folder, all, inputs)
	for _, backup := range backups {
		fmt.Fprintf(o.c.Root().ErrWriter, "flinksim: warning: a file that may be your work was in the report's way, and is now %s\n",
			printable.Line(backup))
	}
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		fmt.Fprintf(o.c.Root().ErrWriter, "flinksim: warning: no installed font has %q, so the PNG files show boxes instead; "+
			"the SVG files and the page are whole. For Chinese, install a font such as Noto Sans CJK\n", string(missing))
	}
	where := printable.Line(filepath.Join(o.folder, report.PageName))
	if len(document.Figures()) > 0 {
		where += ", with its plots beside it as SVG and PNG"
	}
	switch o.format {
	case formatText:
		fmt.Fprintln(o.c.Root().Writer, "\nReport:", where)
	case formatCSV, formatMarkdown:
		fmt.Fprintln(o.c.Root().ErrWriter, "Report:", where)
	case formatJSON:
	}
	return nil
}

// commandLine returns the command, quoted for a POSIX shell, without credentials and without the flags that cannot
// change its result.
func (o output) commandLine() string {
	var flags []string
	for _, flag := range o.c.Flags {
		name := flag.Names()[0]
		if !o.c.IsSet(name) || slices.Contains([]string{"json", "format", "workers", o.folderFlag}, name) {
			continue
		}
		switch flag.(type) {
		case *cli.BoolFlag:
			if o.c.Bool(name) {
				flags = append(flags, "--"+name)
			}
		case *cli.StringSliceFlag:
			for _, value := range o.c.StringSlice(name) {
				flags = append(flags, "--"+name, value)
			}
		default:
			flags = append(flags, "--"+name, fmt.Sprint(o.c.Value(name)))
		}
	}
	start, arguments := []string{"flinksim", o.c.Name}, o.c.Args().Slice()
	words := slices.Concat(start, arguments, flags)
	if slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "-") }) {
		words = slices.Concat(start, flags, []string{"--"}, arguments)
	}
	for i, word := range words {
		words[i] = withoutCredentials(word)
	}
	return shellescape.QuoteCommand(words)
}

func withoutCredentials(word string) string {
	if address, err := url.Parse(word); err == nil && address.Host != "" {
		address.User, address.RawQuery = nil, ""
		return address.String()
	}
	if key, value, found := strings.Cut(word, "="); found && (scenarios.Override{Path: strings.TrimSpace(key), Value: value}).Sensitive() {
		return key + "=hidden"
	}
	return word
}
