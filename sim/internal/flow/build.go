package flow

import (
	"slices"
	"sync"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
)

// discarded holds networks for their memory, since each fault builds several.
var discarded = sync.Pool{New: func() any { return &Network{} }}

// New returns a network without nodes. [Network.Start] must follow when it has its nodes and links.
func New(settings *model.Network, now time.Duration) *Network {
	net, _ := discarded.Get().(*Network)
	net.Nodes, net.Links, net.settings, net.now = net.Nodes[:0], net.Links[:0], settings, now
	return net
}

// Discard ends all use of the network and its links.
func (net *Network) Discard() { discarded.Put(net) }

// Add appends a node, which keeps its state and must be up to date.
func (net *Network) Add(n *Node) {
	n.nodeWiring = nodeWiring{index: uint(len(net.Nodes)), asOf: net.now, awake: true}
	n.triggers = slices.Clone(n.triggers)
	net.Nodes = append(net.Nodes, n)
}

// Connect adds a link. They must come in order of receiver and, within it, of edge.
func (net *Network) Connect(wiring Wiring) {
	net.Links = append(net.Links, Link{})
	l := &net.Links[len(net.Links)-1]
	l.Wiring, l.From, l.To = wiring, net.Nodes[wiring.Sender], net.Nodes[wiring.Receiver]
	l.recordSize, l.channelsPerByte = model.Rate(l.Edge.RecordSize), model.Rate(l.PerReceiver/float64(l.Edge.RecordSize))
	l.inflow = l.From.Rate * model.Rate(l.Share)
	l.assumed = l.inflow
	l.reset(net.settings)
	l.From.fanOut++
}

// Start readies the network for its first solution.
func (net *Network) Start() {
	count := len(net.Nodes)
	net.barriers, net.restless, net.next, net.surveyed = 0, count, model.Never, 0
	net.awake, net.due = append(net.awake[:0], net.Nodes...), slices.Grow(net.due[:0], count)[:count]
	for _, marks := range []*bitset.BitSet{&net.backward, &net.forward, &net.reached} {
		marks.ClearAll().FlipRange(0, uint(count))
	}
	net.outgoing, net.outputs = slices.Grow(net.outgoing[:0], len(net.Links)), slices.Grow(net.outputs[:0], len(net.Links))
	free := net.outgoing[:len(net.Links)]
	for _, n := range net.Nodes {
		n.outgoing, free = free[:0], free[n.fanOut:]
		net.barriers += len(n.triggers)
	}
	for i := range net.Links {
		l := &net.Links[i]
		l.To.inputs, l.From.outgoing = net.Links[i-len(l.To.inputs):i+1], append(l.From.outgoing, l)
	}
	for _, n := range net.Nodes {
		first := len(net.outputs)
		net.outputs = appendOutputs(net.outputs, n.outgoing)
		n.outputs = net.outputs[first:]
	}
}

// appendOutputs gathers a sender's links by edge.
func appendOutputs(outputs []output, links []*Link) []output {
	for len(links) > 0 {
		edge, end := links[0].Edge, 1
		for i := 1; i < len(links); i++ {
			if links[i].Edge == edge {
				links[i], links[end] = links[end], links[i]
				end++
			}
		}
		outputs, links = append(outputs, output{edge: edge, links: links[:end]}), links[end:]
	}
	return outputs
}

// Inherit gives a new link the barriers and buffer sizes of the one that its channels were part of.
func (net *Network) Inherit(l, parent *Link) {
	l.barriers, l.overtaken = slices.Clone(parent.barriers), slices.Clone(parent.overtaken)
	l.size, l.smoothedSize, l.fill, l.sentAtCut = parent.size, parent.smoothedSize, parent.fill, parent.sentAtCut
	l.atReceiver, l.packing = parent.atReceiver, parent.packing
	l.resize()
	net.barriers += len(l.barriers)
}
