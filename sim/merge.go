package sim

import (
	"math"
	"slices"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// tidyWithoutCheckpoints stands in for the tidying that follows each checkpoint, when none has completed for a while.
func (r *run) tidyWithoutCheckpoints() {
	if r.Now-r.coordinator.lastCompleted > 2*r.plan.period {
		r.tidy()
	}
}

// tidy merges what faults have split, once nothing but a small difference in backlog tells the parts apart.
func (r *run) tidy() {
	if len(r.groups) == 1 && len(r.groups[0].cohorts) == len(r.plan.classes) || r.job.down || len(r.coordinator.pending) > 0 {
		return
	}
	// One frontier cannot stand for groups of which some are going over old input.
	if len(r.groups) > 1 && slices.ContainsFunc(r.groups, func(g *group) bool { return g.frontier < g.visible }) {
		return
	}
	r.touchAll()
	byOperator := make([][]*cohort, len(r.plan.Operators))
	before := 0
	for _, g := range r.groups {
		if g.net.HasBarriers() || g.threatened() {
			return
		}
		for _, c := range g.cohorts {
			byOperator[c.op] = append(byOperator[c.op], c)
		}
		before += len(g.cohorts)
	}
	sets := make(layout.Partition, len(byOperator))
	for op := range sets {
		sets[op] = slices.Clone(r.plan.Classes[op])
	}
	r.isolateTargets(sets)
	for op, cohorts := range byOperator {
		r.isolateByBacklog(sets, op, cohorts)
	}
	if sets.Count() < before || len(r.groups) > 1 {
		r.merge(sets, byOperator)
	}
}

// isolateByBacklog keeps cohorts apart whose lags differ by more than about 2 %, or whose queues by more than 10 %.
func (r *run) isolateByBacklog(sets layout.Partition, op int, cohorts []*cohort) {
	steps := make([]int, len(cohorts))
	for i, c := range cohorts {
		if queued := c.Queued(); c.Lag > 0 || queued > 0 {
			steps[i] = int(50*math.Log1p(c.asInput(c.Lag).Seconds()) + 10*math.Log1p(c.asInput(queued).Seconds()))
		}
	}
	for i, step := range steps {
		if slices.Index(steps, step) < i || i == 0 {
			continue
		}
		members := cohorts[i].members.Clone()
		for j := i + 1; j < len(steps); j++ {
			if steps[j] == step {
				members.InPlaceUnion(cohorts[j].members)
			}
		}
		r.plan.Isolate(sets, op, members)
	}
}

// merge replaces all groups by one, whose cohorts are the given sets and hold the mean of what they are made of.
func (r *run) merge(sets layout.Partition, byOperator [][]*cohort) {
	old := r.retireGroups()
	for _, from := range old {
		// These are stale while no new peak of the delay is in sight.
		from.frontier = r.frontier(from)
		from.visible = max(from.visible, from.frontier)
	}
	g := r.newGroup(layout.Span(0, r.plan.RegionCount), old[0].groupState)
	g.newCohorts(sets)
	rest := g.cohorts
	for op, parts := range byOperator {
		for _, members := range sets[op] {
			c, first := rest[0], uint(layout.First(members))
			c.copy(parts[slices.IndexFunc(parts, func(part *cohort) bool { return part.members.Test(first) })], members)
			c.blend(parts, func(part *cohort) float64 {
				shared := c.sharedWith(part)
				if shared > 0 {
					part.heirs = append(part.heirs, c)
				}
				return float64(shared) / float64(c.count)
			})
			rest = rest[1:]
		}
	}
	r.wire(g)
	for _, from := range old {
		g.frontier, g.visible = min(g.frontier, from.frontier), min(g.visible, from.visible)
		for i := range from.net.Links {
			r.pour(from, &from.net.Links[i], g)
		}
		r.discard(from.fabric)
	}
}

func (c *cohort) sharedWith(other *cohort) int {
	switch {
	case c.class != other.class, other.count == 1 && !c.members.Test(uint(other.first)):
		return 0
	case c.count == c.class.count, other.count == 1:
		return other.count
	}
	return int(c.members.IntersectionCardinality(other.members))
}

// pour adds what an old link holds to the links of g that its channels are now in.
func (r *run) pour(from *group, part *flow.Link, g *group) {
	senders, receivers := from.cohorts[part.Sender], from.cohorts[part.Receiver]
	for _, sender := range senders.heirs {
		for _, receiver := range receivers.heirs {
			channels := part.PerReceiver * float64(receivers.count)
			if len(senders.heirs) > 1 || len(receivers.heirs) > 1 {
				edge := r.plan.Edges[r.plan.edgeIndex(part.Edge)]
				channels = float64(r.plan.Channels(edge, sender.members.Intersection(senders.members), receiver.members.Intersection(receivers.members)))
			}
			if channels > 0 {
				l := receiver.Input(part.Edge, &sender.Node)
				weight := model.Records(channels) / receiver.total(model.Records(l.PerReceiver))
				g.net.Inherit(l, part)
				l.Queue += part.Queue * weight
				l.Checkpointed += part.Checkpointed * weight
			}
		}
	}
}

func (p *plan) edgeIndex(edge *flow.Edge) int {
	for i := range p.edges {
		if &p.edges[i] == edge {
			return i
		}
	}
	panic("a link's edge is not in its plan")
}
