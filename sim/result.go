package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
)

// Result is what one run found. Its size does not depend on the length of the run, apart from Trace.
type Result struct {
	// Run is the number that repeats this run, together with the scenario's seed.
	Run     int
	Verdict Verdict
	Metrics [model.MetricCount]Value
	// Incidents counts them all. Worst is the one with the longest recovery, and is meaningful if there was any.
	Incidents int
	Worst     Incident
	// Open is the incident that the end of the run cut short, or nil.
	Open *Incident
	// GiveUp is the failure that first ended the job, or nil.
	GiveUp *Failure
	// WorstLoss is the largest single loss of records, or nil.
	WorstLoss *Loss
	// HeldWatermark is the longest time for which an idle partition held a watermark back.
	HeldWatermark time.Duration
	// Overtime is how long the run went on past the scenario's duration to see a recovery out. Trace leaves it out.
	Overtime time.Duration
	// Trace is nil unless it was asked for.
	Trace *Trace
}

// Value is a metric of one run, in the metric's unit.
type Value struct {
	Value float64
	// Present is false when the run has no such figure: no incident, so no downtime.
	Present bool
	// CutShort is true when the run ended too early to tell, so that Value is only a lower bound.
	CutShort bool
}

// Verdict is how a run turned out. Greater is worse, and a run gets the worst that applies.
type Verdict uint8

const (
	// Undisturbed runs had no incident, and no lasting lag or run of failed checkpoints.
	Undisturbed Verdict = iota
	// Recovers means that all such trouble was over by the end.
	Recovers
	// StillRecovering means that the run ended during a restart, a catch-up or a fault that was going to end.
	StillRecovering
	// NoCheckpoints means that the job runs but, at the end, its checkpoints keep failing, or are off though a sink needs them.
	NoCheckpoints
	// WrongResults means that the job swallowed errors.
	WrongResults
	// NeverCatchesUp means that the job is behind and has no spare capacity, or no slots to run on.
	NeverCatchesUp
	// RestartLoop means that, at the end, the job keeps failing without completing a checkpoint or gaining ground.
	RestartLoop
	// GivesUp means that the job ended FAILED, unless it was resubmitted only to loop or never to catch up.
	GivesUp
	// LosesData means that records are gone for good. The job may have given up as well.
	LosesData
	// VerdictCount is the number of verdicts.
	VerdictCount
)

func (v Verdict) String() string {
	return [...]string{
		"runs undisturbed", "recovers", "is still recovering", "completes no checkpoints", "gives wrong results",
		"never catches up", "restarts in a loop", "gives up", "loses data",
	}[v]
}

// Phase is a part of a recovery.
type Phase uint8

// The phases, in the order of a recovery with one restart.
const (
	// Detection lasts until the JobManager hears of the failure.
	Detection Phase = iota
	// Backoff is the restart strategy's delay, or the cancellation if that is longer.
	Backoff
	// AwaitingResubmission is the time for which the job is FAILED or stopped, or has no JobManager.
	AwaitingResubmission
	AwaitingSlots
	Deployment
	Restore
	// Relapse is time in which all tasks ran, only to fail again before they had caught up.
	Relapse
	CatchUp
	// PhaseCount is the number of phases.
	PhaseCount
)

func (p Phase) String() string {
	return [...]string{
		"detection", "backoff", "waiting for resubmission", "waiting for slots", "deployment", "restore",
		"running between failures", "catch-up",
	}[p]
}

// Incident lasts from a failure until every task runs and the job is not behind.
type Incident struct {
	// Running is when all tasks ran again for good. It and End are the end of the run if that came first.
	Start, Running, End time.Duration
	CutShort            bool
	// Phases add up to End - Start.
	Phases   [PhaseCount]time.Duration
	Restarts int
	// First and Last are the failures that began the incident and that came last in it.
	First, Last Failure
}

// Failure is one failure as the JobManager saw it, and what it decided.
type Failure struct {
	At time.Duration
	// Number counts the failures that this JobManager's restart strategy has been told of, from 1.
	Number int
	// Operator is the name of the one whose task failed. It is empty for a failure of the whole job.
	Operator string
	// Error is the text that Flink would log.
	Error string
	// Regions is how many failover regions failed together, each counting as a failure of its own.
	Regions int
	// Fault is the occurrence behind the failure. Its Kind is empty if there was none.
	Fault FaultSpan
	// Delay is the backoff, if the job restarts.
	Delay time.Duration
	// GaveUp says why the job does not restart: "restart-strategy.fixed-delay.attempts = 3". It is empty if it does.
	GaveUp string
}

// FaultSpan is one occurrence of a fault.
type FaultSpan struct {
	// Index is that in [model.Scenario.Faults].
	Index int
	Kind  model.FaultKind
	// End equals Start for a fault without a length. It may lie past the end of the run, or be [model.Never].
	Start, End time.Duration
	// Subtask and TaskManager are the targets as drawn, for the kinds that have them.
	Subtask, TaskManager int
}

// LossCause is why records did not reach a sink's readers exactly once and right.
type LossCause string

// The causes. All but the last two count as lost records.
const (
	NotReplayable      LossCause = "the source cannot replay"
	RetentionPassed    LossCause = "retention passed the job's position"
	StartedAtLatest    LossCause = "the job started from no snapshot, at the latest offset"
	TransactionExpired LossCause = "the sink's transaction expired before its commit"
	UnflushedOutput    LossCause = "the sink had not flushed what a checkpoint covered"
	Duplicated         LossCause = "the sink wrote replayed records again"
	Swallowed          LossCause = "the job swallowed a dependency's errors"
)

// Lost reports whether the records are gone, rather than duplicated or wrong.
func (c LossCause) Lost() bool { return c != Duplicated && c != Swallowed }

// Loss is a stretch of input that was lost, duplicated or handled wrongly.
type Loss struct {
	// At is when it became certain.
	At       time.Duration
	Cause    LossCause
	Operator string
	Records  model.Records
	// From and To are the times at which the first and last of that input arrived. From may be negative.
	From, To time.Duration
}
