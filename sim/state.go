package sim

import (
	"cmp"
	"math"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/layout"
	"github.com/flinksim/flinksim/sim/internal/lsm"
)

// What a snapshot adds to each entry for a small key and its framing, as measured on Flink.
const (
	heapEntryOverhead      model.Bytes = 9
	rocksDBEntryOverhead   model.Bytes = 26
	canonicalEntryOverhead model.Bytes = 18
)

// stateSpec is the keyed state of one subtask of a class.
type stateSpec struct {
	*model.State
	// entries is the number at time 0, and most the number at which the TTL stops the growth.
	entries, most model.Records
	usual         model.Rate
	// stored is the size of an entry in a checkpoint, and raw that before compression.
	stored, raw model.Bytes
	// shape is that of each column family at time 0. It is nil for heap state.
	shape     *lsm.Shape
	staggered bool
}

// store is a class's keyed state during a run.
type store struct {
	*stateSpec
	shape *lsm.Shape
	files lsm.Forest
	// incremental is false while the next checkpoint has nothing to build on.
	incremental bool
	// emptied is true once the job has started without its state, which then has to fill again.
	emptied bool
}

// snapshotCost is what one subtask's snapshot takes.
type snapshotCost struct {
	// upload is that of each of the subtask's column families.
	upload lsm.Upload
	// size is what Flink reports as checkpointed, and full what a restore would read.
	size, full model.Bytes
	files      float64
	// sync blocks the task. async is the least time after that, however fast the link.
	sync, async time.Duration
}

func (p *plan) planState() {
	flink := &p.scenario.Flink
	families := 0
	for op := range p.Operators {
		if state := p.Operators[op].State; state != nil {
			families += state.Count
		}
	}
	for _, c := range p.classes {
		if c.operator.State != nil {
			c.state = newStateSpec(flink, c, p.KeyShare(c.op, layout.First(c.members)), families)
			p.stateful = append(p.stateful, c)
		}
	}
	if flink.Checkpoints.Interval > 0 {
		p.findUsualPeriod()
	}
}

func newStateSpec(flink *model.Settings, c *class, keyShare float64, families int) *stateSpec {
	backend := &flink.State
	s := &stateSpec{State: c.operator.State, usual: c.usual}
	s.entries = s.Size.Holds(s.EntrySize) * model.Records(keyShare)
	s.most = max(s.entries, c.usual.Over(s.TTL)*model.Records(s.NewKeys))
	s.raw = s.EntrySize + cmp.Or(s.EntryOverhead, heapEntryOverhead)
	if backend.RocksDB {
		s.raw = s.EntrySize + cmp.Or(s.EntryOverhead, rocksDBEntryOverhead)
	}
	s.stored = s.raw
	if backend.RocksDB || backend.CompressSnapshots {
		s.stored *= model.Bytes(s.Compression)
	}
	if !backend.RocksDB {
		return s
	}
	memtable := backend.WriteBufferSize * model.Bytes(max(backend.WriteBuffersMerge, 1))
	if backend.Managed && flink.ManagedMemory > 0 {
		// The slot's memtables get 2/3 of their ratio, and one is flushed when together they pass 7/8 of that.
		slot := flink.ManagedMemory / model.Bytes(flink.SlotsPerTaskManager)
		memtable = min(memtable, slot*model.Bytes(backend.WriteBufferRatio*2/3*7/8/float64(families)))
	}
	s.shape = lsm.NewShape(lsm.Config{
		Entries: s.entries / model.Records(s.Count), EntrySize: s.stored, NewKeys: s.NewKeys,
		Memtable: max(memtable.Holds(s.raw), 1), LevelBase: backend.LevelBaseSize,
		TargetFileSize: backend.TargetFileSize, DynamicLevels: backend.DynamicLevels,
	})
	return s
}

// findUsualPeriod looks for the rhythm that checkpoints settle into: a longer period gives more to upload, which
// may lengthen the period. It also decides whether RocksDB instances stay in step. They do as long as only
// checkpoints flush them, and their TaskManager finishes each round of compactions before the next.
func (p *plan) findUsualPeriod() {
	settings := &p.scenario.Flink.Checkpoints
	p.period = max(settings.Interval, settings.MinPause)
	for range 6 {
		upload := p.busiestHost(func(c *class) (mean model.Bytes) {
			s := p.warmStore(c, 0)
			for range lsm.Phases {
				var part classPart
				s.snapshot(p.scenario, &part, 0, c.usual.Over(p.period), "")
				mean += part.cost.upload.Mean() * model.Bytes(s.Count) / lsm.Phases
				s.files.Confirm(&part.files)
			}
			return mean
		})
		p.usualDuration = min(p.bandwidth(p.hosts).TimeFor(upload), settings.Timeout)
		p.period = max(settings.Interval, settings.MinPause+p.usualDuration/time.Duration(settings.MaxConcurrent))
	}
	if !p.scenario.Flink.State.RocksDB {
		return
	}
	compacted := p.busiestHost(func(c *class) model.Bytes {
		count := model.Records(c.state.Count)
		return c.state.shape.CompactionSize(c.usual.Over(p.period) / count).Times(count)
	})
	for _, c := range p.stateful {
		fillsMemtables := c.usual.Over(p.period) > c.state.shape.Memtable*model.Records(c.state.Count)
		c.state.staggered = fillsMemtables || p.scenario.Cluster.CompactionSpeed.TimeFor(compacted) > p.period
	}
}

// warmStore returns the state of a job that has long been running, at the given phase of its compaction cycle.
func (p *plan) warmStore(c *class, phase int) store {
	s := store{stateSpec: c.state, shape: c.state.shape, incremental: true}
	if s.shape != nil {
		tree := lsm.Tree{Staggered: s.staggered}
		for range phase + 1 {
			tree.Flush(s.shape, c.usual.Over(p.period)/model.Records(s.Count))
		}
		s.files = lsm.NewForest(tree)
	}
	return s
}

