package sim

import (
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
)

// stage is where a group is in a restart. The order is that of a restart.
type stage uint8

const (
	// canceling tasks still run, for the moment that it takes to tell them.
	canceling stage = iota
	// backingOff lasts until the delay is over and every task is known to have stopped.
	backingOff
	awaitingSlots
	deploying
	// restoring begins when the tasks start. Those without state process from then on.
	restoring
	running
)

// lifecycle is a group's stage, and the times that decide when it moves on.
type lifecycle struct {
	stage stage
	// since is when it entered the stage, and due when it can leave it.
	since, due time.Duration
	// started is true while its tasks execute, and loaded once they have their state.
	started, loaded bool
	// delay is the backoff, counted from failedAt. It is [model.Never] when no restart is planned.
	failedAt, delay time.Duration
	// wasDeployed is true if there were tasks to cancel, and stuckOn runs one that refuses.
	wasDeployed bool
	stuckOn     *taskManager
	stoppedAt   time.Duration
	download    download
}

// cancelTries is how often the JobManager asks a silent TaskManager to cancel a task before it takes it as done.
const cancelTries = 4

func (r *run) enter(g *group, next stage, due time.Duration) {
	// The other stages neither start nor stop a task.
	if next <= backingOff || next == restoring {
		r.touch(g)
	}
	g.stage, g.since, g.due = next, r.Now, due
	r.census.countStage(g)
	r.job.restaged = true
}

// cancel stops a group's tasks and plans its restart. A restart that was planned before is superseded.
func (r *run) cancel(g *group, delay time.Duration) {
	g.failedAt, g.delay = r.Now, delay
	if g.loading() {
		r.storage.downloadsChanged = true
	}
	if g.stage > backingOff {
		g.wasDeployed, g.stuckOn = g.stage >= deploying, nil
		if g.started {
			g.stuckOn = r.refuseCancellation(g)
		}
		r.enter(g, canceling, r.Now+r.scenario.Cluster.CancelTime)
	}
	r.job.restaged = true
	r.Set(&g.stageTimer, r.Now)
}

// step moves a group on as far as it can go now, and sets its timer to when it may go further. It can be called at
// any time.
func (r *run) step(g *group) {
	for !g.retired {
		var next time.Duration
		was := g.stage
		switch g.stage {
		case canceling:
			next = r.stepCanceling(g)
		case backingOff:
			next = r.stepBackoff(g)
		case awaitingSlots:
			next = r.stepSlots(g)
		case deploying:
			next = r.stepDeployment(g)
		case restoring:
			next = r.stepRestore(g)
		case running:
			return
		}
		if g.stage != was || g.retired {
			continue
		}
		if next < model.Never {
			r.Set(&g.stageTimer, next)
		}
		return
	}
}

// stepAll is called when TaskManagers come or go.
func (r *run) stepAll() {
	for _, g := range r.groups {
		if g.stage != running {
			r.Set(&g.stageTimer, r.Now)
		}
	}
}

func (r *run) stepCanceling(g *group) time.Duration {
	if r.Now >= g.due {
		r.enter(g, backingOff, r.Now)
		r.stopTasks(g)
	}
	return g.due
}

func (r *run) stepBackoff(g *group) time.Duration {
	if g.wasDeployed {
		if g.stuckOn != nil && g.stuckOn.state != TaskManagerDead {
			return model.Never
		}
		held := g.failedAt + cancelTries*min(r.flink.AskTimeout, model.Never/cancelTries)
		if tm := r.troubledHost(g, TaskManagerFrozen); tm != nil && tm.since <= g.since && r.Now < held {
			return held
		}
		g.wasDeployed = false
		if r.flink.Scheduler.Adaptive {
			// The adaptive scheduler starts the delay only now.
			g.failedAt = r.Now
		}
	}
	due := g.failedAt + g.delay
	if r.Now >= due {
		r.enter(g, awaitingSlots, model.Never)
	}
	return due
}

