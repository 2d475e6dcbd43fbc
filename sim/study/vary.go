package study

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/scenarios"
)

// Paths that studies can vary, besides a scenario's own.
const (
	// Parallelism is that of the widest operator. The others keep their proportion to it, apart from those of 1.
	Parallelism = "parallelism"
	// Spares is the TaskManagers beyond the job's need, whether or not the scenario gives their total.
	Spares = "cluster.spares"
)

const taskManagersPath = "cluster.task_managers"

// Needed returns the TaskManagers that a job fills.
func Needed(scenario *model.Scenario) int {
	return scenario.Flink.TaskManagersFor(scenario.Slots())
}

// Base is a scenario that a study varies.
type Base struct {
	File *scenarios.File
	*scenarios.Built
}

// NewBase validates a scenario.
func NewBase(file *scenarios.File) (Base, error) {
	built, err := file.Build()
	return Base{file, built}, err
}

// Get is [scenarios.File.Get], for [Parallelism] and [Spares] too.
func (b Base) Get(path string) (scenarios.Value, error) {
	integer := func(n int) (scenarios.Value, error) {
		return scenarios.Value{Kind: scenarios.Integer, Text: strconv.Itoa(n), Number: float64(n)}, nil
	}
	switch path {
	case Parallelism:
		return integer(b.Scenario.Slots())
	case Spares:
		return integer(b.Scenario.Cluster.TaskManagers - Needed(b.Scenario))
	}
	return b.File.Get(path)
}

// With applies overrides. Where they change how many TaskManagers the job needs and do not say how many there are,
// the cluster follows, and keeps its spares.
func (b Base) With(overrides ...scenarios.Override) (Base, error) {
	var plain []scenarios.Override
	spares, resized := b.Scenario.Cluster.TaskManagers-Needed(b.Scenario), false
	for _, override := range overrides {
		resized = resized || Resizes(override.Path)
		if override.Path != Parallelism && override.Path != Spares {
			plain = append(plain, override)
			continue
		}
		n, err := strconv.Atoi(strings.TrimSpace(override.Value))
		switch {
		case err != nil || n < 0 || n > math.MaxInt32:
			return Base{}, &scenarios.Error{Key: override.Path, Problem: strconv.Quote(override.Value) + " is not a count"}
		case override.Path == Spares:
			spares = n
		default:
			plain = append(plain, b.scaled(n)...)
		}
	}
	if resized && !slices.ContainsFunc(plain, func(o scenarios.Override) bool { return o.Path == taskManagersPath }) {
		plain = append(plain, scenarios.Override{Path: Spares, Value: strconv.Itoa(max(spares, 0))})
	}
	file, err := b.File.With(plain...)
	if err != nil {
		return Base{}, err
	}
	return NewBase(file)
}

// WarningsBeyond returns those of b's warnings that the scenario which it varies does not have. A Flink key of a
// feature that is off is harmless as a rule, but not when it is what was varied.
func (b Base) WarningsBeyond(original Base) []string {
	warnings := slices.DeleteFunc(slices.Clone(b.Warnings), func(warning string) bool { return slices.Contains(original.Warnings, warning) })
	for _, finding := range b.Flink.Findings {
		if finding.Problem != options.Unused {
			continue
		}
		is, _ := b.Flink.Get(finding.Key)
		if was, _ := original.Flink.Get(finding.Key); is.Origin != was.Origin || is.Value != was.Value {
			warnings = append(warnings, finding.Error())
		}
	}
	return warnings
}

// Resizes reports whether the cluster's size follows a path.
func Resizes(path string) bool {
	return path == Parallelism || path == Spares || path == "flink.parallelism.default" || path == "flink.taskmanager.numberOfTaskSlots" ||
		strings.HasPrefix(path, "operator.") && strings.HasSuffix(path, ".parallelism")
}

func (b Base) scaled(widest int) []scenarios.Override {
	var overrides []scenarios.Override
	was := b.Scenario.Slots()
	for _, operator := range b.Scenario.Operators {
		if operator.Parallelism > 1 || was == 1 {
			n := (operator.Parallelism*widest + was - 1) / was
			overrides = append(overrides, scenarios.Override{Path: "operator." + operator.Name + ".parallelism", Value: strconv.Itoa(n)})
		}
	}
	return overrides
}
