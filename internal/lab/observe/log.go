package observe

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/flinksim/flinksim/internal/lab/recording"
)

// Clock is the wall-clock time of a run's time 0.
type Clock time.Time

// At converts milliseconds since 1970, which is how Flink and the probe tell the time.
func (c Clock) At(millis int64) recording.Seconds {
	return recording.Seconds(millis-time.Time(c).UnixMilli()) / 1000
}

// event keeps what a recording leaves out of a task's name.
type event struct {
	recording.Event
	operator             string
	subtask, parallelism int
}

var logLine = regexp.MustCompile(`^(\d{13}) (.*)`)

var eventKinds = []struct {
	pattern *regexp.Regexp
	fill    func(e *event, match []string, clock Clock)
}{
	{regexp.MustCompile(`^(?:Source: )?(\S+) \((\d+)/(\d+)\) .*switched from \w+ to (\w+)`), func(e *event, m []string, _ Clock) {
		e.operator, e.subtask, e.parallelism = m[1], int(digits(m[2]))-1, int(digits(m[3]))
		e.Task, e.State = e.operator+"/"+strconv.Itoa(e.subtask), m[4]
	}},
	{regexp.MustCompile(`^Job .* switched from state \w+ to (\w+)`), func(e *event, m []string, _ Clock) { e.Job = m[1] }},
	{regexp.MustCompile(`^Trying to recover from a (global failure)`), func(e *event, m []string, _ Clock) { e.Job = m[1] }},
	{regexp.MustCompile(`^Restoring job .* from Checkpoint (\d+) @ (\d+)`), func(e *event, m []string, clock Clock) {
		e.Restore, e.TriggeredAt = int(digits(m[1])), new(clock.At(digits(m[2])))
	}},
	{regexp.MustCompile(`^Restoring job .* from Savepoint (\d+)`), func(e *event, m []string, _ Clock) { e.Restore = int(digits(m[1])) }},
	{regexp.MustCompile(`^numRestarts (\d+)`), func(e *event, m []string, _ Clock) { e.Restarts = new(int(digits(m[1]))) }},
	{regexp.MustCompile(`^Registering TaskManager`), taskManagerNews("registered")},
	{regexp.MustCompile(`^Heartbeat of TaskManager .* timed out`), taskManagerNews("heartbeat timed out")},
	{regexp.MustCompile(`^TaskManager with id .* is no longer reachable`), taskManagerNews("unreachable")},
}

func taskManagerNews(news string) func(*event, []string, Clock) {
	return func(e *event, _ []string, _ Clock) { e.TaskManager = news }
}

// digits reads a number that a pattern has already matched.
func digits(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// parseLog returns the events from time 0 to end, in the order in which the JobManager logged them.
func parseLog(log string, clock Clock, end recording.Seconds) []event {
	var events []event
	for text := range strings.Lines(log) {
		line := logLine.FindStringSubmatch(text)
		if line == nil {
			continue
		}
		at := clock.At(digits(line[1]))
		if at < 0 || at > end {
			continue
		}
		for _, kind := range eventKinds {
			if match := kind.pattern.FindStringSubmatch(line[2]); match != nil {
				e := event{At: at}
				if kind.fill(&e, match, clock); e.State != "SCHEDULED" {
					events = append(events, e)
				}
			}
		}
	}
	return events
}

// countRestarts sums numRestarts over the job's submissions, each of which counts from 0.
func countRestarts(events []event) int {
	total, last := 0, 0
	for _, e := range events {
		if e.Restarts != nil {
			total += max(0, *e.Restarts-last)
			last = *e.Restarts
		}
	}
	return total
}
