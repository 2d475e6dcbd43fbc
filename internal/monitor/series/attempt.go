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
	steps       steps
	// deployed is when its metrics were registered, or [model.Never].
	deployed time.Duration
	// taskLabels and operatorLabels are what its series of those scopes share.
	taskLabels, operatorLabels func() labels.Labels
}

func (a *attempt) add(at time.Duration, sample *sim.TaskSample) {
	if last := len(a.steps.values) - 1; last >= 0 && steady(sample) && essence(sample) == essence(a.steps.values[last]) {
		return
	}
	a.steps.add(at, sample)
	if sample.State != sim.TaskAbsent {
		a.deployed = min(a.deployed, at)
	}
}

func (a *attempt) total(of total, t time.Duration) float64 {
	switch {
	case of == received && a.isSource(), of == sent && !a.hasConsumer:
		return 0
	case of == sent:
		of = recordsOut
	case of == received, of == recordsOut && a.isSource():
		// The source itself passes every record on. Selectivity is that of the operators chained to it.
		of = recordsIn
	}
	return a.steps.total(of, t)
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
	// Thousands of failover regions go through attempts with the same labels.
	type key struct{ operator, number, submission int }
	labelled := map[key]*attempt{}
	for i, a := range all {
		a.Name, a.Members, a.from = "task"+strconv.Itoa(i), len(a.subtasks), a.deployed
		a.describe = a.describeWindow
		a.identities = sync.OnceValue(func() []labels.Labels { return a.findIdentities(hosts) })
		k := key{a.operator, a.number, s.submissionAt(a.deployed)}
		if like := labelled[k]; like != nil {
			a.taskLabels, a.operatorLabels = like.taskLabels, like.operatorLabels
			continue
		}
		labelled[k] = a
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
		rest.steps = a.steps.clone()
		a.subtasks, rest.subtasks = divide(a.subtasks, named)
		for _, i := range rest.subtasks {
			current[i] = &rest
		}
		b.all = append(b.all, &rest)
	}
	return found
}

// divide makes new slices, so that a few subtasks do not keep the room of thousands.
func divide(subtasks []int, named sim.Subtasks) (in, out []int) {
	for _, i := range subtasks {
		if named.Has(i) {
			in = append(in, i)
		} else {
			out = append(out, i)
		}
	}
	return in, out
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
