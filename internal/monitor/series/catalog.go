package series

import (
	"iter"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// A metric declared here is simulated for the Flink versions that known.tsv gives it.

func jobTable() table[*job] {
	return table[*job]{scope: Job, subjects: func(s *Store) *roster[*job] { return s.jobs() }, labels: func(j *job) labels.Labels { return j.labels }}
}

func jobMetrics() []*Metric {
	t := jobTable()
	running := func(j *job, at time.Duration) float64 { return j.timeIn(sim.JobRunning, at) }
	return []*Metric{
		t.metric("uptime", Level, running),
		t.metric("runningTime", Level, running),
		t.metric("restartingTime", Level, func(j *job, at time.Duration) float64 { return j.timeIn(sim.JobRestarting, at) }),
		// It counts only while the job is FAILING, which is over before a scrape comes.
		t.metric("downtime", Level, zero),
		t.metric("numRestarts", Total, (*job).restarts),
		t.metric("fullRestarts", Total, (*job).restarts),
	}
}

func checkpointMetrics() []*Metric {
	t := jobTable()
	last := func(name string, figure func(*Store, sim.Checkpoint) float64) *Metric {
		return t.metric(name, Level, lastCheckpoint(figure))
	}
	return []*Metric{
		t.metric("totalNumberOfCheckpoints", Total, func(j *job, at time.Duration) float64 { return j.counted(j.triggered, at) }),
		t.metric("numberOfCompletedCheckpoints", Total, func(j *job, at time.Duration) float64 { return j.counted(j.completed.times, at) }),
		t.metric("numberOfFailedCheckpoints", Total, (*job).failures),
		t.metric("numberOfInProgressCheckpoints", Level, (*job).inProgress),
		t.metric("lastCompletedCheckpointId", Total, lastCheckpoint(func(_ *Store, c sim.Checkpoint) float64 { return float64(c.ID) })),
		last("lastCheckpointDuration", func(_ *Store, c sim.Checkpoint) float64 { return millis(c.Duration) }),
		last("lastCheckpointSize", func(_ *Store, c sim.Checkpoint) float64 { return float64(c.Uploaded) }),
		last("lastCheckpointFullSize", func(_ *Store, c sim.Checkpoint) float64 { return float64(c.FullSize) }),
		last("lastCheckpointPersistedData", func(_ *Store, c sim.Checkpoint) float64 { return float64(c.InFlight) }),
		last("lastCheckpointCompletedTimestamp", func(s *Store, c sim.Checkpoint) float64 { return float64(s.timestamp(c.Ended)) }),
	}
}

func processTable() table[*process] {
	return table[*process]{
		scope: TaskManager, subjects: func(s *Store) *roster[*process] { return s.processes() },
		labels: func(p *process) labels.Labels { return p.labels },
	}
}

func managerTable() table[*jobManager] {
	return table[*jobManager]{
		scope: JobManager, subjects: func(s *Store) *roster[*jobManager] { return s.managers() },
		labels: func(m *jobManager) labels.Labels { return m.labels },
	}
}

func clusterMetrics() []*Metric {
	t := managerTable()
	managerUp := t.bundles(up, func(m *jobManager, at time.Duration) float64 { return m.store.up(m.scraped(at), m.scraped(at)) })
	processUp := processTable().bundles(up, (*process).up)
	return []*Metric{
		t.metric("numRunningJobs", Level, func(m *jobManager, at time.Duration) float64 { return flag(m.hasJob(at)) }),
		t.metric("numRegisteredTaskManagers", Level, func(m *jobManager, at time.Duration) float64 { return float64(m.pool.value(at).registered) }),
		t.metric("taskSlotsTotal", Level, (*jobManager).slots),
		t.metric("taskSlotsAvailable", Level, (*jobManager).freeSlots),
		{Name: up, bundles: func(s *Store, from, to time.Duration) iter.Seq[Bundle] {
			return func(yield func(Bundle) bool) {
				for _, bundles := range []iter.Seq[Bundle]{managerUp(s, from, to), processUp(s, from, to)} {
					for bundle := range bundles {
						if bundle.Class = bundle.asTargets(); !yield(bundle) {
							return
						}
					}
				}
			}
		}},
	}
}

// memoryMetrics take each pause for a full collection by G1. Young collections are not modelled.
func memoryMetrics() []*Metric {
	heaps := table[*heap]{
		scope: TaskManager, subjects: func(s *Store) *roster[*heap] { return s.heaps() },
		labels: func(h *heap) labels.Labels { return h.labels },
		needs: func(scenario *model.Scenario) string {
			if modelsHeap(scenario) {
				return ""
			}
			return "is simulated only for state on the heap backend, when taskmanager.memory keys set the heap's size"
		},
	}
	all := []*Metric{
		heaps.metric("Status_JVM_Memory_Heap_Used", Level, (*heap).inUse).individual(),
		heaps.metric("Status_JVM_Memory_Heap_Max", Level, (*heap).limit),
	}
	t := processTable()
	for _, collector := range []string{"All", "G1_Old_Generation"} {
		name := "Status_JVM_GarbageCollector_" + collector
		all = append(all,
			t.metric(name+"_Count", Total, (*process).pauses),
			t.metric(name+"_Time", Total, (*process).pausedMillis),
			t.metric(name+"_TimeMsPerSecond", PerSecond, func(p *process, at time.Duration) float64 { return meter(p.pausedMillis, p.from, at) }))
	}
	return all
}

func attemptTable(scope Scope, only func(*attempt) bool) table[*attempt] {
	t := table[*attempt]{scope: scope, only: only, subjects: func(s *Store) *roster[*attempt] { return s.attempts() }}
	t.labels = func(a *attempt) labels.Labels {
		if scope == Operator {
			return a.operatorLabels()
		}
		return a.taskLabels()
	}
	return t
}

// records declares a counter and its meter.
func records(t table[*attempt], name string, of total) []*Metric {
	return []*Metric{
		t.metric(name, Total, func(a *attempt, at time.Duration) float64 { return a.count(of, at) }),
		t.metric(name+"PerSecond", PerSecond, func(a *attempt, at time.Duration) float64 { return a.perSecond(of, at) }),
	}
}

func hasInput(a *attempt) bool { return !a.isSource() }

func taskMetrics() []*Metric {
	t := attemptTable(Task, nil)
	share := func(of total) func(*attempt, time.Duration) float64 {
		return func(a *attempt, at time.Duration) float64 { return a.share(of, at) }
	}
	return append(append(records(t, "numRecordsIn", received), records(t, "numRecordsOut", sent)...),
		t.metric("busyTimeMsPerSecond", PerSecond, (*attempt).busy),
		t.metric("idleTimeMsPerSecond", PerSecond, share(idleSeconds)),
		t.metric("backPressuredTimeMsPerSecond", PerSecond, share(backPressuredSeconds)),
		t.metric("isBackPressured", Level, (*attempt).blocked),
		attemptTable(Task, hasInput).metric("currentInputWatermark", Level, (*attempt).watermark))
}

func operatorMetrics() []*Metric {
	t, sources := attemptTable(Operator, nil), attemptTable(Operator, (*attempt).isSource)
	return append(append(records(t, "numRecordsIn", recordsIn), records(t, "numRecordsOut", recordsOut)...),
		attemptTable(Operator, hasInput).metric("currentInputWatermark", Level, (*attempt).watermark),
		t.metric("currentOutputWatermark", Level, (*attempt).watermark),
		sources.metric("pendingRecords", Level, whileReading((*attempt).pending)),
		sources.metric("currentEmitEventTimeLag", Level, (*attempt).eventTimeLag))
}
