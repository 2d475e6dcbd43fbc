package sim

import (
	"math"
	"time"
)

// watermark is how far some cohorts have come in their input's time, and how fast the slowest of them goes on.
type watermark struct {
	at    time.Duration
	speed float64
	calm  bool
}

func (w watermark) with(other watermark) watermark {
	return watermark{min(w.at, other.at), min(w.speed, other.speed), w.calm && other.calm}
}

// watermarks appends one for each of a group's cohorts. Those that no channel connects are in different regions, and
// do not hold each other back.
func (r *run) watermarks(marks []watermark, g *group) []watermark {
	r.frontier(g) // It sets each cohort's oldest.
	for _, c := range g.cohorts {
		mark := watermark{c.oldest, math.Inf(1), c.Calm()}
		if c.usual > 0 {
			mark.speed = float64(c.Rate / c.usual)
		}
		marks = append(marks, mark)
	}
	links := g.net.Links
	for spreading := true; spreading; {
		spreading = false
		// Down the graph and up again, which is nearly always enough.
		for step := range 2 * len(links) {
			l := &links[min(step, 2*len(links)-1-step)]
			if sender, receiver := &marks[l.Sender], &marks[l.Receiver]; *sender != *receiver {
				*sender = sender.with(*receiver)
				*receiver, spreading = *sender, true
			}
		}
	}
	for i, mark := range marks {
		if mark.calm || math.IsInf(mark.speed, 1) {
			marks[i].speed = 1
		}
	}
	return marks
}
