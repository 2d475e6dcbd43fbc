package series

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

// hosts has, for each part of the job, the TaskManager that runs it.
type hosts struct {
	slotsEach int
	changes   map[int]*timeline[int]
}

func (s *Store) findHosts() hosts {
	h := hosts{s.scenario.Flink.SlotsPerTaskManager, map[int]*timeline[int]{}}
	for _, sample := range s.trace.TaskManagers {
		if sample.Host < 0 || sample.State == sim.TaskManagerDead {
			continue
		}
		if h.changes[sample.Host] == nil {
			h.changes[sample.Host] = &timeline[int]{[]time.Duration{-Past}, []int{sample.Host}}
		}
		h.changes[sample.Host].set(sample.At, sample.ID)
	}
	return h
}

// runs returns the id of the TaskManager that has a subtask's slot.
func (h hosts) runs(subtask int, t time.Duration) int {
	host := subtask / h.slotsEach
	if changes := h.changes[host]; changes != nil {
		return changes.value(t)
	}
	return host
}

// exited reports whether all processes have ended with the job.
func (s *Store) exited(t time.Duration) bool {
	return s.options.ClusterExits && t >= 0 && ended(s.jobAt(t).State)
}

// up is Prometheus's own metric of a target. Kubernetes stops listing a process that has ended.
func (s *Store) up(answers, exists bool) float64 {
	if !exists && s.scenario.Cluster.Kind == model.Kubernetes {
		return gone
	}
	return flag(answers)
}

// jobManager is the JobManager's own scope, whichever process fills the role.
type jobManager struct {
	Class
	store  *Store
	labels labels.Labels
	pool   timeline[pool]
}

// pool is the TaskManagers that the ResourceManager counts, and the slots of theirs that the job would hold.
type pool struct{ registered, held int }

func (s *Store) findJobManagers() []*jobManager {
	m := &jobManager{Name: "jobmanager", Members: 1, from: -Past, to: model.Never, identities: jobManagerIdentity, store: s, labels: s.shared()}
	each := s.scenario.Flink.SlotsPerTaskManager
	now := pool{s.scenario.Cluster.TaskManagers, 0}
	// Held slots are counted in whole TaskManagers here, and cut to the job's need when they are read.
	counted := map[int]pool{}
	for id := range now.registered {
		counted[id] = pool{1, each * int(flag(id*each < s.scenario.Slots()))}
		now.held += counted[id].held
	}
	m.pool.set(-Past, now)
	for _, sample := range s.trace.TaskManagers {
		was, is := counted[sample.ID], pool{}
		if sample.Registered {
			is = pool{1, each * int(flag(sample.Host >= 0))}
		}
		counted[sample.ID] = is
		now = pool{now.registered + is.registered - was.registered, now.held + is.held - was.held}
		m.pool.set(sample.At, now)
	}
	return []*jobManager{m}
}

func (m *jobManager) scraped(t time.Duration) bool {
	return t < 0 || m.store.jobAt(t).State != sim.JobGone && !m.store.exited(t)
}

func (m *jobManager) hasJob(t time.Duration) bool { return t < 0 || !ended(m.store.jobAt(t).State) }

func (m *jobManager) slots(t time.Duration) float64 {
	return float64(m.pool.value(t).registered * m.store.scenario.Flink.SlotsPerTaskManager)
}

func (m *jobManager) freeSlots(t time.Duration) float64 {
	if !m.hasJob(t) {
		return m.slots(t)
	}
	return m.slots(t) - float64(min(m.pool.value(t).held, m.store.need().value(t)))
}

// findNeed follows the slots that the job runs on, which a rescale changes.
func (s *Store) findNeed() *timeline[int] {
	need := &timeline[int]{[]time.Duration{-Past}, []int{s.scenario.Slots()}}
	parallelism := make([]int, len(s.scenario.Operators))
	for i, operator := range s.scenario.Operators {
		parallelism[i] = operator.Parallelism
	}
	for i := range s.trace.Tasks {
		if sample := &s.trace.Tasks[i]; sample.Parallelism != parallelism[sample.Operator] {
			parallelism[sample.Operator] = sample.Parallelism
			need.set(sample.At, slices.Max(parallelism))
		}
	}
	return need
}

