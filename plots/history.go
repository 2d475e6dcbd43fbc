package plots

import (
	"image/color"
	"sort"
	"time"

	"gonum.org/v1/plot/vg"
)

// history is a quantity that is linear between corners, and stays as it is after the last.
type history struct {
	corners int
	corner  func(i int) (at time.Duration, value float64)
}

// sample is a history's value at a time in seconds.
type sample struct{ at, value float64 }

// excerpt is the corners of a history within a window, between its values at the two ends.
type excerpt struct {
	history
	start, end sample
	// first is the first corner within the window. count includes the two ends.
	first, count int
}

func (e *excerpt) sample(i int) sample {
	switch i {
	case 0:
		return e.start
	case e.count - 1:
		return e.end
	}
	at, value := e.corner(e.first + i - 1)
	return sample{float64(at) / float64(time.Second), value}
}

func (h history) during(w window) *excerpt {
	if h.corners == 0 {
		return &excerpt{start: sample{at: w.from.Seconds()}, end: sample{at: w.to.Seconds()}, count: 2}
	}
	firstAfter := func(t time.Duration) int {
		return sort.Search(h.corners, func(i int) bool { at, _ := h.corner(i); return at > t })
	}
	end := func(t time.Duration, next int) sample {
		before, a := h.corner(max(next-1, 0))
		after, b := h.corner(min(next, h.corners-1))
		if after > before {
			a += (b - a) * float64(t-before) / float64(after-before)
		}
		return sample{t.Seconds(), a}
	}
	first, last := firstAfter(w.from), firstAfter(w.to)
	return &excerpt{h, end(w.from, first), end(w.to, last), first, last - first + 2}
}

// area draws samples as a line over a tint, on a Y axis from zero, and returns the highest of them.
func (p *panel) area(samples *excerpt, colour color.NRGBA) (peak sample) {
	peak = samples.start
	for i := range samples.count {
		if next := samples.sample(i); next.value > peak.value {
			peak = next
		}
	}
	p.paint(func(s surface) {
		// The library's transform is slow for a million points, and these axes are linear.
		xScale, yScale := s.Size().X/vg.Length(p.X.Max-p.X.Min), s.Size().Y/vg.Length(p.Y.Max)
		points := curve{samples.count, func(i int) vg.Point {
			next := samples.sample(i)
			return s.Min.Add(vg.Point{X: xScale * vg.Length(next.at-p.X.Min), Y: yScale * vg.Length(max(next.value, 0))})
		}}.thin(highest)
		s.FillPolygon(tint(colour), append(points, vg.Point{X: s.Max.X, Y: s.Min.Y}, vg.Point{X: points[0].X, Y: s.Min.Y}))
		s.StrokeLines(solid(colour, 1.1), points)
	})
	return peak
}
