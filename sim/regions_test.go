package sim

import (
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
