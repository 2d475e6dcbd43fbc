package trouble_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/flinksim/flinksim/internal/monitor/trouble"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

const m = time.Minute

// history is down from 10 to 12 and behind until 20, down from 30 to 31, and without a checkpoint from 60 to 80.
func history() *trouble.History {
	scenario := &model.Scenario{Duration: 100 * m, Operators: []model.Operator{{Source: &model.Source{Rate: 100}}}}
	trace := &sim.Trace{
		Lag: []sim.LagPoint{{}, {At: 11 * m}, {At: 11 * m, Lag: 1000}, {At: 21 * m}, {At: 100 * m}},
		Job: []sim.JobSample{
			{State: sim.JobRunning}, {At: 10 * m, State: sim.JobRestarting, Down: true}, {At: 11 * m, State: sim.JobRunning, Down: true},
			{At: 12 * m, State: sim.JobRunning}, {At: 30 * m, State: sim.JobRestarting, Down: true}, {At: 31 * m, State: sim.JobRunning},
		},
	}
	for at := m; at < 100*m; at += m {
		if at <= 60*m || at >= 80*m {
			trace.Checkpoints = append(trace.Checkpoints, sim.Checkpoint{Ended: at, Completed: true})
		}
	}
	return trouble.Find(scenario, trace, m)
}

func TestSpells(t *testing.T) {
	want := []trouble.Spell{
		{From: 10 * m, To: 20 * m, Kinds: []trouble.Kind{trouble.Down, trouble.Behind}},
		{From: 30 * m, To: 31 * m, Kinds: []trouble.Kind{trouble.Down}},
		{From: 65 * m, To: 80 * m, Kinds: []trouble.Kind{trouble.NoCheckpoint}},
	}
	if diff := cmp.Diff(want, history().Spells); diff != "" {
		t.Error(diff)
	}
}

func TestGrade(t *testing.T) {
	page := func(active, at, cleared time.Duration) trouble.Page {
		return trouble.Page{Active: active, At: at, Cleared: cleared}
	}
	type pages = []trouble.Page
	for name, c := range map[string]struct {
		pages                  pages
		missed, needless, late int
		toPage                 sim.Value
	}{
		"no page":           {nil, 2, 0, 0, sim.Value{Value: 900, Present: true, CutShort: true}},
		"each long spell":   {pages{page(10*m, 12*m, 21*m), page(15*m, 15*m, 16*m), page(65*m, 68*m, 80*m)}, 0, 0, 0, sim.Value{Value: 180, Present: true}},
		"still firing":      {pages{page(10*m, 12*m, 70*m)}, 0, 0, 0, sim.Value{Value: 120, Present: true}},
		"always firing":     {pages{page(-5*m, -m, model.Never)}, 2, 1, 0, sim.Value{Value: 900, Present: true, CutShort: true}},
		"within the grace":  {pages{page(20*m, 21*m, 22*m), page(66*m, 66*m, 67*m)}, 0, 0, 0, sim.Value{Value: 660, Present: true}},
		"after it was over": {pages{page(19*m, 24*m, 25*m), page(40*m, 40*m, 41*m)}, 2, 1, 1, sim.Value{Value: 900, Present: true, CutShort: true}},
	} {
		g := history().Grade(c.pages, trouble.DefaultTolerance, m)
		if g.Missed() != c.missed || len(g.Needless) != c.needless || len(g.Late) != c.late || g.TimeToPage() != c.toPage {
			t.Errorf("%s: %d missed, needless %v, late %v, time to page %+v", name, g.Missed(), g.Needless, g.Late, g.TimeToPage())
		}
	}
}
