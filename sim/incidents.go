package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
)

// incidents follows the open incident, and sums up the closed ones.
type incidents struct {
	open    bool
	current Incident
	// restartsBefore is the run's count of restarts when it opened.
	restartsBefore int
	phase          Phase
	phaseSince     time.Duration
	// relapses is the failures in it that came at a later time than the one before, and longestGap the most time
	// between two of them. lagAtFailure and checkpointsAtFailure are from the last two.
	relapses             int
	longestGap           time.Duration
	lagAtFailure         [2]model.Records
	checkpointsAtFailure [2]int

	count                        int
	worst                        Incident
	lastEnd                      time.Duration
	worstDowntime, totalDowntime time.Duration
}

// noteFailure opens an incident, or adds to the open one.
func (r *run) noteFailure(f Failure) {
	m := &r.meter
	if !m.open {
		// A TaskManager's silence that leads to a restart is where the trouble began, however much later it was noticed.
		start := r.Now
		for _, tm := range r.cluster.troubled {
			if tm.fault == f.Fault || tm.wakesAt >= model.Never {
				start = min(start, max(tm.since, m.lastEnd))
			}
		}
		m.open, m.current, m.relapses, m.longestGap = true, Incident{Start: start, First: f, Last: f}, 0, 0
		m.phase, m.phaseSince = Detection, start
	}
	if gap := f.At - m.current.Last.At; gap > 0 {
		m.relapses++
		m.longestGap = max(m.longestGap, gap)
		m.lagAtFailure[0], m.checkpointsAtFailure[0] = m.lagAtFailure[1], m.checkpointsAtFailure[1]
	}
	m.lagAtFailure[1], m.checkpointsAtFailure[1] = m.lagAt(r.Now), m.checkpoints
	if m.phase == CatchUp {
		m.phase = Relapse
	}
	m.current.Last = f
	r.recordFailure(f)
}

func (r *run) enterPhase(phase Phase) {
	m := &r.meter
	if m.open && phase != m.phase {
		m.current.Phases[m.phase] += r.Now - m.phaseSince
		m.phase, m.phaseSince = phase, r.Now
		if phase == CatchUp {
			m.current.Running = r.Now
		}
	}
	r.recordJob(phase)
}

func (r *run) closeIncident(cutShort bool) {
	m := &r.meter
	incident := &m.current
	incident.Phases[m.phase] += r.Now - m.phaseSince
	incident.End, incident.CutShort, incident.Restarts = r.Now, cutShort, m.restarts-m.restartsBefore
	if r.job.down {
		incident.Running = r.Now
	}
	downtime := incident.Running - incident.Start
	m.worstDowntime, m.totalDowntime = max(m.worstDowntime, downtime), m.totalDowntime+downtime
	if m.count == 0 || incident.End-incident.Start > m.worst.End-m.worst.Start {
		m.worst = *incident
	}
	m.count++
	m.open, m.lastEnd, m.restartsBefore = false, r.Now, m.restarts
	if r.recorder != nil {
		r.recorder.Incidents = append(r.recorder.Incidents, *incident)
	}
}
