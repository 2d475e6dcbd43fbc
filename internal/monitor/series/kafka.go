package series

import (
	"math"
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// kafkaWindow is the Kafka client's metrics.sample.window.ms. It keeps the current window and the one before.
const kafkaWindow = 30 * time.Second

// kafkaMetrics are KafkaSource's. A scenario does not say what its sources read, so they exist only for a selector
// that names one, which does say so.
func kafkaMetrics() []*Metric {
	readers := attemptTable(Operator, func(a *attempt) bool { return isLog(a.store.scenario.Operators[a.operator]) })
	readers.needs = func(scenario *model.Scenario) string {
		if slices.ContainsFunc(scenario.Operators, isLog) {
			return ""
		}
		return "is simulated only for a source that is replayable"
	}
	committers := readers
	committers.needs = func(scenario *model.Scenario) string {
		if slices.ContainsFunc(scenario.Faults, func(f model.Fault) bool { return disturbsKafka(scenario, f) }) {
			return "is not simulated when a fault disturbs Kafka itself"
		}
		return readers.needs(scenario)
	}
	return []*Metric{
		readers.metric("KafkaSourceReader_KafkaConsumer_records_lag_max", Level, whileReading((*attempt).greatestFetchedLag)).individual(),
		committers.metric("KafkaSourceReader_commitsSucceeded", Total, whileReading((*attempt).commits)),
		committers.metric("KafkaSourceReader_commitsFailed", Total, whileReading(zero)),
	}
}

func isLog(operator model.Operator) bool { return operator.Source != nil && operator.Source.Replayable }

// disturbsKafka reports whether commits may fail, which the trace does not tell.
func disturbsKafka(scenario *model.Scenario, fault model.Fault) bool {
	return fault.Kind == model.KafkaRebalance ||
		fault.Kind == model.Outage && (fault.Operator == model.All || isLog(scenario.Operators[fault.Operator]))
}

// commits has one for each checkpoint that completed in this attempt.
func (a *attempt) commits(t time.Duration) float64 {
	h := a.store.jobs().all[0].jobHistory
	return float64(countUpTo(h.commits, t) + h.inPast(t) - countUpTo(h.commits, a.deployed) - h.inPast(a.deployed))
}

// greatestFetchedLag takes each subtask to read one partition. The client notes the lag only when it fetches, so a
// source that has been blocked through both windows gives NaN.
func (a *attempt) greatestFetchedLag(t time.Duration) float64 {
	from := a.deployed + floor(t-a.deployed, kafkaWindow) - kafkaWindow
	greatest := math.Inf(-1)
	for i, to := countUpTo(a.steps.times, t)-1, t; i >= 0 && to > from; i-- {
		s, since := a.steps.values[i], a.steps.times[i]
		caughtUp := s.Lag <= 0 && s.LagRate <= 0
		if s.State == sim.TaskRunning && (s.In > 0 || caughtUp) {
			greatest = max(greatest, lag(s, since, max(from, since)), lag(s, since, to))
		}
		to = since
	}
	if greatest < 0 {
		return math.NaN()
	}
	return greatest
}
