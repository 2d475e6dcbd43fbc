package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/agenda"
)

// occurrence is one happening of a fault, with everything about it drawn.
type occurrence struct {
	index                int
	length               time.Duration
	subtask, taskManager int
}

// effect is an occurrence that has begun.
type effect struct {
	FaultSpan
	fault     *model.Fault
	behaviour *behaviour
	// records is the fault's own tally: what was handled wrongly, or the position of a bad record.
	records model.Records
	// generation is that of the job when it began.
	generation int
}

func (e *effect) hitsOperator(op int) bool {
	return e.fault.Operator == model.All || e.fault.Operator == op
}

// singlesOut reports whether the fault treats one subtask differently from the others.
func (e *effect) singlesOut() bool {
	return e.behaviour.onTask != nil && e.fault.Operator != model.All && e.Subtask != model.All
}

// subtask returns the target, which wraps around if the job has been scaled down.
func (e *effect) subtask(p *plan) int { return e.Subtask % p.Parallelism[e.fault.Operator] }

func (e *effect) hits(p *plan, c *cohort) bool {
	return e.hitsOperator(c.op) && (!e.singlesOut() || c.count == 1 && c.first == e.subtask(p))
}

func (r *run) scheduleFaults() {
	seen := map[string]int{}
	for index := range r.scenario.Faults {
		fault := &r.scenario.Faults[index]
		// The stream is named for what the fault is, not for its place in the list, so that others can come and go.
		name := fault.Name
		if name == "" {
			name = string(fault.Kind)
			if fault.Operator >= 0 {
				name += " " + r.scenario.Operators[fault.Operator].Name
			}
		}
		seen[name]++
		r.scheduleFault(index, r.stream(fmt.Sprint("fault ", name, " ", seen[name])))
	}
}

func (r *run) scheduleFault(index int, random *rand.Rand) {
	fault := &r.scenario.Faults[index]
	gap := func() time.Duration { return max(1, model.Seconds(random.ExpFloat64()*fault.MTBF.Seconds())) }
	timer := &agenda.Timer{}
	timer.Fire = func() {
		if fault.MTBF > 0 {
			r.Set(timer, r.Now+gap())
		} else if fault.Every > 0 {
			r.Set(timer, r.Now+fault.Every)
		}
		for range max(fault.Burst, 1) {
			o := r.draw(index, random)
			if fault.Spread > 0 {
				r.At(r.Now+within(random, fault.Spread), func() { r.occur(o) })
			} else {
				r.occur(o)
			}
		}
	}
	if fault.MTBF > 0 {
		r.Set(timer, fault.At+gap())
	} else {
		r.Set(timer, fault.At)
	}
}

// draw takes the same count of random numbers whatever the job's size, so that variants stay paired.
func (r *run) draw(index int, random *rand.Rand) occurrence {
	fault := &r.scenario.Faults[index]
	o := occurrence{index, fault.Duration.Quantile(random.Float64()), fault.Subtask, fault.TaskManager}
	place := random.Float64()
	if o.subtask == model.Random && fault.Operator >= 0 {
		o.subtask = int(place * float64(r.plan.Parallelism[fault.Operator]))
	}
	if o.taskManager == model.Random {
		o.taskManager = int(place * float64(len(r.cluster.hosts)+len(r.cluster.spares)))
	}
	return o
}

func (r *run) occur(o occurrence) {
	if r.scenario.Faults[o.index].After == "" {
		r.strike(o)
	} else {
		r.waiting = append(r.waiting, o)
	}
}

// reach releases the faults that wait for this moment.
func (r *run) reach(moment model.Moment) {
	if len(r.waiting) == 0 {
		return
	}
	r.waiting = slices.DeleteFunc(r.waiting, func(o occurrence) bool {
		fault := &r.scenario.Faults[o.index]
		if fault.After == moment {
			r.At(r.Now+fault.Delay, func() { r.strike(o) })
		}
		return fault.After == moment
	})
}

// strike begins a fault, unless the run is only being seen out.
func (r *run) strike(o occurrence) {
	if r.Now < r.scenario.Duration {
		r.begin(o)
	}
}

func (r *run) begin(o occurrence) {
	fault := &r.scenario.Faults[o.index]
	e := &effect{fault: fault, behaviour: behaviourOf(fault), generation: r.job.generation}
	e.FaultSpan = FaultSpan{o.index, fault.Kind, r.Now, r.Now, o.subtask, o.taskManager}
	if !e.behaviour.instant {
		e.End = min(r.Now+o.length, model.Never)
	}
	if r.recorder != nil {
		r.recorder.Faults = append(r.recorder.Faults, e.FaultSpan)
	}
	if e.behaviour.lasts {
		r.touchAll()
		r.effects = append(r.effects, e)
		if e.singlesOut() {
			r.refineLive()
		}
		if e.End < model.Never {
			r.At(e.End, func() { r.end(e) })
		}
	}
	if e.behaviour.begin != nil {
		e.behaviour.begin(r, e)
	}
}

func (r *run) end(e *effect) {
	at := slices.Index(r.effects, e)
	if at < 0 {
		return
	}
	r.touchAll()
	r.effects = slices.Delete(r.effects, at, at+1)
	if e.behaviour.end != nil {
		e.behaviour.end(r, e)
	}
	r.tidyWithoutCheckpoints()
}

// blame returns the newest fault that is going on and may be what holds checkpoints up.
func (r *run) blame() FaultSpan {
	if troubled := r.cluster.troubled; len(troubled) > 0 {
		return troubled[len(troubled)-1].fault
	}
	for _, e := range slices.Backward(r.effects) {
		if e.behaviour.hinders {
			return e.FaultSpan
		}
	}
	return FaultSpan{}
}
