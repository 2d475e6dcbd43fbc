package lsm

import (
	"math"
	"testing"

	"github.com/flinksim/flinksim/model"
)

func shapeOf(live model.Bytes, dynamic bool) *Shape {
	return NewShape(Config{
		Entries: live.Holds(model.KB), EntrySize: model.KB, Memtable: 65536,
		LevelBase: 256 * model.MB, TargetFileSize: 64 * model.MB, DynamicLevels: dynamic,
	})
}

// uploads returns the mean upload, in MB, of each of so many checkpoints in a row.
func uploads(s *Shape, tree Tree, writes model.Records, count int) (each []float64) {
	for range count {
		base := tree
		tree.Flush(s, writes)
		each = append(each, float64(tree.Since(s, &base).Mean()/model.MB))
	}
	return each
}

func TestEveryFourthFlushRewritesTheFirstLevel(t *testing.T) {
	want := []float64{2.4, 2.4, 2.4, 2.4, 62.4, 2.4, 2.4, 2.4, 62.4}
	for i, got := range uploads(shapeOf(60*model.MB, false), Tree{}, 2500, len(want)) {
		if math.Abs(got-want[i]) > 0.05 {
			t.Errorf("checkpoint %d uploads %.2f MB, want %v", i, got, want[i])
		}
	}
}

func TestAFlushDropsOverwrittenEntries(t *testing.T) {
	got := uploads(shapeOf(8*model.MB, false), Tree{}, 8192, 1)[0]
	if want := 8 * (1 - 1/math.E); math.Abs(got-want) > 0.01 {
		t.Errorf("as many writes as keys give %.2f MB, want %.2f", got, want)
	}
}

func TestDistinctKeysFollowTheExponential(t *testing.T) {
	s := shapeOf(model.GB, false)
	for passes := 1e-9; passes < 20; passes *= 1.1 {
		got, want := float64(s.distinct(s.Entries*model.Records(passes))/s.Entries), -math.Expm1(-passes)
		if math.Abs(got/want-1) > 1e-6 {
			t.Errorf("%v passes reach %v of the keys, want %v", passes, got, want)
		}
	}
}

func TestAFailedCheckpointIsUploadedAgain(t *testing.T) {
	s := shapeOf(60*model.MB, false)
	var tree, confirmed Tree
	tree.Flush(s, 2500)
	first := tree.Since(s, &confirmed).Mean()
	tree.Flush(s, 2500)
	if second := tree.Since(s, &confirmed).Mean(); second != 2*first {
		t.Errorf("the next checkpoint uploads %v, want twice %v", second, first)
	}
}

func TestStaggeredInstancesUploadTheSameInTheLongRun(t *testing.T) {
	mean := func(staggered bool) (sum float64) {
		for _, size := range uploads(shapeOf(5*model.GB, false), Tree{Staggered: staggered}, 20_000, 401)[1:] {
			sum += size / 400
		}
		return sum
	}
	if inStep, staggered := mean(false), mean(true); math.Abs(staggered/inStep-1) > 0.01 {
		t.Errorf("%.1f MB in step, and %.1f MB staggered", inStep, staggered)
	}
}

// Each dynamic level is a tenth of the next, which adds up to 1.11.
func TestDynamicLevelsHoldLittleMoreThanTheLiveState(t *testing.T) {
	var tree Tree
	const live = 30 * model.GB
	if got := float64(tree.Size(shapeOf(live, true)) / live); got < 1.09 || got > 1.12 {
		t.Errorf("dynamic levels take %.2f times the live state", got)
	}
	if got := float64(tree.Size(shapeOf(live, false)) / live); got < 1.8 {
		t.Errorf("a last level just past its predecessor's target takes only %.2f times the live state", got)
	}
}
