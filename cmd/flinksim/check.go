package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/flinkconf"
	"github.com/flinksim/flinksim/internal/lint"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/scenarios"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "find mistakes and risks in a Flink configuration or a scenario",
		ArgsUsage: "FILE",
		Description: "FILE is a flink-conf.yaml, a config.yaml, a FlinkDeployment, a ConfigMap, a compose file, an SQL script or a\n" +
			"scenario. Exits 1 if there is an error or a warning. Examples:\n\n" +
			"   flinksim check nightly-maintenance\n   flinksim check conf/config.yaml --flink-version 1.20",
		Flags: formatFlags(scenarioFlags(
			&cli.StringFlag{Name: "flink-version", Usage: "read FILE as Flink `VERSION` does: 1.18, 1.20 or 2.2",
				DefaultText: "the file's, or " + options.DefaultVersion.String()},
			&cli.BoolFlag{Name: "all", Usage: "list every modelled setting, not only the main ones and those set", HideDefault: true},
		)...),
		Action: check,
	}
}

func check(ctx context.Context, c *cli.Command) error {
	out, err := newOutput(c, "")
	if err != nil {
		return err
	}
	name, err := oneArgument(c)
	if err != nil {
		return err
	}
	var version model.Version
	if c.IsSet("flink-version") {
		if version, err = options.ParseVersion(c.String("flink-version")); err != nil {
			return badInputf("--flink-version: %w", err)
		}
	}
	read := configurationToCheck
	if info, err := os.Stat(name); strings.EqualFold(filepath.Ext(name), ".toml") || filepath.Ext(name) == "" && (err != nil || info.IsDir()) {
		read = scenarioToCheck
	}
	subject, err := read(c, name, version)
	if err != nil {
		return err
	}
	result, err := lint.Check(ctx, subject)
	if err != nil {
		return err
	}
	return judgement(result.Good(), out.emit(ctx, result.Document(c.Bool("all")), result, nil))
}

func configurationToCheck(c *cli.Command, path string, version model.Version) (lint.Subject, error) {
	file, err := flinkconf.Read(path)
	if err != nil {
		return lint.Subject{}, err
	}
	if c.IsSet("variant") || c.IsSet("seed") {
		return lint.Subject{}, badInputf("--variant and --seed are for a scenario, and %s is a %s", path, file.Format)
	}
	sources := []options.Source{file.Source}
	for _, text := range c.StringSlice("set") {
		override, err := scenarios.ParseOverride(text)
		if err != nil {
			return lint.Subject{}, err
		}
		entry := options.Entry{Key: strings.TrimPrefix(override.Path, "flink."), Value: override.Value}
		sources = append(sources, options.Source{Name: "--set", Strict: true, Entries: []options.Entry{entry}})
	}
	// Fatal findings are part of the answer.
	config, _ := options.Resolve(cmp.Or(version, file.Version, options.DefaultVersion), sources...)
	return lint.Subject{Name: path, Format: file.Format, Config: config, Sink: file.Sink, VersionAssumed: version == 0 && file.Version == 0}, nil
}

func scenarioToCheck(c *cli.Command, name string, version model.Version) (lint.Subject, error) {
	subject := lint.Subject{Name: name, Format: "scenario"}
	file, err := loadScenario(c, name)
	if err == nil && version != 0 {
		file, err = file.Set("flink_version", version.String())
	}
	if err != nil {
		return subject, err
	}
	if subject.Config, err = file.Flink(); err != nil && subject.Config != nil {
		return subject, nil // Its fatal findings are the answer.
	}
	built, err := file.Build()
	if err != nil {
		return subject, err
	}
	subject.Scenario, subject.Warnings = built.Scenario, built.Warnings[len(built.Flink.Warnings()):]
	subject.VersionAssumed = slices.ContainsFunc(built.Assumed, func(a scenarios.Assumption) bool { return a.Path == "flink_version" })
	return subject, nil
}
