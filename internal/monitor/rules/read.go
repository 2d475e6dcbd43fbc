package rules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v4"

	"github.com/flinksim/flinksim/internal/files"
)

// The limits lie far above real use.
const (
	maxFileSize      = 4 << 20
	maxRules         = 5000
	maxExprLength    = 16 << 10
	maxSubquerySteps = 100_000
	minInterval      = time.Second
	maxInterval      = 24 * time.Hour
)

// document is a rule file, or any Kubernetes resource. Only the groups are read strictly.
type document struct {
	Groups []group `yaml:"groups"`
	Spec   struct {
		Groups []group              `yaml:"groups"`
		Rest   map[string]yaml.Node `yaml:",inline"`
	} `yaml:"spec"`
	// Items is what "kubectl get -o yaml" gives for several resources.
	Items []document           `yaml:"items"`
	Rest  map[string]yaml.Node `yaml:",inline"`
}

type group struct {
	Name        string            `yaml:"name"`
	Interval    prom.Duration     `yaml:"interval"`
	QueryOffset prom.Duration     `yaml:"query_offset"`
	Limit       int               `yaml:"limit"`
	Labels      map[string]string `yaml:"labels"`
	Rules       []writtenRule     `yaml:"rules"`
	// These are Thanos's and Mimir's, and change no result.
	PartialResponseStrategy string   `yaml:"partial_response_strategy"`
	SourceTenants           []string `yaml:"source_tenants"`
}

// writtenRule is rulefmt.RuleNode, whose nodes are those of an older YAML package.
type writtenRule struct {
	Record        yaml.Node         `yaml:"record"`
	Alert         yaml.Node         `yaml:"alert"`
	Expr          yaml.Node         `yaml:"expr"`
	For           prom.Duration     `yaml:"for"`
	KeepFiringFor prom.Duration     `yaml:"keep_firing_for"`
	Labels        map[string]string `yaml:"labels"`
	Annotations   map[string]string `yaml:"annotations"`
	// Metadata describes a recorded series, and changes no result.
	Metadata yaml.Node `yaml:"metadata"`
}

// Read returns the rules of the files, in order. Any error is a [*files.InputError].
func Read(paths ...string) ([]*Rule, error) {
	var all []*Rule
	for _, path := range paths {
		text, err := files.ReadText(path, maxFileSize)
		if err != nil {
			return nil, err
		}
		found, err := Parse(path, text)
		if err != nil {
			return nil, &files.InputError{Path: path, Err: err}
		}
		all = append(all, found...)
	}
	return all, nil
}

// Parse reads the text of a file, which may hold several YAML documents. It may be a template of a Helm chart, if the
// rules need none of the chart's values.
func Parse(path string, text []byte) ([]*Rule, error) {
	rendered := withoutHelmEscapes(text)
	all, err := parse(path, rendered)
	if err != nil && !bytes.Equal(rendered, text) {
		// Prometheus's own templates write a brace in the same way.
		if plain, err := parse(path, text); err == nil {
			return plain, nil
		}
	}
	if action := helmAction.FindIndex(text); err != nil && action != nil {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:action[0]], []byte("\n")), errUnrendered)
	}
	return all, err
}

func parse(path string, text []byte) ([]*Rule, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var all []*Rule
	for {
		var d document
		err := decoder.Decode(&d)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, files.YAMLError(err, string(text), func(e *yaml.LoadError) string { return badValue(e, string(text)) }, nil)
		}
		if all, err = d.appendRules(all, path); err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		return nil, errors.New(`holds no rules; they belong under "groups", or under "spec.groups" of a PrometheusRule`)
	}
	return all, nil
}

func badValue(problem *yaml.LoadError, text string) string {
	switch {
	case strings.HasPrefix(problem.Message, "cannot "), strings.Contains(problem.Message, " not found in type "):
		// The decoder quotes values, and the file that was given by mistake may hold a secret.
		return "not the kind of value that belongs there; see the form of a rule file in Prometheus's manual"
	case strings.Contains(problem.Message, "duration"):
		return keyBefore(text, problem.Mark) + problem.Message + "; write a whole number and its unit with no space, as in 30s, 2m or 1h30m"
	}
	return problem.Message
}

