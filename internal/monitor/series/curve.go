package series

import (
	"sort"
	"time"
)

// timeline is a value that changes in steps.
type timeline[V any] struct {
	times  []time.Duration
	values []V
}

// set adds a step, which must not lie before the last.
func (l *timeline[V]) set(at time.Duration, v V) {
	if last := len(l.times) - 1; last >= 0 && l.times[last] == at {
		l.values[last] = v
		return
	}
	l.times, l.values = append(l.times, at), append(l.values, v)
}

// at returns the step in force, and when it began. Before the first step, that is the first.
func (l *timeline[V]) at(t time.Duration) (V, time.Duration) {
	i := l.index(t)
	return l.values[i], l.times[i]
}

func (l *timeline[V]) value(t time.Duration) V { return l.values[l.index(t)] }

func (l *timeline[V]) index(t time.Duration) int { return max(0, countUpTo(l.times, t)-1) }

// within returns the steps that are in force at some time in a window.
func (l *timeline[V]) within(w Window) (first, end int) {
	return l.index(w.From), l.index(w.To) + 1
}

// countUpTo returns how many of the sorted times are at or before t.
func countUpTo(times []time.Duration, t time.Duration) int {
	return sort.Search(len(times), func(i int) bool { return times[i] > t })
}

// Flink updates its meters and timer gauges every few seconds, from the last minute.
const (
	viewUpdate = 5 * time.Second
	viewSpan   = time.Minute
)

// lastUpdate returns when a meter or timer gauge that began at start was last updated, and false if it has not been.
// Flink's updater takes a new one in at its next round, and updates it only in the round after.
func lastUpdate(start, t time.Duration) (time.Duration, bool) {
	// The rounds' phase is arbitrary, so a scrape finds a value that is half a round old on average.
	round := floor(t-viewUpdate/2, viewUpdate) + viewUpdate/2
	return round, round-start >= viewUpdate
}

// meter is Flink's rate of a total. It always divides by the whole span, so it ramps up after its start.
func meter(total func(time.Duration) float64, start, t time.Duration) float64 {
	t, updated := lastUpdate(start, t)
	if !updated {
		return 0
	}
	return (total(t) - total(t-viewSpan)) / viewSpan.Seconds()
}

// timerGauge is Flink's share of time, in milliseconds a second. It divides by the time since its start, if that is
// shorter than the span, so it does not ramp.
func timerGauge(seconds func(time.Duration) float64, start, t time.Duration) float64 {
	t, updated := lastUpdate(start, t)
	if !updated {
		return 0
	}
	span := min(viewSpan, t-start)
	return 1000 * (seconds(t) - seconds(t-span)) / span.Seconds()
}

func millis(d time.Duration) float64 { return float64(d.Milliseconds()) }

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
