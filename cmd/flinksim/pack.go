package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/monitor/pack"
	"github.com/flinksim/flinksim/internal/printable"
)

const defaultPackFolder = "flink-monitoring"

func packCommand() *cli.Command {
	return &cli.Command{
		Name:        "pack",
		Usage:       "write alert rules, an Alertmanager route and a Grafana dashboard for Flink",
		Description: "It never replaces a file. Example:\n\n   flinksim pack --out monitoring",
		Flags:       []cli.Flag{&cli.StringFlag{Name: "out", TakesFile: true, Usage: "write into `DIR`", DefaultText: defaultPackFolder}},
		Action:      writePack,
	}
}

func writePack(_ context.Context, c *cli.Command) error {
	folder := cmp.Or(c.String("out"), defaultPackFolder)
	if info, err := os.Stat(folder); err == nil && !info.IsDir() {
		return badInputf("--out %s is a file; name a folder", folder)
	}
	// A team's own alertmanager.yml may be there, and then nothing is written at all.
	for _, file := range pack.Files() {
		if _, err := os.Lstat(filepath.Join(folder, file.Name)); err == nil {
			return badInputf("%s already exists; name another folder with --out", filepath.Join(folder, file.Name))
		}
	}
	if err := createAll(folder, pack.Files()); err != nil {
		return err
	}
	for _, file := range pack.Files() {
		path := filepath.Join(folder, file.Name)
		fmt.Fprintf(c.Root().Writer, "Wrote %s: %s.\n", printable.Line(path), file.Purpose)
	}
	fmt.Fprintln(c.Root().Writer, "\nErrors that a job swallows show in no Flink metric, so these rules cannot see them.")
	return nil
}

// createAll writes every file or none, since a part that was left would make the next try refuse.
func createAll(folder string, all []pack.File) error {
	for i, file := range all {
		if err := files.Create(filepath.Join(folder, file.Name), []byte(file.Text)); err != nil {
			for _, written := range all[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(folder, written.Name)))
			}
			return err
		}
	}
	return nil
}
