package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// cohort is subtasks of one class that are in the same situation. Every amount is that of one subtask.
type cohort struct {
	flow.Node
	*class
	members layout.Set
	// first is the lowest member. Whatever singles out subtasks has split the cohort, so one speaks for all.
	first, count int

	// snapshotAt is Done at the last snapshot, and startedAt when the task started.
	snapshotAt, startedAt model.Records
	// syncUntil is the end of a snapshot's synchronous phase.
	syncUntil time.Duration
	// oldest is the arrival time of the oldest input that has not yet got past the cohort.
	oldest time.Duration
	// trouble is the fault that is going to make the task throw, since troubledSince.
	trouble       trouble
	troubledSince time.Duration
	// swallowing is the fault whose errors the task is ignoring.
	swallowing *effect
	// heirs is the cohorts that a merge has put its subtasks into.
	heirs []*cohort

	reader
	writer
}

// reader is a source's place in its share of the log.
type reader struct {
	// skipped is what it passed over without reading. Its position is that plus Done.
	skipped model.Records
	// checkpointed is the offset that a failover goes back to, and saved that in the newest savepoint.
	checkpointed, saved offset
	pending             []pendingOffset
	// settled is the position up to which every record has either reached the sinks' readers or been counted as lost.
	settled model.Records
	// written is the position up to which some sink has written its output, committed or not.
	written model.Records
	// outOfRange is true when retention passed it while it was not fetching.
	outOfRange bool
	// suspended is true once it has emitted the barrier of a stop-with-savepoint.
	suspended bool
	// rebalance is the stall that it is in, or was in when it was stopped.
	rebalance *effect
}

type offset struct{ read, skipped model.Records }

func (o offset) position() model.Records { return o.read + o.skipped }

type pendingOffset struct {
	checkpoint int
	offset
}

// writer is what a sink has made visible.
type writer struct {
	// delivered is the value of Done up to which its output had gone out when it was last stopped.
	delivered model.Records
	// repeatsUntil is the value of Done up to which it is writing what its readers already have.
	repeatsUntil model.Records
	// unflushed is the records that a sink without a guarantee has accepted and cannot send.
	unflushed    model.Records
	buffering    bool
	transactions transactions
}

// copy makes c a twin of another cohort that stands for the given subtasks.
func (c *cohort) copy(like *cohort, members layout.Set) {
	heirs := c.heirs[:0]
	if *c = *like; members != like.members {
		c.members, c.first, c.count = members, layout.First(members), int(members.Count())
	}
	c.heirs, c.pending, c.transactions.closed = heirs, slices.Clone(c.pending), slices.Clone(c.transactions.closed)
}

// amounts lists the figures that are summed over subtasks when cohorts merge or a job is rescaled.
func (c *cohort) amounts() [15]*model.Records {
	return [...]*model.Records{
		&c.Lag, &c.Done, &c.snapshotAt, &c.startedAt, &c.skipped, &c.checkpointed.read, &c.checkpointed.skipped,
		&c.saved.read, &c.saved.skipped, &c.settled, &c.written,
		&c.delivered, &c.repeatsUntil, &c.unflushed, &c.transactions.openedAt,
	}
}

// blend sets c's amounts to a weighted sum of those of others.
func (c *cohort) blend(others []*cohort, weight func(*cohort) float64) {
	sums := c.amounts()
	for _, sum := range sums {
		*sum = 0
	}
	c.transactions.closed = nil
	for _, other := range others {
		w := model.Records(weight(other))
		if w == 0 {
			continue
		}
		c.transactions.add(&other.transactions, w)
		for i, amount := range other.amounts() {
			*sums[i] += *amount * w
		}
	}
}

func (c *cohort) isSource() bool { return c.operator.Source != nil }

func (c *cohort) position() model.Records { return c.Done + c.skipped }

// positionAt is position for a cohort that has not been touched.
func (c *cohort) positionAt(now time.Duration) model.Records { return c.DoneAt(now) + c.skipped }

// total scales an amount of one subtask to the whole cohort.
func (c *cohort) total(each model.Records) model.Records { return each * model.Records(c.count) }

// reached allows for the rounding of a position that has grown large.
func (c *cohort) reached(done model.Records) bool { return c.Done >= done-1e-6-1e-12*max(done, -done) }

// asInput converts records of one subtask into time at its usual rate.
func (c *cohort) asInput(records model.Records) time.Duration {
	if c.usual == 0 {
		return 0
	}
	return c.usual.TimeFor(records)
}
