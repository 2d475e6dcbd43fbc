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

// frontier returns the arrival time of the oldest input that a group has not finished with.
func (r *run) frontier(g *group) time.Duration {
	frontier := r.Now
	for _, c := range g.cohorts {
		c.oldest = r.Now
		if c.isSource() && c.LagAt(r.Now) > 0 {
			c.oldest = r.arrivalOf(c, c.positionAt(r.Now))
		}
		inputs := c.Inputs()
		for i := range inputs {
			l := &inputs[i]
			sender := g.cohorts[l.Sender]
			oldest := sender.oldest
			if usual, queue := float64(sender.usual)*l.Share, l.QueueAt(r.Now); queue > 0 && usual > 0 {
				oldest -= time.Duration(min(float64(queue)/usual*1e9, float64(model.Never)))
			}
			c.oldest = min(c.oldest, max(oldest, -model.Never))
		}
		frontier = min(frontier, c.oldest)
	}
	return frontier
}

// measureDelay follows the age of the oldest record that the sinks have not written, over the stretch that ends now.
// After a restore that age goes on growing until the replay has passed what was written before.
func (r *run) measureDelay(g *group) {
	m := &r.meter
	if g.started && g.net.Calm() {
		g.frontier, g.visible = r.Now, r.Now
		return
	}
	if g.frontier >= g.visible && r.Now-g.visible <= m.peakDelay {
		// Even if the output has not moved since the last look, this is no new peak.
		return
	}
	if g.started {
		was := g.frontier
		g.frontier = r.frontier(g)
		if was < g.visible && g.frontier > g.visible {
			passed := g.asOf + time.Duration(float64(r.Now-g.asOf)*float64(g.visible-was)/float64(g.frontier-was))
			m.peakDelay = max(m.peakDelay, passed-g.visible)
		}
		r.measureDelayAtCorners(g)
		g.visible = max(g.visible, g.frontier)
	}
	m.peakDelay = max(m.peakDelay, r.Now-g.visible)
}

// measureDelayAtCorners looks at the moments within the stretch at which a source read past a change of its input
// rate. The age of the records peaks at the end of a burst, and nothing else marks that moment.
func (r *run) measureDelayAtCorners(g *group) {
	for _, c := range g.sources {
		if c.Rate == 0 || len(r.logs[c.op].corners) == 1 {
			continue
		}
		share, position := model.Records(c.share), c.positionAt(r.Now)
		for _, corner := range r.logs[c.op].cornersBetween((position-c.Rate.Over(r.Now-g.asOf))/share, position/share) {
			if corner.at >= g.visible {
				passed := r.Now - c.Rate.TimeFor(position-corner.total*share)
				r.meter.peakDelay = max(r.meter.peakDelay, passed-corner.at)
			}
		}
	}
}
