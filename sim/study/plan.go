package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
)

// Header says how a scenario is sampled. It begins the JSON of a study.
type Header struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	Seed     uint64 `json:"seed"`
	// Runs is the size of each sample.
	Runs int `json:"runs"`
	// Unjudged says, for each expectation that such a sample cannot decide, why not.
	Unjudged []string `json:"unjudged,omitempty"`
	// Warnings are those of reading the scenario, and then those of what the study varies, which Added has alone.
	Warnings []string `json:"warnings"`
	Added    []string `json:"-"`
}

// Warn adds the warnings that it does not have yet, up to a few.
func (h *Header) Warn(warnings ...string) {
	const most = 3
	for _, warning := range warnings {
		if len(h.Added) < most && !slices.Contains(h.Warnings, warning) {
			h.Warnings, h.Added = append(h.Warnings, warning), append(h.Added, warning)
		}
	}
}

// Header takes as many runs as a scenario asks for or, if it does not say, enough for its percentiles.
func (r Runner) Header(built *scenarios.Built) (Header, error) {
	runs := built.Runs
	if runs == 0 {
		runs = DefaultRuns
		for _, e := range built.Expect {
			// With four runs expected in the tail there is almost surely one, which closes the interval.
			runs = max(runs, min(4*leastRuns(e.Statistic)+1, MaxRuns))
		}
	}
	header := Header{Format, built.Scenario.Name, built.Scenario.Seed, runs, nil, append([]string{}, built.Warnings...), nil}
	for _, e := range built.Expect {
		if why := r.refusal(e, runs); why != "" {
			header.Unjudged = append(header.Unjudged, why)
		}
	}
	return header, checkRuns(runs)
}

// Plan returns the run count of [Runner.Header], and refuses a scenario with an expectation that it cannot decide.
func (r Runner) Plan(built *scenarios.Built) (int, error) {
	header, err := r.Header(built)
	if err == nil && len(header.Unjudged) > 0 {
		err = Refuse("%s: %s", built.Scenario.Name, header.Unjudged[0])
	}
	return header.Runs, err
}

// Decidable returns the expectations that so many runs can decide.
func (r Runner) Decidable(expect []scenarios.Expectation, runs int) []scenarios.Expectation {
	return slices.DeleteFunc(slices.Clone(expect), func(e scenarios.Expectation) bool { return r.refusal(e, runs) != "" })
}

func (r Runner) refusal(e scenarios.Expectation, runs int) string {
	if NeedsAlerts(e.Metric) && r.Observe == nil {
		return e.Key + " is not judged: it needs alert rules; set alert_rules in the scenario, or give --rules FILE"
	}
	if least := leastRuns(e.Statistic); runs < least {
		return fmt.Sprintf("%s is not judged: that percentile needs at least %d runs, not %d; raise --runs", e.Key, least, runs)
	}
	return ""
}

// RequireGoals refuses a scenario without [expect], which would pass whatever happened.
func RequireGoals(built *scenarios.Built) error {
	if len(built.Expect) > 0 {
		return nil
	}
	return Refuse("%s has nothing to judge; add an [expect] table with a line such as \"gave_up.max\" = \"== 0\"", built.Scenario.Name)
}

// NeedsAlerts reports whether only an [Observer] can set a metric.
func NeedsAlerts(metric model.Metric) bool {
	return metric == model.TimeToPage || metric == model.MissedIncidents
}

// leastRuns is the count at which one run is expected beyond a percentile. With fewer, it is just the extreme.
func leastRuns(statistic scenarios.Statistic) int {
	p, ok := statistic.Quantile()
	if !ok || p <= 0 || p >= 1 || p == 0.5 {
		return 1
	}
	return int(math.Ceil(min(1/min(p, 1-p), 1e9) - 1e-6))
}
