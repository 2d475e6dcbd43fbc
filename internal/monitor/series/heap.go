package series

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// frameworkHeap is the default of taskmanager.memory.framework.heap.size.
const frameworkHeap = 128 * model.MB

// heap is the keyed state on one TaskManager's heap. Garbage is not modelled.
type heap struct {
	*process
	used timeline[heapLine]
}

// heapLine is a size that grows steadily.
type heapLine struct {
	size   model.Bytes
	growth model.Bandwidth
}

func (l heapLine) after(d time.Duration) model.Bytes { return l.size + l.growth.Over(d) }

type heapChange struct {
	at time.Duration
	by heapLine
}

func modelsHeap(scenario *model.Scenario) bool {
	return !scenario.Flink.State.RocksDB && scenario.Flink.TaskHeap > 0 &&
		slices.ContainsFunc(scenario.Operators, func(o model.Operator) bool { return o.State != nil })
}

func (s *Store) findHeaps() []*heap {
	hosts, changes := s.findHosts(), map[int][]heapChange{}
	for _, a := range s.attempts().all {
		if s.scenario.Operators[a.operator].State == nil {
			continue
		}
		subtasks := map[int]int{}
		for _, subtask := range a.subtasks {
			subtasks[hosts.runs(subtask, a.deployed)]++
		}
		for id, count := range subtasks {
			changes[id] = a.appendHeapChanges(changes[id], float64(count))
		}
	}
	var all []*heap
	for _, p := range s.processes().all {
		h, own := &heap{process: p}, changes[p.ids[0]]
		h.used.set(-Past, heapLine{})
		slices.SortStableFunc(own, func(a, b heapChange) int { return cmp.Compare(a.at, b.at) })
		for _, change := range own {
			was, since := h.used.at(change.at)
			h.used.set(change.at, heapLine{was.after(change.at-since) + change.by.size, was.growth + change.by.growth})
		}
		all = append(all, h)
	}
	return all
}

// appendHeapChanges adds each step's state at its start, and takes it away again at its end.
func (a *attempt) appendHeapChanges(changes []heapChange, subtasks float64) []heapChange {
	for i, s := range a.steps.values {
		if s.State == sim.TaskAbsent {
			continue
		}
		from, to := a.steps.times[i], a.to
		if i+1 < len(a.steps.times) {
			to = a.steps.times[i+1]
		}
		line := heapLine{size: s.HeapState * model.Bytes(subtasks)}
		if from >= 0 {
			line.growth = s.HeapGrowth * model.Bandwidth(subtasks)
		}
		changes = append(changes, heapChange{from, line})
		if to < model.Never {
			changes = append(changes, heapChange{to, heapLine{-line.after(to - from), -line.growth}})
		}
	}
	return changes
}

func (h *heap) limit(time.Duration) float64 {
	return float64(h.store.scenario.Flink.TaskHeap + frameworkHeap)
}

func (h *heap) inUse(t time.Duration) float64 {
	line, since := h.used.at(t)
	return math.Round(min(h.limit(t), max(0, float64(line.after(t-since)))))
}
