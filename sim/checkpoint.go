package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/agenda"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/lsm"
)

// checkpoint is a checkpoint or savepoint in progress.
type checkpoint struct {
	checkpointState
	timer   agenda.Timer
	barrier *flow.Barrier
	// parts is indexed by class, and loads by host class.
	parts []classPart
	loads []hostLoad
}

type checkpointState struct {
	Checkpoint
	// request is the fault that asked for a savepoint, or nil.
	request *effect
	format  model.SavepointFormat
	// awaited is the subtasks that have yet to take their snapshot.
	awaited int
	// frontier is the arrival time of the oldest input that it does not cover.
	frontier time.Duration
	// doom is why it fails at doomAt, unless it has completed by then.
	doom   *abortReason
	doomAt time.Duration
	// unalignAt is when its barriers begin to overtake.
	unalignAt time.Duration
	transfer
}

// classPart is one class's share of a checkpoint.
type classPart struct {
	taken int
	cost  snapshotCost
	files lsm.Snapshot
}

func (cp *checkpoint) stopsJob() bool { return cp.Savepoint && cp.request.Kind != model.Savepoint }

func (cp *checkpoint) counts(reason *abortReason) bool {
	excused := cp.Savepoint && reason == expired || cp.stopsJob()
	return reason.counted && !excused
}

func (cp *checkpoint) doomed(reason *abortReason, at time.Duration) {
	if at < cp.doomAt {
		cp.doom, cp.doomAt = reason, at
	}
}

func (r *run) newCheckpoint() *checkpoint {
	c := &r.coordinator
	if len(c.idle) == 0 {
		cp := &checkpoint{}
		cp.timer.Fire = func() { r.checkpointDue(cp) }
		c.idle = append(c.idle, cp)
	}
	cp := c.idle[len(c.idle)-1]
	c.idle, c.pending = c.idle[:len(c.idle)-1], append(c.pending, cp)
	if cp.barrier == nil || cp.barrier.Aborted {
		// An aborted barrier may still be on its way.
		cp.barrier = &flow.Barrier{}
	}
	if len(cp.parts) != len(r.plan.classes) || len(cp.loads) != len(r.plan.hostClasses) {
		cp.parts, cp.loads = make([]classPart, len(r.plan.classes)), make([]hostLoad, len(r.plan.hostClasses))
	}
	for i := range cp.parts {
		cp.parts[i].taken = 0
	}
	clear(cp.loads)
	cp.checkpointState = checkpointState{}
	return cp
}

// trigger starts a checkpoint, or the savepoint that a fault asks for.
func (r *run) trigger(request *effect) {
	settings := &r.flink.Checkpoints
	cp := r.newCheckpoint()
	r.coordinator.lastID++
	cp.ID, cp.Triggered, cp.request = r.coordinator.lastID, r.Now, request
	cp.awaited, cp.frontier, cp.asOf, cp.pace = r.plan.subtasks, r.Now, r.Now, r.storage.speed
	cp.doom, cp.doomAt, cp.unalignAt = expired, r.Now+settings.Timeout, model.Never
	*cp.barrier = flow.Barrier{Aligns: !settings.AtLeastOnce || request != nil}
	if request != nil {
		cp.Savepoint, cp.format = true, request.fault.Format
	} else if settings.Unaligned {
		cp.barrier.MayOvertake = true
		if cp.barrier.Overtakes = settings.AlignedTimeout == 0; !cp.barrier.Overtakes {
			cp.unalignAt = r.Now + settings.AlignedTimeout
		}
	}
	r.reachSources(cp)
	atOnce := flow.Passage{FirstArrival: r.Now}
	for _, g := range r.groups {
		if g.net.Calm() && !g.touched {
			// With nothing queued the barrier passes every task at once, and the rates stay as they are.
			cp.awaited -= g.bystanders
			for _, c := range g.snapshotting {
				r.takeSnapshot(cp, g, c, &atOnce)
			}
		} else {
			r.stir(g)
			g.net.Trigger(cp.barrier)
		}
	}
	r.chargeUploads(cp)
	r.reach(model.CheckpointTriggered)
}

// reachSources fails a checkpoint whose trigger cannot be delivered to a source.
func (r *run) reachSources(cp *checkpoint) {
	for _, tm := range r.cluster.troubled {
		hostsSource := slices.ContainsFunc(r.plan.classes, func(c *class) bool {
			return c.operator.Source != nil && tm.host*r.flink.SlotsPerTaskManager < r.plan.Parallelism[c.op]
		})
		if !hostsSource {
			continue
		}
		if tm.state == TaskManagerDead {
			cp.doomed(triggerFailed, r.Now+r.scenario.Cluster.RPCTime)
		} else if timeout := r.Now + r.flink.AskTimeout; tm.wakesAt >= timeout {
			cp.doomed(triggerFailed, timeout)
		}
	}
}

