package flow

import (
	"math"
	"time"

	"github.com/flinksim/flinksim/model"
)

// Buffers is how many network buffers an edge can fill.
type Buffers struct {
	// Pool is the limit for all of a sender's channels together, and Channel that for each of them.
	Pool, Channel float64
	// Receiver is what a channel between two TaskManagers has at its receiver too. A local channel is read straight
	// from the sender's buffers.
	Receiver float64
}

// unusedAtLimit is the buffers that hold nothing when a sender is at a limit: it stops as it takes the last one, and
// the one that is being read is half empty.
const unusedAtLimit = 1.5

// BuffersFor applies Flink's limits to an edge with so many channels at each sender and each receiver, of which a
// share crosses between TaskManagers. The buffer that a channel is writing to is half full on average.
func BuffersFor(settings *model.Network, outgoing, incoming, remoteShare float64, broadcast bool) Buffers {
	exclusive, floating := float64(settings.BuffersPerChannel), float64(settings.FloatingBuffers)
	b := Buffers{
		Pool:    max(outgoing*exclusive+floating, outgoing+1) - outgoing/2 - unusedAtLimit,
		Channel: float64(settings.MaxBuffersPerChannel) - unusedAtLimit,
	}
	b.Pool, b.Channel = max(b.Pool, outgoing/2), max(b.Channel, 0.5)
	if broadcast {
		// All channels hold the same buffers.
		b.Pool *= outgoing
	}
	if remoteShare > 0 {
		b.Receiver = exclusive + floating/max(incoming*remoteShare, 1)
	}
	return b
}

// room is a channel's space, in records. Flink counts buffers, so it depends on how much each buffer holds.
type room struct {
	// size is the usable part of a buffer, and smoothedSize the debloater's running estimate of it.
	size, smoothedSize model.Bytes
	// fill is the mean share of a buffer that is used when it is sent. Barriers cut buffers short.
	fill float64
	// sentAtCut is the sender's position at its last barrier.
	sentAtCut model.Records

	// atReceiver is what a remote channel's buffers at the receiver hold. While the channel keeps up, each carries
	// only what one flush brings. Once it has a backlog they are replaced by full ones as they are read, so that
	// atReceiver rises to mostAtReceiver, by packing records for each record served.
	atReceiver, mostAtReceiver model.Records
	packing                    model.Rate
	atSender                   model.Records
	// relief is the share of senders whose fullest channel in this link is a remote one.
	relief float64
	// buffersPerRecord converts the sender's part of the queue into its share of the pool.
	buffersPerRecord float64
}

func (l *Link) reset(settings *model.Network) {
	size := settings.SegmentSize
	if settings.Debloat {
		size = settings.StartingSegmentSize
	}
	l.room = room{size: size, smoothedSize: size, fill: 1, sentAtCut: l.From.Done}
	l.relief = max(0, 1-(1-l.Remote)*max(l.PerSender, 1))
	l.resize()
}

func (l *Link) perBuffer() model.Records {
	return l.size.Holds(l.Edge.RecordSize) * model.Records(l.fill)
}

func (l *Link) resize() {
	records := l.perBuffer()
	l.atSender = records * model.Records(l.Edge.Buffers.Channel)
	l.buffersPerRecord = l.PerSender / float64(records)
	l.mostAtReceiver = records * model.Records(l.Edge.Buffers.Receiver)
	l.atReceiver = min(l.atReceiver, l.mostAtReceiver)
}

// slice sizes the receiver's buffers for a channel that is empty. A buffer is sent at each flush, and when it is full.
func (l *Link) slice(flushInterval time.Duration) {
	full, flushed := l.perBuffer(), l.inflow.Over(flushInterval)
	slice, remote := full*flushed/(full+flushed), model.Records(l.Remote)
	l.atReceiver = slice * model.Records(l.Edge.Buffers.Receiver)
	// The receiver takes a buffer from each channel in turn, and a local channel's buffers fill up at once.
	l.packing = model.Rate((full - slice) / max(remote*slice+(1-remote)*full, full*slack))
}

// packs returns the rate at which atReceiver is rising.
func (l *Link) packs(service model.Rate) model.Rate {
	if l.atReceiver >= l.mostAtReceiver*(1-slack) {
		return 0
	}
	return l.packing * service
}

// cut accounts for the part-full buffer that a barrier leaves behind. It matters when barriers overtake, because a
// backlog then holds many of them.
func (l *Link) cut() {
	sent := (l.From.Done - l.sentAtCut) * model.Records(l.Share)
	l.sentAtCut = l.From.Done
	if sent <= trace {
		return
	}
	holds := l.size.Holds(l.Edge.RecordSize)
	buffers, renewed := float64(sent/holds), min(1, float64(sent/max(l.Queue, sent)))
	// A buffer that is sent has a record in it, however little of the fluid came by.
	l.fill = max(l.fill+(buffers/(buffers+0.5)-l.fill)*renewed, float64(1/(holds+1)))
	l.resize()
}

const smallestBuffer model.Bytes = 256

// DebloatStep is how often [Network.Debloat] should be called: a quarter of the time that the debloater needs to adapt.
func DebloatStep(settings *model.Network) time.Duration {
	return settings.DebloatPeriod * time.Duration(max(1, (settings.DebloatSamples+1)/8))
}

// Debloat lets each input gate adapt its buffer size over d. It reports whether any has yet to come to rest.
func (net *Network) Debloat(d time.Duration) (moving bool) {
	net.WakeAll()
	s := net.settings
	kept := math.Pow(1-2/float64(s.DebloatSamples+1), float64(d)/float64(s.DebloatPeriod))
	for _, n := range net.Nodes {
		for rest := n.inputs; len(rest) > 0 && n.Capacity > 0; {
			end := 1
			for end < len(rest) && rest[end].Edge == rest[0].Edge {
				end++
			}
			moving = debloatGate(n, rest[:end], s, kept) || moving
			rest = rest[end:]
		}
	}
	return moving
}

func debloatGate(n *Node, gate []Link, s *model.Network, kept float64) (moving bool) {
	var rate model.Rate
	var inUse float64
	for i := range gate {
		l := &gate[i]
		rate += l.service * model.Rate(l.PerReceiver)
		// Buffers from before the last shrinking are larger, so there are never more than the channel can have.
		inUse += l.PerReceiver * min(float64(l.Queue/l.perBuffer()), l.Edge.Buffers.Channel+l.Remote*l.Edge.Buffers.Receiver)
	}
	if rate == 0 {
		return false
	}
	// Flink measures throughput over the time that the task is not idle.
	throughput := gate[0].Edge.RecordSize.Times((rate * n.limit / n.Rate).Over(s.DebloatTarget))
	was, announced := gate[0].smoothedSize, gate[0].size
	wanted := min(throughput/model.Bytes(max(1, inUse)), was*model.Bytes(2/max(kept, 1e-9)))
	size := min(max(wanted+(was-wanted)*model.Bytes(kept), smallestBuffer), s.SegmentSize)
	if size == smallestBuffer || size == s.SegmentSize || math.Abs(float64(size/announced)-1) >= s.DebloatThreshold {
		announced = size
	}
	for i := range gate {
		gate[i].size, gate[i].smoothedSize = announced, size
		gate[i].resize()
	}
	return math.Abs(float64(size/was)-1) > 0.01
}
