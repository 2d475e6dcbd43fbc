// Package observe turns what a run on real Flink left behind into a recording: the JobManager's log, its checkpoint
// statistics and the sources' positions.
package observe

import (
	"io/fs"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/flinksim/flinksim/internal/lab/recording"
	"github.com/flinksim/flinksim/model"
)

// LogFile is the JobManager's log among a run's files. Each line starts with its time in milliseconds.
const LogFile = "jobmanager.log"

// Run is a finished run.
type Run struct {
	Scenario *model.Scenario
	Release  string
	Clock    Clock
	// InputStart is when the sources' logs began to fill.
	InputStart time.Time
	// Partitions counts those of each operator's log, so it is 0 for all but the sources.
	Partitions []int
	Files      fs.FS
	// Checkpoints and Savepoints are those that began and ended within the run.
	Checkpoints, Savepoints []recording.Checkpoint
}

func seconds(d time.Duration) recording.Seconds { return recording.Seconds(d.Seconds()) }

func (r *Run) end() recording.Seconds { return seconds(r.Scenario.Duration) }

// Recording works out the run's metrics.
func (r *Run) Recording() (recording.Recording, error) {
	log, err := fs.ReadFile(r.Files, LogFile)
	if err != nil {
		return recording.Recording{}, err
	}
	sources, err := r.readSources()
	if err != nil {
		return recording.Recording{}, err
	}
	events := parseLog(string(log), r.Clock, r.end())
	made := recording.Recording{
		Flink: r.Release, Metrics: r.metrics(events, sources),
		Events: []recording.Event{}, Checkpoints: append([]recording.Checkpoint{}, r.Checkpoints...), Savepoints: r.Savepoints,
	}
	for _, e := range events {
		made.Events = append(made.Events, e.Event)
	}
	for second := range slices.Chunk(sources.lag, stepsEachSecond) {
		made.Lag = append(made.Lag, model.Records(math.Round(float64(second[0]))))
	}
	return made, nil
}

type figures recording.Metrics

func (f figures) set(m model.Metric, value float64) {
	steps := 1.0
	if m.Info().Unit == model.UnitSeconds {
		steps = 1000
	}
	f[m.String()] = math.Round(value*steps) / steps
}

func (f figures) setWorst(m model.Metric, values []float64) {
	if len(values) > 0 {
		f.set(m, slices.Max(values))
	}
}

func (r *Run) metrics(events []event, sources reading) recording.Metrics {
	f := figures{}
	if i := slices.IndexFunc(events, func(e event) bool { return e.Job == "FAILING" }); i >= 0 {
		f.set(model.GaveUp, 1)
		f.set(model.GaveUpAt, float64(events[i].At))
	} else {
		f.set(model.GaveUp, 0)
		// A job that gives up would roll back at its resubmission, which the lab does not see.
		f.setWorst(model.RollbackWindow, sources.rollbacks)
	}
	f.set(model.Restarts, float64(countRestarts(events)))
	f.set(model.ReplayedRecords, float64(sources.replayed))
	f.set(model.PeakLag, float64(slices.Max(sources.lag)))

	behind, timeBehind := make([]bool, len(sources.lag)), recording.Seconds(0)
	for n, lag := range sources.lag {
		if behind[n] = lag > r.Scenario.InputRate().Over(time.Second); behind[n] {
			timeBehind += step
		}
	}
	f.set(model.TimeBehind, float64(timeBehind))

	var downtimes, recoveries []float64
	for _, i := range r.findIncidents(events, behind) {
		downtimes, recoveries = append(downtimes, float64(i.running-i.start)), append(recoveries, float64(i.caughtUp-i.start))
	}
	f.setWorst(model.Downtime, downtimes)
	f.setWorst(model.RecoveryTime, recoveries)
	f.setCheckpoints(r.Checkpoints)
	return recording.Metrics(f)
}

func (f figures) setCheckpoints(checkpoints []recording.Checkpoint) {
	var durations, sizes []float64
	for _, c := range checkpoints {
		if c.Completion != nil {
			durations, sizes = append(durations, float64(c.Duration)), append(sizes, float64(c.Uploaded))
		}
	}
	f.set(model.CheckpointsCompleted, float64(len(durations)))
	f.set(model.CheckpointsFailed, float64(len(checkpoints)-len(durations)))
	if len(durations) > 0 {
		f.set(model.CheckpointDuration, stat.Mean(durations, nil))
		f.set(model.CheckpointDurationMax, slices.Max(durations))
		f.set(model.CheckpointSize, stat.Mean(sizes, nil))
	}
}
