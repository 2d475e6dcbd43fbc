package sim

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/flinksim/flinksim/model"
)

// The first restore is half done when the second begins. Each takes 20 s with a link to itself.
func TestRegionsThatRestoreAtOnceShareOnlyTheirOwnTaskManagersLink(t *testing.T) {
	for subtask, want := range map[int]time.Duration{1: 40 * second, 2: 30 * second} {
		later := fault(model.Exception, 5*minute+10*second, 0)
		later.Subtask = subtask
		flink := fixedDelay("2min", "5", "0s", "taskmanager.numberOfTaskSlots", "2")
		s := withState(pipeline(model.Flink22, 4, model.Forward, flink, fault(model.Exception, 5*minute, 0), later), 20*second)
		if down := traced(t, s, 0).Worst.Running - 5*minute; (down - want).Abs() > second/10 {
			t.Errorf("with subtask %d, the job is down for %v, want %v", subtask, down, want)
		}
	}
}

func TestHundredsOfRegionsWithDelaysOfTheirOwnAllCatchUp(t *testing.T) {
	flink := checkpointed("1min", "restart-strategy.type", "exponential-delay", "restart-strategy.exponential-delay.max-backoff", "30s")
	s := pipeline(model.Flink118, 300, model.Forward, flink, fault(model.Outage, minute, minute))
	result := traced(t, s, 0)
	if wrong := brokenInvariant(s, result); wrong != "" {
		t.Error(wrong)
	}
	if restores := len(result.Trace.Restores); restores < 600 {
		t.Errorf("there are only %d restores", restores)
	}
	if lag := result.Trace.Lag[len(result.Trace.Lag)-1].Lag; lag != 0 || result.Worst.CutShort {
		t.Errorf("the job ends with a lag of %v", lag)
	}
}

// TaskManager 0 has room for 30 s of two subtasks' input. They go back to 10 s, and from 43 s on run at 2.5 times its rate.
func TestAHeapFillsByItsOwnSubtasksState(t *testing.T) {
	first, other := fault(model.Exception, 13*second, 0), fault(model.Exception, 13*second, 0)
	other.Subtask = 1
	flink := fixedDelay("10s", "9", "30s", "taskmanager.numberOfTaskSlots", "2")
	s := withState(pipeline(model.Flink120, 3, model.Forward, flink, first, other), second/100)
	state := s.Operators[1].State
	state.NewKeys, s.Flink.TaskHeap = 1, (state.Size+state.EntrySize.Times(1000*30))*2/3
	failures := traced(t, s, 0).Trace.Failures
	if len(failures) < 3 || !strings.Contains(failures[2].Error, "OutOfMemory") || (failures[2].At-51*second).Abs() > second/2 {
		t.Errorf("%+v", failures[:min(3, len(failures))])
	}
}

// Both go back to the checkpoint at 100 s. A region is down for 11 s, and then replays at 2.5 times its input's rate.
func TestEachRegionHasItsOwnDelay(t *testing.T) {
	for gap := second; gap < 10*second; gap += second {
		first, later := fault(model.Exception, 103*second, 0), fault(model.Exception, 103*second+gap, 0)
		later.Subtask = 1
		s := withState(pipeline(model.Flink22, 4, model.Forward, fixedDelay("10s", "9", "10s"), first, later), second)
		got, want := traced(t, s, 0).Metrics[model.PeakDelay].Value, 11+(3+gap.Seconds())/2.5
		if math.Abs(got-want) > 0.01 {
			t.Errorf("%v apart, the peak delay is %v s, want %v s", gap, got, want)
		}
	}
}

func TestASlowRegionHoldsBackOnlyItsOwnWatermark(t *testing.T) {
	slow := fault(model.Slowdown, minute, 5*minute)
	slow.Subtask, slow.Factor = 1, 0.1
	for by, wantOthersHeld := range map[model.Partitioning]bool{model.Forward: false, model.Rebalance: true} {
		var delays [2]time.Duration
		for _, s := range traced(t, pipeline(model.Flink120, 2, by, checkpointed("1min"), slow), 0).Trace.Tasks {
			for subtask := range s.Subtasks.All() {
				delays[subtask] = max(delays[subtask], s.At-s.Watermark)
			}
		}
		if delays[1] < 3*minute || (delays[0] > second) != wantOthersHeld {
			t.Errorf("with a %s edge, the subtasks' watermarks fall behind by %v", by, delays)
		}
	}
}
