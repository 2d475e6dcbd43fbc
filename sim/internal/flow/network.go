// Package flow moves data through a job as a fluid. Between two changes every rate is constant, so that queues are
// linear and the time of the next change can be computed. A node stands for identical subtasks, and a link for the
// identical channels between two nodes; every figure is that of one subtask or one channel.
package flow

import (
	"math"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
)

// trace is the amount below which a queue counts as empty. It only has to absorb rounding.
const trace model.Records = 1e-7

// NoAlarm is a position that no node reaches.
var NoAlarm = model.Records(math.Inf(1))

// Node is a set of subtasks in the same situation.
type Node struct {
	// Capacity is what it can process now: 0 while it is stopped or blocked.
	Capacity model.Rate
	// Arrival is the rate at which a source's log fills.
	Arrival model.Rate
	// HoldsBarriers is true while the task cannot attend to a barrier.
	HoldsBarriers bool
	// Alarm is a value of Done that counts as a change when it is reached.
	Alarm model.Records

	// Lag is what a source has yet to read. Like Done and a link's Queue, it is current only after [Network.WakeAll].
	Lag model.Records
	// Done is the input processed so far.
	Done model.Records
	// Rate is the input being processed. It is below Capacity when the node is idle or back-pressured.
	Rate model.Rate

	// limit is Capacity, or less if an output is full.
	limit model.Rate
	nodeWiring
	// triggers are the barriers that a source has been told to emit.
	triggers []*Barrier
	// aligningSince is when the first copy of the oldest barrier arrived. It is valid while aligning is true.
	aligningSince time.Duration
	aligning      bool
}

// nodeWiring is what a node has only as part of a network.
type nodeWiring struct {
	// asOf is the time at which its amounts, and those of its outgoing links, hold.
	asOf  time.Duration
	index uint
	// pressed counts the inputs that come from a full output, and tight says whether it has such an output itself.
	pressed, fanOut int32
	tight, awake    bool
	// quiet is true while its outgoing links hold nothing and are not about to, and calm when it has no lag and would
	// pass a barrier at once too.
	quiet, calm bool
	inputs      []Link
	outgoing    []*Link
	outputs     []output
}

// Input returns the link of an edge from a sender, which must exist.
func (n *Node) Input(edge *Edge, sender *Node) *Link {
	for i := 0; ; i++ {
		if l := &n.inputs[i]; l.From == sender && l.Edge == edge {
			return l
		}
	}
}

// Inputs returns the links that end at n. A source has none.
func (n *Node) Inputs() []Link { return n.inputs }

// Calm is [Network.Calm] for one node and its outgoing links.
func (n *Node) Calm() bool { return n.calm }

// Queued returns the records that are on their way to n.
func (n *Node) Queued() (records model.Records) {
	for i := range n.inputs {
		records += n.inputs[i].Queue * model.Records(n.inputs[i].PerReceiver)
	}
	return records
}

// BackPressured returns the share of time for which n waits for an output buffer.
func (n *Node) BackPressured() float64 {
	if n.limit >= n.Capacity || n.Rate < n.limit*(1-slack) {
		return 0
	}
	return 1 - float64(n.Rate/n.Capacity)
}

// Edge is what all channels of one edge of the job graph have in common.
type Edge struct {
	RecordSize model.Bytes
	// Overtakable is true where an unaligned barrier may pass the data ahead of it.
	Overtakable bool
	Buffers     Buffers
}

// Link is a set of channels in the same situation.
type Link struct {
	From, To *Node
	Wiring
	// Queue is what one channel holds, on both sides together.
	Queue model.Records

	inflow, service model.Rate
	// recordSize is the edge's, and channelsPerByte is PerReceiver over that.
	recordSize, channelsPerByte model.Rate
	standing
	// offer is the service that the channel would get if it had a backlog. It is kept up only while the link is tight.
	offer model.Rate
	// assumed is the inflow that the offers go by. It differs from inflow only during a solution, and only in a rival.
	assumed  model.Rate
	rival    bool
	barriers []queuedBarrier
	room

	// Checkpointed is the in-flight data in the newest completed checkpoint, and overtaken that in each pending one.
	Checkpointed model.Records
	overtaken    []queuedBarrier
}

// Wiring is the fixed part of a link.
type Wiring struct {
	// Sender and Receiver are the indices of those nodes in the network.
	Sender, Receiver int
	Edge             *Edge
	// PerSender and PerReceiver count the link's channels at one subtask of either end.
	PerSender, PerReceiver float64
	// Share is the records that one channel gets for each record that its sender processes.
	Share float64
	// Remote is the share of the channels that cross between TaskManagers.
	Remote float64
}

// output is the links of one edge at its sender, which share a pool of buffers.
type output struct {
	edge  *Edge
	links []*Link
	// level is the buffers in use, and tight says whether the pool or one of its channels is full.
	level float64
	tight bool
}

// Network is the nodes and links of some failover regions.
type Network struct {
	// Nodes are in topological order.
	Nodes []*Node
	Links []Link

	settings *model.Network
	// barriers counts those on their way, at sources and in links, and restless the nodes that are not calm.
	barriers, restless int

	// due is the time of each node's next change. The two earliest are next, at the node soonest, and second.
	due               []time.Duration
	now, next, second time.Duration
	soonest           int
	// awake is the nodes that have been woken since the last solution, of which the first so many are surveyed.
	awake    []*Node
	surveyed int
	// The nodes whose limit or offers may have changed, whose rate may have, and which may have a barrier to act on.
	backward, forward, reached bitset.BitSet
	rivals                     []rival
	// The nodes' outgoing links and outputs are parts of these.
	outgoing []*Link
	outputs  []output
}

// Calm reports whether, at the last solution, no data was queued, none was about to be, and a barrier would have
// passed every node at once.
func (net *Network) Calm() bool { return net.restless == 0 }

// Clear drops everything in flight, as the cancellation of the tasks does.
func (net *Network) Clear() {
	net.unsettle()
	for _, n := range net.Nodes {
		n.triggers, n.aligning = n.triggers[:0], false
	}
	for i := range net.Links {
		l := &net.Links[i]
		l.Queue, l.barriers, l.overtaken = 0, l.barriers[:0], l.overtaken[:0]
		l.reset(net.settings)
	}
	net.barriers = 0
}

// Rewind refills the channels from the newest completed checkpoint, and sets each node to where it then is, given
// the sources' positions.
func (net *Network) Rewind() {
	net.unsettle()
	for _, n := range net.Nodes {
		if n.inputs != nil {
			n.Done = 0
		}
		for i := range n.inputs {
			l := &n.inputs[i]
			l.Queue, l.atReceiver = l.Checkpointed, l.mostAtReceiver
			n.Done += (l.From.Done*model.Records(l.Share) - l.Queue) * model.Records(l.PerReceiver)
		}
	}
}
