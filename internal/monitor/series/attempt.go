package series

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// attempt is one execution attempt of subtasks of one operator that went through the very same samples.
type attempt struct {
	Class
	store       *Store
	operator    int
	number      int
	generation  int
	subtasks    []int
	hasConsumer bool
	steps       timeline[step]
	// deployed is when its metrics were registered, or [model.Never].
	deployed time.Duration
	// taskLabels and operatorLabels are what its series of those scopes share.
	taskLabels, operatorLabels func() labels.Labels
}

// step is a sample, with the totals at its start.
type step struct {
	*sim.TaskSample
	totals [totalCount]float64
}

// total is a figure that adds up over an attempt.
type total int

const (
	recordsIn total = iota
	recordsOut
	// received and sent count only what crosses the network, as a task's metrics do.
	received
	sent
	idleSeconds
	backPressuredSeconds
	totalCount
)

func (s *step) rate(of total) float64 {
	if s.State != sim.TaskRunning {
		return 0
	}
	switch of {
	case recordsIn, received:
		return float64(s.In)
	case recordsOut, sent:
		return float64(s.Out)
	case idleSeconds:
		return max(0, 1-s.Busy-s.BackPressured)
	default:
		return s.BackPressured
	}
}

func (a *attempt) total(of total, t time.Duration) float64 {
	if of == received && a.isSource() || of == sent && !a.hasConsumer {
		return 0
	}
	if of == recordsOut && a.isSource() {
		// The source itself passes every record on. Selectivity is that of the operators chained to it.
		of = recordsIn
	}
	s, since := a.steps.at(t)
	return s.totals[of] + s.rate(of)*max(0, t-since).Seconds()
}

func (a *attempt) add(at time.Duration, sample *sim.TaskSample) {
	next := step{TaskSample: sample}
	if last := len(a.steps.times) - 1; last >= 0 {
		if steady(sample) && essence(sample) == essence(a.steps.values[last].TaskSample) {
			return
		}
		for of := range totalCount {
			next.totals[of] = a.total(of, at)
		}
	}
	a.steps.set(at, next)
	if sample.State != sim.TaskAbsent {
		a.deployed = min(a.deployed, at)
	}
}

// findAttempts starts with one attempt for each operator, and splits one whenever a sample names only some of its
// subtasks.
func (s *Store) findAttempts() []*attempt {
	b := attemptFinder{store: s, current: make([][]*attempt, len(s.scenario.Operators)), consumed: map[int]bool{}}
	for _, operator := range s.scenario.Operators {
		for _, input := range operator.Inputs {
			b.consumed[input.From] = true
		}
	}
	for i := range s.usual.tasks {
		b.apply(-Past, &s.usual.tasks[i])
	}
	for i := range s.trace.Tasks {
		b.apply(s.trace.Tasks[i].At, &s.trace.Tasks[i])
	}
	all := slices.DeleteFunc(b.all, func(a *attempt) bool { return a.deployed >= a.to })
	hosts := s.findHosts()
	for i, a := range all {
		a.Name, a.Members, a.from = "task"+strconv.Itoa(i), len(a.subtasks), a.deployed
		a.describe = a.describeWindow
		a.identities = sync.OnceValue(func() []labels.Labels { return a.findIdentities(hosts) })
		a.taskLabels = sync.OnceValue(func() labels.Labels { return a.findLabels(false) })
		a.operatorLabels = sync.OnceValue(func() labels.Labels { return a.findLabels(true) })
	}
	return all
}

type attemptFinder struct {
	store *Store
	all   []*attempt
	// current has each subtask's attempt, by operator.
	current  [][]*attempt
	named    []int
	consumed map[int]bool
}

func (b *attemptFinder) apply(at time.Duration, sample *sim.TaskSample) {
	current := b.current[sample.Operator]
	b.named = slices.AppendSeq(b.named[:0], sample.Subtasks.All())
	if len(b.named) == 0 {
		return
	}
	current = append(current, make([]*attempt, max(0, b.named[len(b.named)-1]+1-len(current)))...)
	b.current[sample.Operator] = current

	generation := b.store.generationAt(at)
	fresh := &attempt{
		to: model.Never, store: b.store, operator: sample.Operator, number: sample.Attempt,
		generation: generation, deployed: model.Never, hasConsumer: b.consumed[sample.Operator],
	}
	for _, old := range b.touched(current, sample.Subtasks) {
		// Tasks outlive their JobManager for a while, so a new generation begins for them only with a deployment.
		if old.number == sample.Attempt && (old.generation == generation || old.steps.value(at).State != sim.TaskAbsent) {
			old.add(at, sample)
			continue
		}
		old.to = at
		for _, subtask := range old.subtasks {
			current[subtask] = nil
		}
	}
	for _, subtask := range b.named {
		if current[subtask] == nil {
			current[subtask] = fresh
			fresh.subtasks = append(fresh.subtasks, subtask)
		}
	}
	if len(fresh.subtasks) > 0 {
		fresh.add(at, sample)
		b.all = append(b.all, fresh)
	}
}

// touched returns the attempts of the named subtasks, split so that they hold no others.
func (b *attemptFinder) touched(current []*attempt, named sim.Subtasks) []*attempt {
	var found []*attempt
	seen := map[*attempt]bool{nil: true}
	var last *attempt
	for _, subtask := range b.named {
		a := current[subtask]
		if a == last || seen[a] {
			continue
		}
		last, seen[a], found = a, true, append(found, a)
		if !slices.ContainsFunc(a.subtasks, func(i int) bool { return !named.Has(i) }) {
			continue
		}
		rest := *a
		rest.steps = timeline[step]{slices.Clone(a.steps.times), slices.Clone(a.steps.values)}
		rest.subtasks = slices.DeleteFunc(slices.Clone(a.subtasks), named.Has)
		a.subtasks = slices.DeleteFunc(a.subtasks, func(i int) bool { return !named.Has(i) })
		for _, i := range rest.subtasks {
			current[i] = &rest
		}
		b.all = append(b.all, &rest)
	}
	return found
}

func (a *attempt) vertexID() string { return id(a.store.scenario.Operators[a.operator].Name) }

func (a *attempt) findLabels(ofOperator bool) labels.Labels {
	name := vertexName(&a.store.scenario.Operators[a.operator])
	pairs := append(a.store.jobLabels(a.store.submissionAt(a.deployed)),
		"task_id", a.vertexID(), "task_name", name, "task_attempt_num", strconv.Itoa(a.number))
	if ofOperator {
		pairs = append(pairs, "operator_id", a.vertexID(), "operator_name", name)
	}
	return a.store.shared(pairs...)
}

func (a *attempt) findIdentities(hosts hosts) []labels.Labels {
	prefix := id("graph", strconv.Itoa(a.generation)) + "_" + a.vertexID() + "_"
	identities := make([]labels.Labels, len(a.subtasks))
	for i, subtask := range a.subtasks {
		index := strconv.Itoa(subtask)
		identities[i] = labels.FromStrings(append(taskManagerIdentity(hosts.runs(subtask, a.deployed)),
			"subtask_index", index, "task_attempt_id", prefix+index+"_"+strconv.Itoa(a.number))...)
	}
	return identities
}