// entriesAt returns the live entries of a subtask that has processed so many records. Since it depends on the
// position alone, a restore takes the size back too.
func (s *store) entriesAt(done model.Records) model.Records {
	done = max(done, 0)
	added := done * model.Records(s.NewKeys)
	if s.emptied && s.entries > 0 {
		return min(added-s.entries*model.Records(math.Expm1(float64((added-done)/s.entries))), s.most)
	}
	return min(s.entries+added, s.most)
}

// resize keeps the levels in line with state that has grown or shrunk.
func (s *store) resize(entries model.Records) {
	each := entries / model.Records(s.Count)
	if math.Abs(float64(each-s.shape.Entries)) > 0.02*float64(s.shape.Entries) {
		config := s.shape.Config
		config.Entries = each
		s.shape = lsm.NewShape(config)
	}
}

// snapshot takes one, of a subtask that is at the position done and has written so much since the last.
func (s *store) snapshot(scenario *model.Scenario, part *classPart, done, writes model.Records, savepoint model.SavepointFormat) {
	backend, speeds := &scenario.Flink.State, &scenario.Cluster
	entries, count := s.entriesAt(done), model.Records(s.Count)
	cost := &part.cost
	*cost = snapshotCost{full: s.sizeAs(backend, entries, savepoint), files: 1}
	cost.upload.Sure = cost.full / model.Bytes(count)
	switch {
	case backend.Changelog && savepoint == "":
		s.snapshotChangelog(scenario, cost, entries, writes)
	case !backend.RocksDB:
		cost.async = speeds.SerializeSpeed.TimeFor(s.raw.Times(entries))
	case savepoint == model.Canonical:
		cost.async = speeds.InsertSpeed.TimeFor(s.raw.Times(entries))
	default:
		s.resize(entries)
		cost.sync = speeds.FlushSpeed.TimeFor(s.files.Flush(s.shape, writes/count, &part.files).Times(count))
		cost.upload.Sure = s.files.Size(s.shape)
		cost.full = cost.upload.Sure.Times(count)
		if backend.Incremental && s.incremental && savepoint == "" {
			cost.upload = s.files.Fresh(s.shape)
		}
		cost.files = float64(count) * math.Ceil(float64(cost.upload.Mean()/backend.TargetFileSize))
		cost.async = transferRounds(scenario, cost.files)
		// The manifest follows the table files.
		cost.files++
	}
	if !backend.Changelog || savepoint != "" {
		cost.size = cost.upload.Mean().Times(count)
	}
}

// flushes reports whether a snapshot makes RocksDB flush its memtables.
func (s *store) flushes(backend *model.StateBackend, savepoint model.SavepointFormat) bool {
	return s.shape != nil && (savepoint == model.Native || savepoint == "" && !backend.Changelog)
}

// flushTime returns the synchronous phase of a subtask that has written so much since the last.
func (s *store) flushTime(scenario *model.Scenario, writes model.Records) time.Duration {
	_, _, file := s.shape.Memtables(writes / model.Records(s.Count))
	return scenario.Cluster.FlushSpeed.TimeFor(file * model.Bytes(s.Count))
}

// snapshotChangelog counts all changes since the last checkpoint, but waits only for the tail: the rest went up as it
// piled up. When the subtask happens to be materializing its state, the tail shares the link with those transfers.
func (s *store) snapshotChangelog(scenario *model.Scenario, cost *snapshotCost, entries, writes model.Records) {
	backend, rivals := &scenario.Flink.State, 1
	if backend.RocksDB {
		s.resize(entries)
		cost.full, rivals = s.files.Size(s.shape)*model.Bytes(s.Count), backend.TransferThreads
	}
	cost.size, cost.async = s.raw.Times(writes), backend.ChangelogPersistDelay
	tail := min(cost.size, backend.ChangelogPersistSize/2) / model.Bytes(s.Count)
	materializing := scenario.Storage.Bandwidth.TimeFor(cost.full).Seconds()
	cost.upload = lsm.Upload{
		Sure: tail, Spike: tail * model.Bytes(rivals),
		Chance: materializing / max(materializing+backend.MaterializeInterval.Seconds(), 1e-3),
	}
	cost.full += s.changesPerMaterialization(scenario) / 2
}

func (s *store) changesPerMaterialization(scenario *model.Scenario) model.Bytes {
	return s.raw.Times(s.usual.Over(min(scenario.Flink.State.MaterializeInterval, scenario.Duration+day)))
}

// sizeAs returns the size of a snapshot that is written entry by entry.
func (s *store) sizeAs(backend *model.StateBackend, entries model.Records, savepoint model.SavepointFormat) model.Bytes {
	if savepoint == model.Canonical && backend.RocksDB {
		size := s.EntrySize + cmp.Or(s.EntryOverhead, canonicalEntryOverhead)
		if backend.CompressSnapshots {
			size *= model.Bytes(s.Compression)
		}
		return size.Times(entries)
	}
	return s.stored.Times(entries)
}

// transferRounds returns the latency that RocksDB's transfer threads add up, each moving one file at a time.
func transferRounds(scenario *model.Scenario, files float64) time.Duration {
	rounds := math.Ceil(files / float64(max(scenario.Flink.State.TransferThreads, 1)))
	return time.Duration(min(rounds*float64(usualLatency(&scenario.Storage)), float64(model.Never)))
}

func usualLatency(storage *model.Storage) time.Duration {
	return cmp.Or(storage.Latency.P50, (storage.Latency.Min+storage.Latency.Max)/2)
}
