package flow

import (
	"math"
	"time"

	"github.com/flinksim/flinksim/model"
)

// horizon is the least time, in seconds, in which any of the gaps that it is shown closes.
type horizon float64

var unbounded = horizon(math.Inf(1))

func (h *horizon) closes(gap model.Records, speed model.Rate) {
	if gap > 0 && float64(gap) < float64(*h)*float64(speed) {
		*h = horizon(float64(gap) / float64(speed))
	}
}

// meets watches a level that stops its sender at a limit: on the way up, and on the way down from being overfull.
func (h *horizon) meets(level, limit model.Records, rising model.Rate) {
	if level < limit*(1-slack) {
		h.closes(limit-level, rising)
	} else if level > limit*overfull {
		h.closes(level-limit, -rising)
	} else if float64(rising) > slack*float64(limit) {
		// The rates were not quite settled. Look again before the error adds up.
		h.closes(limit*(2*overfull-1)-level, rising)
	}
}

// NextChange follows a solution, and returns the time until which its rates hold.
func (net *Network) NextChange() time.Duration {
	for _, n := range net.awake {
		net.due[n.index] = net.now + model.Seconds(float64(net.watch(n)))
		n.awake = false
		if calm := n.quiet && !n.HoldsBarriers && len(n.triggers) == 0 && n.keepsUp(); calm != n.calm {
			if n.calm = calm; calm {
				net.restless--
			} else {
				net.restless++
			}
		}
	}
	net.awake, net.surveyed = net.awake[:0], 0
	net.soonest, net.next, net.second = twoEarliest(net.due)
	if net.barriers > 0 && net.reached.Any() {
		// A barrier was found to have arrived only during the solution.
		return net.now
	}
	return net.next
}

func twoEarliest(times []time.Duration) (index int, first, second time.Duration) {
	first, second = model.Never, model.Never
	for i, at := range times {
		if at >= second {
			continue
		}
		if second = at; at < first {
			index, first, second = i, at, first
		}
	}
	return index, first, second
}

func (n *Node) keepsUp() bool { return n.inputs != nil || n.Lag <= trace && n.Rate == n.Arrival }

func (net *Network) watch(n *Node) horizon {
	h := unbounded
	h.closes(n.Alarm-n.Done, n.Rate)
	if !n.keepsUp() {
		h.closes(n.Lag, n.Rate-n.Arrival)
	}
	if !n.quiet {
		n.quiet = true
		for i := range n.outputs {
			net.watchOutput(&h, &n.outputs[i])
		}
	}
	return h
}

// watchOutput looks at the channels of one output. A change in a channel's standing bears only on how fast the
// output fills, so it can be passed over for as long as the output could not be full even at the fastest.
func (net *Network) watchOutput(h *horizon, o *output) {
	var filling, fastest model.Rate
	restanding, safe := unbounded, unbounded
	for _, l := range o.links {
		if l.Queue <= trace && l.inflow == l.service && len(l.barriers) == 0 {
			continue
		}
		if l.From.quiet = false; l.Queue <= trace {
			l.slice(net.settings.FlushInterval)
		}
		if l.claim == empty && l.inflow > l.service {
			// That is what it will be when its receiver next looks.
			l.claim = backlogged
		}
		h.watchQueue(l)
		if l.inflow == 0 && l.service == 0 {
			continue
		}
		restanding.watchStanding(l)
		h.meets(l.unsent(l.relief), l.atSender, l.unsentRate(l.relief))
		filling += l.unsentRate(l.Remote) * model.Rate(l.buffersPerRecord)
		most := greater(l.inflow-l.service, 0)
		if len(l.barriers) > 0 {
			most = l.inflow
		}
		safe.closes(l.atSender-l.unsent(l.relief), most)
		fastest += most * model.Rate(l.buffersPerRecord)
	}
	h.meets(model.Records(o.level), model.Records(o.edge.Buffers.Pool), filling)
	if safe.closes(model.Records(o.edge.Buffers.Pool-o.level), fastest); !o.tight {
		restanding = greater(restanding, safe)
	}
	*h = lesser(*h, restanding)
}

// watchQueue looks for a channel's running empty, and for its next barrier's arrival.
func (h *horizon) watchQueue(l *Link) {
	if l.Queue > trace {
		h.closes(l.Queue, l.service-l.inflow)
	}
	for i := range l.barriers {
		if b := &l.barriers[i]; !l.arrived(b) {
			h.closes(b.ahead, l.service)
			break
		}
	}
}

func (h *horizon) watchStanding(l *Link) {
	if l.gated {
		return
	}
	growth, packs := l.inflow-l.service, l.packs(l.service)
	if b := l.blockingBarrier(); b != nil {
		h.closes(b.ahead-l.atReceiver, l.service+packs)
	}
	if l.mostAtReceiver == 0 {
		return
	}
	if l.overflowing {
		h.closes(l.Queue-l.atReceiver, packs-growth)
	} else if !l.spilling {
		h.closes(l.atReceiver-l.Queue, growth-packs)
	}
	if packs > 0 && l.spilling {
		h.closes(l.mostAtReceiver-l.atReceiver, packs)
	} else if packs > 0 {
		h.closes(l.mostAtReceiver-l.Queue, growth)
	}
}

// unsentRate returns the rate at which [Link.unsent] changes.
func (l *Link) unsentRate(remote float64) model.Rate {
	gain, drain := l.unsentGrowth(remote, l.inflow, l.service)
	return model.Rate(gain)*l.inflow - drain
}
