package lsm

import (
	"math"

	"github.com/flinksim/flinksim/model"
)

// Phases is the number of places that a tree can be at in its cycle: one for each file of level 0.
const Phases = levelZeroTrigger

// Tree is the files of a class of identical instances. It is a value, so that a copy is a snapshot.
type Tree struct {
	// Staggered is true when the instances are spread evenly over the cycle of level 0. Otherwise they move in step,
	// because the same checkpoints flush them all.
	Staggered bool

	// The files of level 0.
	files  float64
	bytes  model.Bytes
	writes model.Records

	// Totals since the start, whose differences tell what is new.
	flushes, compactions float64
	flushed              model.Bytes
	compacted            model.Records
}

// Flush takes in the writes since the last checkpoint, and flushes for the next. It returns the bytes that the
// checkpoint itself flushes. A compaction that this flush sets off starts after the snapshot, so it shows next time.
func (t *Tree) Flush(s *Shape, writes model.Records) (last model.Bytes) {
	if writes < 1 {
		t.add(0, 0, 0)
		return 0
	}
	full, rest, last := s.Memtables(writes)
	each := s.memtableFile
	t.flushes += full + 1
	t.flushed += model.Bytes(full)*each + last
	if t.Staggered {
		t.files = (levelZeroTrigger + 1) / 2.0
		t.bytes = model.Bytes(t.files/(full+1)) * (model.Bytes(full)*each + last)
		t.compactions += (full + 1) / levelZeroTrigger
		t.compacted += writes
		return last
	}
	t.add(full, each, s.Memtable)
	t.files, t.bytes, t.writes = t.files+1, t.bytes+last, t.writes+rest
	return last
}

// Memtables returns how many memtables some writes fill, and the writes and the file size of the one that is left.
func (s *Shape) Memtables(writes model.Records) (full float64, rest model.Records, file model.Bytes) {
	if rest = writes; writes > s.Memtable {
		full = math.Ceil(float64(writes/s.Memtable)) - 1
		rest -= model.Records(full) * s.Memtable
	}
	return full, rest, s.EntrySize.Times(s.distinct(rest))
}

// add puts n equal files on level 0, and compacts it each time that it is full.
func (t *Tree) add(n float64, bytes model.Bytes, writes model.Records) {
	t.files, t.bytes, t.writes = t.files+n, t.bytes+model.Bytes(n)*bytes, t.writes+model.Records(n)*writes
	if rounds := math.Floor(t.files / levelZeroTrigger); rounds > 0 {
		t.files -= rounds * levelZeroTrigger
		t.compactions += rounds
		t.compacted += t.writes - model.Records(t.files)*writes
		t.bytes, t.writes = model.Bytes(t.files)*bytes, model.Records(t.files)*writes
	}
}

// Size returns the size of all live files, overwritten entries included.
func (t *Tree) Size(s *Shape) model.Bytes {
	size := t.bytes
	for _, l := range s.levels {
		size += l.size
	}
	return size
}

// Upload is what one instance uploads: Sure bytes and, with the given Chance, Spike more.
type Upload struct {
	Sure, Spike model.Bytes
	Chance      float64
}

// Mean returns the expected upload.
func (u Upload) Mean() model.Bytes { return u.Sure + u.Spike*model.Bytes(u.Chance) }

// Since returns the live files that an earlier copy of the tree does not have.
func (t *Tree) Since(s *Shape, base *Tree) Upload {
	compactions, writes := t.compactions-base.compactions, t.compacted-base.compacted
	u := Upload{Sure: min(t.flushed-base.flushed, t.bytes)}
	if flushes := t.flushes - base.flushes; t.Staggered && flushes > 0 && flushes < levelZeroTrigger {
		// Of the files that were flushed, those of an instance that has compacted since are gone.
		u.Sure = (t.flushed - base.flushed) * model.Bytes(1-(flushes-1)/(2*levelZeroTrigger))
	}
	if compactions <= 0 {
		return u
	}
	if compactions < 1 {
		deeper, _ := s.rewritten(1, writes/model.Records(compactions))
		u.Spike, u.Chance = s.levels[0].size+deeper, compactions
		return u
	}
	// Random keys overlap every file of the first level. Below it, whole files are pushed down, and instances differ
	// in whether one more is due.
	deeper, pushes := s.rewritten(compactions, writes)
	u.Sure += s.levels[0].size + deeper
	if pushes > 0 {
		u.Spike, u.Chance = min(deeper/model.Bytes(pushes), t.Size(s)), pushes-math.Floor(pushes)
		u.Sure -= u.Spike * model.Bytes(u.Chance)
	}
	return u
}
