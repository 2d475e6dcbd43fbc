package flow

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
)

// Barrier is one checkpoint's marker. All its copies share this value, so a change applies everywhere at once.
type Barrier struct {
	// Aligns is true when a channel is blocked from the barrier's arrival until it has arrived on all channels.
	Aligns bool
	// Overtakes is true while the barrier passes queued data, on the edges that allow it.
	Overtakes bool
	// MayOvertake is true if it does so now, or will after the aligned timeout.
	MayOvertake bool
	// Aborted barriers stay in the channels, and keep them blocked, until a task has to act on them.
	Aborted bool
}

type queuedBarrier struct {
	*Barrier
	// ahead is the data that the receiver has yet to take before the barrier.
	ahead model.Records
	// excess is the part of that which the snapshot does not cover.
	excess model.Records
}

// unevenness returns how much more the fullest channels of a link hold than its mean. They differ by whole buffers,
// and a cohort is through with a barrier only when its slowest subtask is.
func (l *Link) unevenness(b *Barrier) model.Records {
	if b.Overtakes || l.PerSender <= 1 || l.Queue <= trace {
		return 0
	}
	return min(l.Queue/10, l.perBuffer()/4)
}

func (l *Link) overtakes(b *queuedBarrier) bool { return b.Overtakes && l.Edge.Overtakable }

func (l *Link) arrived(b *queuedBarrier) bool { return b.ahead <= trace || l.overtakes(b) }

func (l *Link) blockingBarrier() *queuedBarrier {
	for i := range l.barriers {
		if b := &l.barriers[i]; b.Aligns && !l.overtakes(b) {
			return b
		}
	}
	return nil
}

// Trigger tells every source to emit b.
func (net *Network) Trigger(b *Barrier) {
	for _, n := range net.Nodes {
		if n.inputs == nil {
			net.wake(n)
			net.reached.Set(n.index)
			n.triggers = append(n.triggers, b)
			net.barriers++
		}
	}
}

// HasBarriers reports whether any barrier is on its way.
func (net *Network) HasBarriers() bool { return net.barriers > 0 }

// Passage is a node's acting on a barrier.
type Passage struct {
	Node    int
	Barrier *Barrier
	// FirstArrival is when the barrier reached the node on any channel.
	FirstArrival time.Duration
	// InFlight is the data that the barrier overtook on its way to one subtask.
	InFlight model.Bytes
	// Overrun is the records from behind the barrier that the subtask has processed and the snapshot leaves out. A
	// real subtask snapshots at its own barrier, or at the first unaligned one; a node does so at the last of all.
	Overrun model.Records
}

// PassBarriers lets each node act on the barriers that it has on all channels, and appends those passages.
func (net *Network) PassBarriers(passages []Passage) []Passage {
	for i, found := net.reached.NextSet(0); found && net.barriers > 0; i, found = net.reached.NextSet(0) {
		n := net.Nodes[i]
		switch b := n.readyBarrier(net.now); {
		case b == nil:
			net.reached.Clear(i)
		case b.Aborted:
			net.drop(b)
		default:
			passages = append(passages, Passage{Node: int(i), Barrier: b, FirstArrival: n.aligningSince})
			net.pass(n, &passages[len(passages)-1])
		}
	}
	net.reached.ClearAll()
	return passages
}

func (n *Node) readyBarrier(now time.Duration) *Barrier {
	if n.HoldsBarriers {
		return nil
	}
	var ready *Barrier
	arrivals := 0
	if len(n.triggers) > 0 {
		ready = n.triggers[0]
	}
	for i := range n.inputs {
		if l := &n.inputs[i]; len(l.barriers) > 0 && l.arrived(&l.barriers[0]) {
			ready = l.barriers[0].Barrier
			arrivals++
		}
	}
	if ready != nil && !n.aligning {
		n.aligning, n.aligningSince = true, now
	}
	if arrivals < len(n.inputs) {
		return nil
	}
	return ready
}

func (net *Network) pass(n *Node, p *Passage) {
	b := p.Barrier
	net.wake(n)
	n.aligning, n.quiet = false, false
	if n.inputs == nil {
		n.triggers = slices.Delete(n.triggers, 0, 1)
		net.barriers--
	}
	for i := range n.inputs {
		l := &n.inputs[i]
		net.wake(l.From)
		head := l.barriers[0]
		if head.ahead -= head.excess; head.ahead > trace {
			l.overtaken = append(l.overtaken, head)
			p.InFlight += l.Edge.RecordSize.Times(head.ahead * model.Records(l.PerReceiver))
		} else if b.Aligns {
			p.Overrun -= head.ahead * model.Records(l.PerReceiver)
		}
		if b.Aligns && !l.overtakes(&l.barriers[0]) {
			// What waited behind the barrier comes over in full buffers.
			l.atReceiver = max(l.atReceiver, min(l.Queue, l.mostAtReceiver))
		}
		l.barriers = slices.Delete(l.barriers, 0, 1)
		net.barriers--
	}
	for _, l := range n.outgoing {
		uneven := l.unevenness(b)
		l.barriers = append(l.barriers, queuedBarrier{b, l.Queue + uneven, uneven + p.Overrun*model.Records(l.Share)})
		net.barriers++
		net.reached.Set(uint(l.Receiver))
		if b.MayOvertake && l.Edge.Overtakable {
			l.cut()
		}
	}
}

// drop removes every copy of b, as the cancellation marker does that a task sends in its place.
func (net *Network) drop(b *Barrier) {
	net.WakeAll()
	for _, n := range net.Nodes {
		if at := slices.Index(n.triggers, b); at >= 0 {
			n.triggers = slices.Delete(n.triggers, at, at+1)
			net.barriers--
		}
		for i := range n.inputs {
			l := &n.inputs[i]
			if at := slices.IndexFunc(l.barriers, func(q queuedBarrier) bool { return q.Barrier == b }); at >= 0 {
				l.barriers = slices.Delete(l.barriers, at, at+1)
				net.barriers--
				n.aligning = n.aligning && at > 0
			}
		}
	}
}

// Abandon is called once b is aborted. A source that has not emitted it yet never will.
func (net *Network) Abandon(b *Barrier) {
	if slices.ContainsFunc(net.Nodes, func(n *Node) bool { return slices.Contains(n.triggers, b) }) {
		net.drop(b)
	}
	for i := range net.Links {
		net.Links[i].takeOvertaken(b)
	}
}

// Confirm makes the data that b overtook the in-flight data of the next [Network.Rewind].
func (net *Network) Confirm(b *Barrier) {
	for i := range net.Links {
		net.Links[i].Checkpointed = net.Links[i].takeOvertaken(b)
	}
}

func (l *Link) takeOvertaken(b *Barrier) model.Records {
	for i, q := range l.overtaken {
		if q.Barrier == b {
			l.overtaken = slices.Delete(l.overtaken, i, i+1)
			return q.ahead
		}
	}
	return 0
}

// Recovered returns the in-flight data that n gets back into its own buffers from the newest checkpoint.
func (n *Node) Recovered() (records model.Records) {
	for i := range n.inputs {
		l := &n.inputs[i]
		records += min(l.Checkpointed, l.mostAtReceiver) * model.Records(l.PerReceiver*l.Remote)
	}
	return records
}
