// Package layout works out the shape of a deployed job: which subtasks are wired together, which fail together, and
// which are so alike that one can stand for all.
package layout

import (
	"math/bits"

	"github.com/bits-and-blooms/bitset"

	"github.com/flinksim/flinksim/model"
)

// Set is a set of subtask indices, slots or regions. A set is never changed once it has been handed on.
type Set = *bitset.BitSet

// Span returns the set from, from+1, ..., to-1.
func Span(from, to int) Set { return bitset.New(uint(to)).FlipRange(uint(from), uint(to)) }

// First returns the lowest member of a set that is not empty.
func First(s Set) int {
	i, _ := s.NextSet(0)
	return int(i)
}

// Edge is one input of an operator.
type Edge struct {
	model.Input
	To int
}

// Layout is a job graph at one parallelism.
type Layout struct {
	Operators   []model.Operator
	Parallelism []int
	// Edges are in order of consumer.
	Edges []Edge
	// Classes is the coarsest partition in which subtasks get equal input and hold equal state.
	Classes Partition
	Regions

	// pointwise lists each operator's forward and rescale edges, in either direction.
	pointwise    [][]Edge
	keyGroups    []int
	slotsPerHost int
}

// New lays out the operators at the given parallelism.
func New(operators []model.Operator, parallelism []int, flink *model.Settings) *Layout {
	l := &Layout{
		Operators: operators, Parallelism: parallelism, slotsPerHost: flink.SlotsPerTaskManager,
		pointwise: make([][]Edge, len(operators)), keyGroups: make([]int, len(operators)),
	}
	for op := range operators {
		l.keyGroups[op] = max(keyGroups(operators[op].Parallelism, flink.MaxParallelism), parallelism[op])
		l.Classes = append(l.Classes, []Set{Span(0, parallelism[op])})
		for _, input := range operators[op].Inputs {
			if input.Partitioning == model.Forward && parallelism[input.From] != parallelism[op] {
				// After a rescale of one end, Flink picks this for an edge with no explicit partitioner.
				input.Partitioning = model.Rebalance
			}
			e := Edge{input, op}
			l.Edges = append(l.Edges, e)
			if e.Partitioning.Pointwise() {
				l.pointwise[e.From] = append(l.pointwise[e.From], e)
				l.pointwise[op] = append(l.pointwise[op], e)
			}
		}
	}
	l.classify()
	l.findRegions()
	return l
}

// keyGroups follows KeyGroupRangeAssignment.computeDefaultMaxParallelism.
func keyGroups(parallelism, configured int) int {
	if configured > 0 {
		return configured
	}
	return min(max(1<<bits.Len(uint(parallelism+parallelism/2-1)), 128), 1<<15)
}

func (l *Layout) classify() {
	for op := range l.Operators {
		if l.skewed(op) {
			l.IsolateOne(l.Classes, op, 0)
		}
		if l.keyed(op) {
			l.isolateUnlikeFirst(op, func(i int) int { return l.keyGroupsOf(op, i) })
		}
	}
	for _, e := range l.Edges {
		if e.Partitioning == model.Rescale {
			narrow := l.narrowEnd(e)
			l.isolateUnlikeFirst(narrow, func(i int) int { from, to := l.partners(e, narrow, i); return to - from })
		}
	}
}

// isolateUnlikeFirst splits an operator by a count that takes at most two values.
func (l *Layout) isolateUnlikeFirst(op int, count func(subtask int) int) {
	unlike := bitset.New(uint(l.Parallelism[op]))
	first := count(0)
	for i := range l.Parallelism[op] {
		unlike.SetTo(uint(i), count(i) != first)
	}
	l.Isolate(l.Classes, op, unlike)
}

func (l *Layout) skewed(op int) bool { return l.Operators[op].HotShare > 0 && l.Parallelism[op] > 1 }

func (l *Layout) keyed(op int) bool {
	for _, input := range l.Operators[op].Inputs {
		if input.Partitioning == model.Hash {
			return true
		}
	}
	return false
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// keyGroupsOf follows KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex.
func (l *Layout) keyGroupsOf(op, subtask int) int {
	groups, p := l.keyGroups[op], l.Parallelism[op]
	return ceilDiv((subtask+1)*groups, p) - ceilDiv(subtask*groups, p)
}

// KeyShare returns a subtask's share of its operator's keys.
func (l *Layout) KeyShare(op, subtask int) float64 {
	if !l.keyed(op) {
		return 1 / float64(l.Parallelism[op])
	}
	return float64(l.keyGroupsOf(op, subtask)) / float64(l.keyGroups[op])
}

// InputShare returns a subtask's share of a source's log, or of an all-to-all edge with the given partitioning.
func (l *Layout) InputShare(op, subtask int, by model.Partitioning) float64 {
	hot := l.Operators[op].HotShare
	switch {
	case by == model.Broadcast:
		return 1
	case l.skewed(op) && subtask == 0:
		return hot
	case l.skewed(op):
		return (1 - hot) / float64(l.Parallelism[op]-1)
	case by == model.Hash:
		return l.KeyShare(op, subtask)
	}
	return 1 / float64(l.Parallelism[op])
}
