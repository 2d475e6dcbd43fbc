package series

import (
	"math"
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

func (a *attempt) isSource() bool { return a.store.scenario.Operators[a.operator].Source != nil }

func (a *attempt) scraped(t time.Duration) bool {
	state := a.steps.value(t).State
	return state == sim.TaskRunning || state == sim.TaskInitializing
}

func (a *attempt) count(of total, t time.Duration) float64 { return math.Floor(a.total(of, t)) }

func (a *attempt) perSecond(of total, t time.Duration) float64 {
	return meter(func(t time.Duration) float64 { return a.count(of, t) }, a.deployed, t)
}

func (a *attempt) share(of total, t time.Duration) float64 {
	return math.Round(timerGauge(func(t time.Duration) float64 { return a.total(of, t) }, a.deployed, t))
}

func (a *attempt) busy(t time.Duration) float64 {
	return max(0, 1000-a.share(idleSeconds, t)-a.share(backPressuredSeconds, t))
}

// blocked is a glance at the task, which finds it back-pressured as often as it is.
func (a *attempt) blocked(t time.Duration) float64 {
	s := a.steps.value(t)
	// Multiples of the golden ratio spread evenly, whatever the scrape interval.
	_, chance := math.Modf(math.Abs(t.Seconds()) * math.Phi)
	return flag(chance < rate(s, backPressuredSeconds))
}

// whileReading makes a gauge of the source's reader, which is made after the restore.
func whileReading(read func(*attempt, time.Duration) float64) func(*attempt, time.Duration) float64 {
	return func(a *attempt, t time.Duration) float64 {
		if a.steps.value(t).State != sim.TaskRunning {
			return gone
		}
		return read(a, t)
	}
}

func (a *attempt) pending(t time.Duration) float64 {
	s, since := a.steps.at(t)
	return lag(s, since, t)
}

// lag is that at t, of a step that began at since. There was none before the run.
func lag(s *sim.TaskSample, since, t time.Duration) float64 {
	if since < 0 {
		return 0
	}
	return math.Round(max(0, float64(s.Lag+s.LagRate.Over(t-since))))
}

// position is the arrival time of the input that the subtask has come to.
func (a *attempt) position(t time.Duration) time.Duration {
	if t < 0 {
		return t
	}
	s, since := a.steps.at(t)
	return min(t, s.Watermark+time.Duration(s.WatermarkSpeed*float64(t-since)))
}

// started reports whether a record has come through in this attempt.
func (a *attempt) started(t time.Duration) bool {
	return a.total(recordsIn, t)+a.total(recordsOut, t) > 0
}

func (a *attempt) watermark(t time.Duration) float64 {
	if !a.started(t) {
		return math.MinInt64
	}
	mark := a.position(t)
	for _, held := range a.store.trace.HeldWatermarks {
		if held.From <= t && t < held.To && feeds(a.store.scenario, held.Operator, a.operator) {
			mark = min(mark, held.From)
		}
	}
	return float64(a.store.timestamp(mark))
}

func (a *attempt) eventTimeLag(t time.Duration) float64 {
	if !a.started(t) {
		return -1
	}
	return millis(t - a.position(t))
}

// feeds reports whether an operator is the source or lies downstream of it.
func feeds(scenario *model.Scenario, source, operator int) bool {
	fed := make([]bool, operator+1)
	for i := source; i <= operator; i++ {
		fed[i] = i == source || slices.ContainsFunc(scenario.Operators[i].Inputs, func(in model.Input) bool { return fed[in.From] })
	}
	return fed[operator]
}
