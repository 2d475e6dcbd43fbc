package sim

import (
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/layout"
	"github.com/flinksim/flinksim/strategy"
)

// failure is what the JobManager is told.
type failure struct {
	operator, text string
	cause          strategy.Cause
	global         bool
	fault          FaultSpan
}

// failTasks fails the deployed ones among some subtasks of an operator, or of all operators.
func (r *run) failTasks(op int, subtasks layout.Set, f failure) {
	regions := &bitset.BitSet{}
	for each := range r.plan.Operators {
		if op == model.All || op == each {
			r.plan.AddRegionsOf(regions, each, subtasks)
		}
	}
	r.failDeployed(regions, f)
}

func (r *run) failDeployed(regions layout.Set, f failure) {
	for _, g := range r.groups {
		if g.stage >= deploying && g.regions.IntersectionCardinality(regions) > 0 {
			r.failRegions(g, g.regions.Intersection(regions), f)
		}
	}
}

// failRegions handles the failure of some of g's regions. Each is a failure of its own to the restart strategy.
func (r *run) failRegions(g *group, regions layout.Set, f failure) {
	if regions.None() {
		return
	}
	if r.job.state == JobGone {
		r.cancel(r.splitOff(g, regions), model.Never)
		return
	}
	if r.flink.FullFailover || r.flink.Scheduler.Adaptive {
		r.failJob(f)
		return
	}
	report := r.describe(f)
	r.delays = r.delays[:0]
	for range regions.Count() {
		if !r.decide(f, &report) {
			return
		}
		r.delays = append(r.delays, report.Delay)
	}
	r.beginRestart(report)
	if slices.Min(r.delays) == slices.Max(r.delays) {
		r.cancel(r.splitOff(g, regions), report.Delay)
		return
	}
	parts, delays := byDelay(regions, r.delays)
	for i, piece := range r.split(g, parts) {
		r.cancel(piece, delays[i])
	}
}

// byDelay gathers the regions that have the same delay, given that of each in order.
func byDelay(regions layout.Set, each []time.Duration) (parts []layout.Set, delays []time.Duration) {
	places := map[time.Duration]int{}
	for region := range regions.EachSet() {
		delay := each[0]
		if _, seen := places[delay]; !seen {
			places[delay], parts, delays = len(parts), append(parts, &bitset.BitSet{}), append(delays, delay)
		}
		parts[places[delay]].Set(region)
		each = each[1:]
	}
	return parts, delays
}

// failJob restarts every task, for one failure.
func (r *run) failJob(f failure) {
	report := r.describe(f)
	if r.decide(f, &report) {
		r.restartAll(report)
	}
}

func (r *run) restartAll(report Failure) {
	r.beginRestart(report)
	for _, g := range r.groups {
		r.cancel(g, report.Delay)
	}
}

func (r *run) describe(f failure) Failure {
	return Failure{At: r.Now, Operator: f.operator, Error: f.text, Fault: f.fault}
}

// decide asks the strategy about one failure. If the job may not restart, it ends it and returns false.
func (r *run) decide(f failure, report *Failure) bool {
	report.Regions++
	decision := strategy.Decision{Reason: "the exception is not recoverable"}
	if f.cause != strategy.NonRecoverable {
		r.job.failures++
		decision = r.job.strategy.OnFailure(strategy.Failure{At: r.Now, Cause: f.cause, Global: f.global}, r.job.random)
	}
	report.Number, report.Delay = r.job.failures, min(max(decision.Delay, 0), model.Never/2)
	if !decision.Restart {
		report.Delay, report.GaveUp = 0, decision.Reason
		if report.GaveUp == "" {
			report.GaveUp = "restart-strategy.type = " + r.flink.Restart.Name
		}
		r.giveUp(*report, JobFailed)
		return false
	}
	if !decision.Merged {
		r.countRestart()
	}
	return true
}

func (r *run) countRestart() {
	r.job.numRestarts++
	r.meter.restarts++
}

func (r *run) beginRestart(report Failure) {
	r.noteFailure(report)
	r.Stop(&r.job.rescaleTimer)
	r.leaveRunning(JobRestarting)
}

// hostsOf returns the hosts that a group's subtasks run on.
func (r *run) hostsOf(g *group) layout.Set {
	if g.hosts != nil {
		return g.hosts
	}
	if len(r.groups) == 1 {
		g.hosts = layout.Span(0, r.plan.hosts)
		return g.hosts
	}
	g.hosts = &bitset.BitSet{}
	perHost := uint(r.flink.SlotsPerTaskManager)
	for _, c := range g.cohorts {
		for slot, found := c.members.NextSet(0); found; slot, found = c.members.NextSet((slot/perHost + 1) * perHost) {
			g.hosts.Set(slot / perHost)
		}
	}
	return g.hosts
}

// troubledHost returns a TaskManager of the group that is in the given state, or nil.
func (r *run) troubledHost(g *group, state TaskManagerState) *taskManager {
	at := slices.IndexFunc(r.cluster.troubled, func(tm *taskManager) bool {
		return tm.state == state && r.hostsOf(g).Test(uint(tm.host))
	})
	if at < 0 {
		return nil
	}
	return r.cluster.troubled[at]
}