func (r *run) stepSlots(g *group) time.Duration {
	if r.flink.Scheduler.Adaptive {
		return r.stepAdaptive(g)
	}
	allocated := r.fillVacancies(r.hostsOf(g))
	if len(r.cluster.vacancies) == 0 {
		r.deploy(g, allocated)
		return r.Now
	}
	short := r.regionsShortOfSlots(g)
	if short.Count() < g.regions.Count() {
		ready := r.splitOff(g, g.regions.Difference(short))
		r.deploy(ready, allocated)
		r.Set(&ready.stageTimer, r.Now)
	}
	if short.None() {
		return model.Never
	}
	due := g.since + r.flink.Scheduler.SlotRequestTimeout
	text := "NoResourceAvailableException: Slot request bulk is not fulfillable! Could not allocate the required slot within slot request timeout"
	if known, ok := r.shortageKnownSince(g); ok {
		due = min(due, max(known, g.since)+r.scenario.Cluster.SlotTime)
		text = "NoResourceAvailableException: Could not acquire the minimum required resources"
	}
	if due = max(due, g.since+time.Millisecond); r.Now >= due {
		r.failRegions(g, g.regions, failure{text: text, fault: r.cluster.lastLoss})
	}
	return due
}

func (r *run) regionsShortOfSlots(g *group) *bitset.BitSet {
	short := &bitset.BitSet{}
	for _, v := range r.cluster.vacancies {
		slots := r.plan.SlotsOf(v.host)
		for op := range r.plan.Operators {
			r.plan.AddRegionsOf(short, op, slots)
		}
	}
	short.InPlaceIntersection(g.regions)
	return short
}

func (r *run) deploy(g *group, newSlots bool) {
	// A millisecond at least, so that a restart loop with no delays still moves the clock.
	due := r.Now + max(r.scenario.Cluster.DeployTime, time.Millisecond)
	if newSlots {
		due += r.scenario.Cluster.SlotTime
	}
	r.enter(g, deploying, due)
}

// stepDeployment fails tasks that were sent to a TaskManager which is gone, though nobody knows that yet.
func (r *run) stepDeployment(g *group) time.Duration {
	next := g.due
	for _, tm := range r.cluster.troubled {
		if !r.hostsOf(g).Test(uint(tm.host)) {
			continue
		}
		failAt := max(g.since, tm.since) + max(r.scenario.Cluster.RPCTime, time.Millisecond)
		text := "RecipientUnreachableException: Could not send message to the TaskManager"
		if tm.state == TaskManagerFrozen {
			failAt = max(g.since, tm.since) + max(r.flink.AskTimeout, time.Millisecond)
			text = "TimeoutException: Invocation of submitTask timed out"
		}
		if r.Now >= failAt {
			r.failTasks(model.All, r.plan.SlotsOf(tm.host), failure{text: text, fault: tm.fault})
			return r.Now
		}
		if next <= r.Now || failAt < next {
			next = failAt
		}
	}
	if r.Now >= next {
		r.startTasks(g)
	}
	return next
}

// reviewStages derives the job's state from its groups.
func (r *run) reviewStages() {
	job := &r.job
	job.restaged = false
	if r.storage.downloadsChanged {
		r.shareDownloads()
	}
	for _, g := range r.touched {
		if !g.retired {
			r.census.countStage(g)
		}
	}
	earliest := r.census.earliestStage()
	resumes := earliest > backingOff
	if r.flink.Scheduler.Adaptive {
		resumes = earliest > awaitingSlots
	}
	if job.state == JobRestarting && resumes {
		job.state = JobRunning
		r.resumeCheckpoints()
	}
	wasDown := job.down
	job.down = earliest != running || job.state != JobRunning
	phase := [...]Phase{Backoff, Backoff, AwaitingSlots, Deployment, Restore, CatchUp}[earliest]
	if !job.alive() {
		phase = AwaitingResubmission
	}
	r.enterPhase(phase)
	if wasDown && !job.down {
		job.runningSince = r.Now
		r.tidy()
		r.reach(model.TasksRunning)
		r.examineRequests()
		r.considerRescale()
	}
}
