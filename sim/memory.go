package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/layout"
	"github.com/flinksim/flinksim/strategy"
)

// memoryLimit returns what the state on one TaskManager may take up, or 0 if nothing is known to limit it.
func (r *run) memoryLimit() model.Bytes {
	switch backend := &r.flink.State; {
	case !backend.RocksDB:
		return r.flink.TaskHeap
	case !backend.Managed:
		return r.scenario.Cluster.NativeMemory
	}
	return 0
}

// memoryOf returns a subtask's use of that memory, and the rate at which it grows until it has reached most.
func (r *run) memoryOf(c *cohort) (used, most model.Bytes, growth model.Bandwidth) {
	s, backend := &r.stores[c.index], &r.flink.State
	if !backend.RocksDB {
		used, most = s.EntrySize.Times(s.entriesAt(c.DoneAt(r.Now))), s.EntrySize.Times(s.most)
		if s.emptied {
			return used, most, model.Bandwidth(float64(c.Rate) * float64(s.EntrySize))
		}
		return used, most, model.Bandwidth(float64(c.Rate) * s.NewKeys * float64(s.EntrySize))
	}
	// Unmanaged, each column family fills its own memtables and block cache as it is used.
	most = (backend.WriteBufferSize*model.Bytes(backend.WriteBufferCount) + backend.BlockCacheSize) * model.Bytes(s.Count)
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
		// The last thousandth is left out, so that growth which levels off still gets there.
		left := model.Bandwidth(growths[i]).TimeFor(limit - total)
		if total >= limit*0.999 {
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
	if limit := r.memoryLimit(); limit > 0 && r.plan.stateful {
		_, _, in := r.fullestHost(limit)
		r.Set(&r.memoryTimer, r.Now+in)
	}
}

func (r *run) runOutOfMemory() {
	hosts, c, in := r.fullestHost(r.memoryLimit())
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
