package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/flow"
)

// offsetStateSize is the size of a source subtask's offsets.
const offsetStateSize model.Bytes = 254

// briefStall is the longest synchronous phase that a job with capacity to spare absorbs without a trace.
const briefStall = time.Second

// passBarriers takes the snapshots of the tasks that have a barrier on all their channels.
func (r *run) passBarriers(g *group) {
	r.passages = g.net.PassBarriers(r.passages[:0])
	if len(r.passages) == 0 {
		return
	}
	for _, cp := range r.coordinator.pending {
		awaited := cp.awaited
		for _, passage := range r.passages {
			if passage.Barrier == cp.barrier {
				r.takeSnapshot(cp, g, g.cohorts[passage.Node], &passage)
			}
		}
		if cp.awaited < awaited {
			r.chargeUploads(cp)
		}
	}
	if r.Now >= g.reviewAt {
		r.reviewConditions(g)
	}
}

func (r *run) takeSnapshot(cp *checkpoint, g *group, c *cohort, passage *flow.Passage) {
	cp.awaited -= c.count
	cp.StartDelay, cp.Alignment = max(cp.StartDelay, passage.FirstArrival-cp.Triggered), max(cp.Alignment, r.Now-passage.FirstArrival)
	if c.isSource() {
		r.snapshotSource(cp, g, c)
	}
	if r.plan.transactional && c.operator.Transactional() {
		c.transactions.close(cp, r.Now, c.DoneAt(r.Now)-passage.Overrun)
	}
	if c.state == nil && passage.InFlight == 0 {
		return
	}
	part := &cp.parts[c.index]
	if c.state != nil {
		done := c.DoneAt(r.Now)
		// The first cohort speaks for the class, but each blocks for its own flush.
		if s, writes := &r.stores[c.index], max(done-c.snapshotAt, 0); part.taken == 0 {
			s.snapshot(r.scenario, part, done, writes, cp.format)
		} else if s.flushes(&r.flink.State, cp.format) {
			part.cost.sync = s.flushTime(r.scenario, writes)
		}
		if cp.format != model.Canonical {
			c.snapshotAt = done
		}
		r.stall(g, c, part.cost.sync)
	} else {
		part.cost = snapshotCost{}
	}
	r.addUpload(cp, c, part, passage.InFlight)
	part.taken += c.count
}

func (r *run) snapshotSource(cp *checkpoint, g *group, c *cohort) {
	c.pending = append(c.pending, pendingOffset{cp.ID, offset{c.DoneAt(r.Now), c.skipped}})
	cp.Uploaded += offsetStateSize * model.Bytes(c.count)
	cp.FullSize += offsetStateSize * model.Bytes(c.count)
	if r.plan.transactional && c.Lag > 0 {
		cp.frontier = min(cp.frontier, r.arrivalOf(c, c.positionAt(r.Now)))
	}
	if cp.stopsJob() {
		r.touch(g)
		c.suspended = true
	}
}

// stall blocks a task for its synchronous phase, unless it has the spare time to make up for that at once.
func (r *run) stall(g *group, c *cohort, sync time.Duration) {
	if sync == 0 || sync < briefStall && float64(c.Rate)*float64(r.plan.period) < float64(c.Capacity)*float64(r.plan.period-sync) {
		return
	}
	r.touch(g)
	c.syncUntil = max(c.syncUntil, r.Now) + sync
}
