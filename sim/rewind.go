package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
)

// arrivalOf returns when the record at a source subtask's position arrived.
func (r *run) arrivalOf(c *cohort, position model.Records) time.Duration {
	if c.share == 0 {
		return r.Now
	}
	return min(r.logs[c.op].arrivalOf(position/model.Records(c.share)), r.Now)
}

// positionAt returns the end of a source subtask's log at the given time.
func (r *run) positionAt(c *cohort, t time.Duration) model.Records {
	return r.logs[c.op].totalAt(t) * model.Records(c.share)
}

// stopTasks notes how far the output got, and drops what was in flight.
func (r *run) stopTasks(g *group) {
	if !g.started {
		return
	}
	g.started, g.stoppedAt, g.visible = false, r.Now, max(g.visible, r.frontier(g))
	for _, c := range g.cohorts {
		c.delivered, c.buffering, c.suspended, c.syncUntil = c.Done-c.unflushed, false, false, 0
		if !c.isSource() {
			continue
		}
		c.written, c.outOfRange = max(c.written, min(r.positionAt(c, g.visible), c.position())), false
		if r.plan.transactional {
			c.settled = max(c.settled, c.checkpointed.position())
		} else {
			c.settled = max(c.settled, c.written)
		}
	}
	g.net.Clear()
}

// rollbackWindow returns the most input that a restore would now take back from a source subtask.
func (r *run) rollbackWindow() (window time.Duration) {
	for _, g := range r.groups {
		for _, c := range g.sources {
			window = max(window, c.asInput(c.DoneAt(r.Now)-c.checkpointed.read))
		}
	}
	return window
}

// rewind takes a group back to the recovery point, and counts what that replays, loses and duplicates.
func (r *run) rewind(g *group) {
	r.recordGroupRollback()
	from := &r.job.recovery
	event := RestoreEvent{At: r.Now, Checkpoint: from.id, Savepoint: from.format != ""}
	if !from.exists {
		event.Checkpoint = -1
	}
	// Of the input whose output had gone out, repeated is the part that is read again.
	var delivered, repeated model.Records
	replay := Loss{Cause: Duplicated, From: r.Now, To: -model.Never}
	for _, c := range g.sources {
		reached := c.position()
		event.Window = max(event.Window, c.asInput(c.Done-c.checkpointed.read))
		c.Lag = max(0, c.Lag+reached-c.checkpointed.position())
		c.Done, c.skipped = c.checkpointed.read, c.checkpointed.skipped
		delivered += c.total(max(c.written-c.position(), 0))
		r.resume(g, c, from.exists)
		repeated += c.total(max(c.written-c.position(), 0))
		event.Replayed += c.total(max(reached-c.position(), 0))
		replay.From, replay.To = min(replay.From, r.arrivalOf(c, c.position())), max(replay.To, r.arrivalOf(c, c.written))
	}
	g.net.Rewind()
	share := model.Records(1)
	if delivered > 0 {
		share = repeated / delivered
	} else if event.Replayed == 0 {
		share = 0
	}
	for _, c := range g.cohorts {
		c.snapshotAt, c.startedAt = c.Done, c.Done
		if c.operator.Sink != nil {
			r.rewindSink(c, replay, share)
		}
	}
	g.frontier = r.frontier(g)
	r.meter.noteRollback(event.Window)
	r.meter.replayed += event.Replayed
	if r.recorder != nil {
		r.recorder.Restores = append(r.recorder.Restores, event)
		r.recordGroupRollback()
	}
}

// resume moves a source on from its restored offset, if it cannot read from there.
func (r *run) resume(g *group, c *cohort, fromSnapshot bool) {
	switch source := c.operator.Source; {
	case !source.Replayable:
		r.skip(g, c, c.Lag, NotReplayable)
	case !fromSnapshot && source.OffsetReset == model.ResetLatest:
		r.skip(g, c, c.Lag, StartedAtLatest)
	default:
		r.resetOffset(g, c)
	}
}

// expired returns the records from a source's position on that retention has deleted.
func (r *run) expired(c *cohort) model.Records {
	retention := c.operator.Source.Retention
	if retention >= model.Never || c.Lag == 0 {
		return 0
	}
	return min(max(r.positionAt(c, r.Now-retention)-c.position(), 0), c.Lag)
}

func (r *run) resetOffset(g *group, c *cohort) {
	gone := r.expired(c)
	switch reset := c.operator.Source.OffsetReset; {
	case gone == 0 || reset == model.ResetNone:
	case reset == model.ResetLatest:
		r.skip(g, c, c.Lag, RetentionPassed)
	default:
		r.skip(g, c, gone, RetentionPassed)
	}
}

// enforceRetention catches a running source that has fallen out of its log. It finds out when it next fetches.
func (r *run) enforceRetention(op int) {
	for _, g := range r.groups {
		if !g.started || g.net.Calm() {
			continue
		}
		r.touch(g)
		for _, c := range g.cohorts {
			if c.op != op {
				continue
			}
			if c.outOfRange = c.Rate == 0 && r.expired(c) > 0; c.Rate > 0 {
				r.resetOffset(g, c)
			}
		}
	}
}

// skip passes over records. What would have come of those that had not got through to the sinks is lost.
func (r *run) skip(g *group, c *cohort, records model.Records, cause LossCause) {
	from, to := max(c.position(), c.settled), c.position()+records
	r.lose(Loss{Cause: cause, Operator: c.operator.Name, Records: c.total(to-from) * model.Records(r.plan.yield[c.op]), From: r.arrivalOf(c, from), To: r.arrivalOf(c, to)})
	c.skipped, c.Lag, c.settled = c.skipped+records, c.Lag-records, max(c.settled, to)
	// A bad record that came from this source lay in what has been passed over.
	r.effects = slices.DeleteFunc(r.effects, func(e *effect) bool {
		if e.behaviour != badRecord || c.Lag > 0 || !r.plan.Feeds(c.op, e.fault.Operator) {
			return false
		}
		owner, _ := r.target(e)
		return owner == g
	})
}

// countUnreadable counts, at the end of the run, what no restart could read any more.
func (r *run) countUnreadable(g *group) {
	for _, c := range g.sources {
		if !c.operator.Source.Replayable && !g.started {
			r.skip(g, c, c.Lag, NotReplayable)
		} else if gone := r.expired(c); gone > 0 {
			r.skip(g, c, gone, RetentionPassed)
		}
	}
}

// lose counts a loss, a duplication or a stretch of wrong results.
func (r *run) lose(loss Loss) {
	if loss.Records < 0.5 {
		return
	}
	loss.At = r.Now
	m := &r.meter
	switch loss.Cause {
	case Duplicated:
		m.duplicated += loss.Records
	case Swallowed:
		m.wrong += loss.Records
	default:
		m.lost += loss.Records
		if !m.lastLoss.absorb(loss) {
			m.lastLoss = loss
		}
		if m.lastLoss.Records > m.worstLoss.Records {
			m.worstLoss = m.lastLoss
		}
	}
	if r.recorder != nil {
		if losses := r.recorder.Losses; len(losses) == 0 || !losses[len(losses)-1].absorb(loss) {
			r.recorder.Losses = append(losses, loss)
		}
	}
}

// absorb adds another cohort's part of the same loss, and reports whether it was one.
func (l *Loss) absorb(other Loss) bool {
	if l.At != other.At || l.Cause != other.Cause || l.Operator != other.Operator {
		return false
	}
	l.Records, l.From, l.To = l.Records+other.Records, min(l.From, other.From), max(l.To, other.To)
	return true
}
