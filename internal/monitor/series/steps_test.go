package series

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// The twin is a running total. Some steps replace the one before, and some are added to a clone.
func TestSubtotalsChangeNoTotal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s steps
	var now time.Duration
	var running [received]float64
	wanted := map[time.Duration][received]float64{}
	for range 50 * subtotalEvery {
		sample := &sim.TaskSample{
			State: sim.TaskState(1 + random.IntN(2)), In: model.Rate(random.Float64()), Out: model.Rate(random.Float64()),
			Busy: random.Float64() / 2, BackPressured: random.Float64() / 2,
		}
		s.add(now, sample)
		other := s.clone()
		other.add(now, &sim.TaskSample{})
		length := time.Duration(random.IntN(3)) * time.Second
		for of := range received {
			running[of] += rate(sample, of) * length.Seconds()
		}
		now += length
		wanted[now] = running
	}
	for at, totals := range wanted {
		for of, want := range totals {
			if got := s.total(total(of), at); got != want {
				t.Fatalf("total %d at %s is %v, want %v", of, at, got, want)
			}
		}
	}
}
