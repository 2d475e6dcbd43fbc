package series

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/model"
)

// knownText has each name that a real Flink was seen to expose, and the versions that did.
//
//go:embed known.tsv
var knownText string

type knownMetric struct {
	name     string
	versions []string
}

var known = sync.OnceValue(func() []knownMetric {
	var all []knownMetric
	for line := range strings.Lines(knownText) {
		fields := strings.Fields(line)
		all = append(all, knownMetric{fields[0], fields[1:]})
	}
	return all
})

func versionsOf(name string) []string {
	if i, found := slices.BinarySearchFunc(known(), name, func(k knownMetric, name string) int { return strings.Compare(k.name, name) }); found {
		return known()[i].versions
	}
	return nil
}

// Known reports whether some version of Flink has a metric of this name.
func Known(name string) bool { return versionsOf(name) != nil }

func exposedBy(version model.Version, name string) bool {
	return slices.Contains(versionsOf(name), version.String())
}

// Split returns a name's scope, which is empty if it has none, and the rest.
func Split(name string) (Scope, string) {
	for _, scope := range []Scope{Operator, Task, TaskManager, Job, JobManager} {
		if rest, ok := strings.CutPrefix(name, string(scope)); ok {
			return scope, rest
		}
	}
	return "", name
}

// Missing says that Flink has no metric of a name, and what to use. It is empty unless that is certain: connectors,
// applications, options and other systems add names that we do not know.
func Missing(name string, version model.Version) string {
	if versions := versionsOf(name); versions != nil {
		if slices.Contains(versions, version.String()) {
			return ""
		}
		return fmt.Sprintf("Flink %s has no metric %s, which is in %s%s", version, name, strings.Join(versions, " and "), successor(name))
	}
	scope, short := Split(name)
	if meant := withScopeMended(name, version); meant != "" {
		return fmt.Sprintf("Flink has no metric %s; did you mean %s?", name, meant)
	}
	nearest, distance := nearestKnown(scope, strings.TrimPrefix(short, "flink_"), version)
	closed := (scope == Job || scope == JobManager) && !strings.Contains(short, "_") && !optional(short)
	switch {
	case name == up || optional(short):
		return ""
	case distance == 0 && (scope != "" || strings.HasPrefix(name, "flink_") || name != strings.ToLower(name)),
		distance <= 2 && scope != Operator && scope != "" && !strings.Contains(short, "GarbageCollector") && !strings.ContainsAny(short, "0123456789"),
		closed && distance <= len(short)/2:
		return fmt.Sprintf("Flink has no metric %s; did you mean %s?", name, nearest)
	case closed || slices.ContainsFunc([]string{"flink_job_", "flink_task_", "flink_checkpoint"}, func(p string) bool { return strings.HasPrefix(name, p) }):
		return fmt.Sprintf("Flink has no metric %s; \"flinksim metrics --list\" shows the names that are simulated", name)
	}
	return ""
}

// withScopeMended returns the metric whose name this is but for a slip in its scope, or "".
func withScopeMended(name string, version model.Version) string {
	for _, k := range known() {
		scope, short := Split(k.name)
		written, ends := strings.CutSuffix(name, short)
		if ends && strings.HasPrefix(name, "fl") && exposedBy(version, k.name) && levenshtein.ComputeDistance(written, string(scope)) <= 2 {
			return k.name
		}
	}
	return ""
}

func successor(name string) string {
	switch {
	case strings.HasSuffix(name, "fullRestarts"):
		return "; use numRestarts"
	case strings.Contains(name, "GarbageCollector"):
		return "; use rate() of a collector's _Time"
	}
	return ""
}

// optional reports whether a name is of those that only some settings and schedulers register.
func optional(short string) bool {
	return strings.HasSuffix(short, "State") || strings.HasSuffix(short, "TimeTotal") ||
		slices.Contains([]string{"numPendingTaskManagers", "numBlockedTaskManagers", "numSlowExecutionVertices", "numEffectiveSpeculativeExecutions"}, short)
}

// plain drops what people get wrong in a name: case, underscores, a counter's suffix, and "numberOf" for "num".
func plain(short string) string {
	short = strings.ToLower(strings.TrimSuffix(short[:min(len(short), 200)], "_total"))
	return strings.NewReplacer("_", "", "numberof", "num").Replace(short)
}

// nearestKnown looks in the name's own scope. Another scope counts only if it has the very name, and applications
// cannot add names to this one.
func nearestKnown(scope Scope, short string, version model.Version) (string, int) {
	nearest, least := "", 1000
	for _, k := range known() {
		itsScope, itsShort := Split(k.name)
		distance := levenshtein.ComputeDistance(plain(short), plain(itsShort))
		fits := itsScope == scope || distance == 0 && scope != Operator
		if fits && exposedBy(version, k.name) && (distance < least || distance == least && itsScope == scope) {
			nearest, least = k.name, distance
		}
	}
	return nearest, least
}

// Lacks says why the series that a selector asks for are not simulated. It is empty if they are, and also if real
// Flink has none either. The name is empty for a pattern.
func (s *Store) Lacks(name string, matchers []*labels.Matcher) string {
	selects := func(m *Metric) bool { return !slices.ContainsFunc(matchers, m.refusedBy) }
	metric := Find(name)
	switch {
	case name == up && len(s.Select(matchers, -Past, 0)) == 0:
		return `it needs "up" of other targets; if they are Flink's, give their labels with --label`
	case slices.ContainsFunc(s.metricsFor(matchers), selects) || Missing(name, s.scenario.Flink.Version) != "":
		return ""
	case name == "":
		return "no simulated metric has a name that fits its pattern"
	case metric != nil && metric.needs != nil:
		return "it needs " + name + ", which " + metric.needs(s.scenario)
	case strings.Contains(name, "lag") && !strings.Contains(name, "flag"):
		return "it needs " + name + "; the lag that is simulated is " + string(Operator) + "pendingRecords"
	}
	return "it needs " + name
}
