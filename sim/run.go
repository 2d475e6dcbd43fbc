package sim

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/agenda"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/lsm"
)

// run is the state of one run. An event changes it and touches the groups that it bears on; settle then works out
// the new rates.
type run struct {
	agenda.Agenda
	scenario *model.Scenario
	flink    *model.Settings
	plan     *plan
	number   int
	events   int64
	// lastMoment is the latest that the run may end.
	lastMoment time.Duration

	groups, touched []*group
	census          census
	// logs is indexed by operator, and stores by class. Each is meaningful only for sources, or for state.
	logs   []*sourceLog
	stores []store
	// effects is the faults that are going on.
	effects []*effect
	// waiting is the occurrences of faults that wait for a moment.
	waiting []occurrence

	job         job
	cluster     cluster
	coordinator coordinator
	storage     storage
	meter       meter
	commitTimer agenda.Timer
	memoryTimer agenda.Timer
	// recorder is nil when no trace is wanted.
	recorder *recorder

	// These are kept for their memory.
	passages []flow.Passage
	delays   []time.Duration
}

func newRun(scenario *model.Scenario, p *plan, number int, rec *recorder) *run {
	r := &run{scenario: scenario, flink: &scenario.Flink, plan: p, number: number, recorder: rec, lastMoment: scenario.Duration}
	r.commitTimer.Fire = r.commitDue
	r.memoryTimer.Fire = r.runOutOfMemory
	r.storage = storage{speed: 1, random: r.stream("storage")}
	r.startMeter()
	r.startJob()
	r.startCluster()
	r.openLogs()
	r.warmStores(r.stream("compaction").IntN(lsm.Phases))
	r.startWarm(r.startCoordinator())
	r.scheduleFaults()
	return r
}

func (r *run) stream(purpose string) *rand.Rand { return stream(r.scenario.Seed, r.number, purpose) }

func (r *run) warmStores(phase int) {
	r.stores = make([]store, len(r.plan.classes))
	for _, c := range r.plan.stateful {
		r.stores[c.index] = r.plan.warmStore(c, phase)
	}
}

// startWarm sets up a job that has long been running, and whose newest completed checkpoint has the given age.
func (r *run) startWarm(age time.Duration) {
	g := r.newWholeGroup()
	g.stage, g.started, g.loaded = running, true, true
	for _, c := range g.cohorts {
		c.snapshotAt = -c.usual.Over(min(age, max(r.plan.period-r.coordinator.nextTick, 0)))
		c.transactions.begin(-age, -age, -c.usual.Over(age))
		if source := c.operator.Source; source != nil {
			if c.Lag = c.usual.Over(source.Backlog); c.Lag == 0 {
				c.checkpointed.read = -c.usual.Over(age)
			}
			c.settled, c.written = c.checkpointed.read, c.checkpointed.read
			g.visible = min(g.visible, -source.Backlog)
		}
	}
	g.frontier = g.visible
	if r.flink.Network.Debloat {
		r.settle()
		r.touch(g)
		g.net.Debloat(time.Hour)
	}
}

// eventBudget is the events allowed up to now. It is far above what a job that restarts every second under back pressure needs.
func (r *run) eventBudget() int64 {
	budget := 20_000_000 + 50*r.Now.Seconds()
	if r.plan.period > 0 {
		budget += 50 * float64(r.Now/r.flink.Checkpoints.Interval)
	}
	return int64(budget)
}

func (r *run) runUntil(ctx context.Context, end time.Duration) error {
	const eventsBetweenChecks = 1 << 12
	r.settle()
	for ; r.Step(end); r.events++ {
		if len(r.touched) > 0 || r.job.restaged {
			r.settle()
		}
		if r.events%eventsBetweenChecks == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if r.events > r.eventBudget() || r.recorder.full() {
				return &TooBusyError{r.Now}
			}
		}
	}
	return nil
}

// settle brings everything that depends on rates and stages up to date.
func (r *run) settle() {
	for r.job.restaged {
		r.reviewStages()
	}
	for _, g := range r.touched {
		if !g.retired {
			r.solve(g)
		}
	}
	r.touched = r.touched[:0]
	r.watchMemory()
	r.measureLag()
}
