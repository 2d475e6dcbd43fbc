package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
)

// lagLine is a lag that is known at one time, and changes at a constant rate.
type lagLine struct {
	asOf    time.Duration
	lag     model.Records
	lagRate model.Rate
}

func (l *lagLine) lagAt(now time.Duration) model.Records { return l.lag + l.lagRate.Over(now-l.asOf) }

// census sums up the groups, so that an event in one of thousands need not look at the others.
type census struct {
	stages     [running + 1]int
	threatened int
	// lags is a binary tree with a leaf for each group, and the job's lag at index 1. Unlike a running total, its sums
	// are made afresh, so that no rounding is left over when every group has caught up.
	lags []lagLine
}

// censusEntry is what a group was last counted as.
type censusEntry struct {
	counted, threatened bool
	stage               stage
}

func (c *census) earliestStage() stage {
	return stage(slices.IndexFunc(c.stages[:], func(groups int) bool { return groups > 0 }))
}

func (c *census) add(entry censusEntry, groups int) {
	if entry.counted {
		c.stages[entry.stage] += groups
	}
	if entry.threatened {
		c.threatened += groups
	}
}

func (c *census) countStage(g *group) {
	c.add(g.entry, -1)
	g.entry = censusEntry{true, g.threatened(), g.stage}
	c.add(g.entry, 1)
}

// countLag takes a group's lag into the job's.
func (r *run) countLag(g *group) {
	if len(r.census.lags) < 2*len(r.groups) {
		r.census.lags = make([]lagLine, 4*len(r.groups)-2)
		for _, other := range r.groups {
			r.countLag(other)
		}
	}
	lags, i := r.census.lags, len(r.census.lags)/2+g.index
	sum := lagLine{r.Now, g.lagAt(r.Now), g.lagRate}
	for lags[i] = sum; i > 1; lags[i] = sum {
		sibling := &lags[i^1]
		sum.lag, sum.lagRate, i = sum.lag+sibling.lagAt(r.Now), sum.lagRate+sibling.lagRate, i/2
	}
}
