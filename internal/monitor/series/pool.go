package series

import (
	"hash/maphash"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/sim"
)

// Each fault leaves a class behind, so a long run of a wide job has thousands. For a while, though, most of them go
// through the same steps, and differ only in where their totals stand. A query that cannot see that reads them as one.

// Window is the times that a query reads.
type Window struct{ From, To time.Duration }

var likenessSeed = maphash.MakeSeed()

// Pool replaces the bundles of classes that are alike in the window by one, whose class has them as its parts. Its
// samples are those of the first part; another's meters may differ from them by one record a minute. Like
// [slices.Compact], it works in place.
func Pool(bundles []Bundle, w Window) []Bundle {
	type key struct{ likeness, labels uint64 }
	// A meter at the window's start looks back further.
	w.From -= viewSpan + 2*viewUpdate
	pooled := bundles[:0]
	places := map[key]int{}
	for _, b := range bundles {
		if b.describe == nil || b.from > w.From || b.to <= w.To {
			pooled = append(pooled, b)
			continue
		}
		var hash maphash.Hash
		hash.SetSeed(likenessSeed)
		b.describe(&hash, w)
		k := key{hash.Sum64(), labels.StableHash(b.Labels)}
		if at, found := places[k]; found {
			pooled[at].Class = pooled[at].with(b.Class)
		} else {
			places[k], pooled = len(pooled), append(pooled, b)
		}
	}
	return pooled
}

func (c *Class) with(other *Class) *Class {
	if c.Parts == nil {
		c = &Class{Name: c.Name + "+", Members: c.Members, Parts: []*Class{c}}
	}
	c.Members, c.Parts = c.Members+other.Members, append(c.Parts, other)
	return c
}

// steady reports whether a sample says the same whenever it was taken.
func steady(s *sim.TaskSample) bool {
	return s.Lag == 0 && s.LagRate == 0 && s.Watermark == s.At && s.WatermarkSpeed == 1 && s.HeapGrowth == 0
}

// essence is a sample without what tells its subtasks from others that are doing the same.
func essence(s *sim.TaskSample) sim.TaskSample {
	e := *s
	if e.Subtasks = (sim.Subtasks{}); steady(s) {
		e.At, e.Watermark = 0, 0
	}
	return e
}

func (a *attempt) describeWindow(hash *maphash.Hash, w Window) {
	first, end := a.steps.within(w)
	maphash.WriteComparable(hash, essence(a.steps.values[first]))
	maphash.WriteComparable(hash, a.started(w.From))
	for _, s := range a.steps.values[first+1 : end] {
		maphash.WriteComparable(hash, s)
	}
}

func (p *process) describeWindow(hash *maphash.Hash, w Window) {
	first, end := p.states.within(w)
	if now := p.states.values[first]; now.state != sim.TaskManagerUp || end > first+1 {
		maphash.WriteComparable(hash, p)
	}
}
