package sim

import (
	"math"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/lsm"
	"github.com/flinksim/flinksim/strategy"
)

// startTasks begins a deployed group's restore.
func (r *run) startTasks(g *group) {
	r.enter(g, restoring, r.Now)
	g.started, g.loaded = true, false
	r.rewind(g)
	r.rollBackStores(g)
	r.planDownload(g)
	r.rejoinGroups(g)
	r.refine(g)
	r.recordAttempt(g)
	r.reach(model.RestoreStarted)
}

// rollBackStores puts the files back as the snapshot had them.
func (r *run) rollBackStores(g *group) {
	from := &r.job.recovery
	restarted := make([]int, len(r.stores))
	for _, c := range g.cohorts {
		restarted[c.index] += c.count
	}
	for i, class := range r.plan.classes {
		s := &r.stores[i]
		if s.shape != nil && from.format == model.Canonical {
			// The entries are inserted into a new database.
			s.files = lsm.NewForest(lsm.Tree{Staggered: s.staggered})
		} else if s.shape != nil {
			s.files.RollBack(float64(restarted[i]) / float64(class.count))
		}
		// What else a restore changes is kept for the class as a whole, so it goes with most of its subtasks.
		if 2*restarted[i] > class.count {
			s.emptied = s.emptied || !from.exists
		}
		if restarted[i] > 0 {
			s.incremental = from.exists && from.format != model.Canonical && !r.rescaled(class) &&
				(!from.foreign || r.flink.Checkpoints.Claim)
		}
	}
}

func (r *run) rescaled(c *class) bool {
	return r.job.recovery.plan.Parallelism[c.op] != r.plan.Parallelism[c.op]
}

// restoreCost is what one subtask's restore takes.
type restoreCost struct {
	bytes model.Bytes
	// during overlaps with the download, and after follows it.
	during, after time.Duration
}

func (r *run) restoreCost(c *cohort) restoreCost {
	s, from, backend, speeds := &r.stores[c.index], &r.job.recovery, &r.flink.State, &r.scenario.Cluster
	entries := s.entriesAt(c.Done)
	cost := restoreCost{bytes: s.sizeAs(backend, entries, from.format)}
	switch {
	case !backend.RocksDB:
		cost.during = speeds.SerializeSpeed.TimeFor(s.raw.Times(entries))
	case from.format == model.Canonical:
		cost.during = speeds.InsertSpeed.TimeFor(s.raw.Times(entries))
	default:
		s.resize(entries)
		cost.bytes = s.files.Size(s.shape) * model.Bytes(s.Count)
		if r.rescaled(c.class) {
			// It downloads whole every old database that overlaps its key groups, keeps one, and copies in the rest.
			was, is := from.plan.Parallelism[c.op], r.plan.Parallelism[c.op]
			old, kept := model.Bytes(is)/model.Bytes(was), min(float64(is)/float64(was), 1)
			overlapping := model.Bytes(math.Ceil(float64(was) / float64(is)))
			if was%is != 0 && is%was != 0 {
				overlapping, kept = model.Bytes(min(float64(was), math.Ceil(float64(was-gcd(was, is))/float64(is))+1)), kept/2
			}
			cost.bytes *= old * overlapping
			cost.after = speeds.InsertSpeed.TimeFor(s.raw.Times(entries * model.Records(1-kept)))
		}
		cost.during = transferRounds(r.scenario, float64(cost.bytes/backend.TargetFileSize))
	}
	if backend.Changelog && from.format == "" {
		// Subtasks materialize at different times, so the slowest has nearly a whole interval of changes to replay.
		p := float64(r.plan.Parallelism[c.op])
		changes := s.changesPerMaterialization(r.scenario) * model.Bytes(p/(p+1))
		cost.bytes += changes
		cost.after += speeds.InsertSpeed.TimeFor(changes)
	}
	return cost
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (r *run) planDownload(g *group) {
	from := &r.job.recovery
	g.download = download{asOf: r.Now, notBefore: r.Now, pace: r.storage.speed}
	if !from.exists {
		return
	}
	d := &g.download
	subtasks, bytes := make([]int, len(r.stores)), make([]model.Bytes, len(r.stores))
	for _, c := range g.cohorts {
		if c.state != nil {
			cost := r.restoreCost(c)
			subtasks[c.index] += c.count
			bytes[c.index] = cost.bytes
			d.notBefore, d.after = max(d.notBefore, r.Now+cost.during), max(d.after, cost.after)
		}
	}
	hosts := r.hostsOf(g)
	if r.flink.State.LocalRecovery && !from.foreign && from.plan == r.plan {
		if hosts = hosts.Intersection(r.cluster.withoutLocalState); hosts.None() && r.flink.State.RocksDB {
			// The files are only linked.
			d.notBefore = r.Now
		}
	}
	loads := make([]model.Bytes, len(r.plan.hostClasses))
	for _, c := range r.plan.classes {
		for _, on := range c.placements {
			loads[on.hostClass] += bytes[c.index] * model.Bytes(min(subtasks[c.index], on.subtasks))
		}
	}
	for i, load := range loads {
		if load > 0 && r.plan.hostClasses[i].hosts.IntersectionCardinality(hosts) > 0 {
			d.work, d.remote = max(d.work, float64(load)/float64(r.plan.bandwidth(int(hosts.Count())))), true
		}
	}
	if d.remote {
		d.after += usualLatency(&r.scenario.Storage)
		r.storage.downloadsChanged = true
	}
}

func (r *run) stepRestore(g *group) time.Duration {
	if !g.loaded {
		if f, failed := r.restoreFailure(g); failed {
			due := g.since + usualLatency(&r.scenario.Storage)
			if r.Now >= due {
				r.failRegions(g, g.regions, f)
			}
			return due
		}
		if end := g.download.endsAt(); r.Now < end {
			return end
		}
		if r.troubledHost(g, TaskManagerFrozen) != nil || r.troubledHost(g, TaskManagerDead) != nil {
			return model.Never
		}
		r.touch(g)
		g.loaded, r.job.restaged = true, true
		r.storage.downloadsChanged = r.storage.downloadsChanged || g.download.remote
		for _, c := range g.cohorts {
			// The broker's timeout starts with the first record.
			c.transactions.open.began = r.Now
		}
		r.recoverInFlight(g)
	}
	if r.Now >= g.due {
		r.enter(g, running, r.Now)
	}
	return g.due
}

// recoverInFlight keeps tasks initializing until they have worked through the data that they got back from an
// unaligned checkpoint. They connect to their producers only then, so the sources wait too.
func (r *run) recoverInFlight(g *group) {
	if !r.flink.Checkpoints.Unaligned {
		return
	}
	r.reviewConditions(g)
	for _, c := range g.cohorts {
		g.due = max(g.due, r.Now+max(c.Capacity, c.capacity/100).TimeFor(c.Recovered()))
	}
	for _, c := range g.cohorts {
		if c.isSource() {
			c.syncUntil = g.due
		}
	}
	r.touch(g)
}

func (r *run) restoreFailure(g *group) (failure, bool) {
	if e := r.job.recovery.corruptedBy; e != nil {
		return failure{
			text:  "BackendBuildingException: Failed when trying to restore state: the checkpoint is corrupt",
			cause: strategy.Permanent, fault: e.FaultSpan,
		}, true
	}
	if g.download.advance(r.Now); r.storage.down && g.download.work > 0 {
		return failure{text: "BackendBuildingException: Failed when trying to restore state: IOException from storage", fault: r.blame()}, true
	}
	return failure{}, false
}
