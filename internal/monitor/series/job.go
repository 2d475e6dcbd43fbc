package series

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// job is one submission, which has one job_id. It may last through several JobManagers.
type job struct {
	Class
	labels labels.Labels
	*jobHistory
}

// jobHistory is the trace, arranged to be read at any time.
type jobHistory struct {
	store *Store
	stays timeline[stay]
	// These are sorted times. A refused trigger is both triggered and failed.
	triggered, failed []time.Duration
	completed         timeline[*sim.Checkpoint]
	// commits are the completions that tasks are told of, which a savepoint's is not.
	commits []time.Duration
	// lastOfPast is when the last checkpoint before the run completed.
	lastOfPast time.Duration
}

// stay is a sample of the job, with when its state and its generation began.
type stay struct {
	sim.JobSample
	entered, born time.Duration
}

func ended(state sim.JobState) bool { return state == sim.JobFailed || state == sim.JobFinished }

func (s *Store) jobAt(t time.Duration) sim.JobSample {
	samples := s.trace.Job
	return samples[max(0, sort.Search(len(samples), func(i int) bool { return samples[i].At > t })-1)]
}

func (s *Store) generationAt(t time.Duration) int {
	if t < 0 {
		return s.trace.Job[0].Generation
	}
	return s.jobAt(t).Generation
}

func (s *Store) submissionAt(t time.Duration) int {
	jobs := s.jobs().all
	return sort.Search(len(jobs), func(i int) bool { return jobs[i].from > t }) - 1
}

func (s *Store) findJobs() []*job {
	h := &jobHistory{store: s}
	h.arrangeCheckpoints()
	last := stay{sim.JobSample{State: sim.JobRunning, Generation: s.trace.Job[0].Generation}, -Past, -Past}
	h.stays.set(-Past, last)
	jobs := []*job{{from: -Past}}
	for _, sample := range s.trace.Job {
		next := stay{sample, last.entered, last.born}
		if sample.Generation != last.Generation {
			next.born = sample.At
			// High availability keeps the job's id over a change of JobManager.
			if last.State != sim.JobGone || s.scenario.Flink.LeaderTimeout == 0 {
				jobs[len(jobs)-1].to = sample.At
				jobs = append(jobs, &job{from: sample.At})
			}
		}
		if sample.State != last.State || sample.Generation != last.Generation {
			next.entered = sample.At
		}
		h.stays.set(sample.At, next)
		last = next
	}
	jobs[len(jobs)-1].to = model.Never
	for i, j := range jobs {
		j.Name, j.Members, j.identities = "job"+strconv.Itoa(i), 1, jobManagerIdentity
		j.labels, j.jobHistory = s.shared(s.jobLabels(i)...), h
	}
	return jobs
}

func (h *jobHistory) arrangeCheckpoints() {
	trace, usual := h.store.trace, h.store.usual
	h.triggered, h.failed = slices.Clone(trace.RefusedTriggers), slices.Clone(trace.RefusedTriggers)
	var completed []*sim.Checkpoint
	for i := range trace.Checkpoints {
		c := &trace.Checkpoints[i]
		h.triggered = append(h.triggered, c.Triggered)
		if c.Completed {
			completed = append(completed, c)
		} else {
			h.failed = append(h.failed, c.Ended)
		}
	}
	slices.Sort(h.triggered)
	slices.Sort(h.failed)
	slices.SortFunc(completed, func(a, b *sim.Checkpoint) int { return cmp.Compare(a.Ended, b.Ended) })
	for _, c := range completed {
		h.completed.times, h.completed.values = append(h.completed.times, c.Ended), append(h.completed.values, c)
		if !c.Savepoint {
			h.commits = append(h.commits, c.Ended)
		}
	}
	if len(h.triggered) > 0 {
		h.lastOfPast = min(0, h.triggered[0]-usual.period+usual.checkpoint.Duration)
	}
}

func (j *job) scraped(t time.Duration) bool {
	state := j.stays.value(t).State
	return state == sim.JobRunning || state == sim.JobRestarting
}

// timeIn is the length of the current stay in a state, or 0.
func (h *jobHistory) timeIn(state sim.JobState, t time.Duration) float64 {
	if now := h.stays.value(t); now.State == state {
		return millis(t - now.entered)
	}
	return 0
}

func (h *jobHistory) restarts(t time.Duration) float64 { return float64(h.stays.value(t).NumRestarts) }

// inGeneration counts the times from the start of t's generation up to t.
func (h *jobHistory) inGeneration(times []time.Duration, t time.Duration) int {
	return countUpTo(times, t) - countUpTo(times, h.stays.value(t).born-1)
}

// inPast counts the checkpoints that had completed by t, of those before the run.
func (h *jobHistory) inPast(t time.Duration) int {
	period := h.store.usual.period
	if period == 0 {
		return 0
	}
	return max(0, int(Past/period+floor(min(0, t-h.lastOfPast), period)/period))
}

// counted is a counter of checkpoints that includes those of the past.
func (h *jobHistory) counted(times []time.Duration, t time.Duration) float64 {
	n := h.inGeneration(times, t)
	if h.stays.value(t).born == -Past {
		n += h.inPast(t)
	}
	return float64(n)
}

func (h *jobHistory) failures(t time.Duration) float64 { return float64(h.inGeneration(h.failed, t)) }

func (h *jobHistory) inProgress(t time.Duration) float64 {
	return float64(countUpTo(h.triggered, t) - countUpTo(h.failed, t) - countUpTo(h.completed.times, t))
}

// newest returns the last completed checkpoint, numbered after those of the past, or false if this generation has none.
func (h *jobHistory) newest(t time.Duration) (sim.Checkpoint, bool) {
	if h.inGeneration(h.completed.times, t) > 0 {
		c := *h.completed.value(t)
		c.ID += h.inPast(0)
		return c, true
	}
	c, period := h.store.usual.checkpoint, h.store.usual.period
	c.ID = h.inPast(t)
	c.Ended = h.lastOfPast - time.Duration(h.inPast(0)-c.ID)*period
	return c, c.ID > 0 && h.stays.value(t).born == -Past
}

// lastCheckpoint makes a gauge of the newest checkpoint, which is -1 while there is none.
func lastCheckpoint(figure func(*Store, sim.Checkpoint) float64) func(*job, time.Duration) float64 {
	return func(j *job, t time.Duration) float64 {
		if c, ok := j.newest(t); ok {
			return float64(int64(figure(j.store, c)))
		}
		return -1
	}
}
