package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/layout"
	"github.com/flinksim/flinksim/strategy"
)

// nearlyFull counts as full, so that growth which levels off still gets there.
const nearlyFull = 0.999

// findMemoryLimit returns what the state on one TaskManager may take up, or 0 if no known limit is within its reach.
func (p *plan) findMemoryLimit() (limit model.Bytes) {
	flink := &p.scenario.Flink
	if !flink.State.RocksDB {
		limit = flink.TaskHeap
	} else if !flink.State.Managed {
		limit = p.scenario.Cluster.NativeMemory
	}
	if p.busiestHost(func(c *class) model.Bytes { return c.state.mostMemory(&flink.State) }) < limit*nearlyFull {
		return 0
	}
	return limit
}

func (s *stateSpec) mostMemory(backend *model.StateBackend) model.Bytes {
	if !backend.RocksDB {
		return s.EntrySize.Times(s.most)
	}
	// Unmanaged, each column family fills its own memtables and block cache as it is used.
	return (backend.WriteBufferSize*model.Bytes(backend.WriteBufferCount) + backend.BlockCacheSize) * model.Bytes(s.Count)
}

// memoryOf returns a subtask's use of that memory, and the rate at which it grows until it has reached most.
func (r *run) memoryOf(c *cohort) (used, most model.Bytes, growth model.Bandwidth) {
	s, backend := &r.stores[c.index], &r.flink.State
	if most = s.mostMemory(backend); !backend.RocksDB {
		used = s.EntrySize.Times(s.entriesAt(c.DoneAt(r.Now)))
		if s.emptied {
			return used, most, model.Bandwidth(float64(c.Rate) * float64(s.EntrySize))
		}
		return used, most, model.Bandwidth(float64(c.Rate) * s.NewKeys * float64(s.EntrySize))
	}
	return min(s.raw.Times(c.DoneAt(r.Now)-c.startedAt), most), most, model.Bandwidth(float64(c.Rate) * float64(s.raw))
}

// memoryUse is that of one of a cohort's subtasks.
type memoryUse struct {
	*cohort
	used   model.Bytes
	growth model.Bandwidth
}

func (r *run) memoryUses() (uses []memoryUse) {
	for _, g := range r.groups {
		for _, c := range g.snapshotting {
			if c.state == nil || g.stage <= canceling || !r.live(g, c) {
				continue
			}
			used, most, growth := r.memoryOf(c)
			if used >= most {
				growth = 0
			}
			uses = append(uses, memoryUse{c, used, growth})
		}
	}
	return uses
}

// fullestHost returns the host class whose memory runs out first, its hungriest cohort, and the earliest that it can.
func (r *run) fullestHost(limit model.Bytes) (hosts layout.Set, hungriest *cohort, in time.Duration) {
	in = model.Never
	uses, biggest := r.memoryUses(), make([]memoryUse, len(r.stores))
	for i, candidates := range r.plan.hostClasses {
		clear(biggest)
		for _, use := range uses {
			there := use.count == use.class.count || use.members.IntersectionCardinality(candidates.slots) > 0
			if there && use.used >= biggest[use.index].used {
				biggest[use.index] = use
			}
		}
		var total, most memoryUse
		for _, use := range biggest {
			if subtasks := use.subtasksOn(i); subtasks > 0 {
				total.used, total.growth = total.used+use.used*model.Bytes(subtasks), total.growth+use.growth*model.Bandwidth(subtasks)
				if most.cohort == nil || use.used > most.used {
					most = use
				}
			}
		}
		left := total.growth.TimeFor(limit - total.used)
		if total.used >= limit*nearlyFull {
			left = 0
		}
		if left < in {
			hosts, hungriest, in = candidates.hosts, most.cohort, left
		}
	}
	return hosts, hungriest, in
}

func (u *memoryUse) subtasksOn(hostClass int) int {
	if u.cohort == nil {
		return 0
	}
	for _, on := range u.placements {
		if on.hostClass == hostClass {
			return on.subtasks
		}
	}
	return 0
}

func (r *run) watchMemory() {
	if limit := r.plan.memoryLimit; limit > 0 {
		_, _, in := r.fullestHost(limit)
		r.Set(&r.memoryTimer, r.Now+in)
	} else {
		r.Stop(&r.memoryTimer)
	}
}

func (r *run) runOutOfMemory() {
	hosts, c, in := r.fullestHost(r.plan.memoryLimit)
	if in > 0 {
		r.Set(&r.memoryTimer, r.Now+max(in, time.Millisecond))
		return
	}
	f := failure{operator: c.operator.Name, text: "OutOfMemoryError: Java heap space", cause: strategy.Permanent}
	if r.flink.State.RocksDB {
		f.text, f.cause = "The TaskManager's container was OOMKilled: RocksDB's memory is not managed", strategy.Transient
	}
	op, members := c.op, c.members // The first failure replaces the cohort.
	for host := range hosts.EachSet() {
		subtasks := r.plan.SlotsOf(int(host)).Intersection(members)
		if subtasks.Any() && (r.flink.State.RocksDB || r.flink.ExitOnOutOfMemory) {
			r.kill(r.cluster.hosts[host], f)
		}
		r.failTasks(op, subtasks, f)
	}
}
