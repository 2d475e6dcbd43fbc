package layout

import (
	"slices"
	"testing"

	"github.com/flinksim/flinksim/model"
)

func pair(p, q int, by model.Partitioning, maxParallelism int) *Layout {
	operators := []model.Operator{{Parallelism: p}, {Parallelism: q, Inputs: []model.Input{{Partitioning: by}}}}
	return New(operators, []int{p, q}, &model.Settings{MaxParallelism: maxParallelism, SlotsPerTaskManager: 2})
}

func sizes(sets []Set) (counts []int) {
	for _, s := range sets {
		counts = append(counts, int(s.Count()))
	}
	slices.Sort(counts)
	return counts
}

// RestartPipelinedRegionFailoverStrategy: a region is a connected component of the subtasks.
func TestRegions(t *testing.T) {
	for _, c := range []struct {
		p, q int
		by   model.Partitioning
		want int
	}{
		{4, 4, model.Forward, 4}, {6, 2, model.Rescale, 2}, {3, 7, model.Rescale, 3},
		{4, 4, model.Hash, 1}, {4, 2, model.Rebalance, 1}, {1, 5, model.Broadcast, 1},
	} {
		if got := pair(c.p, c.q, c.by, 0).RegionCount; got != c.want {
			t.Errorf("%s from %d to %d: %d regions, want %d", c.by, c.p, c.q, got, c.want)
		}
	}
}

// VertexInputInfoComputationUtils rounds down on the way in, and up on the way out.
func TestRescaleWiring(t *testing.T) {
	in, out := pair(5, 2, model.Rescale, 0), pair(2, 5, model.Rescale, 0)
	for subtask := range 5 {
		if got, want := in.RegionOf(0, subtask), []int{0, 0, 1, 1, 1}[subtask]; got != want {
			t.Errorf("producer %d of 5 feeds consumer %d of 2, want %d", subtask, got, want)
		}
		if got, want := out.RegionOf(1, subtask), []int{0, 0, 0, 1, 1}[subtask]; got != want {
			t.Errorf("consumer %d of 5 reads producer %d of 2, want %d", subtask, got, want)
		}
	}
}

func TestBothEndsOfARescaleEdgeAgreeOnItsChannels(t *testing.T) {
	for p := 1; p <= 12; p++ {
		for q := 1; q <= 12; q++ {
			l, channels := pair(p, q, model.Rescale, 0), 0
			for sender := range p {
				for receiver, to := l.partners(l.Edges[0], 0, sender); receiver < to; receiver++ {
					channels += l.ChannelsInto(l.Edges[0], Span(sender, sender+1), receiver)
				}
			}
			if all := l.Channels(l.Edges[0], Span(0, p), Span(0, q)); channels != max(p, q) || all != channels {
				t.Errorf("from %d to %d: the senders know %d of the receivers' %d channels", p, q, channels, all)
			}
		}
	}
}

func TestDefaultMaxParallelism(t *testing.T) {
	for parallelism, want := range map[int]int{1: 128, 85: 128, 86: 256, 128: 256, 171: 256, 172: 512, 30000: 32768} {
		if got := keyGroups(parallelism, 0); got != want {
			t.Errorf("parallelism %d has %d key groups, want %d", parallelism, got, want)
		}
	}
}

func TestUnevenKeyGroupsSplitAnOperator(t *testing.T) {
	l := pair(1, 120, model.Hash, 256)
	if got := sizes(l.Classes[1]); !slices.Equal(got, []int{16, 104}) {
		t.Errorf("classes of %v, want 16 and 104", got)
	}
	if got := l.InputShare(1, 0, model.Hash); got != 3.0/256 {
		t.Errorf("subtask 0 gets %v, want 3 key groups of 256", got)
	}
}

func TestIsolatingCarriesOverPointwiseEdgesOnly(t *testing.T) {
	for by, want := range map[model.Partitioning][]int{model.Rescale: {2, 6}, model.Rebalance: {8}} {
		l := pair(8, 4, by, 0)
		l.Isolate(l.Classes, 1, Span(2, 3))
		if got := sizes(l.Classes[0]); !slices.Equal(got, want) {
			t.Errorf("%s: the producers are in sets of %v, want %v", by, got, want)
		}
	}
}

func TestReceiversWithDifferentNumbersOfAffectedSendersStandApart(t *testing.T) {
	l := pair(9, 3, model.Rescale, 0)
	l.Isolate(l.Classes, 0, Span(2, 5))
	if got := sizes(l.Classes[1]); !slices.Equal(got, []int{1, 1, 1}) {
		t.Errorf("receivers with 1, 2 and 0 affected senders are in sets of %v", got)
	}
}

func TestChannelsWithinATaskManagerAreLocal(t *testing.T) {
	for by, want := range map[model.Partitioning]float64{model.Hash: 0.75, model.Forward: 0} {
		l := pair(8, 8, by, 0)
		if _, _, remote := l.Fan(l.Edges[0]); remote != want {
			t.Errorf("%s: %v of the channels are remote, want %v", by, remote, want)
		}
	}
}
