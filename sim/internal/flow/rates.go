package flow

import (
	"math"

	"github.com/flinksim/flinksim/model"
)

// mostPasses bounds the search for rates that depend on each other. Nearly always one or two are enough.
const mostPasses = 200

// Solve works out the rates that have changed, from the capacities and from which queues are empty or full.
//
// Limits travel upstream from full outputs, and supply travels downstream. The two meet in a loop only where an
// empty channel competes with a full one for its receiver, so the search is over the inflows of those channels.
func (net *Network) Solve() {
	step := 1.0
	net.survey()
	for pass := 0; net.backward.Any() || net.forward.Any(); pass++ {
		net.pushBack()
		net.pushForward()
		if len(net.rivals) > 0 && pass < mostPasses {
			step = net.reassume(step, pass)
		}
		net.survey()
	}
	for _, r := range net.rivals {
		r.link.assumed, r.link.rival = r.link.inflow, false
	}
	net.rivals = net.rivals[:0]
}

// rival is an empty channel whose inflow bears on the limits upstream.
type rival struct {
	link *Link
	// miss is how far the last assumption was off, as a share of the receiver's capacity.
	miss float64
}

// reassume moves the assumed inflows toward those that they led to. Where a node competes with itself further down,
// full steps would swing ever wider, so the step comes from how the last two misses differ (Aitken's relaxation).
func (net *Network) reassume(step float64, pass int) (next float64) {
	var worst, along, change float64
	for i := range net.rivals {
		r := &net.rivals[i]
		miss := float64((r.link.inflow-r.link.assumed)/r.link.To.Capacity) * r.link.PerReceiver
		along += r.miss * (miss - r.miss)
		change += (miss - r.miss) * (miss - r.miss)
		worst, r.miss = max(worst, math.Abs(miss)), miss
	}
	if worst < 1e-11 {
		return step
	}
	if pass >= 2 && change > 0 {
		// The ceiling falls, so that a search which keeps jumping over a kink closes in on it.
		step = min(max(math.Abs(step*along/change), 1e-3), 12/float64(max(pass, 12)))
	}
	for _, r := range net.rivals {
		r.link.assumed += (r.link.inflow - r.link.assumed) * model.Rate(step)
		net.backward.Set(uint(r.link.Receiver))
	}
	return step
}

// pushBack lowers each marked node's limit to what its full outputs can pass on.
func (net *Network) pushBack() {
	last := uint(len(net.Nodes) - 1)
	for i, found := net.backward.PreviousSet(last); found; i, found = net.backward.PreviousSet(last) {
		n := net.Nodes[i]
		if n.tight && !n.awake {
			// The survey may mark nodes further down, which go first.
			net.wake(n)
			net.survey()
			continue
		}
		net.backward.Clear(i)
		limit := n.Capacity
		for o := range n.outputs {
			if n.outputs[o].tight {
				limit = n.outputs[o].admits(limit)
			}
		}
		if limit != n.limit {
			n.limit = limit
			net.forward.Set(i)
		}
		if n.pressed > 0 {
			net.makeOffers(n)
		}
	}
}

// makeOffers tells the full outputs that feed a node what it would take from them.
func (net *Network) makeOffers(n *Node) {
	d := n.divide(true)
	for i := range n.inputs {
		l := &n.inputs[i]
		if !l.tight {
			continue
		}
		offer := d.portion(l)
		if l.modest(l.assumed, d.level) {
			offer = greater(offer, l.assumed+d.spare/model.Rate(l.PerReceiver))
		}
		if offer != l.offer {
			l.offer = offer
			net.backward.Set(uint(l.Sender))
		}
	}
}

// admits returns the highest rate up to limit at which the sender overfills neither the pool nor a channel.
func (o *output) admits(limit model.Rate) model.Rate {
	for _, l := range o.links {
		unsent := l.unsent(l.relief)
		if unsent > l.atSender*overfull {
			return 0
		}
		if unsent >= l.atSender*(1-slack) {
			if gain, drain := l.unsentGrowth(l.relief, limit*model.Rate(l.Share), l.offer); drain < limit*model.Rate(gain*l.Share) {
				limit = drain / model.Rate(gain*l.Share)
			}
		}
	}
	if o.level < o.edge.Buffers.Pool*(1-slack) {
		return limit
	}
	if o.level > o.edge.Buffers.Pool*overfull {
		return 0
	}
	// An empty channel cannot free a buffer, so it counts only while it is gaining. Lowering the rate takes such
	// channels out, one or more at a time.
	for range 2*len(o.links) + 1 {
		var freed, taken float64
		for _, l := range o.links {
			if inflow := limit * model.Rate(l.Share); l.Queue > trace || inflow > l.offer {
				gain, drain := l.unsentGrowth(l.Remote, inflow, l.offer)
				freed += float64(drain) * l.buffersPerRecord
				taken += gain * l.Share * l.buffersPerRecord
			}
		}
		if float64(limit)*taken <= freed*(1+1e-12) {
			break
		}
		limit = model.Rate(freed / taken)
	}
	return limit
}