// keyBefore returns "KEY: " for the value at a place, or "".
func keyBefore(text string, at yaml.Mark) string {
	lines := strings.Split(text, "\n")
	line := []rune(lines[min(max(at.Line, 1), len(lines))-1])
	return regexp.MustCompile(`\w+: $`).FindString(string(line[:min(max(at.Column-1, 0), len(line))]))
}

func (d *document) appendRules(all []*Rule, path string) ([]*Rule, error) {
	named := map[string]bool{}
	for _, g := range slices.Concat(d.Groups, d.Spec.Groups) {
		switch {
		case g.Name == "" || named[g.Name]:
			return nil, fmt.Errorf("a group is named %q; Prometheus needs a name of its own for each", g.Name)
		case g.Interval != 0 && time.Duration(g.Interval) < minInterval || time.Duration(max(g.Interval, g.QueryOffset)) > maxInterval:
			return nil, fmt.Errorf("group %q: interval must be at least 1s, and it and query_offset at most 1d", g.Name)
		case len(all)+len(g.Rules) > maxRules:
			return nil, fmt.Errorf("holds more than the limit of %d rules; keep those on Flink", maxRules)
		}
		named[g.Name] = true
		for _, node := range g.Rules {
			rule, err := g.rule(node, path)
			if err != nil {
				return nil, err
			}
			all = append(all, rule)
		}
	}
	for _, item := range d.Items {
		var err error
		if all, err = item.appendRules(all, path); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (g *group) rule(node writtenRule, path string) (*Rule, error) {
	written := rulefmt.Rule{
		For: node.For, KeepFiringFor: node.KeepFiringFor, Labels: map[string]string{}, Annotations: node.Annotations,
	}
	maps.Copy(written.Labels, g.Labels)
	maps.Copy(written.Labels, node.Labels)
	err := errors.Join(node.Alert.Decode(&written.Alert), node.Record.Decode(&written.Record), node.Expr.Decode(&written.Expr))
	rule := &Rule{
		Name: written.Alert + written.Record, Recording: written.Record != "", Expr: written.Expr,
		For: time.Duration(node.For), KeepFiringFor: time.Duration(node.KeepFiringFor),
		Labels: written.Labels, Annotations: written.Annotations,
		Group: Group{g.Name, time.Duration(g.Interval), time.Duration(g.QueryOffset), g.Limit},
		File:  path, Line: max(node.Alert.Line, node.Record.Line),
	}
	if err == nil {
		err = validate(&written)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: rule %q of group %q: %w", max(rule.Line, node.Expr.Line), rule.Name, g.Name, err)
	}
	return rule, nil
}

func validate(rule *rulefmt.Rule) error {
	if len(rule.Expr) > maxExprLength {
		return fmt.Errorf("expr is longer than the limit of %d characters; split it into recording rules", maxExprLength)
	}
	if helmAction.MatchString(rule.Expr) {
		return errUnrendered
	}
	if problems := rule.Validate(rulefmt.RuleNode{}, prom.UTF8Validation, Parser()); len(problems) > 0 {
		return problems[0].Unwrap()
	}
	tree := MustParse(rule.Expr)
	if kind := tree.Type(); kind != parser.ValueTypeVector && kind != parser.ValueTypeScalar {
		return fmt.Errorf("expr gives a %s, and a rule needs an instant vector", parser.DocumentedType(kind))
	}
	var err error
	parser.Inspect(tree, func(node parser.Node, _ []parser.Node) error {
		if sub, ok := node.(*parser.SubqueryExpr); ok {
			if step := cmp.Or(sub.Step, time.Minute); step < minInterval || sub.Range/step > maxSubquerySteps {
				err = fmt.Errorf("a subquery may have %d steps of at least %s; lengthen its step", maxSubquerySteps, minInterval)
			}
		}
		return err
	})
	return err
}
