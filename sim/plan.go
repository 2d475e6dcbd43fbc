package sim

import (
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/flow"
	"github.com/flinksim/flinksim/sim/internal/layout"
)

// plan is what follows from the scenario at one parallelism. Runs share it and never change it.
type plan struct {
	*layout.Layout
	scenario *model.Scenario
	// edges, and the share of their channels that is remote, are parallel to Layout.Edges.
	edges  []flow.Edge
	remote []float64
	// classes is Layout.Classes, flat and in topological order.
	classes []*class
	// stateful is those that have state.
	stateful         []*class
	hostClasses      []hostClass
	largestHostClass int
	// A host is the slots that one TaskManager provides: host h has slots h*n to h*n+n-1.
	slots, hosts, subtasks int
	transactional          bool
	// yield is the records that reach sinks for each input record of an operator.
	yield []float64
	// period is the usual time between checkpoints, or 0 without them, and usualDuration what one takes.
	period, usualDuration time.Duration
	memoryLimit           model.Bytes
}

// class is an operator's subtasks that get equal input and hold equal state.
type class struct {
	index, op int
	operator  *model.Operator
	members   layout.Set
	count     int
	// usual is a subtask's input when the sources read at their usual rate, and share its part of the operator's.
	usual, capacity model.Rate
	// mean is its input over a whole day of the sources' curves.
	mean       model.Rate
	share      float64
	state      *stateSpec
	placements []placement
}

// placement says how many of a class's subtasks a host of a host class runs, at most.
type placement struct{ hostClass, subtasks int }

// hostClass is the hosts that run the same number of subtasks of each class that has state.
type hostClass struct {
	hosts, slots layout.Set
	count        int
}

func statedParallelism(scenario *model.Scenario) []int {
	parallelism := make([]int, len(scenario.Operators))
	for op := range parallelism {
		parallelism[op] = scenario.Operators[op].Parallelism
	}
	return parallelism
}

// fitted lowers a parallelism to the slots that there are, as the adaptive scheduler does.
func fitted(parallelism []int, slots int) []int {
	parallelism = slices.Clone(parallelism)
	for op := range parallelism {
		parallelism[op] = max(1, min(parallelism[op], slots))
	}
	return parallelism
}

func newPlan(scenario *model.Scenario, parallelism []int) *plan {
	return planLayout(scenario, layout.New(scenario.Operators, parallelism, &scenario.Flink))
}

func planLayout(scenario *model.Scenario, l *layout.Layout) *plan {
	p, parallelism := &plan{Layout: l, scenario: scenario}, l.Parallelism
	p.slots = slices.Max(parallelism)
	p.hosts = scenario.Flink.TaskManagersFor(p.slots)
	for _, e := range p.Edges {
		outgoing, incoming, remote := p.Fan(e)
		p.remote = append(p.remote, remote)
		p.edges = append(p.edges, flow.Edge{
			RecordSize:  scenario.Operators[e.From].RecordSize,
			Overtakable: layout.Overtakable(e),
			Buffers:     flow.BuffersFor(&scenario.Flink.Network, outgoing, incoming, remote, e.Partitioning == model.Broadcast),
		})
	}
	for op := range scenario.Operators {
		p.addClasses(op)
		p.subtasks += parallelism[op]
		p.transactional = p.transactional || scenario.Operators[op].Transactional()
	}
	p.findYields()
	p.placeClasses()
	p.planState()
	p.memoryLimit = p.findMemoryLimit()
	return p
}

