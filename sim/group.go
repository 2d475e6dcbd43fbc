package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/agenda"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// group is failover regions that are at the same stage. No data crosses between groups, so each has its own network
// and is brought up to date only when something happens to it.
type group struct {
	// index is its place among the run's groups.
	index   int
	regions layout.Set
	// cohorts is parallel to net.Nodes. Of those, snapshotting is the ones with offsets, state or transactions.
	cohorts, sources, transactional, snapshotting []*cohort
	// bystanders counts the subtasks of the others.
	bystanders int
	fabric
	// hosts is those that its subtasks run on. It is worked out on first use.
	hosts layout.Set
	groupState
	entry censusEntry

	flowTimer, stageTimer agenda.Timer
	// touched is true while it waits to be solved, and retired once other groups have taken its place.
	touched, retired bool
	// repacing is true while its download waits for a new share of the links.
	repacing bool
}

// groupState is what a group hands on when it splits.
type groupState struct {
	lifecycle
	// lagLine's time is also that up to which the group's tallies and delay have been measured.
	lagLine
	// reviewAt is when the cohorts' conditions must be looked at again, and throwAt when one of them throws.
	reviewAt, throwAt time.Duration
	// watching is true while a cohort has trouble or an alarm ahead, and tallying while one counts what it handles.
	watching, tallying bool
	// debloatAt is the debloater's next step. Once it has come to rest, only a change of the flow starts it again.
	debloatAt     time.Duration
	debloatRested bool
	// frontier is the arrival time of the oldest input that it has not finished with, and visible the furthest that
	// has ever come. A frontier before visible says only that the true one is before it too.
	frontier, visible time.Duration
}

// newGroup adds a group, which has yet to be given its cohorts.
func (r *run) newGroup(regions layout.Set, state groupState) *group {
	g := &group{index: len(r.groups), regions: regions, groupState: state}
	g.flowTimer.Fire = func() { r.flowChanged(g) }
	g.stageTimer.Fire = func() { r.step(g) }
	r.groups = append(r.groups, g)
	g.touched, g.reviewAt, r.touched = true, r.Now, append(r.touched, g)
	r.job.restaged = true
	return g
}

// newWholeGroup adds a group for the whole job, with a cohort for each class.
func (r *run) newWholeGroup() *group {
	state := groupState{asOf: r.Now, throwAt: model.Never, debloatAt: model.Never, frontier: r.Now, visible: r.Now}
	g := r.newGroup(layout.Span(0, r.plan.RegionCount), state)
	g.newCohorts(r.plan.Classes)
	for i, class := range r.plan.classes {
		g.cohorts[i].copy(&cohort{Alarm: flow.NoAlarm, class: class, troubledSince: model.Never}, class.members)
	}
	r.wire(g)
	return g
}

// retireGroups removes all groups, for others to take their place.
func (r *run) retireGroups() (retired []*group) {
	r.touchAll()
	retired, r.groups, r.census = r.groups, nil, census{}
	for _, g := range retired {
		g.retired = true
		r.Stop(&g.flowTimer)
		r.Stop(&g.stageTimer)
	}
	return retired
}

// touch must come before any change to a group's cohorts or to what they depend on.
func (r *run) touch(g *group) {
	r.stir(g)
	g.net.WakeAll()
	g.reviewAt = r.Now
}

// stir is touch for a change to the network alone.
func (r *run) stir(g *group) {
	r.advance(g)
	if !g.touched {
		g.touched = true
		r.touched = append(r.touched, g)
	}
}

func (r *run) touchAll() {
	for _, g := range r.groups {
		r.touch(g)
	}
}

func (r *run) advance(g *group) {
	g.net.Advance(r.Now)
	elapsed := r.Now - g.asOf
	if elapsed == 0 {
		return
	}
	if g.tallying {
		r.tally(g, elapsed)
	}
	r.measureDelay(g)
	g.lag, g.asOf = g.lagAt(r.Now), r.Now
}

func (r *run) tally(g *group, elapsed time.Duration) {
	for _, c := range g.cohorts {
		if c.swallowing != nil {
			c.swallowing.records += c.total(c.Rate.Over(elapsed))
		}
		if c.buffering {
			c.unflushed += c.Rate.Over(elapsed)
			r.meter.peakDelay = max(r.meter.peakDelay, c.asInput(c.unflushed))
		}
	}
}

func (r *run) flowChanged(g *group) {
	r.stir(g)
	if r.Now >= g.debloatAt {
		g.debloatAt = model.Never
		if step := flow.DebloatStep(&r.flink.Network); g.net.Debloat(step) {
			g.debloatAt = r.Now + step
		}
		g.debloatRested = g.debloatAt == model.Never
	}
	if r.Now >= g.throwAt {
		r.throw(g)
	}
}

// solve passes the barriers that have arrived, works out the group's rates, and sets its timer to their next change.
func (r *run) solve(g *group) {
	if g.watching && g.alarmed() {
		g.reviewAt = r.Now
	}
	if r.Now >= g.reviewAt {
		r.reviewConditions(g)
	}
	r.passBarriers(g)
	g.net.Solve()
	if g.watching {
		r.watchTrouble(g)
	}
	g.lag, g.lagRate = 0, 0
	for _, c := range g.sources {
		g.lag += c.total(c.LagAt(r.Now))
		g.lagRate += (c.Arrival - c.Rate) * model.Rate(c.count)
		if c.outOfRange && c.Rate > 0 {
			c.outOfRange = false
			op := c.op
			r.At(r.Now, func() { r.enforceRetention(op) })
		}
	}
	if r.flink.Network.Debloat && g.started && g.debloatAt == model.Never && !g.debloatRested {
		g.debloatAt = r.Now + flow.DebloatStep(&r.flink.Network)
	}
	g.debloatRested = false
	if next := min(g.net.NextChange(), g.reviewAt, g.throwAt, g.debloatAt); next < model.Never {
		r.Set(&g.flowTimer, next)
	} else {
		r.Stop(&g.flowTimer)
	}
	g.touched = false
	r.census.countStage(g)
	r.countLag(g)
	if r.recorder != nil && r.recorder.withTasks {
		r.recordTasks(g)
	}
}

// threatened reports whether a task is on its way to a failure.
func (g *group) threatened() bool { return g.throwAt < model.Never }

func (g *group) alarmed() bool {
	for _, c := range g.cohorts {
		if c.Alarm != flow.NoAlarm && c.reached(c.Alarm) {
			return true
		}
	}
	return false
}
