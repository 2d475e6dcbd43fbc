package plots

import "gonum.org/v1/plot/vg"

// extreme is which points [thin] keeps.
type extreme vg.Length

const (
	highest extreme = 1
	lowest  extreme = -1
)

// columnWidth is the least in which a rise and a fall can be told apart.
const columnWidth vg.Length = 4

// curve is points from left to right. They are worked out when asked for, because a run can have millions.
type curve struct {
	count int
	point func(i int) vg.Point
}

// thin is [curve.thin] for points that are at hand.
func thin(points []vg.Point, keep extreme) []vg.Point {
	return curve{len(points), func(i int) vg.Point { return points[i] }}.thin(keep)
}

// thin reduces a curve to what can be seen. Where points crowd, it keeps the extreme one of each column, so that a
// dense sawtooth becomes the line of its peaks. Corners that stand apart stay.
func (c curve) thin(keep extreme) []vg.Point {
	var kept []vg.Point
	add := func(p vg.Point) {
		if n := len(kept); n >= 2 && kept[n-1].Y == p.Y && kept[n-2].Y == p.Y {
			kept = kept[:n-1]
		}
		if len(kept) == 0 || kept[len(kept)-1] != p {
			kept = append(kept, p)
		}
	}
	inCrowd := false
	for first, next := 0, 0; first < c.count; first = next {
		start := c.point(first)
		peak, last := start, start
		for next = first + 1; next < c.count; next++ {
			p := c.point(next)
			if p.X-start.X >= columnWidth {
				break
			}
			if last = p; vg.Length(keep)*(p.Y-peak.Y) > 0 {
				peak = p
			}
		}
		if next-first < 4 && !inCrowd {
			next = first + 1
			add(start)
			continue
		}
		switch {
		case first == 0:
			add(vg.Point{X: start.X, Y: peak.Y})
		case !inCrowd:
			add(start)
		}
		add(peak)
		inCrowd = next < c.count && c.point(next).X-last.X < columnWidth
		switch {
		case next == c.count:
			add(vg.Point{X: last.X, Y: peak.Y})
		case !inCrowd:
			add(last)
		}
	}
	return kept
}