// arm sets a checkpoint's timer to the next thing that can happen to it.
func (r *run) arm(cp *checkpoint) {
	next := min(cp.doomAt, cp.unalignAt)
	if cp.awaited == 0 {
		next = min(cp.doomAt, r.acknowledgedAt(cp))
	}
	r.Set(&cp.timer, next)
}

func (r *run) checkpointDue(cp *checkpoint) {
	switch {
	case r.Now >= cp.doomAt:
		r.fail(cp, cp.doom)
	case cp.awaited > 0:
		cp.unalignAt, cp.barrier.Overtakes = model.Never, true
		r.touchAll()
		r.arm(cp)
	case r.storage.down:
		r.fail(cp, finalizeFailed)
	default:
		r.complete(cp)
	}
}

func (r *run) complete(cp *checkpoint) {
	c := &r.coordinator
	cp.Completed, cp.Duration = true, r.Now-cp.Triggered
	if cp.files > 0 {
		cp.Async = min(max(cp.Async, r.Now-cp.startsAt), cp.Duration)
	}
	for at := 0; c.pending[at] != cp; {
		if older := c.pending[at]; older.Savepoint || cp.Savepoint {
			at++
		} else {
			r.abort(older, subsumed)
		}
	}
	c.lastCompleted, c.failuresInARow, c.endedInARow = r.Now, 0, 0
	r.confirm(cp)
	r.retire(cp)
	if cp.stopsJob() {
		r.stopForUpgrade(cp.request)
		return
	}
	if !cp.Savepoint {
		r.meter.noteCheckpoint(cp)
		r.reach(model.CheckpointCompleted)
	}
	r.tidy()
	r.rescaleAtCheckpoint()
	// Flink looks at the queue on completion, and again when it has deleted the checkpoint before.
	r.examineRequests()
	if c.requests > 0 {
		r.examineRequests()
	}
}

// confirm makes a checkpoint the recovery point. A savepoint that is taken on the way is only kept.
func (r *run) confirm(cp *checkpoint) {
	r.recordRollback()
	s := snapshot{exists: true, id: cp.ID, format: cp.format, plan: r.plan}
	for _, g := range r.groups {
		for _, c := range g.sources {
			if cp.Savepoint {
				c.saved = c.takeOffset(cp.ID)
			} else {
				c.checkpointed = c.takeOffset(cp.ID)
			}
		}
		if cp.barrier.MayOvertake {
			g.net.Confirm(cp.barrier)
		}
	}
	if r.plan.transactional && (!cp.Savepoint || cp.stopsJob()) {
		r.notifySinks(cp)
	}
	if cp.Savepoint {
		r.job.savepoint = s
		return
	}
	s.corruptedBy = r.corruption()
	r.job.recovery = s
	for _, class := range r.plan.stateful {
		if store := &r.stores[class.index]; store.flushes(&r.flink.State, "") {
			store.files.Confirm(&cp.parts[class.index].files)
			store.incremental = true
		}
	}
	if r.flink.State.LocalRecovery {
		r.cluster.withoutLocalState.ClearAll()
	}
	r.recordRollback()
}

func (c *cohort) takeOffset(checkpoint int) (taken offset) {
	for i, p := range c.pending {
		if p.checkpoint == checkpoint {
			c.pending = append(c.pending[:i], c.pending[i+1:]...)
			return p.offset
		}
	}
	return taken
}

func (r *run) abort(cp *checkpoint, reason *abortReason) {
	cp.Failure, cp.Counted, cp.Duration = reason.text, cp.counts(reason), r.Now-cp.Triggered
	cp.barrier.Aborted = true
	r.cancelUploads(cp)
	for _, g := range r.groups {
		r.touch(g)
		g.net.Abandon(cp.barrier)
		for _, c := range g.sources {
			c.takeOffset(cp.ID)
			c.suspended = c.suspended && !cp.stopsJob()
		}
	}
	for i, class := range r.plan.classes {
		taken := cp.parts[i].taken
		if s := &r.stores[i]; taken > 0 && taken < class.count && s.flushes(&r.flink.State, cp.format) && len(r.coordinator.pending) == 1 {
			s.files.Unflush(1 - float64(taken)/float64(class.count))
		}
	}
	if !cp.Savepoint {
		r.meter.checkpointsFailed++
		r.coordinator.endedInARow++
		r.meter.mostFailedInARow = max(r.meter.mostFailedInARow, r.coordinator.endedInARow)
	}
	r.retire(cp)
}

func (r *run) retire(cp *checkpoint) {
	c := &r.coordinator
	cp.Ended, cp.Unaligned = r.Now, cp.barrier.Overtakes
	r.Stop(&cp.timer)
	if len(c.pending) == 1 {
		c.pending = c.pending[:0]
	} else {
		c.pending = remove(c.pending, cp)
	}
	c.idle = append(c.idle, cp)
	if r.recorder != nil {
		r.recorder.Checkpoints = append(r.recorder.Checkpoints, cp.Checkpoint)
	}
}
