package story

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/report"
)

// The events that a long story keeps, from its start and from its end.
const firstEvents, lastEvents = 24, 12

// event is put into words only if it is shown: a restart loop has hundreds of thousands.
type event struct {
	at   time.Duration
	tone report.Tone
	// text is shared by the events of one list, and is given the index.
	text  func(index int) string
	index int
}

// chronicle keeps the first and last events of a stretch of a run. Those at one time stay in the order of adding.
type chronicle struct {
	from, to time.Duration
	// kept has room for one more than is shown, because a row that says "1 more event" might as well tell it.
	kept    []event
	dropped int
}

func (c *chronicle) add(e event) {
	if e.at < c.from || e.at > c.to {
		return
	}
	place := len(c.kept)
	for place > 0 && c.kept[place-1].at > e.at {
		place--
	}
	if c.kept = slices.Insert(c.kept, place, e); len(c.kept) > firstEvents+1+lastEvents {
		c.kept = slices.Delete(c.kept, firstEvents, firstEvents+1)
		c.dropped++
	}
}

func (c *chronicle) table() report.Table {
	table := report.Table{Columns: []string{"time", "elapsed", "what happened"}}
	for i, e := range c.kept {
		if i == firstEvents && c.dropped > 0 {
			table.Row(report.Text("…"), report.Cell{}, report.Text(human.Plural(c.dropped+1, "more event")))
		} else {
			table.Row(clockCell(e.at), report.Duration(e.at-c.from), report.Text(e.text(e.index)).Toned(e.tone))
		}
	}
	return table
}

func clockCell(t time.Duration) report.Cell { return report.Number(t.Seconds(), human.Clock(t)) }
