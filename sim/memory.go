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

// fullestHost returns the host class whose memory runs out first, its hungriest cohort, and the earliest that it can.
func (r *run) fullestHost(limit model.Bytes) (hosts layout.Set, hungriest *cohort, in time.Duration) {
	in = model.Never
	biggest := make([]*cohort, len(r.stores))
	used, growth := make([]model.Bytes, len(r.stores)), make([]model.Bytes, len(r.stores))
	for _, g := range r.groups {
		for _, c := range g.cohorts {
			if c.state == nil || g.stage <= canceling || !r.live(g, c) {
				continue
			}
			if now, most, rate := r.memoryOf(c); now >= used[c.index] {
				biggest[c.index], used[c.index], growth[c.index] = c, now, 0
				if now < most {
					growth[c.index] = rate.Over(time.Second)
				}
			}
		}
	}
	growths := r.plan.perHost(func(c *class) model.Bytes { return growth[c.index] })
	for i, total := range r.plan.perHost(func(c *class) model.Bytes { return used[c.index] }) {
		left := model.Bandwidth(growths[i]).TimeFor(limit - total)
		if total >= limit*nearlyFull {
			left = 0
		}
		if left >= in {
			continue
		}
		hosts, in, hungriest = r.plan.hostClasses[i].hosts, left, nil
		for _, c := range biggest {
			if c != nil && c.runsOn(i) && (hungriest == nil || used[c.index] > used[hungriest.index]) {
				hungriest = c
			}
		}
	}
	return hosts, hungriest, in
}

func (c *class) runsOn(hostClass int) bool {
	for _, on := range c.placements {
		if on.hostClass == hostClass {
			return true
		}
	}
	return false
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
	for host := range hosts.EachSet() {
		if tm := r.cluster.hosts[host]; r.flink.State.RocksDB || r.flink.ExitOnOutOfMemory {
			r.kill(tm, f)
		}
		r.failTasks(c.op, r.plan.SlotsOf(int(host)).Intersection(c.members), f)
	}
}
