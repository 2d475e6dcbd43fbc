package sim

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// recorder builds a run's trace. Nothing in it bears on the run.
type recorder struct {
	Trace
	withTasks bool
	// attempts is each region's task_attempt_num, for the plan and generation that it belongs to.
	attempts   []int
	plan       *plan
	generation int
	// last is each cohort's latest sample, so that an unchanged one is not repeated.
	last map[*cohort]TaskSample
	// marks is kept for its memory.
	marks []watermark
	// sized is true once the trace is known to fit. Until then a long one is only counted, so that a refusal takes
	// little memory: dropped is the entries that are gone, and droppedTasks those of Tasks.
	sized                 bool
	dropped, droppedTasks int
}

const (
	// mostEntries keeps a trace with tasks to about half a gigabyte.
	mostEntries = 4_000_000
	// mostUnsized is the most that is held of a trace that may not fit.
	mostUnsized = 250_000
)

func (rec *recorder) full() bool {
	if rec == nil || !rec.withTasks || rec.sized {
		return false
	}
	if held := len(rec.Tasks) + len(rec.Checkpoints) + len(rec.Failures) + len(rec.Faults); held > mostUnsized {
		rec.dropped, rec.droppedTasks = rec.dropped+held, rec.droppedTasks+len(rec.Tasks)
		rec.Trace = Trace{Tasks: rec.Tasks[:0], Rollback: slices.Clone(rec.Rollback[len(rec.Rollback)-1:])}
	}
	return rec.dropped > mostEntries
}

func (r *run) recordJob(phase Phase) {
	if r.recorder == nil {
		return
	}
	job := &r.job
	sample := JobSample{At: r.Now, State: job.state, Down: job.down, Generation: job.generation, NumRestarts: job.numRestarts}
	if job.down {
		sample.Phase = phase
	}
	if samples := r.recorder.Job; len(samples) > 0 {
		last := samples[len(samples)-1]
		if last.At = r.Now; last == sample {
			return
		}
	}
	r.recorder.Job = append(r.recorder.Job, sample)
}

func (r *run) recordFailure(f Failure) {
	if r.recorder != nil {
		r.recorder.Failures = append(r.recorder.Failures, f)
	}
}

func (r *run) recordTaskManager(tm *taskManager) {
	if r.recorder != nil {
		sample := TaskManagerSample{At: r.Now, ID: tm.id, State: tm.state, Registered: tm.registered, Host: tm.host}
		r.recorder.TaskManagers = append(r.recorder.TaskManagers, sample)
	}
}

// recordLag adds a corner if the curve has jumped or turned.
func (r *run) recordLag(before model.Records, rateBefore model.Rate) {
	m, rec := &r.meter, r.recorder
	jumped := math.Abs(float64(m.lag-before)) > 1e-3+1e-9*float64(before)
	if jumped && len(rec.Lag) > 0 {
		rec.Lag = append(rec.Lag, LagPoint{r.Now, before})
	}
	if jumped || m.lagRate != rateBefore || len(rec.Lag) == 0 || r.Now == r.scenario.Duration {
		rec.Lag = append(rec.Lag, LagPoint{r.Now, m.lag})
		r.recordGroupRollback()
	}
}

// recordGroupRollback follows a change to one group. A point takes a look at every group, so when there are hundreds
// it is made only once a second.
func (r *run) recordGroupRollback() {
	const manyGroups = 100
	if rec := r.recorder; rec != nil && (len(r.groups) < manyGroups || r.Now-rec.Rollback[len(rec.Rollback)-1].At >= time.Second) {
		r.recordRollback()
	}
}

func (r *run) recordRollback() {
	if r.recorder == nil {
		return
	}
	point := RollbackPoint{r.Now, r.rollbackWindow()}
	if points := r.recorder.Rollback; len(points) == 0 || points[len(points)-1] != point {
		r.recorder.Rollback = append(points, point)
	}
}

// attemptsNow starts the attempt numbers from before 0 for a new submission, and carries them over a rescale.
func (r *run) attemptsNow() []int {
	rec := r.recorder
	if rec.plan != r.plan || rec.generation != r.job.generation {
		attempt := 0
		if rec.generation != r.job.generation {
			attempt = -1
		} else if rec.plan != nil {
			attempt = slices.Max(rec.attempts)
		}
		rec.attempts = slices.Repeat([]int{attempt}, r.plan.RegionCount)
		rec.plan, rec.generation = r.plan, r.job.generation
	}
	return rec.attempts
}

func (r *run) recordAttempt(g *group) {
	if r.recorder != nil && r.recorder.withTasks {
		attempts := r.attemptsNow()
		for region := range g.regions.EachSet() {
			attempts[region]++
		}
	}
}

