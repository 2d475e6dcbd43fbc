package reading

import (
	"time"

	"github.com/flinksim/flinksim/model"
)

// Metric names a figure of a vertex.
type Metric string

// Flink's task metrics, by its own names.
const (
	RecordsIn         Metric = "numRecordsIn"
	RecordsOut        Metric = "numRecordsOut"
	RecordsInRate     Metric = "numRecordsInPerSecond"
	RecordsOutRate    Metric = "numRecordsOutPerSecond"
	BytesIn           Metric = "numBytesIn"
	BytesOut          Metric = "numBytesOut"
	BusyTime          Metric = "accumulateBusyTimeMs"
	IdleTime          Metric = "accumulateIdleTimeMs"
	BackPressuredTime Metric = "accumulateBackPressuredTimeMs"
	BusyRate          Metric = "busyTimeMsPerSecond"
	BackPressuredRate Metric = "backPressuredTimeMsPerSecond"
	InputWatermark    Metric = "currentInputWatermark"
)

// Metrics that Flink keeps for an operator within the chain. A source task's own numRecordsIn is always 0, and its
// numRecordsOut is what is left at the end of the chain, so what it read is known only from the source operator.
const (
	SourceRecords   Metric = "source.numRecordsOut"
	SourceRate      Metric = "source.numRecordsOutPerSecond"
	Pending         Metric = "source.pendingRecords"
	OutputWatermark Metric = "currentOutputWatermark"
)

// Spread is a metric over the subtasks of a vertex.
type Spread struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	Sum float64 `json:"sum"`
}

// Metrics are those of one vertex. One that Flink did not have, or gave as NaN, is absent.
type Metrics map[Metric]Spread

// Sample is the metrics as the JobManager last fetched them.
type Sample struct {
	// Uptime is the job's at the fetch, and so the sample's clock.
	Uptime   Millis `json:"uptime"`
	Restarts int    `json:"restarts"`
	// Vertices are by id.
	Vertices map[string]Metrics `json:"vertices"`
	// Collectors are the garbage collectors that pause the TaskManagers, by name.
	Collectors map[string]Collector `json:"collectors,omitempty"`
}

// Collector is a garbage collector's time over the TaskManagers, in milliseconds.
type Collector struct {
	Total Spread `json:"total"`
	// PerSecond is nil on Flink 1.18.
	PerSecond *Spread `json:"per_second,omitempty"`
}

const (
	meterSpan = time.Minute
	// meterRamp is the age from which a task's meters can be trusted: their span, their 5 s step, and a fetch.
	meterRamp = meterSpan + 15*time.Second
)

// Flow is a rate over all subtasks, and in the one that has most.
type Flow struct{ Total, Peak model.Rate }

// Load is what a vertex was doing.
type Load struct {
	// Span is the time that the figures are a mean of. It is 0 when the vertex has no metrics, and nothing else is set.
	Span time.Duration
	// In is, for a source, what it read.
	In, Out Flow
	// Busy and BackPressured are shares of time, in the subtask that has most. Legacy sources do not measure Busy.
	Busy, BackPressured float64
	BusyKnown           bool
}

// Ends returns a vertex's metrics in the first sample and the last, and the time between. That is 0 if they cannot
// be compared: there is one sample, or the tasks restarted in between.
func (j *Job) Ends(v *Vertex) (first, last Metrics, elapsed time.Duration) {
	if len(j.Samples) == 0 {
		return nil, nil, 0
	}
	a, b := &j.Samples[0], &j.Samples[len(j.Samples)-1]
	first, last = a.Vertices[v.ID], b.Vertices[v.ID]
	if len(first) == 0 || len(last) == 0 || a.Restarts != b.Restarts {
		return first, last, 0
	}
	// TaskManagers answer a fetch one by one, so the tasks' own clock is better than the job's.
	if first.clock() > 0 && last.clock() > 0 {
		return first, last, model.Seconds((last.clock() - first.clock()) / 1000 / float64(max(v.Running, 1)))
	}
	return first, last, (b.Uptime - a.Uptime).Duration()
}