func (p *plan) addClasses(op int) {
	operator := &p.scenario.Operators[op]
	earlier := p.classes
	var total model.Rate
	for _, members := range p.Classes[op] {
		c := &class{
			index: len(p.classes), op: op, operator: operator, members: members, count: int(members.Count()),
			capacity: operator.Capacity, share: p.InputShare(op, layout.First(members), model.Rebalance),
		}
		if operator.Source != nil {
			c.usual = operator.Source.Rate * model.Rate(c.share)
			c.mean = c.usual * model.Rate(meanFactor(operator.Source))
		}
		for _, e := range p.Edges {
			for _, from := range earlier {
				if e.To == op && e.From == from.op {
					channels := float64(p.ChannelsInto(e, from.members, layout.First(members)))
					gain := model.Rate(channels * p.recordsPerChannel(e, layout.First(from.members), layout.First(members)))
					c.usual, c.mean = c.usual+from.usual*gain, c.mean+from.mean*gain
				}
			}
		}
		if operator.Sink != nil && operator.Sink.JDBC != nil {
			c.capacity = slowedByBatches(c.capacity, operator.Sink.JDBC, operator.Sink.JDBC.BatchTime)
		}
		total += c.usual * model.Rate(c.count)
		p.classes = append(p.classes, c)
	}
	for _, c := range p.classes[len(earlier):] {
		if total > 0 {
			c.share = float64(c.usual / total)
		}
	}
}

// recordsPerChannel returns what one channel gets for each record that its sender processes.
func (p *plan) recordsPerChannel(e layout.Edge, sender, receiver int) float64 {
	return p.Operators[e.From].Selectivity * p.ChannelShare(e, sender, receiver)
}

// slowedByBatches returns the capacity of a sink that also blocks for so long on each batch.
func slowedByBatches(capacity model.Rate, jdbc *model.JDBC, each time.Duration) model.Rate {
	return 1 / (1/capacity + model.Rate(each.Seconds()/float64(jdbc.BatchSize)))
}

func (p *plan) findYields() {
	p.yield = make([]float64, len(p.Operators))
	for op := range p.yield {
		if p.Operators[op].Sink != nil {
			p.yield[op] = 1
		}
	}
	for _, e := range slices.Backward(p.Edges) {
		copies := 1.0
		if e.Partitioning == model.Broadcast {
			copies = float64(p.Parallelism[e.To])
		}
		p.yield[e.From] += p.Operators[e.From].Selectivity * copies * p.yield[e.To]
	}
}

func (p *plan) placeClasses() {
	perHost := uint(p.scenario.Flink.SlotsPerTaskManager)
	var loads [][]int
	load := make([]int, len(p.classes))
	sameState := func(known []int) bool {
		return !slices.ContainsFunc(p.classes, func(c *class) bool { return c.operator.State != nil && known[c.index] != load[c.index] })
	}
	for host := range uint(p.hosts) {
		for i, c := range p.classes {
			load[i] = int(c.members.OnesBetween(host*perHost, (host+1)*perHost))
		}
		at := slices.IndexFunc(loads, sameState)
		if at < 0 {
			at = len(loads)
			loads, p.hostClasses = append(loads, slices.Clone(load)), append(p.hostClasses, hostClass{hosts: &bitset.BitSet{}, slots: &bitset.BitSet{}})
		}
		for i := range load {
			loads[at][i] = max(loads[at][i], load[i])
		}
		p.hostClasses[at].hosts.Set(host)
		p.hostClasses[at].slots.FlipRange(host*perHost, (host+1)*perHost)
		if p.hostClasses[at].count++; p.hostClasses[at].count > p.hostClasses[p.largestHostClass].count {
			p.largestHostClass = at
		}
	}
	for at, load := range loads {
		for i, c := range p.classes {
			if load[i] > 0 {
				c.placements = append(c.placements, placement{at, load[i]})
			}
		}
	}
}

// busiestHost returns the highest sum, over the subtasks on one host, of a figure for each subtask of a class.
func (p *plan) busiestHost(each func(*class) model.Bytes) model.Bytes {
	sums := make([]model.Bytes, len(p.hostClasses))
	for _, c := range p.stateful {
		bytes := each(c)
		for _, on := range c.placements {
			sums[on.hostClass] += bytes * model.Bytes(on.subtasks)
		}
	}
	return slices.Max(sums)
}

// bandwidth returns what each of so many TaskManagers gets of the storage when all transfer at once.
func (p *plan) bandwidth(hosts int) model.Bandwidth {
	storage := &p.scenario.Storage
	if storage.TotalBandwidth > 0 {
		return min(storage.Bandwidth, storage.TotalBandwidth/model.Bandwidth(hosts))
	}
	return storage.Bandwidth
}
