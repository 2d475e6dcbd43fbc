package flow

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/flinksim/flinksim/model"
)

// randomNetwork returns two sources and up to ten nodes that each read from one or two earlier ones.
func randomNetwork(random *rand.Rand) *Network {
	var nodes []*Node
	var wirings []Wiring
	for i := range 3 + random.IntN(10) {
		nodes = append(nodes, &Node{Capacity: model.Rate(200 + 2000*random.Float64()), Alarm: NoAlarm})
		if i < 2 {
			nodes[i].Arrival = model.Rate(300 * random.Float64())
			continue
		}
		for _, from := range random.Perm(i)[:1+random.IntN(2)] {
			edge := &Edge{RecordSize: model.KB, Buffers: BuffersFor(settings, 4, 4, 0.5, false)}
			wirings = append(wirings, Wiring{from, i, edge, 4, 4, 0.25, 0.5})
		}
	}
	return network(nodes, wirings)
}

// play stalls nodes and sends barriers at random. It returns when each barrier passed each node, and how far each got.
func play(seed uint64, beforeSolving func(*Network)) (figures []float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	net := randomNetwork(random)
	for range 6 {
		net.WakeAll()
		stalled, end := net.Nodes[random.IntN(len(net.Nodes))], net.now+model.Seconds(20*random.Float64())
		capacity, passed := stalled.Capacity, make([]float64, len(net.Nodes))
		stalled.Capacity *= model.Rate(random.Float64() / 10)
		net.Trigger(&Barrier{Aligns: true})
		for ; net.now < end; net.Advance(min(net.NextChange(), end)) {
			beforeSolving(net)
			for _, p := range net.PassBarriers(nil) {
				passed[p.Node] = net.now.Seconds()
			}
			net.Solve()
		}
		net.WakeAll()
		stalled.Capacity, figures = capacity, append(figures, passed...)
	}
	for _, n := range net.Nodes {
		figures = append(figures, float64(n.Done))
	}
	return figures
}

func solveEveryNode(net *Network) {
	net.unsettle()
	net.backward.ClearAll().FlipRange(0, uint(len(net.Nodes)))
	net.forward.ClearAll().FlipRange(0, uint(len(net.Nodes)))
}

func differenceFromFullSolutions(seed uint64) string {
	want := play(seed, solveEveryNode)
	for i, got := range play(seed, func(*Network) {}) {
		if math.Abs(got-want[i]) > 1e-6*(1+want[i]) {
			return fmt.Sprintf("figure %d of %d is %v, want %v", i, len(want), got, want[i])
		}
	}
	return ""
}

func TestSleepingNodesChangeNoResult(t *testing.T) {
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests = 500
	properties := gopter.NewProperties(parameters)
	properties.Property(t.Name(), prop.ForAllNoShrink(differenceFromFullSolutions, gen.UInt64Range(0, 1<<40)))
	properties.TestingRun(t)
	// Two channels that fill a nanosecond apart, and a barrier behind a queue that is only rounding.
	for _, seed := range []uint64{8816, 19534} {
		if wrong := differenceFromFullSolutions(seed); wrong != "" {
			t.Errorf("network %d: %s", seed, wrong)
		}
	}
}

func TestAQueueThatFillsWakesOnlyItsNeighbours(t *testing.T) {
	nodes := []*Node{{Capacity: 1000, Arrival: 300, Alarm: NoAlarm}}
	var wirings []Wiring
	for i := range 50 {
		nodes = append(nodes, &Node{Capacity: 1000, Alarm: NoAlarm})
		wirings = append(wirings, Wiring{i, i + 1, &Edge{RecordSize: model.KB, Buffers: Buffers{Pool: 100, Channel: 8.5}}, 1, 1, 1, 0})
	}
	nodes[50].Capacity = 100
	net := network(nodes, wirings)
	net.Solve()
	for next := net.NextChange(); next < time.Hour; next = net.NextChange() {
		net.Advance(next)
		if net.Solve(); len(net.awake) > 3 {
			t.Fatalf("%d nodes are awake at %v", len(net.awake), next)
		}
	}
	near(t, "the source's rate", nodes[0].Rate, 100)
}
