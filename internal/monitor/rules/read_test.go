package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flinksim/flinksim/internal/monitor/fixture"
	"github.com/flinksim/flinksim/internal/monitor/rules"
)

const plain = `groups:
  - name: flink
    interval: 30s
    labels: {team: data, severity: low}
    rules:
      - alert: Down
        expr: absent(x)
        for: 5m
        keep_firing_for: 1m
        labels: {severity: page}
`

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

func TestEveryFormOfFileGivesTheSameRule(t *testing.T) {
	resource := "apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata: {name: flink}\nspec:\n" + indent(plain)
	for name, text := range map[string]string{
		"plain":           plain,
		"resource":        resource,
		"among others":    "kind: Service\nspec: {ports: [{port: 1}]}\n---\n" + resource + "---\n",
		"list of kubectl": "kind: List\nitems:\n-\n" + indent(resource),
	} {
		all := fixture.Must(rules.Parse("r.yml", []byte(text)))(t)
		want := []*rules.Rule{{
			Name: "Down", Expr: "absent(x)", For: 5 * time.Minute, KeepFiringFor: time.Minute,
			Labels: map[string]string{"team": "data", "severity": "page"}, Group: rules.Group{Name: "flink", Interval: 30 * time.Second},
			File: "r.yml", Line: 1 + strings.Count(text[:strings.Index(text, "alert:")], "\n"),
		}}
		if diff := cmp.Diff(want, all); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestHelmsEscapesAreWrittenOut(t *testing.T) {
	for written, want := range map[string]string{
		"{{`'{{ $labels.job }}'`}}":              "{{ $labels.job }}",
		"\"in {{ `{{ $labels.job }}` }}\"":       "in {{ $labels.job }}",
		`"{{ "{{" }} $labels.job {{ "}}" }}"`:    "{{ $labels.job }}",
		`'{{ "{{ $value | printf \"%f\" }}" }}'`: `{{ $value | printf "%f" }}`,
		`'{{ "text" }}'`:                         `{{ "text" }}`,
		`'a lone {{ "{{" }}'`:                    `a lone {{ "{{" }}`,
	} {
		all := fixture.Must(rules.Parse("r.yml", []byte(plain+"        annotations:\n          summary: "+written)))(t)
		if got := all[0].Annotations["summary"]; got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"for: 5m", "keep.firing: 5m", `line 8: unknown key "keep.firing"`},
		{"for: 5m", "for=5m: 1", `line 8: not the kind of value`},
		{"for: 5m", "fro: 5m", `line 8: unknown key "fro"`},
		{"for: 5m", "for: 5min", `line 8: for: unknown unit "min" in duration "5min"; write`},
		{"for: 5m", "for: 300", `line 8: for: `},
		{"30s", "'half a minute'", `: interval: `},
		{"absent(x)", "absent(x", `line 7: rule "Down" of group "flink": could not parse expression`},
		{"absent(x)", "x[5m]", "needs an instant vector"},
		{"absent(x)", "max_over_time(x[30d:1s])", "lengthen its step"},
		{"absent(x)", strings.Repeat("(", 20_000), "longer than the limit"},
		{"        expr: absent(x)\n", "", "'expr' must be set"},
		{"alert: Down", "record: down", "invalid field 'for' in recording rule"},
		{"severity: page", `severity: "{{ $nothing }}"`, "undefined variable"},
		{"    rules:", "\trules:", "line 5 is indented with a tab"},
		{"30s", "10ms", "at least 1s"},
		{"name: flink", "limit: 0", "a name of its own"},
		{"groups:", "{{- if .Values.alerts }}\ngroups:", `line 1: this is a template of a Helm chart`},
		{"absent(x)", `absent(x{namespace="{{ .Release.Namespace }}"})`, `line 7: this is a template of a Helm chart`},
		{"severity: page", `severity: '{{ include "level" . }}'`, `line 10: this is a template of a Helm chart`},
		{"groups:", "group:", "holds no rules"},
	} {
		_, err := rules.Parse("r.yml", []byte(strings.Replace(plain, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestAThresholdMayStandOnEitherSide(t *testing.T) {
	got, ok := rules.AsThreshold(rules.MustParse("(5 * 60 < (x))"))
	if !ok || got.Subject.String() != "x" || !got.Above() || got.Limit != 300 {
		t.Errorf("got %v", got)
	}
	for _, expr := range []string{"x > bool 1", "x > y", "x + 1"} {
		if _, ok := rules.AsThreshold(rules.MustParse(expr)); ok {
			t.Errorf("%s is no threshold", expr)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(plain)
	f.Add("items:\n- spec:\n    groups: [{name: a, rules: [{record: b, expr: &e 'sum(rate(c[5m] offset 1m)) > 1'}, {alert: c, expr: *e}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := rules.Parse("r.yml", []byte(text))
		for _, rule := range all {
			// Evaluation prints expressions and parses them again.
			if _, err := rules.Parser().ParseExpr(rule.Tree().String()); err != nil {
				t.Errorf("%q: %v", rule.Expr, err)
			}
		}
	})
}
