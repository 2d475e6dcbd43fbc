package sim

import (
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/strategy"
)

// trouble is a failure that a task is heading for.
type trouble struct {
	// text is the exception. It is empty when there is no trouble.
	text  string
	cause strategy.Cause
	// after is how long the task holds out, from its next record.
	after time.Duration
	// behind is the fault that is to blame, or nil.
	behind *effect
}

// threaten keeps whichever trouble strikes first.
func (c *cohort) threaten(t trouble) {
	if c.trouble.text == "" || t.after < c.trouble.after {
		c.trouble = t
	}
}

// block stops a task in the middle of a record, so that it cannot attend to barriers either.
func (c *cohort) block() { c.Capacity, c.HoldsBarriers = 0, true }

// fastest bounds a capacity that stands for "no limit". A queue runs empty up to a nanosecond late, and what the task
// takes in that time does not exist. At this rate that is a tenth of a record, or a millisecond of its usual input.
func (c *class) fastest() model.Rate { return max(1e8, 1e6*c.usual) }

// live reports whether a cohort's tasks are executing.
func (r *run) live(g *group, c *cohort) bool {
	return g.started && (g.loaded || c.state == nil) && r.processOf(c) == TaskManagerUp
}

// reviewConditions sets each cohort's capacity, and what threatens it, from its stage, its host and the faults.
func (r *run) reviewConditions(g *group) {
	g.net.WakeAll()
	g.reviewAt, g.throwAt, g.watching, g.tallying = model.Never, model.Never, false, false
	for _, c := range g.cohorts {
		c.Capacity, c.HoldsBarriers, c.Alarm = c.capacity, false, flow.NoAlarm
		c.trouble, c.swallowing = trouble{}, nil
		if c.isSource() {
			c.Arrival = r.logs[c.op].rate() * model.Rate(c.share)
		}
		if r.live(g, c) {
			r.reviewLive(g, c)
			c.Capacity = min(c.Capacity, c.fastest())
		} else {
			c.block()
		}
		if c.trouble.text == "" {
			c.troubledSince = model.Never
		}
		if c.syncUntil > r.Now {
			c.block()
			g.reviewAt = min(g.reviewAt, c.syncUntil)
		}
		g.watching = g.watching || c.trouble.text != "" || c.Alarm != flow.NoAlarm
		g.tallying = g.tallying || c.swallowing != nil || c.buffering
	}
}

func (r *run) reviewLive(g *group, c *cohort) {
	c.buffering, c.rebalance = false, nil
	for _, e := range r.effects {
		if e.behaviour.onTask != nil && e.hits(r.plan, c) {
			e.behaviour.onTask(e, c)
		}
	}
	if !c.buffering {
		c.unflushed = 0
	}
	if c.isSource() {
		r.reviewSource(c)
	}
	if c.operator.Transactional() {
		r.reviewTransactions(g, c)
	}
}

func (r *run) reviewSource(c *cohort) {
	source := c.operator.Source
	if c.suspended {
		c.Capacity = 0
	}
	if end := c.usual.Over(source.Backlog) - c.skipped; source.BacklogBlocksCheckpoints && !c.reached(end) {
		c.HoldsBarriers, c.Alarm = true, min(c.Alarm, end)
	}
	if source.OffsetReset == model.ResetNone && r.expired(c) > 0 {
		c.Capacity = 0
		c.threaten(trouble{
			text:  "OffsetOutOfRangeException: Fetch position is out of range, and there is no reset policy",
			cause: strategy.Permanent,
		})
	}
}

// watchTrouble starts the clock of each threatened task that has a record to handle, and finds the first to throw.
func (r *run) watchTrouble(g *group) {
	g.throwAt = model.Never
	if g.stage == canceling {
		return
	}
	for _, c := range g.cohorts {
		if c.trouble.text == "" {
			continue
		}
		if c.troubledSince == model.Never && c.hasInput() {
			c.troubledSince = r.Now
		}
		g.throwAt = min(g.throwAt, c.troubledSince+c.trouble.after)
	}
}

func (c *cohort) hasInput() bool {
	inputs := c.Inputs()
	for i := range inputs {
		if l := &inputs[i]; l.Queue > 0 || l.From.Rate > 0 && l.Share > 0 {
			return true
		}
	}
	return c.isSource()
}

// throw fails the tasks whose time is up.
func (r *run) throw(g *group) {
	r.touch(g)
	g.throwAt = model.Never
	regions := &bitset.BitSet{}
	var f failure
	for _, c := range g.cohorts {
		if c.trouble.text != "" && c.troubledSince+c.trouble.after <= r.Now {
			r.plan.AddRegionsOf(regions, c.op, c.members)
			f = failure{operator: c.operator.Name, text: c.trouble.text, cause: c.trouble.cause}
			if c.trouble.behind != nil {
				f.fault = c.trouble.behind.FaultSpan
			}
		}
	}
	r.failRegions(g, regions, f)
}
