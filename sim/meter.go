package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim/internal/agenda"
)

// meter keeps the running totals from which a run's metrics come.
type meter struct {
	// lagLine is the total lag. Above threshold, the job is behind.
	lagLine
	peakLag, threshold model.Records
	behind             bool
	timeBehind         time.Duration
	crossing           agenda.Timer
	peakDelay          time.Duration
	// heldWatermark is the longest that an idle partition held one back, and heldUntil the last moment that one does.
	heldWatermark, heldUntil time.Duration

	restarts int
	giveUp   *Failure
	// rollback is negative until there has been a restore.
	rollback                          time.Duration
	replayed, lost, duplicated, wrong model.Records
	lastLoss, worstLoss               Loss

	checkpoints, checkpointsFailed, mostFailedInARow   int
	checkpointTime, longestCheckpoint, checkpointStall time.Duration
	uploaded                                           model.Bytes

	incidents
}

func (r *run) startMeter() {
	r.meter = meter{threshold: r.scenario.InputRate().Over(time.Second), rollback: -1}
	r.meter.crossing.Fire = r.measureLag
}

func (m *meter) noteRollback(window time.Duration) { m.rollback = max(m.rollback, window) }

func (m *meter) noteCheckpoint(cp *checkpoint) {
	m.checkpoints++
	m.checkpointTime += cp.Duration
	m.longestCheckpoint = max(m.longestCheckpoint, cp.Duration)
	m.uploaded += cp.Uploaded
	if m.checkpointStall += cp.Sync; cp.barrier.Aligns && !cp.barrier.MayOvertake {
		m.checkpointStall += cp.Alignment
	}
}

// measureLag closes the straight stretch of the lag curve that ends now, and opens the next.
func (r *run) measureLag() {
	m := &r.meter
	before := max(0, m.lagAt(r.Now))
	if m.behind {
		m.timeBehind += r.Now - m.asOf
	}
	rateBefore := m.lagRate
	total := &r.census.lags[1]
	m.lagLine = lagLine{r.Now, max(0, total.lagAt(r.Now)), total.lagRate}
	m.peakLag = max(m.peakLag, before, m.lag)
	m.behind = m.lag > m.threshold
	// The timer aims a little past the threshold, so that rounding cannot leave the lag on the same side.
	margin := m.threshold*1e-9 + 1e-6
	switch {
	case m.behind && m.lagRate < 0:
		r.Set(&m.crossing, r.Now+(-m.lagRate).TimeFor(m.lag-m.threshold+margin))
	case !m.behind && m.lagRate > 0:
		r.Set(&m.crossing, r.Now+m.lagRate.TimeFor(m.threshold-m.lag+margin))
	default:
		r.Stop(&m.crossing)
	}
	if m.open && !r.job.down && !m.behind && r.census.threatened == 0 {
		r.closeIncident(false)
	}
	if r.recorder != nil {
		r.recordLag(before, rateBefore)
	}
}
