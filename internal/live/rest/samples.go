package rest

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/scenarios"
)

// The JobManager fetches metrics only when asked for some, at most once in its fetch interval, and answers the
// question from what it had before: nothing, or figures that may be days old. So the reader asks for the job's uptime
// until that shows a new fetch, and then gives the TaskManagers' answers time to arrive.
const (
	defaultFetchInterval = 10 * time.Second
	// longestWait bounds the wait on a cluster that fetches seldom.
	longestWait = time.Minute
	// fetchTime is what a fetch may take, on top of the interval.
	fetchTime     = 3 * time.Second
	firstPoll     = 20 * time.Millisecond
	latestPoll    = 500 * time.Millisecond
	pollsInWindow = 20
	// settleTime doubles, up to fetchTime, while a running vertex has no metrics.
	settleTime = 150 * time.Millisecond
)

func fetchInterval(config []options.Entry) time.Duration {
	for _, entry := range config {
		if entry.Key != "metrics.fetcher.update-interval" {
			continue
		}
		if _, err := strconv.Atoi(entry.Value); err == nil {
			entry.Value += "ms"
		}
		if seconds, err := scenarios.Duration.Parse(entry.Value); err == nil {
			return min(model.Seconds(seconds), longestWait)
		}
	}
	return defaultFetchInterval
}

func (r *reader) samples(ctx context.Context, path string, job *reading.Job) error {
	uptime := job.Now.Since(job.RunningSince)
	first, err := r.sample(ctx, path, job, r.fetchInterval, func(s reading.Sample) bool {
		return s.Uptime > 0 && (uptime-s.Uptime.Duration()).Abs() <= r.fetchInterval+fetchTime
	})
	if err != nil {
		return err
	}
	job.Samples = []reading.Sample{first}
	if first.Uptime == 0 && len(first.Vertices) == 0 {
		return nil
	}
	second, err := r.sample(ctx, path, job, r.Window+r.fetchInterval, func(s reading.Sample) bool {
		return s.Restarts != first.Restarts || s.Uptime < first.Uptime || (s.Uptime-first.Uptime).Duration() >= r.Window
	})
	if err == nil {
		job.Samples = append(job.Samples, second)
	}
	return err
}

// sample reads the metrics once they are due, or as they are if that takes longer than expected.
func (r *reader) sample(ctx context.Context, path string, job *reading.Job, expected time.Duration, due func(reading.Sample) bool) (reading.Sample, error) {
	deadline := time.Now().Add(expected + fetchTime)
	sample, err := r.clock(ctx, path)
	for wait := firstPoll; err == nil && !due(sample) && time.Now().Before(deadline); wait = min(2*wait, max(latestPoll, r.Window/pollsInWindow)) {
		if err = pause(ctx, wait); err == nil {
			sample, err = r.clock(ctx, path)
		}
	}
	sample.Vertices = map[string]reading.Metrics{}
	for wait, missing := settleTime, true; err == nil && missing && wait < fetchTime; wait *= 2 {
		if err = pause(ctx, wait); err == nil {
			missing, err = r.fill(ctx, path, job.Vertices, &sample)
		}
	}
	if err == nil {
		sample.Collectors, err = r.collectors(ctx)
		err = r.optional("the TaskManagers' metrics", err)
	}
	return sample, err
}

// clock returns a sample with only the job's own metrics.
func (r *reader) clock(ctx context.Context, path string) (reading.Sample, error) {
	metrics, err := r.get[[]metricReply](ctx, path+"/metrics", url.Values{"get": {"uptime,numRestarts"}})
	if r.Progress != nil {
		r.Progress(1)
	}
	var sample reading.Sample
	for _, metric := range metrics {
		switch metric.ID {
		case "uptime":
			sample.Uptime = reading.Millis(metric.Value.value)
		case "numRestarts":
			sample.Restarts = int(metric.Value.value)
		}
	}
	return sample, err
}

// fill reads the running vertices that the sample lacks, and reports whether any is still missing.
func (r *reader) fill(ctx context.Context, path string, vertices []reading.Vertex, sample *reading.Sample) (bool, error) {
	found := make([]reading.Metrics, len(vertices))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrency)
	for i, v := range vertices {
		if found[i] = sample.Vertices[v.ID]; found[i] == nil && v.Running > 0 {
			group.Go(func() (err error) {
				found[i], err = r.vertexMetrics(ctx, path+"/vertices/"+v.ID)
				return err
			})
		}
	}
	err := group.Wait()
	missing := false
	for i, v := range vertices {
		if len(found[i]) > 0 {
			sample.Vertices[v.ID] = found[i]
		} else if v.Running > 0 {
			missing = true
		}
	}
	return missing, err
}
