package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
)

const (
	// loopFailures is how many failures in a row make a pattern.
	loopFailures = 3
	// lasting is how long trouble has to go on to bear on the verdict.
	lasting = time.Minute
)

func (r *run) verdict(trend Verdict) Verdict {
	switch m := &r.meter; {
	case m.lost > 0:
		return LosesData
	case m.giveUp != nil && trend != NeverCatchesUp && trend != RestartLoop:
		return GivesUp
	case m.wrong > 0:
		return max(trend, WrongResults)
	}
	return trend
}

// trend says where the job is heading at the end of the run.
func (r *run) trend() Verdict {
	m := &r.meter
	passing := r.troubleIsPassing()
	repeating := m.open && m.relapses >= loopFailures-1 && r.Now-m.current.Last.At <= m.longestGap*3/2
	headroom, _ := r.plan.headroom()
	switch {
	case r.job.state == JobFailed || r.job.state == JobGone && m.current.Last.GaveUp != "":
		return GivesUp
	case r.stranded(), m.behind && headroom <= 1 && !repeating && r.cluster.coming == 0 && !r.canScaleUp():
		return NeverCatchesUp
	case repeating && !passing && r.Now-m.current.Start > lasting && m.checkpoints == m.checkpointsAtFailure[0]:
		return RestartLoop
	case repeating && !passing && m.relapses >= loopFailures && m.lagAtFailure[1] > m.lagAtFailure[0]:
		return NeverCatchesUp
	case r.coordinator.endedInARow >= loopFailures && !passing, r.plan.transactional && r.plan.period == 0:
		return NoCheckpoints
	case !r.job.down && m.behind && m.lagRate >= 0 && !passing && len(r.effects) > 0 && len(r.cluster.troubled) == 0:
		return NeverCatchesUp
	case m.open || m.behind || m.heldUntil >= r.Now:
		return StillRecovering
	case m.count > 0 || max(m.timeBehind, m.heldWatermark) >= lasting || m.mostFailedInARow >= loopFailures:
		return Recovers
	}
	return Undisturbed
}

// troubleIsPassing reports whether a fault that is going to end, or has just ended, explains the job's state. One
// that has lasted for most of the run is the new normal, and a rebalance may feed itself.
func (r *run) troubleIsPassing() bool {
	explains := func(span FaultSpan) bool {
		if span.Kind == "" || span.Kind == model.KafkaRebalance || span.End >= model.Never {
			return false
		}
		b := behaviourOf(&r.scenario.Faults[span.Index])
		return (b.hinders || b.onTask != nil) && (span.End < r.Now || r.Now-span.Start < r.Now/2)
	}
	return r.meter.open && explains(r.meter.current.Last.Fault) ||
		slices.ContainsFunc(r.effects, func(e *effect) bool { return explains(e.FaultSpan) })
}

// stranded reports whether the job is down with nothing on its way that could bring it back.
func (r *run) stranded() bool {
	c := &r.cluster
	if r.job.leaderless || slices.ContainsFunc(r.groups, func(g *group) bool {
		return g.stage == backingOff && g.stuckOn != nil && g.stuckOn.state != TaskManagerDead && r.flink.CancellationTimeout >= model.Never
	}) {
		return true
	}
	short := len(c.vacancies) > len(c.spares)+c.coming
	if r.flink.Scheduler.Adaptive {
		short = r.usableSlots() == 0 && c.coming == 0
	}
	return r.job.down && short && !slices.ContainsFunc(c.vacancies, func(v vacancy) bool { return v.ghost != nil && v.ghost.returning() })
}

// returning reports whether a dropped TaskManager is going to be back, or to be replaced.
func (tm *taskManager) returning() bool {
	if tm.silence == nil {
		return tm.host == spare && tm.state == TaskManagerUp
	}
	return tm.wakesAt < model.Never || tm.resourceManager.Pending() && !tm.replaced
}