// clock returns the sum of the subtasks' ages in milliseconds, or 0 if busy time is not measured.
func (m Metrics) clock() float64 {
	if _, known := m[BusyTime]; !known {
		return 0
	}
	return m[BusyTime].Sum + m[IdleTime].Sum + m[BackPressuredTime].Sum
}

// Load takes Flink's one-minute means where they have ramped up and the samples are closer together than that.
// Otherwise it takes the counters' growth between the samples, or else since the tasks started.
func (j *Job) Load(v *Vertex) Load {
	first, last, elapsed := j.Ends(v)
	counter, meter := last.inputMetrics(v)
	if _, ok := last[meter]; ok && v.RunningFor.Duration() >= meterRamp && elapsed < meterSpan {
		return last.load(meterSpan, meter, RecordsOutRate, BusyRate, BackPressuredRate)
	}
	if _, ok := last[counter]; !ok {
		return Load{}
	}
	if elapsed < time.Second {
		first, elapsed = nil, v.RunningFor.Duration()
	}
	if elapsed < time.Second {
		return Load{}
	}
	growth := Metrics{}
	for metric, now := range last {
		before := first[metric]
		growth[metric] = Spread{Max: (now.Max - before.Max) / elapsed.Seconds(), Sum: (now.Sum - before.Sum) / elapsed.Seconds()}
	}
	return growth.load(elapsed, counter, RecordsOut, BusyTime, BackPressuredTime)
}

// Yield returns a vertex's output records for each input record since its tasks started, or 0 if it has had none.
func (j *Job) Yield(v *Vertex) float64 {
	_, last, _ := j.Ends(v)
	counter, _ := last.inputMetrics(v)
	if last[counter].Sum < 1 {
		return 0
	}
	return max(last[RecordsOut].Sum, 0) / last[counter].Sum
}

func (m Metrics) inputMetrics(v *Vertex) (counter, meter Metric) {
	if len(v.Inputs) > 0 {
		return RecordsIn, RecordsInRate
	}
	if _, ok := m[SourceRecords]; ok {
		return SourceRecords, SourceRate
	}
	return RecordsOut, RecordsOutRate
}

func (m Metrics) load(span time.Duration, in, out, busy, backPressured Metric) Load {
	flow := func(s Spread) Flow {
		return Flow{model.Rate(max(s.Sum, 0)), model.Rate(max(min(s.Max, s.Sum), 0))}
	}
	share := func(s Spread) float64 { return min(max(s.Max/1000, 0), 1) }
	_, known := m[busy]
	return Load{span, flow(m[in]), flow(m[out]), share(m[busy]), share(m[backPressured]), known}
}

// Lag is how far a source is from the end of its log.
type Lag struct {
	Records model.Records
	// Growth and Read are between the samples, so that their sum is the log's input. Timed is false if they are unknown.
	Growth, Read model.Rate
	Timed        bool
	// Stale is true for a blocked source whose lag stands still. KafkaSource notes its lag only when it fetches.
	Stale bool
}

// behindAfter is the reading time from which lag is more than the batches that a consumer has yet to fetch.
const behindAfter = 10 * time.Second

// Behind reports whether the lag is a backlog. It is false for a source that has none to report.
func (l Lag) Behind() bool { return l.Timed && l.Records > l.Read.Over(behindAfter) }

// Lag returns a source's lag, and false if its connector does not report pendingRecords.
func (j *Job) Lag(v *Vertex) (Lag, bool) {
	first, last, elapsed := j.Ends(v)
	now, known := last[Pending]
	lag := Lag{Records: model.Records(max(now.Sum, 0))}
	counter, _ := last.inputMetrics(v)
	_, counted := last[counter]
	if before, ok := first[Pending]; ok && known && counted && elapsed >= time.Second {
		lag.Growth = model.Rate((now.Sum - before.Sum) / elapsed.Seconds())
		lag.Read = model.Rate(max(last[counter].Sum-first[counter].Sum, 0) / elapsed.Seconds())
		heldBack := model.Seconds((last[BackPressuredTime].Sum - first[BackPressuredTime].Sum) / 1000)
		lag.Timed, lag.Stale = true, lag.Read == 0 && lag.Growth == 0 && heldBack > elapsed/2
	}
	return lag, known
}