// pushForward sets each marked node's rate from its limit and its supply.
func (net *Network) pushForward() {
	for i, found := net.forward.NextSet(0); found; i, found = net.forward.NextSet(i + 1) {
		n := net.Nodes[i]
		rate := n.limit
		if n.inputs != nil {
			rate = net.serve(n)
		} else if n.LagAt(net.now) <= trace {
			rate = lesser(n.Arrival, rate)
		}
		if rate == n.Rate {
			continue
		}
		if n.passesOn() {
			n.Done, n.asOf = n.DoneAt(net.now), net.now
		} else {
			net.wake(n)
		}
		n.Rate = rate
		for _, l := range n.outgoing {
			net.feed(l, rate*model.Rate(l.Share))
		}
	}
	net.forward.ClearAll()
}

func (net *Network) feed(l *Link, inflow model.Rate) {
	l.inflow = inflow
	net.forward.Set(uint(l.Receiver))
	if to := l.To; to.pressed == 0 || len(to.inputs) == 1 || l.claim != empty || to.Capacity == 0 {
		l.assumed = inflow
	} else if !l.rival {
		l.rival, net.rivals = true, append(net.rivals, rival{link: l})
	}
}

// serve sets what a node takes from each channel, and returns the sum.
func (net *Network) serve(n *Node) model.Rate {
	d := n.divide(false)
	for i := range n.inputs {
		l := &n.inputs[i]
		service, sender := l.inflow, l.From
		if !l.modest(l.inflow, d.level) {
			if service = d.portion(l); sender.quiet {
				net.wake(sender)
				sender.quiet = false
			}
		}
		if service != l.service && !sender.quiet {
			net.wake(sender)
		}
		l.service = service
	}
	return d.rate
}

// division is how a node's limit is shared among its channels. A task takes a buffer from each in turn, so channels
// with a backlog get equal bytes, and one that brings less than that gets all it brings.
type division struct {
	// level is the bytes a second for each channel with a backlog.
	level model.Rate
	// rate is what all take together, and spare the rest of the limit.
	rate, spare model.Rate
}

// portion returns the records a second that the level gives to a channel.
func (d division) portion(l *Link) model.Rate {
	if l.claim == blocked {
		return 0
	}
	return d.level / l.recordSize
}

// modest reports whether the channel is empty and stays so when it may have level bytes a second.
func (l *Link) modest(inflow, level model.Rate) bool {
	return l.claim == empty && inflow*l.recordSize <= level*(1+1e-12)
}

// divide finds the division, from the assumed inflows or the real ones. It first tries whether all empty channels are
// modest. If not, that gives too low a level, which then rises as modest channels are found.
func (n *Node) divide(assumed bool) division {
	for level, tries := model.Rate(math.Inf(1)), 0; ; tries++ {
		// highest is the most that a modest channel brings, and lowest the least that another empty one does.
		var taken, greedy, highest model.Rate
		lowest := model.Rate(math.Inf(1))
		for i := range n.inputs {
			l := &n.inputs[i]
			inflow := l.inflow
			if assumed {
				inflow = l.assumed
			}
			if l.modest(inflow, level) {
				taken += inflow * model.Rate(l.PerReceiver)
				highest = greater(highest, inflow*l.recordSize)
			} else if l.claim != blocked {
				if greedy += l.channelsPerByte; l.claim == empty {
					lowest = lesser(lowest, inflow*l.recordSize)
				}
			}
		}
		spare := greater(n.limit-taken, 0)
		if greedy == 0 && (tries > 0 || taken <= n.limit*(1+1e-12)) {
			return division{highest, taken, spare}
		}
		if level = 0; spare > 0 {
			level = spare / greedy
		}
		if tries > 0 {
			level = greater(level, highest)
		}
		if changed := highest > level*(1+1e-12) || lowest <= level*(1+1e-12); !changed {
			return division{level, n.limit, 0}
		}
	}
}
