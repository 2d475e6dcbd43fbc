package sim

import (
	"slices"

	"github.com/flinksim/flinksim/model"
)

// finish closes the books at the end of the run.
func (r *run) finish() Result {
	m := &r.meter
	r.touchAll()
	r.measureLag()
	trend := r.trend()
	cutShort, endsDown := m.open, m.open && (r.job.down || trend == RestartLoop)
	if m.open {
		r.closeIncident(true)
	}
	r.recordEnd()
	for _, g := range r.groups {
		r.countUnreadable(g)
		for _, c := range g.cohorts {
			if c.operator.Sink != nil {
				r.withdrawRepeats(c)
			}
			if c.operator.Transactional() {
				r.closeTransactions(c)
			}
		}
	}
	for _, e := range r.effects {
		if e.Kind == model.SilentOutage {
			r.countSwallowed(e)
		}
	}

	result := Result{Run: r.number, Verdict: r.verdict(trend), Incidents: m.count, Worst: m.worst, GiveUp: m.giveUp}
	result.HeldWatermark = m.heldWatermark
	if cutShort {
		result.Open = new(m.current)
	}
	if m.lost > 0 {
		loss := m.worstLoss
		result.WorstLoss = &loss
	}
	if r.recorder != nil {
		result.Trace = &r.recorder.Trace
	}
	for _, g := range r.groups {
		r.discard(g.fabric)
	}
	m.fill(&result.Metrics)
	hopeless := endsDown || trend == NeverCatchesUp
	climbing := hopeless || m.behind && m.lagRate > 0 && m.lag >= m.peakLag
	for metric, open := range [...]bool{
		model.Downtime: endsDown, model.TotalDowntime: endsDown, model.RecoveryTime: cutShort,
		model.TimeBehind: cutShort || m.behind, model.PeakLag: climbing, model.PeakDelay: climbing || m.heldUntil >= r.Now,
		model.LostRecords: hopeless && trend != StillRecovering && r.canLoseInput(),
	} {
		result.Metrics[metric].CutShort = open
	}
	return result
}

// canLoseInput reports whether a job that stays down or behind is going to lose records.
func (r *run) canLoseInput() bool {
	return slices.ContainsFunc(r.logs, func(l *sourceLog) bool { return l != nil && (!l.Replayable || l.Retention < model.Never) })
}

func (m *meter) fill(metrics *[model.MetricCount]Value) {
	set := func(metric model.Metric, value float64) { metrics[metric] = Value{Value: value, Present: true} }
	set(model.GaveUp, 0)
	set(model.Restarts, float64(m.restarts))
	set(model.TotalDowntime, m.totalDowntime.Seconds())
	set(model.ReplayedRecords, float64(m.replayed))
	set(model.LostRecords, float64(m.lost))
	set(model.DuplicateRecords, float64(m.duplicated))
	set(model.WrongRecords, float64(m.wrong))
	set(model.PeakLag, float64(m.peakLag))
	set(model.TimeBehind, m.timeBehind.Seconds())
	set(model.PeakDelay, m.peakDelay.Seconds())
	set(model.CheckpointsCompleted, float64(m.checkpoints))
	set(model.CheckpointsFailed, float64(m.checkpointsFailed))
	set(model.CheckpointStall, m.checkpointStall.Seconds())
	if m.giveUp != nil {
		set(model.GaveUp, 1)
		set(model.GaveUpAt, m.giveUp.At.Seconds())
	}
	if m.count > 0 {
		set(model.Downtime, m.worstDowntime.Seconds())
		set(model.RecoveryTime, (m.worst.End - m.worst.Start).Seconds())
	}
	if m.rollback >= 0 {
		set(model.RollbackWindow, m.rollback.Seconds())
	}
	if n := float64(m.checkpoints); n > 0 {
		set(model.CheckpointDuration, m.checkpointTime.Seconds()/n)
		set(model.CheckpointDurationMax, m.longestCheckpoint.Seconds())
		set(model.CheckpointSize, float64(m.uploaded)/n)
	}
}
