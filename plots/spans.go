package plots

import (
	"cmp"
	"slices"
	"time"
)

// window is a stretch of a run.
type window struct{ from, to time.Duration }

func (w window) length() time.Duration { return w.to - w.from }

func (w window) meets(other window) bool {
	if w.length() == 0 {
		return other.from <= w.from && w.from <= other.to
	}
	return w.from < other.to && other.from < w.to
}

// spanColumns makes a column about a third of a PNG's pixel wide.
const spanColumns = 4096

// spanSet holds what a view can show of any number of spans: those that begin in one column become one.
type spanSet struct {
	view window
	// shown is cut to the view, and in order of beginnings.
	shown []window
	// total adds up the spans' own lengths within the view, which joining them would overstate.
	total time.Duration
}

func (s *spanSet) add(span window) {
	if !span.meets(s.view) {
		return
	}
	span = window{max(span.from, s.view.from), min(span.to, s.view.to)}
	s.total += max(0, span.length())
	// Nearly all spans come in order, and need no search.
	i := len(s.shown) - 1
	found := i >= 0 && s.compareColumns(s.shown[i], span) == 0
	if !found {
		i, found = slices.BinarySearchFunc(s.shown, span, s.compareColumns)
	}
	if found {
		s.shown[i] = window{min(span.from, s.shown[i].from), max(span.to, s.shown[i].to)}
	} else {
		s.shown = slices.Insert(s.shown, i, span)
	}
}

func (s *spanSet) compareColumns(a, b window) int {
	width := s.view.length()/spanColumns + 1
	return cmp.Compare((a.from-s.view.from)/width, (b.from-s.view.from)/width)
}
