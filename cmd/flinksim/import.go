package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/live/importer"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/internal/report"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "write a scenario from a running job",
		ArgsUsage: "URL",
		Description: "URL is a JobManager's REST address, which is sent GET requests only, or a reading from --save. Examples:\n\n" +
			"   flinksim import http://localhost:8081 --out job.toml\n" +
			"   flinksim import http://localhost:8081 --save reading.json\n   flinksim import reading.json --job orders --out job.toml",
		Flags: clusterFlags(
			&cli.StringFlag{Name: "out", Usage: "write the scenario to `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "save", Usage: "write what was read to `FILE`, to import or judge elsewhere", TakesFile: true}),
		Action: importJob,
	}
}

func importJob(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "")
	if err != nil {
		return err
	}
	path, saved, inputs := c.String("out"), c.String("save"), clusterInputs(c)
	given := slices.DeleteFunc([]string{"out", "save"}, func(flag string) bool { return c.String(flag) == "" })
	if len(given) == 0 {
		return badInputf("import needs --out FILE for the scenario, or --save FILE for the reading")
	}
	if err := out.checkTargets(inputs, given...); err != nil {
		return err
	}
	if err := checkUnedited(path); err != nil {
		return err
	}
	choose := reading.ChooseOne
	if path == "" {
		choose = reading.Choose
	}
	r, err := readCluster(ctx, c, choose, false)
	if err != nil {
		return err
	}
	if saved != "" {
		if err := saveReading(r, saved, inputs); err != nil {
			return err
		}
		inputs = append(inputs, saved)
	}
	// The command is set here, since the command line may hold credentials.
	const command = "flinksim import URL"
	if path == "" {
		verdict := fmt.Sprintf("Saved a reading of %s in %s.", human.Plural(len(r.Jobs), "job"), saved)
		return out.emit(ctx, &report.Document{Title: "import", Verdict: verdict, Command: command}, r, nil)
	}
	imported, err := importer.From(ctx, r, &r.Jobs[0])
	if err != nil {
		return badInput(err)
	}
	if err := files.Write(path, imported.Text, inputs); err != nil {
		return err
	}
	document := imported.Document(path)
	document.Command = command
	return out.emit(ctx, document, imported.Summary(), nil)
}

// checkUnedited protects an earlier import, which users go on to edit.
func checkUnedited(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // There is nothing to lose.
	}
	const largest = 1 << 20
	if text, err := files.ReadText(path, largest); err == nil && importer.Unedited(text) {
		return nil
	}
	return badInputf("%s: holds work that an import did not write; name another file, or remove it first", path)
}

func saveReading(r *reading.Reading, path string, inputs []string) error {
	text, err := r.Encode()
	if err != nil {
		return err
	}
	return files.Write(path, text, inputs)
}
