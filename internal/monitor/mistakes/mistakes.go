// Package mistakes reads rules for what makes them useless on a Flink job, whatever happens to that job.
package mistakes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	prom "github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/monitor/rules"
	"github.com/flinksim/flinksim/internal/monitor/series"
)

// Kind names a sort of mistake.
type Kind string

// The kinds.
const (
	NoSuchMetric  Kind = "no-such-metric"
	NoSuchLabel   Kind = "no-such-label"
	RateOfRate    Kind = "rate-of-rate"
	RateOfGauge   Kind = "rate-of-gauge"
	DeltaOfTotal  Kind = "delta-of-total"
	RangeTooShort Kind = "range-too-short"
	Unreachable   Kind = "unreachable-threshold"
	Vanishes      Kind = "vanishing-series"
	BlindSpot     Kind = "blind-spot"
	ValueInLabel  Kind = "value-in-label"
)

// Mistake is one thing wrong with one rule.
type Mistake struct {
	Rule *rules.Rule
	Kind Kind
	// Fatal mistakes keep the rule from ever doing its job. The others make it miss some failures.
	Fatal bool
	// Text says what is wrong, and what to write instead.
	Text string
}

// checker looks at one rule.
type checker struct {
	store *series.Store
	all   []*rules.Rule
	rule  *rules.Rule
	tree  parser.Expr
	// watched are the metrics whose absence some rule looks for.
	watched map[string]bool
	// seesBlocking is true if some rule notices a blocked source.
	seesBlocking bool
	found        []Mistake
}

// Find checks the rules against the store's job, Flink version and scrape interval.
func Find(all []*rules.Rule, store *series.Store) []Mistake {
	c := &checker{store: store, all: all, watched: watchedForAbsence(all), seesBlocking: noticesBlockedSource(all)}
	for _, c.rule = range all {
		c.tree = c.rule.Tree()
		for _, selector := range rules.Selectors(c.tree) {
			c.checkSelector(selector)
		}
		parser.Inspect(c.tree, func(node parser.Node, _ []parser.Node) error {
			if call, ok := node.(*parser.Call); ok {
				c.checkCall(call)
			}
			return nil
		})
		if !c.rule.Recording {
			c.checkThresholds(c.tree, true)
			c.checkLabels()
		}
	}
	return c.found
}

func (c *checker) report(kind Kind, fatal bool, format string, args ...any) {
	if mistake := (Mistake{c.rule, kind, fatal, fmt.Sprintf(format, args...)}); !slices.Contains(c.found, mistake) {
		c.found = append(c.found, mistake)
	}
}

func (c *checker) checkSelector(selector *parser.VectorSelector) {
	name := rules.MetricName(selector)
	if name == "" || len(rules.Recorders(c.all, name)) > 0 {
		return
	}
	if missing := series.Missing(name, c.store.Scenario().Flink.Version); missing != "" {
		// "a or b" is how one rule serves several versions.
		if alternative := hasOperator(c.tree, parser.LOR); !alternative || !series.Known(name) {
			c.report(NoSuchMetric, !alternative, "%s", missing)
		}
		return
	}
	var bundles []series.Bundle
	if end := c.store.Scenario().Duration; c.store.KnowsPresence(name) {
		bundles = c.store.SelectPresence(name, nil, 0, end)
	} else if c.store.Lacks(name, selector.LabelMatchers) == "" {
		bundles = c.store.Select([]*labels.Matcher{labels.MustNewMatcher(labels.MatchEqual, prom.MetricNameLabel, name)}, 0, end)
	}
	for _, matcher := range selector.LabelMatchers {
		if values, matched := valuesOf(bundles, matcher); !matched && len(values) > 0 {
			c.report(NoSuchLabel, false, "%s matches no series: %s", matcher, labelAdvice(matcher, values))
		}
	}
}

// valuesOf returns some values of a matcher's label, unless the matcher accepts one of them.
func valuesOf(bundles []series.Bundle, matcher *labels.Matcher) (values []string, matched bool) {
	const most = 4
	for _, bundle := range bundles {
		for set := range bundle.Series(nil) {
			text := set.Get(matcher.Name)
			if matcher.Matches(text) {
				return nil, true
			}
			if len(values) < most && !slices.Contains(values, text) {
				values = append(values, text)
			}
			if !series.IsIdentity(matcher.Name) {
				break
			}
		}
	}
	return values, false
}

func labelAdvice(matcher *labels.Matcher, values []string) string {
	filtered := series.Filter(matcher.Value)
	switch {
	case matcher.Type == labels.MatchEqual && slices.Contains(values, filtered):
		return fmt.Sprintf("Flink's reporter writes that as %q", filtered)
	case series.Options{Labels: map[string]string{matcher.Name: ""}}.Check() == nil:
		return fmt.Sprintf("if your Prometheus has that label, give it with --label %s=VALUE", matcher.Name)
	case values[0] == "":
		return "this metric has no such label"
	}
	return "its values here include " + human.List(values, "and")
}

func (c *checker) checkLabels() {
	for _, name := range slices.Sorted(maps.Keys(c.rule.Labels)) {
		if rules.ShowsValue(c.rule.Labels[name]) {
			c.report(ValueInLabel, false, `the label %s shows the value, so each change makes a new alert and starts "for" again; move it to the annotations`, name)
		}
	}
}

func hasOperator(expr parser.Expr, op parser.ItemType) bool {
	found := false
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		binary, ok := node.(*parser.BinaryExpr)
		found = found || ok && binary.Op == op
		return nil
	})
	return found
}

// short returns a metric's name without its scope.
func short(name string) string {
	_, rest := series.Split(name)
	return rest
}

func isAbsent(call *parser.Call) bool { return strings.HasPrefix(call.Func.Name, "absent") }
