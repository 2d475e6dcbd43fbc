package sim

import (
	"slices"
	"sync"

	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// fabric is the memory of a group's network and cohorts, which is used again since each fault replaces them twice.
type fabric struct {
	net  *flow.Network
	slab *[]cohort
}

var discardedCohorts = sync.Pool{New: func() any { return &[]cohort{} }}

// newCohorts gives g a cohort for each set, which [cohort.copy] must fill in.
func (g *group) newCohorts(sets layout.Partition) {
	g.cohorts = make([]*cohort, sets.Count())
	g.slab, _ = discardedCohorts.Get().(*[]cohort)
	*g.slab = slices.Grow((*g.slab)[:0], len(g.cohorts))[:len(g.cohorts)]
	for i := range g.cohorts {
		g.cohorts[i] = &(*g.slab)[i]
	}
}

// discard ends all use of a network and its cohorts. Another run may have them next, so no pointer to one may be kept.
func (r *run) discard(f fabric) {
	for i := range *f.slab {
		c := &(*f.slab)[i]
		// So that the property tests meet a kept pointer as a panic.
		if c.class = nil; r.recorder != nil {
			delete(r.recorder.last, c)
		}
	}
	f.net.Discard()
	discardedCohorts.Put(f.slab)
}
