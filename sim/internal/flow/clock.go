package flow

import (
	"time"

	"github.com/flinksim/flinksim/model"
)

// A change costs time only at the nodes that it reaches. The others sleep: their amounts, and those of the links that
// leave them, stay as they were at the node's own time. A node is woken before any of its rates or amounts changes,
// and goes back to sleep in [Network.NextChange].

// tie is how close two changes are taken together, since only rounding has set them apart.
const tie = time.Microsecond

// Advance lets time pass at the present rates. It must not go beyond the next change.
func (net *Network) Advance(now time.Duration) {
	net.now = now
	if now < net.next {
		return
	}
	if now+tie < net.second {
		net.wake(net.Nodes[net.soonest])
		return
	}
	for i, due := range net.due {
		if due <= now+tie {
			net.wake(net.Nodes[i])
		}
	}
}

// WakeAll brings all exported amounts up to date, so that they may be read and changed until the next solution.
func (net *Network) WakeAll() {
	if len(net.awake) < len(net.Nodes) {
		for _, n := range net.Nodes {
			net.wake(n)
		}
	}
	if net.barriers > 0 {
		net.reached.ClearAll().FlipRange(0, uint(len(net.Nodes)))
	}
}

// unsettle is WakeAll before a change to the links.
func (net *Network) unsettle() {
	net.WakeAll()
	for _, n := range net.Nodes {
		n.quiet = false
	}
}

// passesOn reports whether a node has no change ahead at any rate that its receivers keep up with. It then takes a
// new rate in its sleep, and a receiver that falls behind wakes it.
func (n *Node) passesOn() bool { return n.quiet && n.inputs != nil && n.Alarm == NoAlarm }

func (net *Network) wake(n *Node) {
	if !n.awake {
		net.catchUp(n)
	}
}

func (net *Network) catchUp(n *Node) {
	n.awake, net.awake = true, append(net.awake, n)
	seconds := n.secondsTo(net.now)
	n.Done, n.Lag, n.asOf = n.DoneAt(net.now), n.LagAt(net.now), net.now
	if n.quiet {
		return
	}
	for _, l := range n.outgoing {
		l.Queue = l.queueAfter(seconds)
		if l.atReceiver < l.mostAtReceiver {
			l.atReceiver = lesser(l.atReceiver+model.Records(l.packing*l.service*seconds), l.mostAtReceiver)
		}
		for j := range l.barriers {
			b := &l.barriers[j]
			was := b.ahead
			if b.ahead -= model.Records(l.service * seconds); l.Queue <= trace && b.ahead > 0 {
				// Once the channels are empty, none is fuller than another.
				b.ahead, b.excess = 0, b.excess-b.ahead
			}
			if was > trace && b.ahead <= trace {
				net.reached.Set(uint(l.Receiver))
			}
		}
	}
}

func (n *Node) secondsTo(now time.Duration) model.Rate { return model.Rate(float64(now-n.asOf) * 1e-9) }

// DoneAt returns what Done is at a time before the next change.
func (n *Node) DoneAt(now time.Duration) model.Records {
	return n.Done + model.Records(n.Rate*n.secondsTo(now))
}

// LagAt does the same for Lag.
func (n *Node) LagAt(now time.Duration) model.Records {
	if n.inputs != nil {
		return 0
	}
	return greater(n.Lag+model.Records((n.Arrival-n.Rate)*n.secondsTo(now)), 0)
}

// QueueAt does the same for Queue.
func (l *Link) QueueAt(now time.Duration) model.Records {
	if l.From.quiet {
		return 0
	}
	return l.queueAfter(l.From.secondsTo(now))
}

func (l *Link) queueAfter(seconds model.Rate) model.Records {
	return greater(l.Queue+model.Records((l.inflow-l.service)*seconds), 0)
}

// lesser and greater are min and max without the care for NaN and signed zeros, which triples their cost.
func lesser[T ~float64](a, b T) T {
	if a < b {
		return a
	}
	return b
}

func greater[T ~float64](a, b T) T {
	if a > b {
		return a
	}
	return b
}
