package flow

import "github.com/flinksim/flinksim/model"

const (
	// slack is the relative distance within which a level counts as being at its limit.
	slack = 1e-6
	// overfull is how far past its limit a level must be to stop the sender outright. Only the shrinking of buffers
	// takes it there.
	overfull = 1.01
)

// claim is what a channel asks of its receiver.
type claim uint8

const (
	// empty channels have only what comes in.
	empty claim = iota
	backlogged
	// blocked channels have delivered a barrier, and wait for the others to.
	blocked
)

// standing is which of its bounds a channel is at. It holds until the next change.
type standing struct {
	claim claim
	// tight is that of its output.
	tight bool
	// gated channels have sent a barrier to the receiver, and send nothing more until it is aligned.
	gated bool
	// spilling channels have no room left at the receiver, so that more data would stay with the sender. Those with
	// a backlog at the sender are also overflowing.
	spilling, overflowing bool
	// received is the part of a remote channel's queue that is at the receiver.
	received model.Records
}

// unsent returns the part of the queue that is with the sender, on average over channels of which a share is remote.
func (l *Link) unsent(remote float64) model.Records {
	return l.Queue - l.received*model.Records(remote)
}

// unsentGrowth returns the rate at which that changes, as gain times the inflow less drain.
func (l *Link) unsentGrowth(remote float64, inflow, service model.Rate) (gain float64, drain model.Rate) {
	local := model.Rate(1 - remote)
	switch packs := l.packs(service); {
	case l.gated:
		return 1, service * local
	case l.overflowing || l.spilling && inflow > service+packs:
		return 1, service + packs*model.Rate(remote)
	}
	return float64(local), service * local
}

// survey finds the standing of the channels that leave newly woken nodes, and marks the nodes that it bears on.
func (net *Network) survey() {
	for _, n := range net.awake[net.surveyed:] {
		wasTight := n.tight
		if !n.quiet {
			n.tight = false
			for i := range n.outputs {
				net.surveyOutput(&n.outputs[i])
				n.tight = n.tight || n.outputs[i].tight
			}
		}
		if n.tight || wasTight || n.limit != n.Capacity {
			net.backward.Set(n.index)
		}
		if n.inputs == nil {
			net.forward.Set(n.index)
		}
	}
	net.surveyed = len(net.awake)
}

func (net *Network) surveyOutput(o *output) {
	level, tight := 0.0, false
	for _, l := range o.links {
		if claim := l.survey(); claim != l.claim {
			l.claim = claim
			net.forward.Set(uint(l.Receiver))
			if l.To.pressed > 0 {
				net.backward.Set(uint(l.Receiver))
			}
		}
		level += float64(l.unsent(l.Remote)) * l.buffersPerRecord
		tight = tight || l.unsent(l.relief) >= l.atSender*(1-slack)
	}
	o.level, tight = level, tight || level >= o.edge.Buffers.Pool*(1-slack)
	if tight == o.tight {
		return
	}
	o.tight = tight
	for _, l := range o.links {
		if l.tight = tight; tight {
			l.To.pressed++
			net.backward.Set(uint(l.Receiver))
		} else {
			l.To.pressed--
		}
	}
}

func (l *Link) survey() (c claim) {
	l.received, l.gated, l.spilling, l.overflowing = lesser(l.Queue, l.atReceiver), false, false, false
	if l.Queue > trace {
		c, l.spilling, l.overflowing = backlogged, l.Queue >= l.atReceiver*(1-slack), l.Queue > l.atReceiver*(1+slack)+trace
	}
	if b := l.blockingBarrier(); b != nil && b.ahead <= l.atReceiver*(1+slack)+trace {
		if l.gated, l.received = true, lesser(greater(b.ahead, 0), l.Queue); b.ahead <= trace {
			return blocked
		}
	}
	return c
}
