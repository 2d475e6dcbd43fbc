package sim

import (
	"time"

	"github.com/flinksim/flinksim/model"
)

// frontier returns the arrival time of the oldest input that a group has not finished with.
func (r *run) frontier(g *group) time.Duration { return r.frontierAt(g, r.Now, -model.Never) }

// frontierAt is frontier at a time since the group's last change. It stops at the first input that is older than enough.
func (r *run) frontierAt(g *group, at, enough time.Duration) time.Duration {
	frontier := at
	for _, c := range g.cohorts {
		c.oldest = at
		if c.isSource() && c.LagAt(at) > 0 {
			c.oldest = r.arrivalOf(c, c.positionAt(at))
		}
		inputs := c.Inputs()
		for i := range inputs {
			l := &inputs[i]
			sender := g.cohorts[l.Sender]
			oldest := sender.oldest
			if queue := l.QueueAt(at); queue > 0 && sender.usual > 0 && l.Share > 0 {
				oldest -= (sender.usual * model.Rate(l.Share)).TimeFor(queue)
			}
			c.oldest = min(c.oldest, max(oldest, -model.Never))
		}
		if frontier = min(frontier, c.oldest); frontier < enough {
			break
		}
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
		replaying := g.frontier < g.visible
		if g.frontier = r.frontierAt(g, r.Now, g.visible); replaying && g.frontier > g.visible {
			was := min(r.frontierAt(g, g.asOf, -model.Never), g.visible)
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