// process is one TaskManager, or all those to which nothing ever happens.
type process struct {
	Class
	store  *Store
	labels labels.Labels
	ids    []int
	states timeline[processState]
}

// processState has the pauses that had ended by its start.
type processState struct {
	state  sim.TaskManagerState
	pauses int
	paused time.Duration
}

func (s *Store) findProcesses() []*process {
	shared := s.shared()
	start := func(at time.Duration, ids ...int) *process {
		p := &process{from: at, to: model.Never, store: s, labels: shared, ids: ids}
		p.states.set(at, processState{})
		return p
	}
	byID := map[int]*process{}
	for _, sample := range s.trace.TaskManagers {
		p := byID[sample.ID]
		if p == nil && sample.ID < s.scenario.Cluster.TaskManagers {
			p = start(-Past, sample.ID)
		} else if p == nil {
			p = start(sample.At, sample.ID)
		}
		byID[sample.ID] = p
		p.change(sample)
	}
	// A rule can join a heap's series to others of its process only if both have the same class.
	untouched, ownHeaps := start(-Past), modelsHeap(s.scenario)
	for id := range s.scenario.Cluster.TaskManagers {
		if p := byID[id]; p == nil && ownHeaps {
			byID[id] = start(-Past, id)
		} else if !ownHeaps && (p == nil || len(p.states.times) == 1) {
			untouched.ids = append(untouched.ids, id)
			delete(byID, id)
		}
	}
	all := slices.SortedFunc(maps.Values(byID), func(a, b *process) int { return cmp.Compare(a.ids[0], b.ids[0]) })
	if len(untouched.ids) > 0 {
		all = append(all, untouched)
	}
	s.endReplaced(all)
	for i, p := range all {
		p.Name, p.Members = "process"+strconv.Itoa(i), len(p.ids)
		p.identities, p.describe = sync.OnceValue(p.findIdentities), p.describeWindow
	}
	return all
}

// endReplaced ends each dead process's series, in order of death, when a new process takes its address.
func (s *Store) endReplaced(all []*process) {
	var dead []*process
	var starts []time.Duration
	for _, p := range all {
		if p.states.value(model.Never).state == sim.TaskManagerDead {
			dead = append(dead, p)
		}
		if p.from > -Past {
			starts = append(starts, p.from)
		}
	}
	died := func(p *process) time.Duration { return p.states.times[len(p.states.times)-1] }
	slices.SortFunc(dead, func(a, b *process) int { return cmp.Compare(died(a), died(b)) })
	slices.Sort(starts)
	for i := range min(len(dead), len(starts)) {
		dead[i].to = max(starts[i], died(dead[i]))
	}
}

func (p *process) findIdentities() []labels.Labels {
	identities := make([]labels.Labels, len(p.ids))
	for i, id := range p.ids {
		identities[i] = labels.FromStrings(taskManagerIdentity(id)...)
	}
	return identities
}

func (p *process) change(sample sim.TaskManagerSample) {
	was, since := p.states.at(sample.At)
	if was.state == sample.State {
		return
	}
	next := processState{sample.State, was.pauses, was.paused}
	if was.state == sim.TaskManagerFrozen {
		next.pauses, next.paused = next.pauses+1, next.paused+sample.At-since
	}
	p.states.set(sample.At, next)
}

func (p *process) scraped(t time.Duration) bool {
	return p.states.value(t).state == sim.TaskManagerUp && !p.store.exited(t)
}

func (p *process) up(t time.Duration) float64 {
	return p.store.up(p.scraped(t), p.states.value(t).state != sim.TaskManagerDead && !p.store.exited(t))
}

func (p *process) pauses(t time.Duration) float64 { return float64(p.states.value(t).pauses) }

func (p *process) pausedMillis(t time.Duration) float64 { return millis(p.states.value(t).paused) }