func (r *run) recordTasks(g *group) {
	rec := r.recorder
	if rec.last == nil || len(rec.last) > 4*r.plan.subtasks {
		rec.last = map[*cohort]TaskSample{}
	}
	if !rec.sized && len(rec.Tasks)+len(g.cohorts) > cap(rec.Tasks) {
		// Doubling, since append grows a long slice by only a quarter.
		rec.Tasks = slices.Grow(rec.Tasks, len(rec.Tasks)+len(g.cohorts))
	}
	rec.marks = r.watermarks(rec.marks[:0], g)
	attempts := r.attemptsNow()
	for i, c := range g.cohorts {
		sample := r.sampleOf(g, c)
		sample.WatermarkSpeed, sample.Attempt = rec.marks[i].speed, max(attempts[layout.First(g.regions)], 0)
		sample.At, sample.Watermark, sample.Lag = r.Now, rec.marks[i].at, c.LagAt(r.Now)
		if sample.follows(rec.last[c]) {
			continue
		}
		rec.last[c] = sample
		if r.plan.RegionCount == 1 {
			rec.Tasks = append(rec.Tasks, sample)
		} else {
			rec.addByAttempt(sample)
		}
	}
}

// follows reports whether an earlier sample says the same of this one's time, to within a second of its watermark.
func (s TaskSample) follows(earlier TaskSample) bool {
	watermark := min(s.At, earlier.Watermark+time.Duration(earlier.WatermarkSpeed*float64(s.At-earlier.At)))
	drift := (s.Watermark - watermark).Abs()
	s.At, s.Watermark = earlier.At, earlier.Watermark
	return s == earlier && s.Lag == 0 && drift < time.Second
}

// addByAttempt splits a sample whose subtasks are in regions that have restarted a different number of times.
func (rec *recorder) addByAttempt(sample TaskSample) {
	first := len(rec.Tasks)
	for subtask := range sample.Subtasks.All() {
		attempt := max(rec.attempts[rec.plan.RegionOf(sample.Operator, subtask)], 0)
		at := slices.IndexFunc(rec.Tasks[first:], func(s TaskSample) bool { return s.Attempt == attempt })
		if at < 0 {
			at = len(rec.Tasks) - first
			rec.Tasks = append(rec.Tasks, sample)
			rec.Tasks[first+at].Attempt, rec.Tasks[first+at].Subtasks = attempt, Subtasks{&bitset.BitSet{}}
		}
		rec.Tasks[first+at].Subtasks.set.Set(uint(subtask))
	}
}

func (r *run) sampleOf(g *group, c *cohort) TaskSample {
	sample := TaskSample{
		Operator: c.op, Parallelism: r.plan.Parallelism[c.op], Subtasks: Subtasks{c.members}, State: TaskRunning,
		In: c.Rate, Out: c.Rate * model.Rate(c.operator.Selectivity), BackPressured: c.BackPressured(),
	}
	if c.isSource() {
		sample.LagRate = c.Arrival - c.Rate
	}
	switch process := r.processOf(c); {
	case !g.started || process == TaskManagerDead:
		sample.State = TaskAbsent
		return sample
	case process == TaskManagerFrozen:
		sample.State = TaskFrozen
	case !r.live(g, c):
		sample.State = TaskInitializing
	case c.Capacity > 0:
		sample.Busy = min(float64(c.Rate/c.Capacity), 1)
	case c.HoldsBarriers:
		sample.Busy = 1
	}
	if c.state != nil && !r.flink.State.RocksDB {
		used, most, growth := r.memoryOf(c)
		if sample.HeapState = used; used < most {
			sample.HeapGrowth = growth
		}
	}
	return sample
}

func (r *run) recordEnd() {
	rec := r.recorder
	if rec == nil {
		return
	}
	for _, cp := range r.coordinator.pending {
		cp.Ended = model.Never
		rec.Checkpoints = append(rec.Checkpoints, cp.Checkpoint)
	}
	slices.SortFunc(rec.Checkpoints, func(a, b Checkpoint) int { return cmp.Compare(a.ID, b.ID) })
	rec.Books = make([]Account, len(r.logs))
	for op, l := range r.logs {
		if l != nil {
			rec.Books[op].Offered = l.totalAt(r.Now)
		}
	}
	for _, g := range r.groups {
		for _, c := range g.cohorts {
			r.account(g, c, &rec.Books[c.op])
		}
	}
}

func (r *run) account(g *group, c *cohort, books *Account) {
	books.Processed += c.total(c.Done)
	books.Waiting += c.total(c.Lag)
	books.Skipped += c.total(c.skipped)
	var offered model.Records
	queued := c.Queued()
	inputs := c.Inputs()
	for i := range inputs {
		l := &inputs[i]
		offered += l.From.Done * model.Records(l.Share*l.PerReceiver)
	}
	if !g.started && !c.isSource() {
		// What was in flight has been dropped, and waits for the restore to send it again.
		// After a rescale, the senders may be further back than the point that the restore will take them to.
		offered = max(offered, c.Done)
		queued = offered - c.Done
	}
	books.Offered += c.total(offered)
	books.Waiting += c.total(queued)
}
