package sim

import (
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/layout"
	"github.com/flinksim/flinksim/strategy"
)

// behaviour is what a kind of fault does.
type behaviour struct {
	// instant faults have no length. Those that last are kept among the run's effects until they end.
	instant, lasts bool
	// hinders is true for one that can make checkpoints fail.
	hinders    bool
	begin, end func(*run, *effect)
	// onTask adjusts a cohort that the fault hits, for as long as it lasts.
	onTask func(*effect, *cohort)
}

var (
	behaviours map[model.FaultKind]*behaviour
	badRecord  *behaviour
)

// The table is filled here because its functions lead back to it.
func init() {
	retune := func(r *run, _ *effect) { r.retuneLogs() }
	storage := func(r *run, _ *effect) { r.reviewStorage() }
	upgrade := &behaviour{begin: (*run).requestSavepoint}
	behaviours = map[model.FaultKind]*behaviour{
		model.Exception:         {instant: true, begin: (*run).throwOnce},
		model.Outage:            {lasts: true, hinders: true, onTask: loseDependency},
		model.TaskManagerLoss:   {instant: true, begin: (*run).killTarget},
		model.GCPause:           {begin: (*run).freezeTarget},
		model.HostLoss:          {instant: true, begin: (*run).silenceTarget},
		model.JobManagerLoss:    {instant: true, begin: (*run).loseJobManager},
		model.Slowdown:          {lasts: true, hinders: true, onTask: slowDown},
		model.Traffic:           {lasts: true, hinders: true, begin: retune, end: retune},
		model.StorageOutage:     {lasts: true, hinders: true, begin: storage, end: storage},
		model.StorageSlowdown:   {lasts: true, hinders: true, begin: storage, end: storage},
		model.KafkaRebalance:    {lasts: true, onTask: stallPartitions},
		model.StuckTask:         {lasts: true},
		model.CorruptCheckpoint: {lasts: true, begin: (*run).corruptCheckpoint},
		model.LockWait:          {lasts: true, hinders: true, onTask: waitForLocks},
		model.SilentOutage:      {lasts: true, onTask: swallowErrors, end: (*run).countSwallowed},
		model.IdlePartition:     {begin: (*run).holdWatermark},
		model.Savepoint:         {instant: true, begin: (*run).requestSavepoint},
		model.Upgrade:           upgrade,
		model.RescaleJob:        upgrade,
	}
	badRecord = &behaviour{lasts: true, begin: (*run).placeBadRecord, onTask: meetBadRecord}
}

func behaviourOf(fault *model.Fault) *behaviour {
	if fault.Kind == model.Exception && fault.Cause == strategy.Permanent {
		return badRecord
	}
	return behaviours[fault.Kind]
}

// target returns the cohort of the subtask that a fault names.
func (r *run) target(e *effect) (*group, *cohort) {
	for _, g := range r.groups {
		for _, c := range g.cohorts {
			if c.op == e.fault.Operator && c.members.Test(uint(e.subtask(r.plan))) {
				return g, c
			}
		}
	}
	panic("a subtask is in no cohort")
}

func (r *run) throwOnce(e *effect) {
	g, c := r.target(e)
	subtask := e.subtask(r.plan)
	if g.stage == canceling || !r.live(g, c) {
		return
	}
	f := failure{operator: c.operator.Name, text: "RuntimeException in user code", cause: e.fault.Cause, fault: e.FaultSpan}
	if f.cause == strategy.NonRecoverable {
		f.text = "SuppressRestartsException: Unrecoverable failure. This suppresses job restarts"
	}
	r.failTasks(c.op, layout.Span(subtask, subtask+1), f)
}

func (r *run) placeBadRecord(e *effect) {
	_, c := r.target(e)
	e.records = c.Done
}

func meetBadRecord(e *effect, c *cohort) {
	if !c.reached(e.records) {
		c.Alarm = min(c.Alarm, e.records)
		return
	}
	c.block()
	c.threaten(trouble{text: "RuntimeException on a record that the job cannot handle", cause: strategy.Permanent, behind: e})
}

func loseDependency(e *effect, c *cohort) {
	if sink := c.operator.Sink; sink != nil && sink.Guarantee == model.NoGuarantee {
		// Its client buffers what it cannot send, and no checkpoint waits for that.
		c.buffering = true
	} else {
		c.block()
	}
	c.threaten(trouble{text: "IOException: a dependency is unavailable", after: e.fault.FailAfter, behind: e})
}

