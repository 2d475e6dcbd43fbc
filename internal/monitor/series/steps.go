package series

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/sim"
)

// total is a figure that adds up over an attempt.
type total int

const (
	recordsIn total = iota
	recordsOut
	idleSeconds
	backPressuredSeconds
	// received and sent are the records that cross the network, as a task's metrics count them. They follow from the
	// totals above.
	received
	sent
)

// subtotalEvery trades memory for time: the attempts of a wide, troubled job have millions of steps between them.
const subtotalEvery = 8

// steps is the samples that an attempt went through.
type steps struct {
	timeline[*sim.TaskSample]
	// subtotals[i] has the totals at the start of step (i+1)*subtotalEvery.
	subtotals [][received]float64
}

func (s *steps) add(at time.Duration, sample *sim.TaskSample) {
	if s.set(at, sample); len(s.times) > (len(s.subtotals)+1)*subtotalEvery {
		var next [received]float64
		for of := range received {
			next[of] = s.sum(of, len(s.times)-2, at)
		}
		s.subtotals = append(s.subtotals, next)
	}
}

func (s *steps) clone() steps {
	return steps{timeline[*sim.TaskSample]{slices.Clone(s.times), slices.Clone(s.values)}, slices.Clone(s.subtotals)}
}

func (s *steps) total(of total, t time.Duration) float64 { return s.sum(of, s.index(t), t) }

// sum adds up the steps to the one that is in force at t.
func (s *steps) sum(of total, last int, t time.Duration) (sum float64) {
	if last >= subtotalEvery {
		sum = s.subtotals[last/subtotalEvery-1][of]
	}
	for i := last - last%subtotalEvery; i < last; i++ {
		sum += rate(s.values[i], of) * (s.times[i+1] - s.times[i]).Seconds()
	}
	return sum + rate(s.values[last], of)*max(0, t-s.times[last]).Seconds()
}

func rate(s *sim.TaskSample, of total) float64 {
	if s.State != sim.TaskRunning {
		return 0
	}
	switch of {
	case recordsIn:
		return float64(s.In)
	case recordsOut:
		return float64(s.Out)
	case idleSeconds:
		return max(0, 1-s.Busy-s.BackPressured)
	default:
		return s.BackPressured
	}
}
