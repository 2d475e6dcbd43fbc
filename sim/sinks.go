package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/strategy"
)

// transactions is the output that an exactly-once sink has not committed.
type transactions struct {
	// open is being written to, since Done was openedAt.
	open     transaction
	openedAt model.Records
	// closed is in order of checkpoint.
	closed []transaction
}

type transaction struct {
	checkpoint int
	// began is when the broker's timeout started, and due when the commit is sent: never, until a checkpoint completes.
	began, due time.Duration
	records    model.Records
	// from and to are the arrival times of the input that it covers.
	from, to time.Duration
}

func (t *transactions) begin(now, from time.Duration, done model.Records) {
	t.open, t.openedAt = transaction{began: now, due: model.Never, from: from}, done
}

func (t *transactions) close(cp *checkpoint, now time.Duration, done model.Records) {
	t.open.checkpoint, t.open.records, t.open.to = cp.ID, done-t.openedAt, cp.frontier
	t.closed = append(t.closed, t.open)
	t.begin(now, cp.frontier, done)
}

// add takes in a share of another subtask's closed transactions.
func (t *transactions) add(other *transactions, share model.Records) {
	for _, txn := range other.closed {
		at, found := slices.BinarySearchFunc(t.closed, txn, func(a, b transaction) int { return a.checkpoint - b.checkpoint })
		if txn.records *= share; found {
			t.closed[at].records += txn.records
		} else {
			t.closed = slices.Insert(t.closed, at, txn)
		}
	}
}

// notifySinks tells the sinks of a completed checkpoint, which covers the transactions of failed ones before it too.
func (r *run) notifySinks(cp *checkpoint) {
	for _, g := range r.groups {
		for _, c := range g.transactional {
			for i := range c.transactions.closed {
				if t := &c.transactions.closed[i]; t.checkpoint <= cp.ID && t.due == model.Never {
					if t.due = r.Now; !cp.stopsJob() {
						t.due += c.operator.Sink.CommitTime
					}
				}
			}
		}
	}
	r.commitDue()
}

func (r *run) commitDue() {
	next := model.Never
	for _, g := range r.groups {
		for _, c := range g.transactional {
			if len(c.transactions.closed) > 0 && g.stage > canceling && r.live(g, c) && c.trouble.text == "" {
				next = min(next, r.commit(c))
			}
		}
	}
	if next < model.Never {
		r.Set(&r.commitTimer, next)
	}
}

// commit sends the commits that are due, and returns when the next one is. The broker has aborted a transaction
// that is past its timeout; the sink only logs that, and the source does not go back for it.
func (r *run) commit(c *cohort) time.Duration {
	t := &c.transactions
	sent := 0
	for ; sent < len(t.closed) && t.closed[sent].due <= r.Now; sent++ {
		if txn := t.closed[sent]; !r.lapsed(c, txn) && txn.records > 0 {
			r.meter.peakDelay = max(r.meter.peakDelay, r.Now-txn.from)
		}
	}
	if t.closed = slices.Delete(t.closed, 0, sent); len(t.closed) > 0 {
		return t.closed[0].due
	}
	return model.Never
}

// lapsed counts a transaction as lost if the broker has aborted it.
func (r *run) lapsed(c *cohort, t transaction) bool {
	if r.Now-t.began <= c.operator.Sink.TransactionTimeout {
		return false
	}
	r.lose(Loss{Cause: TransactionExpired, Operator: c.operator.Name, Records: c.total(t.records), From: t.from, To: t.to})
	return true
}

// reviewTransactions fails a sink that the broker turns away, and lets one that can reach it again commit.
func (r *run) reviewTransactions(g *group, c *cohort) {
	sink := c.operator.Sink
	expiry := c.transactions.open.began + sink.TransactionTimeout
	switch {
	case sink.TransactionTimeout > sink.MaxTransactionTimeout:
		c.block()
		c.threaten(trouble{
			text:  "KafkaException: The transaction timeout is larger than the maximum value allowed by the broker",
			cause: strategy.Permanent,
		})
	case !g.loaded:
	case r.Now > expiry:
		c.block()
		c.threaten(trouble{text: "ProducerFencedException: the open transaction has expired"})
	default:
		g.reviewAt = min(g.reviewAt, expiry+1)
	}
	if len(c.transactions.closed) > 0 && c.trouble.text == "" {
		r.Set(&r.commitTimer, r.Now)
	}
}

// rewindSink counts what a restored sink is going to write again, of which the sources replay the given share.
func (r *run) rewindSink(c *cohort, replay Loss, share model.Records) {
	if t := &c.transactions; c.operator.Transactional() {
		// What the snapshot does not cover is aborted, and so was never seen.
		c.delivered = t.openedAt
		t.closed = slices.DeleteFunc(t.closed, func(txn transaction) bool {
			aborted := !r.job.recovery.exists || txn.checkpoint > r.job.recovery.id
			if aborted {
				c.delivered -= txn.records
			}
			return aborted
		})
		for i := range t.closed {
			t.closed[i].due = r.Now
		}
		t.begin(r.Now, replay.From, c.Done)
	}
	replay.Operator = c.operator.Name
	if dropped := min(c.Done-c.delivered, c.unflushed); dropped > 0 {
		r.lose(Loss{Cause: UnflushedOutput, Operator: replay.Operator, Records: c.total(dropped), From: replay.From - c.asInput(dropped), To: replay.From})
	}
	replay.Records, c.unflushed = c.total(c.delivered-c.Done)*share, 0
	c.repeatsUntil = c.Done + max(max(c.repeatsUntil, c.delivered)-c.Done, 0)*share
	r.lose(replay)
}

// withdrawRepeats takes back, at the end of the run, the duplicates that a restore counted and the sink never got to.
func (r *run) withdrawRepeats(c *cohort) {
	r.meter.duplicated = max(r.meter.duplicated-c.total(max(c.repeatsUntil-c.Done, 0)), 0)
}

// closeTransactions accounts, at the end of the run, for the output that is still uncommitted.
func (r *run) closeTransactions(c *cohort) {
	oldest := c.transactions.open.from
	for _, t := range c.transactions.closed {
		if t.due == model.Never || !r.lapsed(c, t) {
			oldest = min(oldest, t.from)
		}
	}
	if c.usual > 0 {
		r.meter.peakDelay = max(r.meter.peakDelay, r.Now-oldest)
	}
}
