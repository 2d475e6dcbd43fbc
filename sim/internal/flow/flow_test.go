package flow

import (
	"math"
	"testing"
	"time"

	"github.com/flinksim/flinksim/model"
)

var settings = &model.Network{
	SegmentSize: 32 * model.KB, BuffersPerChannel: 2, FloatingBuffers: 8, MaxBuffersPerChannel: 10,
	FlushInterval: 100 * time.Millisecond,
}

func network(nodes []*Node, wirings []Wiring) *Network {
	net := New(settings, 0)
	for _, n := range nodes {
		net.Add(n)
	}
	for _, wiring := range wirings {
		net.Connect(wiring)
	}
	net.Start()
	return net
}

// join returns sources that each feed the last node over one local channel, which holds 8.5 buffers of 32 records.
func join(capacity model.Rate, arrivals ...model.Rate) *Network {
	sink := &Node{Capacity: capacity, Alarm: NoAlarm}
	var nodes []*Node
	var wirings []Wiring
	for i, arrival := range arrivals {
		nodes = append(nodes, &Node{Capacity: 1000, Arrival: arrival, Alarm: NoAlarm})
		edge := &Edge{RecordSize: model.KB, Overtakable: true, Buffers: Buffers{Pool: 100, Channel: 8.5}}
		wirings = append(wirings, Wiring{i, len(arrivals), edge, 1, 1, 1, 0})
	}
	return network(append(nodes, sink), wirings)
}

// runFor returns the passage of a barrier through the last node and its time, if there is one within d.
func runFor(net *Network, d time.Duration) (Passage, time.Duration) {
	defer net.WakeAll()
	for start := net.now; ; {
		for _, p := range net.PassBarriers(nil) {
			if p.Node == len(net.Nodes)-1 {
				return p, net.now - start
			}
		}
		net.Solve()
		next := min(net.NextChange(), start+d)
		if net.now == start+d {
			return Passage{}, model.Never
		}
		net.Advance(next)
	}
}

func near[T ~float64 | ~int64](t *testing.T, what string, got, want T) {
	t.Helper()
	if math.Abs(float64(got-want)) > 1e-4*float64(want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestBuffersFillBeforeLagGrows(t *testing.T) {
	net := join(100, 300)
	runFor(net, 10*time.Second)
	near(t, "the queue", net.Links[0].Queue, 272)
	near(t, "the lag", net.Nodes[0].Lag, 2000-272)
	near(t, "back pressure", net.Nodes[0].BackPressured(), 0.9)
}

func TestAModestInputGetsAllItBringsAndTheOthersShareTheRest(t *testing.T) {
	net := join(100, 10, 300, 900)
	runFor(net, time.Minute)
	for i, want := range []model.Rate{10, 45, 45} {
		near(t, "a source's rate", net.Nodes[i].Rate, want)
	}
}

func TestBarriersByMode(t *testing.T) {
	for _, c := range []struct {
		name     string
		barrier  Barrier
		after    time.Duration
		inFlight model.Bytes
	}{
		// The blocked channel leaves all of the capacity to the other.
		{"aligned", Barrier{Aligns: true}, 2720 * time.Millisecond, 0},
		{"at least once", Barrier{}, 3400 * time.Millisecond, 0},
		{"unaligned", Barrier{Aligns: true, Overtakes: true}, 0, 272 * model.KB},
	} {
		net := join(100, 20, 300)
		runFor(net, time.Minute)
		net.Trigger(&c.barrier)
		passage, after := runFor(net, time.Minute)
		near(t, c.name+": the wait", after, c.after)
		near(t, c.name+": the in-flight data", passage.InFlight, c.inFlight)
	}
}

// A source that feeds a node both directly and through a full channel takes capacity from itself.
func TestASourceThatCompetesWithItselfSettles(t *testing.T) {
	source, middle, sink := &Node{Capacity: 1e5, Arrival: 1e4}, &Node{Capacity: 1e5}, &Node{Capacity: 1100}
	edge := func(size model.Bytes) *Edge {
		return &Edge{RecordSize: size, Buffers: Buffers{Pool: 100, Channel: 8.5}}
	}
	net := network([]*Node{source, middle, sink}, []Wiring{
		{0, 1, edge(model.KB), 1, 1, 1, 0},
		{0, 2, edge(10), 1, 1, 10, 0},
		{1, 2, edge(model.KB), 1, 1, 1, 0},
	})
	runFor(net, time.Minute)
	near(t, "the source's rate", source.Rate, 100)
	if next := net.NextChange() - net.now; next < time.Hour {
		t.Errorf("the rates hold for only %v", next)
	}
}

func TestABarrierAfterATrickleLeavesARecordToEachBuffer(t *testing.T) {
	net := join(1000, 1e-5)
	runFor(net, time.Second)
	net.Trigger(&Barrier{Aligns: true, Overtakes: true, MayOvertake: true})
	runFor(net, time.Second)
	net.Nodes[0].Arrival, net.Nodes[1].Capacity = 500, 0
	solveEveryNode(net)
	runFor(net, time.Second)
	if queue := net.Links[0].Queue; queue < 8 || queue > 8.5 {
		t.Errorf("8.5 buffers hold %v records", queue)
	}
}
