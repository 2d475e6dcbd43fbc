package sim

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// wire builds the network of a group whose cohorts are in order of operator.
func (r *run) wire(g *group) {
	p, net := r.plan, flow.New(&r.flink.Network, r.Now)
	g.net, g.hosts, g.sources, g.transactional, g.snapshotting, g.bystanders = net, nil, nil, nil, nil, 0
	// Operator op has the cohorts from starts[op] up to starts[op+1].
	starts := make([]int, len(p.Operators)+1)
	for i, c := range g.cohorts {
		starts[c.op+1] = i + 1
		if net.Add(&c.Node); c.isSource() {
			g.sources = append(g.sources, c)
		}
		if c.operator.Transactional() {
			g.transactional = append(g.transactional, c)
		}
		if c.isSource() || c.state != nil || c.operator.Transactional() {
			g.snapshotting = append(g.snapshotting, c)
		} else {
			g.bystanders += c.count
		}
	}
	for op := range p.Operators {
		starts[op+1] = max(starts[op+1], starts[op])
	}
	edges := 0
	for to, receiver := range g.cohorts {
		for edges < len(p.Edges) && p.Edges[edges].To < receiver.op {
			edges++
		}
		for i := edges; i < len(p.Edges) && p.Edges[i].To == receiver.op; i++ {
			e := p.Edges[i]
			for from := starts[e.From]; from < starts[e.From+1]; from++ {
				sender := g.cohorts[from]
				if channels := p.ChannelsInto(e, sender.members, receiver.first); channels > 0 {
					net.Connect(flow.Wiring{
						Sender: from, Receiver: to, Edge: &p.edges[i],
						PerSender: float64(channels*receiver.count) / float64(sender.count), PerReceiver: float64(channels),
						Share:  p.recordsPerChannel(e, sender.first, receiver.first),
						Remote: p.RemoteShare(e, sender.members, receiver.members, p.remote[i]),
					})
				}
			}
		}
	}
	net.Start()
}

// partition returns the group's cohorts as sets.
func (r *run) partition(g *group) layout.Partition {
	sets := make(layout.Partition, len(r.plan.Operators))
	for _, c := range g.cohorts {
		sets[c.op] = append(sets[c.op], c.members)
	}
	return sets
}

// carve gives g a cohort for each set, all of which lie within cohorts of the parent, and copies their state.
func (r *run) carve(g *group, sets layout.Partition, parents []*cohort) {
	g.newCohorts(sets)
	origins := make([]*cohort, 0, len(g.cohorts))
	for _, parent := range parents {
		for _, members := range sets[parent.op] {
			if parent.members.Test(uint(layout.First(members))) {
				g.cohorts[len(origins)].copy(parent, members)
				origins = append(origins, parent)
			}
		}
	}
	r.wire(g)
	for i := range g.net.Links {
		l := &g.net.Links[i]
		old := origins[l.Receiver].Input(l.Edge, &origins[l.Sender].Node)
		g.net.Inherit(l, old)
		l.Queue, l.Checkpointed = old.Queue, old.Checkpointed
	}
}

// isolateTargets splits sets so that the subtasks which a fault singles out stand apart, and reports whether it did.
func (r *run) isolateTargets(sets layout.Partition) (split bool) {
	for _, e := range r.effects {
		if e.singlesOut() {
			split = r.plan.IsolateOne(sets, e.fault.Operator, e.subtask(r.plan)) || split
		}
	}
	for _, tm := range r.cluster.troubled {
		slots := r.plan.SlotsOf(tm.host)
		for op := range sets {
			split = r.plan.Isolate(sets, op, slots) || split
		}
	}
	return split
}

// refine splits the cohorts that a fault hits only in part.
func (r *run) refine(g *group) {
	if len(r.cluster.troubled) == 0 && !slices.ContainsFunc(r.effects, (*effect).singlesOut) {
		return
	}
	r.touch(g)
	if sets := r.partition(g); r.isolateTargets(sets) {
		defer r.discard(g.fabric)
		r.carve(g, sets, g.cohorts)
	}
}

func (r *run) refineLive() {
	for _, g := range r.groups {
		if g.stage == running || g.stage == restoring {
			r.refine(g)
		}
	}
}

// splitOff returns a group of just the given regions of g, which keeps the others.
func (r *run) splitOff(g *group, regions layout.Set) *group {
	if regions.Count() == g.regions.Count() {
		return g
	}
	return r.split(g, []layout.Set{regions})[0]
}

// split returns a group for each of some disjoint parts of g's regions. g keeps the rest, or else is the last part.
func (r *run) split(g *group, parts []layout.Set) (pieces []*group) {
	r.touch(g)
	defer r.discard(g.fabric)
	leaving := &bitset.BitSet{}
	for _, regions := range parts {
		if leaving.Count()+regions.Count() == g.regions.Count() {
			pieces = append(pieces, g)
			break
		}
		leaving.InPlaceUnion(regions)
		piece := r.newGroup(regions, g.groupState)
		r.carve(piece, r.cohortParts(g, regions, layout.Set.Intersection), g.cohorts)
		pieces = append(pieces, piece)
	}
	r.carve(g, r.cohortParts(g, leaving, layout.Set.Difference), g.cohorts)
	g.regions = g.regions.Difference(leaving)
	return pieces
}

// cohortParts applies a set operation to each of a group's cohorts and the subtasks of some regions.
func (r *run) cohortParts(g *group, regions layout.Set, operation func(members, subtasks layout.Set) layout.Set) layout.Partition {
	subtasks := r.plan.SubtasksOf(regions)
	sets := make(layout.Partition, len(subtasks))
	for _, c := range g.cohorts {
		if part := operation(c.members, subtasks[c.op]); part.Any() {
			sets[c.op] = append(sets[c.op], part)
		}
	}
	return sets
}
