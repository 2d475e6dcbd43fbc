package health

import (
	"math"
	"slices"
	"time"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/model"
)

const (
	// overduePeriods is how many checkpoints may go missing.
	overduePeriods = 3
	// shortestOverdue keeps a job with a sub-second interval from failing on one slow upload.
	shortestOverdue = 30 * time.Second
	failedInARow    = 2
	// staleWatermark is the age from which a watermark that stands still is stuck. Younger ones may move in steps.
	staleWatermark = time.Minute
)

func checkpoints(job *reading.Job) result {
	settings := job.Checkpointing
	if settings == nil || job.CheckpointsUnread {
		return says(Unknown, "the checkpoints could not be read")
	}
	if settings.Interval == 0 {
		return says(Unknown, "checkpoints are off, so a failure loses the job's state")
	}
	var last reading.Checkpoint
	failed, expired := 0, 0
	for _, c := range slices.Backward(job.Checkpoints) {
		if c.Completed {
			last = c
			break
		}
		if failed++; c.Expired {
			expired++
		}
	}
	ended := last.Triggered + reading.Instant(last.Duration)
	history := "none has completed"
	if last.Completed {
		history = "the last completed " + human.Duration(job.Now.Since(ended)) + " ago, in " + human.Duration(last.Duration.Duration())
	}
	period := max(settings.Interval.Duration(), settings.MinPause.Duration()+last.Duration.Duration())
	// The timer starts afresh each time the job enters RUNNING.
	waited := job.Now.Since(max(ended, job.RunningSince))
	switch {
	case expired > 0:
		return says(Fail, "%s expired after %s; %s", human.Plural(expired, "checkpoint"), human.Duration(settings.Timeout.Duration()), history)
	case failed >= failedInARow:
		return says(Fail, "%d in a row have failed; %s", failed, history)
	case waited > max(overduePeriods*period, shortestOverdue):
		return says(Fail, "one is due every %s, and none has completed for %s", human.Duration(period), human.Duration(waited))
	case !last.Completed:
		return says(Unknown, "none has completed yet; one is due every %s", human.Duration(period))
	}
	return says(Pass, "%s; one is due every %s", history, human.Duration(period))
}

func lag(job *reading.Job) result {
	var behind []result
	var total model.Records
	otherwise := says(Unknown, "no source reports pendingRecords")
	for i := range job.Vertices {
		v := &job.Vertices[i]
		lag, known := job.Lag(v)
		if !known || !lag.Timed {
			continue
		}
		total += lag.Records
		otherwise = says(Pass, "%s records wait at the sources", human.Count(total))
		if lag.Behind() || lag.Stale {
			behind = append(behind, backlog(reading.Label(v.Name), lag))
		}
	}
	return worst(behind, otherwise)
}

func backlog(source string, lag reading.Lag) result {
	waiting := human.Count(lag.Records)
	switch {
	case lag.Stale:
		return says(Fail, "%s is blocked and reads nothing, so its lag of %s records is that of its last fetch", source, waiting)
	case lag.Read == 0:
		return says(Fail, "%s reads nothing, and %s records wait", source, waiting)
	case lag.Growth >= 0:
		return says(Fail, "%s is %s records behind and loses %s more a second", source, waiting, human.Count(lag.Growth))
	}
	return says(Pass, "%s is %s records behind, and catches up in about %s", source, waiting,
		human.Duration((-lag.Growth).TimeFor(lag.Records)))
}

// hasWatermark is false for Long.MIN_VALUE, which is none yet, and Long.MAX_VALUE, which is the end of the input.
func hasWatermark(value float64) bool { return math.Abs(value) < math.MaxInt64/2 }

func watermarks(job *reading.Job) result {
	var results []result
	for i := range job.Vertices {
		v := &job.Vertices[i]
		// A watermark moves only with records.
		if first, last, elapsed := job.Ends(v); elapsed > 0 && job.Load(v).In.Total > 0 {
			results = append(results, watermark(job, v, first, last, elapsed))
		}
	}
	return worst(results, says(Unknown, "no task with input has a watermark"))
}

func watermark(job *reading.Job, v *reading.Vertex, first, last reading.Metrics, elapsed time.Duration) result {
	name := reading.Label(v.Name)
	before, was := first[reading.InputWatermark]
	now, is := last[reading.InputWatermark]
	if !was || !is {
		return result{outcome: Unknown}
	}
	if !hasWatermark(now.Min) {
		if now.Min < 0 && v.RunningFor.Duration() > staleWatermark && allInputsEmitWatermarks(job, v) {
			return says(Fail, "%s has no watermark, though its inputs emit some: look for an idle partition or source subtask", name)
		}
		return result{outcome: Unknown}
	}
	age := job.Now.Since(reading.Instant(now.Min))
	if now.Min > before.Min {
		return says(Pass, "they move; that of %s is %s behind the clock", name, human.Duration(age))
	}
	if age > staleWatermark {
		return says(Fail, "that of %s stood still for %s while records came in, and is %s behind the clock: look for an idle partition",
			name, human.Duration(elapsed), human.Duration(age))
	}
	return says(Pass, "that of %s stood still for %s, but is only %s behind the clock", name, human.Duration(elapsed), human.Duration(age))
}

// allInputsEmitWatermarks is false for a job in processing time, and for a join with a stream that has no event time.
func allInputsEmitWatermarks(job *reading.Job, v *reading.Vertex) bool {
	last := job.Samples[len(job.Samples)-1]
	return !slices.ContainsFunc(v.Inputs, func(input reading.Input) bool {
		emitted, ok := last.Vertices[input.From][reading.OutputWatermark]
		return !ok || !hasWatermark(emitted.Max)
	})
}