func slowDown(e *effect, c *cohort) {
	if c.Capacity *= model.Rate(e.fault.Factor); c.Capacity == 0 {
		c.block()
	}
}

// stallPartitions leaves barriers alone: the fetcher waits, not the task's own thread.
func stallPartitions(e *effect, c *cohort) {
	if c.isSource() {
		c.Capacity, c.rebalance = 0, e
		c.threaten(trouble{
			text:  "TimeoutException: Timeout expired before the position for a partition could be determined",
			after: e.fault.FailAfter, behind: e,
		})
	}
}

// rejoinGroups restarts the rebalance of a group-managed source that is back while its old members still hold
// their sessions. The group waits those out, and then assigns the partitions all over again.
func (r *run) rejoinGroups(g *group) {
	for _, c := range g.cohorts {
		e := c.rebalance
		if c.rebalance = nil; e == nil || !c.operator.Source.GroupManaged {
			continue
		}
		sessionLeft := g.stoppedAt + c.operator.Source.SessionTimeout - r.Now
		if n := len(r.effects); sessionLeft <= 0 || n > 0 && r.effects[n-1].Index == e.Index && r.effects[n-1].Start == r.Now {
			continue
		}
		// The new stall outlasts the old one, and takes its place.
		r.effects = remove(r.effects, e)
		r.begin(occurrence{e.Index, max(e.End-e.Start, sessionLeft), e.Subtask, e.TaskManager})
	}
}

func waitForLocks(e *effect, c *cohort) {
	jdbc := c.operator.Sink.JDBC
	if e.fault.Wait < jdbc.LockTimeout {
		c.Capacity = slowedByBatches(c.Capacity, jdbc, e.fault.Wait)
		return
	}
	// Each try runs into the lock timeout. After failed try i, counted from 0, the sink sleeps i seconds.
	retries := float64(jdbc.MaxRetries)
	c.block()
	c.threaten(trouble{
		text:  "IOException: Writing records to JDBC failed: Lock wait timeout exceeded",
		after: model.Seconds((retries+1)*jdbc.LockTimeout.Seconds() + retries*(retries-1)/2), behind: e,
	})
}

func swallowErrors(e *effect, c *cohort) { c.swallowing = e }

func (r *run) countSwallowed(e *effect) {
	name := r.scenario.Operators[e.fault.Operator].Name
	r.lose(Loss{Cause: Swallowed, Operator: name, Records: e.records, From: e.Start, To: r.Now})
}

func (r *run) holdWatermark(e *effect) {
	for op, l := range r.logs {
		if l == nil || !e.hitsOperator(op) {
			continue
		}
		until := min(e.End, e.Start+l.Idleness, r.lastMoment)
		m := &r.meter
		m.heldWatermark, m.heldUntil = max(m.heldWatermark, until-e.Start), max(m.heldUntil, until)
		m.peakDelay = max(m.peakDelay, m.heldWatermark)
		if r.recorder != nil {
			r.recorder.HeldWatermarks = append(r.recorder.HeldWatermarks, HeldWatermark{op, e.Start, until})
		}
	}
}

func (r *run) corruptCheckpoint(e *effect) {
	if r.job.recovery.exists && r.job.recovery.format == "" {
		r.job.recovery.corruptedBy = e
	}
}

// corruption returns the fault that spoils a checkpoint which completes now, or nil.
func (r *run) corruption() *effect {
	for _, e := range r.effects {
		if e.Kind == model.CorruptCheckpoint && e.generation == r.job.generation {
			return e
		}
	}
	return nil
}

// refuseCancellation lets a stuck task of g hold up its restart until its TaskManager gives up on it and exits.
func (r *run) refuseCancellation(g *group) *taskManager {
	for _, e := range r.effects {
		if e.Kind != model.StuckTask {
			continue
		}
		tm := r.cluster.hosts[e.subtask(r.plan)/r.flink.SlotsPerTaskManager]
		if owner, _ := r.target(e); owner == g && tm != nil {
			r.At(r.Now, func() { r.end(e) })
			r.At(r.Now+r.flink.CancellationTimeout, func() { r.signOff(tm, e.FaultSpan) })
			return tm
		}
	}
	return nil
}
