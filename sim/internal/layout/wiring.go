package layout

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
)

// narrowEnd returns the operator of a pointwise edge that has fewer subtasks.
func (l *Layout) narrowEnd(e Edge) int {
	if l.Parallelism[e.From] < l.Parallelism[e.To] {
		return e.From
	}
	return e.To
}

// partners returns the subtasks at the other end of a pointwise edge that are wired to one of op's. It follows
// VertexInputInfoComputationUtils.
func (l *Layout) partners(e Edge, op, subtask int) (from, to int) {
	p, q := l.Parallelism[e.From], l.Parallelism[e.To]
	switch {
	case p == q:
		return subtask, subtask + 1
	case op == e.To && p > q:
		return subtask * p / q, (subtask + 1) * p / q
	case op == e.To:
		return subtask * p / q, subtask*p/q + 1
	case p < q:
		return ceilDiv(subtask*q, p), ceilDiv((subtask+1)*q, p)
	}
	to = ceilDiv((subtask+1)*q, p)
	return to - 1, to
}

// eachChannel visits the channels of a pointwise edge.
func (l *Layout) eachChannel(e Edge, visit func(sender, receiver uint)) {
	for receiver := range l.Parallelism[e.To] {
		for sender, to := l.partners(e, e.To, receiver); sender < to; sender++ {
			visit(uint(sender), uint(receiver))
		}
	}
}

func (l *Layout) oneToOne(e Edge) bool { return l.Parallelism[e.From] == l.Parallelism[e.To] }

// ChannelsInto counts the channels of an edge from some senders to one receiver.
func (l *Layout) ChannelsInto(e Edge, senders Set, receiver int) int {
	if !e.Partitioning.Pointwise() {
		return int(senders.Count())
	}
	from, to := l.partners(e, e.To, receiver)
	return int(senders.OnesBetween(uint(from), uint(to)))
}

// Channels is the sum of that over receivers that need not be wired alike.
func (l *Layout) Channels(e Edge, senders, receivers Set) (count int) {
	if !e.Partitioning.Pointwise() {
		return int(senders.Count() * receivers.Count())
	}
	for receiver := range receivers.EachSet() {
		count += l.ChannelsInto(e, senders, int(receiver))
	}
	return count
}

// ChannelShare returns the share of a sender's output that goes to one receiver that it is wired to.
func (l *Layout) ChannelShare(e Edge, sender, receiver int) float64 {
	if !e.Partitioning.Pointwise() {
		return l.InputShare(e.To, receiver, e.Partitioning)
	}
	from, to := l.partners(e, e.From, sender)
	return 1 / float64(to-from)
}

// Fan returns the mean channels of an edge at a sender and at a receiver, and the share of them that cross between
// TaskManagers.
func (l *Layout) Fan(e Edge) (outgoing, incoming, remoteShare float64) {
	p, q, slots := l.Parallelism[e.From], l.Parallelism[e.To], l.slotsPerHost
	all, local := p*q, 0
	if e.Partitioning.Pointwise() {
		all = max(p, q)
		l.eachChannel(e, func(sender, receiver uint) {
			if sender/uint(slots) == receiver/uint(slots) {
				local++
			}
		})
	} else {
		for first := 0; first < min(p, q); first += slots {
			local += min(slots, p-first) * min(slots, q-first)
		}
	}
	return float64(all) / float64(p), float64(all) / float64(q), 1 - float64(local)/float64(all)
}

// fewHosts is the size up to which it matters which of a sender's channels are local. Beyond it nearly none is.
const fewHosts = 8

func (l *Layout) localityMatters(e Edge) bool {
	return !e.Partitioning.Pointwise() && l.Parallelism[e.From] <= fewHosts*l.slotsPerHost
}

