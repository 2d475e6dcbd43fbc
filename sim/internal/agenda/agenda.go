// Package agenda is the simulator's clock and event queue.
package agenda

import "time"

// Timer is an event that can be set, moved and stopped any number of times without allocating.
type Timer struct {
	Fire func()
	// slot is the timer's place in the heap plus one, and 0 while it is not set.
	slot int
}

// Pending reports whether the timer is set.
func (t *Timer) Pending() bool { return t.slot != 0 }

type entry struct {
	at    time.Duration
	order uint64
	timer *Timer
}

func (e entry) before(other entry) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// Agenda fires timers in order of time and, at the same time, in the order in which they were set.
type Agenda struct {
	Now   time.Duration
	heap  []entry
	order uint64
	// vacant is true while the root is the timer that has just fired. What that sets is usually due soonest too, and
	// takes its place without moving any other.
	vacant bool
}

// Set makes t fire at the given time, or now if that has passed, in place of any earlier setting.
func (a *Agenda) Set(t *Timer, at time.Duration) {
	a.order++
	e := entry{max(at, a.Now), a.order, t}
	if !t.Pending() && a.vacant {
		t.slot, a.vacant = 1, false
	} else if !t.Pending() {
		a.heap = append(a.heap, e)
		t.slot = len(a.heap)
	}
	a.place(e, t.slot-1)
}

// At schedules an event that will not be moved.
func (a *Agenda) At(at time.Duration, fire func()) { a.Set(&Timer{Fire: fire}, at) }

// Stop unsets t, if it is set.
func (a *Agenda) Stop(t *Timer) {
	if t.Pending() {
		a.fill(t.slot - 1)
		t.slot = 0
	}
}

func (a *Agenda) fill(hole int) {
	last := len(a.heap) - 1
	moved := a.heap[last]
	if a.heap = a.heap[:last]; hole < last {
		a.place(moved, hole)
	}
}

// Step fires the next timer that is due before end. If there is none, it moves the clock to end and returns false.
func (a *Agenda) Step(end time.Duration) bool {
	if a.vacant {
		a.vacant = false
		a.fill(0)
	}
	if len(a.heap) == 0 || a.heap[0].at >= end {
		a.Now = end
		return false
	}
	next := a.heap[0]
	a.Now, a.vacant, next.timer.slot = next.at, true, 0
	next.timer.Fire()
	return true
}

// place puts e into the hole at index i, moving the hole up or down until the heap is in order.
func (a *Agenda) place(e entry, i int) {
	heap := a.heap
	for i > 0 && e.before(heap[(i-1)/2]) {
		heap[i] = heap[(i-1)/2]
		heap[i].timer.slot = i + 1
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(e) {
			break
		}
		heap[i] = heap[child]
		heap[i].timer.slot = i + 1
		i = child
	}
	heap[i] = e
	e.timer.slot = i + 1
}
