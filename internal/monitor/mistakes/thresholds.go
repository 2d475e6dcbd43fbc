package mistakes

import (
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/monitor/rules"
	"github.com/flinksim/flinksim/internal/monitor/series"
)

// checkThresholds looks at the comparisons that decide whether an alert fires. A required one must hold for it to.
func (c *checker) checkThresholds(expr parser.Expr, required bool) {
	if binary, ok := rules.Bare(expr).(*parser.BinaryExpr); ok && binary.Op.IsSetOperator() {
		required = required && binary.Op != parser.LOR
		c.checkThresholds(binary.LHS, required)
		if binary.Op != parser.LUNLESS {
			c.checkThresholds(binary.RHS, required)
		}
		return
	}
	threshold, ok := rules.AsThreshold(expr)
	if !ok {
		return
	}
	if b := c.bounds(threshold.Subject, 0); !b.allow(threshold) {
		c.reportUnreachable(threshold, b, required)
		return
	}
	if metric, ok := c.onlyMetric(threshold.Subject, 0); ok && required {
		c.checkVanishing(threshold, metric)
		c.checkBlindSpots(threshold, metric)
	}
}

func (c *checker) reportUnreachable(threshold rules.Threshold, b bounds, fatal bool) {
	never := threshold.Op.String() + " " + human.Number(threshold.Limit) + " can never hold"
	aggregate, isAggregate := threshold.Subject.(*parser.AggregateExpr)
	switch {
	case threshold.Limit >= b.high:
		c.report(Unreachable, fatal, "%s, as the value cannot pass %s: %s", never, human.Number(b.high), b.why)
	case isAggregate && aggregate.Op == parser.COUNT:
		c.report(Vanishes, fatal, "%s: count() of no series is nothing, not 0; use absent()", never)
	default:
		c.report(Unreachable, fatal, "%s, as the value cannot fall below %s", never, human.Number(b.low))
	}
}

// onlyMetric returns the one metric of Flink's that an expression follows, through recording rules too.
func (c *checker) onlyMetric(expr parser.Expr, depth int) (string, bool) {
	selectors := rules.Selectors(expr)
	if len(selectors) != 1 || hasOperator(expr, parser.LOR) {
		return "", false
	}
	name := rules.MetricName(selectors[0])
	if recorders := rules.Recorders(c.all, name); len(recorders) == 1 && depth < maxDepth {
		return c.onlyMetric(recorders[0].Tree(), depth+1)
	}
	scope, _ := series.Split(name)
	return name, scope != "" && series.Missing(name, c.store.Scenario().Flink.Version) == ""
}

// watchedForAbsence returns the metrics inside absent(), or to the right of "unless", in any alerting rule.
func watchedForAbsence(all []*rules.Rule) map[string]bool {
	watched := map[string]bool{}
	for _, rule := range all {
		parser.Inspect(rule.Tree(), func(node parser.Node, _ []parser.Node) error {
			var within parser.Node
			if call, ok := node.(*parser.Call); ok && isAbsent(call) {
				within = call
			} else if binary, ok := node.(*parser.BinaryExpr); ok && binary.Op == parser.LUNLESS {
				within = binary.RHS
			} else {
				return nil
			}
			for _, selector := range rules.Selectors(within) {
				watched[rules.MetricName(selector)] = true
			}
			return nil
		})
	}
	return watched
}

// covered reports whether another rule notices when a scope's series vanish.
func (c *checker) covered(scope series.Scope) bool {
	// A job's series vanish with their JobManager, and an operator's with their task.
	alike := map[series.Scope]series.Scope{series.JobManager: series.Job, series.Task: series.Operator, series.Operator: series.Task}
	for name := range c.watched {
		if other, _ := series.Split(name); other == scope || other != "" && other == alike[scope] {
			return true
		}
	}
	return false
}

func (c *checker) checkVanishing(threshold rules.Threshold, metric string) {
	scope, name := series.Split(metric)
	if c.covered(scope) {
		return
	}
	when := map[series.Scope]string{
		series.JobManager: "the JobManager exits", series.Job: "the job has ended", series.TaskManager: "its TaskManager is gone",
		series.Task: "its tasks are down", series.Operator: "its tasks are down",
	}[scope]
	isLag := name == "pendingRecords" || strings.Contains(strings.ToLower(name), "lag")
	switch {
	case threshold.Below() || threshold.Op == parser.EQLC && threshold.Limit <= 0:
		c.report(Vanishes, false, "%s vanishes when %s, and a comparison with no series is never true; add \"or absent(%s)\"", name, when, metric)
	case threshold.Above() && isLag && scope == series.Operator:
		c.report(Vanishes, false, "%s vanishes when %s, so the rule is quiet while lag grows fastest, and each restart starts \"for\" again; "+
			"add a rule on absent(%s)", name, when, metric)
	}
}

func (c *checker) checkBlindSpots(threshold rules.Threshold, metric string) {
	why := ""
	switch scope, name := series.Split(metric); {
	case scope == series.Job && name == "downtime":
		why = "downtime stays 0 while the job restarts, and vanishes when it has failed; watch uptime and numRestarts"
	case name == "numRunningJobs":
		why = "numRunningJobs counts a job that restarts in a loop or waits for slots; watch numRestarts and the tasks' own series too"
	case name == "lastCheckpointDuration" && threshold.Above():
		why = "lastCheckpointDuration is that of the last completed checkpoint, and looks well while all newer ones expire; " +
			"watch changes() of numberOfCompletedCheckpoints too"
	case strings.HasSuffix(name, "records_lag_max") && threshold.Above():
		why = "records_lag_max is noted only when the source fetches, and is NaN once it has been blocked for a minute; " +
			"watch back pressure or completed checkpoints too"
	case name == "pendingRecords" && threshold.Above() && !c.seesBlocking:
		why = "KafkaSource notes pendingRecords only when it fetches, so unlike the simulated one it stands still while the source is blocked; " +
			"watch back pressure or completed checkpoints too"
	case name == "numRegisteredTaskManagers" && !(bounds{low: 1, high: 1}).allow(threshold) && threshold.Limit <= 1 && !threshold.Above():
		why = "it takes the loss of every TaskManager, and one is enough to stop the job; compare taskSlotsTotal with the job's need"
	default:
		return
	}
	c.report(BlindSpot, false, "%s", why)
}

// noticesBlockedSource reports whether any rule reads a metric that shows a job which stands still.
func noticesBlockedSource(all []*rules.Rule) bool {
	for _, rule := range all {
		for _, selector := range rules.Selectors(rule.Tree()) {
			_, name := series.Split(rules.MetricName(selector))
			if strings.Contains(strings.ToLower(name), "backpressured") || name == "numberOfCompletedCheckpoints" {
				return true
			}
		}
	}
	return false
}