// RemoteShare returns the share of the channels between two sets that cross between TaskManagers, given the edge's.
func (l *Layout) RemoteShare(e Edge, senders, receivers Set, mean float64) float64 {
	if !l.localityMatters(e) {
		return mean
	}
	var local uint
	for first, n := uint(0), uint(l.slotsPerHost); int(first) < l.Parallelism[e.From]; first += n {
		local += senders.OnesBetween(first, first+n) * receivers.OnesBetween(first, first+n)
	}
	return 1 - float64(local)/float64(senders.Count()*receivers.Count())
}

// IsolateOne is [Layout.Isolate] for a subtask that may hold up its senders. Those on its own TaskManager have no
// buffers at its end, so they are blocked first and stand apart too.
func (l *Layout) IsolateOne(p Partition, op, subtask int) (split bool) {
	split = l.Isolate(p, op, Span(subtask, subtask+1))
	for _, e := range l.Edges {
		if e.To == op && l.localityMatters(e) {
			split = l.Isolate(p, e.From, l.SlotsOf(subtask/l.slotsPerHost)) || split
		}
	}
	return split
}

// SlotsOf returns the slots of one TaskManager.
func (l *Layout) SlotsOf(host int) Set { return Span(host*l.slotsPerHost, (host+1)*l.slotsPerHost) }

// across returns the subtasks at the other end of a pointwise edge that are wired to some of op's. Set i holds those
// that are wired to more than i of them.
func (l *Layout) across(e Edge, op int, subtasks Set) []Set {
	if l.oneToOne(e) {
		return []Set{subtasks}
	}
	reached, last, times := []Set{{}}, -1, 0
	for here := range subtasks.EachSet() {
		if int(here) >= l.Parallelism[op] {
			break
		}
		// Subtasks that share a partner are next to each other.
		for there, to := l.partners(e, op, int(here)); there < to; there++ {
			if times++; there != last {
				last, times = there, 0
			}
			if times == len(reached) {
				reached = append(reached, &bitset.BitSet{})
			}
			reached[times].Set(uint(there))
		}
	}
	return reached
}

// Readers returns the consumer's subtasks outside the given slots that read from a producer inside them.
func (l *Layout) Readers(e Edge, slots Set) Set {
	if First(slots) >= l.Parallelism[e.From] {
		return &bitset.BitSet{}
	}
	if e.Partitioning.Pointwise() {
		return l.across(e, e.From, slots)[0].Difference(slots)
	}
	return Span(0, l.Parallelism[e.To]).Difference(slots)
}

// Feeds reports whether one operator is another, or upstream of it.
func (l *Layout) Feeds(from, to int) bool {
	reached := make([]bool, len(l.Operators))
	reached[from] = true
	for _, e := range l.Edges {
		reached[e.To] = reached[e.To] || reached[e.From]
	}
	return reached[to]
}

// Partition divides some or all subtasks of each operator into sets.
type Partition [][]Set

// Count returns the number of sets.
func (p Partition) Count() (sets int) {
	for op := range p {
		sets += len(p[op])
	}
	return sets
}

// Isolate splits op's sets so that none has members both in and outside subtasks, and reports whether it split any.
// Sets at the other end of pointwise edges are split to match, so that all members of a set stay wired alike.
func (l *Layout) Isolate(p Partition, op int, subtasks Set) (split bool) {
	var parts []Set
	for i := range len(p[op]) {
		whole := p[op][i]
		if shared := whole.IntersectionCardinality(subtasks); shared == 0 || shared == whole.Count() {
			continue
		}
		inside := whole.Intersection(subtasks)
		p[op][i], split = whole.Difference(subtasks), true
		p[op], parts = append(p[op], inside), append(parts, inside)
	}
	for _, e := range l.pointwise[op] {
		for _, part := range parts {
			for _, alike := range l.across(e, op, part) {
				l.Isolate(p, e.From+e.To-op, alike)
			}
		}
	}
	return split
}

// Overtakable reports whether an unaligned barrier may pass data on an edge.
func Overtakable(e Edge) bool {
	return e.Partitioning == model.Hash || e.Partitioning == model.Rebalance
}
