// Package lsm models one RocksDB column family under uniformly random writes: which of its files are new at a
// checkpoint, and how large they all are.
package lsm

import (
	"math"

	"github.com/flinksim/flinksim/model"
)

// RocksDB's own defaults, which Flink does not expose.
const (
	levelZeroTrigger = 4
	levelMultiplier  = 10
)

// Config is one column family's load and settings.
type Config struct {
	// Entries is how many are live, and EntrySize the size of one in a file.
	Entries   model.Records
	EntrySize model.Bytes
	// NewKeys is the share of writes that add an entry.
	NewKeys float64
	// Memtable is the writes that fill a memtable.
	Memtable                  model.Records
	LevelBase, TargetFileSize model.Bytes
	DynamicLevels             bool
}

// Shape is the levels below level 0 once compaction has settled.
type Shape struct {
	Config
	levels []level
	// memtableFile is the size of the file that a full memtable gives.
	memtableFile model.Bytes
	// keys is Entries, but at least one, and perKey its inverse.
	keys   model.Records
	perKey float64
}

type level struct {
	size model.Bytes
	// sweep is the writes that arrive while compaction works once through the level's key range. Compaction takes
	// the densest files first, so each key range holds between none and all of that many writes.
	sweep model.Records
}

// NewShape sizes the levels. The last holds every entry once; those above it hold newer copies.
func NewShape(c Config) *Shape {
	s := &Shape{Config: c, keys: max(c.Entries, 1)}
	s.perKey = 1 / float64(s.keys)
	s.memtableFile = c.EntrySize.Times(s.distinct(c.Memtable))
	live := c.EntrySize.Times(c.Entries)
	target := c.LevelBase
	if c.DynamicLevels {
		for target = live; target > c.LevelBase; {
			target /= levelMultiplier
		}
	}
	for ; target < live*0.999; target *= levelMultiplier {
		// A level is compacted, a file at a time, until it is under its target.
		size := target - min(c.TargetFileSize, target)/2
		s.levels = append(s.levels, level{size, s.sweepFor(size.Holds(c.EntrySize))})
	}
	s.levels = append(s.levels, level{size: live})
	return s
}

// distinct returns how many entries are left of so many writes once overwritten ones are dropped.
func (s *Shape) distinct(writes model.Records) model.Records {
	added := writes * model.Records(s.NewKeys)
	x := float64(writes-added) * s.perKey
	if x < 0.6 {
		// Padé's quotient for 1 - exp(-x), which is right to a millionth here, and quicker.
		square := x * x
		return added + s.keys*model.Records(x*(120+2*square)/(120+12*square+x*(60+square)))
	}
	return added + s.keys*model.Records(1-math.Exp(-x))
}

// sweepFor finds the sweep at which a level holds so many entries on average.
func (s *Shape) sweepFor(entries model.Records) model.Records {
	held := func(sweep model.Records) model.Records {
		return (4*s.distinct(sweep/2) + s.distinct(sweep)) / 6 // Simpson's rule over the key range
	}
	low, high := entries, 64*entries
	for range 24 {
		if middle := (low + high) / 2; held(middle) < entries {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// rewritten returns the bytes below the first level that some compactions of level 0 leave as new files, and how
// many files of the first level were pushed down for that. With pushes of 0, the bytes do not depend on chance.
func (s *Shape) rewritten(compactions float64, writes model.Records) (bytes model.Bytes, pushes float64) {
	batch := writes / model.Records(compactions)
	for i, upper := range s.levels[:len(s.levels)-1] {
		lower := s.levels[i+1].size
		swept := model.Bytes(writes / (upper.sweep + batch))
		files := float64(swept * s.EntrySize.Times(s.distinct(upper.sweep+batch)) / min(s.TargetFileSize, 2*upper.size))
		// The files at the two ends of the swept range are rewritten whole.
		fresh := swept*lower + model.Bytes(min(files, 1))*s.TargetFileSize
		if i == 0 && fresh < lower {
			pushes = files
		}
		bytes += min(fresh, lower)
	}
	return bytes, pushes
}

// CompactionSize returns what one compaction of level 0 writes, if each of its files holds so many writes.
func (s *Shape) CompactionSize(writes model.Records) model.Bytes {
	deeper, _ := s.rewritten(1, levelZeroTrigger*max(min(writes, s.Memtable), 1))
	return s.levels[0].size + deeper
}
