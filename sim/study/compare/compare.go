// Package compare runs a scenario's variants on the same faults, and gives their differences run by run.
package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
)

// baselineName is that of the scenario as it is written.
const baselineName = "baseline"

// Arm is one of the things compared.
type Arm struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	study.Base  `json:"-"`
	// written is true for a variant that the user wrote.
	written bool
}

// Column is what the runs of one arm gave.
type Column struct {
	Arm
	study.Digest
	Metrics study.Metrics `json:"metrics"`
	// Differences are from the first column, by metric name. A metric that no pair of runs has is left out.
	Differences map[string]Difference `json:"differences,omitempty"`
}

// Comparison has the baseline in its first column.
type Comparison struct {
	study.Header
	Settings []Setting `json:"settings"`
	Columns  []Column  `json:"variants"`
}

// Arms returns the scenario and its variants or, if it has none, the scenario under each of Flink's four strategies.
func Arms(file *scenarios.File) ([]Arm, error) {
	base, err := study.NewBase(file)
	if err != nil {
		return nil, err
	}
	arms := []Arm{{Name: baselineName, Base: base}}
	if len(file.Variants()) == 0 {
		return withStrategies(arms)
	}
	for _, variant := range file.Variants() {
		varied, err := file.Variant(variant.Name)
		if err != nil {
			return nil, err
		}
		arm := Arm{Name: variant.Name, Description: variant.Description, written: true}
		if arm.Base, err = study.NewBase(varied); err != nil {
			return nil, fmt.Errorf("variant %q: %w", variant.Name, err)
		}
		if arms = append(arms, arm); arm.Name == arms[0].Name {
			arms[0].Name = base.Scenario.Name + " as written"
		}
	}
	return arms, nil
}

// withStrategies gives each strategy the parameters that the scenario has for it, or else Flink's.
func withStrategies(arms []Arm) ([]Arm, error) {
	for _, name := range []string{"none", "fixed-delay", "failure-rate", "exponential-delay"} {
		varied, err := arms[0].With(scenarios.Override{Path: "flink.restart-strategy.type", Value: name})
		if err != nil {
			return nil, err
		}
		if arm := (Arm{Name: name, Base: varied}); len(differing([]Arm{arms[0], arm})) == 0 {
			arms[0].Name = name
		} else {
			arms = append(arms, arm)
		}
	}
	return arms, nil
}

// Run gives every arm the baseline's seed and run count, so that run i of each meets the same faults.
func Run(ctx context.Context, runner study.Runner, arms []Arm) (*Comparison, error) {
	header, err := runner.Header(arms[0].Built)
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Header: header, Settings: differing(arms)}
	if i := slices.IndexFunc(arms, func(a Arm) bool { return a.Scenario.Seed != comparison.Seed }); i >= 0 {
		return nil, study.Refuse("variant %q sets another seed, so it would meet other faults; remove that, and use --seed", arms[i].Name)
	}
	var baseline *study.Sample
	for _, arm := range arms {
		sample, err := runner.Run(ctx, arm.Scenario, header.Runs)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arm.Name, err)
		}
		for _, warning := range arm.WarningsBeyond(arms[0].Base) {
			if arm.written {
				comparison.Warn(fmt.Sprintf("variant %q: %s", arm.Name, warning))
			}
		}
		goals := runner.Decidable(arm.Expect, header.Runs)
		column := Column{Arm: arm, Digest: sample.Digest(goals, study.Measures(arm.Expect)), Metrics: sample.Summary().Metrics}
		if baseline == nil {
			baseline = sample
		} else {
			column.Differences = differences(baseline, sample)
		}
		comparison.Columns = append(comparison.Columns, column)
	}
	return comparison, nil
}

func differences(baseline, variant *study.Sample) map[string]Difference {
	all := map[string]Difference{}
	for metric := range model.MetricCount {
		if d := difference(metric, baseline, variant); d.Pairs > 0 {
			all[metric.String()] = d
		}
	}
	return all
}
