package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Span is a stretch of a run. One of no length is drawn as a tick.
type Span struct {
	From, To time.Duration
	// Label names its colour in the legend: "firing", "healthy".
	Label string
	Tone  Tone
}

// Lane is a labelled row of spans, in order of time. Where they crowd, the most urgent tone shows.
type Lane struct {
	Label string
	Spans []Span
}

// lane is a row of layers. Later ones are drawn on top.
type lane struct {
	label  string
	layers []*layer
	// longestOnTop orders them by the time that they cover instead.
	longestOnTop bool
	// apart leaves a gap between wide spans that follow each other at once.
	apart bool
}

// layer is the spans of one colour.
type layer struct {
	// label is for the legend, which leaves out a layer with none. inside is written in spans that have room.
	label, inside string
	colour        color.NRGBA
	spans         spanSet
}

func newLayer(label, inside string, colour color.NRGBA, view window) *layer {
	return &layer{label, inside, colour, spanSet{view: view}}
}

func (l Lane) layered(view window) lane {
	var kinds []Span
	layers := map[Span]*layer{}
	for _, span := range l.Spans {
		kind := Span{Label: span.Label, Tone: span.Tone}
		if layers[kind] == nil {
			kinds, layers[kind] = append(kinds, kind), newLayer(kind.Label, kind.Label, kind.Tone.colour(), view)
		}
		layers[kind].spans.add(window{span.From, span.To})
	}
	slices.SortStableFunc(kinds, func(a, b Span) int { return cmp.Compare(a.Tone, b.Tone) })
	out := lane{label: l.Label}
	for _, kind := range kinds {
		out.layers = append(out.layers, layers[kind])
	}
	return out
}

// lanePanel has no axis of its own: a joined panel under it gives the times. The lanes must be made for the view w.
func lanePanel(caption string, lanes []lane, w window) *panel {
	const laneHeight vg.Length = 16
	if len(lanes) > mostRows {
		caption += fmt.Sprintf(" (the first %d of %d lanes)", mostRows, len(lanes))
		lanes = lanes[:mostRows]
	}
	p := newPanel(caption, laneHeight*vg.Length(len(lanes)))
	p.setClock(w)
	p.HideX()
	names := make([]string, len(lanes))
	for i, l := range lanes {
		names[i] = l.label
		for _, layer := range l.layers {
			if len(layer.spans.shown) > 0 {
				p.explain(key{label: layer.label, colour: layer.colour})
			}
		}
		p.paint(func(s surface) {
			s.Min.Y, s.Max.Y = s.y(float64(i))-laneHeight/2+2, s.y(float64(i))+laneHeight/2-2
			l.draw(s)
		})
	}
	p.setRows(names)
	return p
}

// stripe is a horizontal range on a surface.
type stripe struct{ left, right vg.Length }

func (l lane) draw(s surface) {
	fillBox(s, paper, s.Min.X, s.Min.Y, s.Max.X, s.Max.Y)
	if l.longestOnTop {
		l.layers = slices.SortedStableFunc(slices.Values(l.layers), func(a, b *layer) int { return cmp.Compare(a.spans.total, b.spans.total) })
	}
	stripes := make([][]stripe, len(l.layers))
	for i, layer := range l.layers {
		var filled boxes
		stripes[i] = layer.stripes(s, l.apart)
		for _, stripe := range stripes[i] {
			filled.add(stripe.left, s.Min.Y, stripe.right, s.Max.Y)
		}
		filled.fill(s, layer.colour)
	}
	for i, layer := range l.layers {
		if layer.inside == "" {
			continue
		}
		width, above := plainText.Width(layer.inside), slices.Concat(stripes[i+1:]...)
		for _, own := range stripes[i] {
			covers := func(other stripe) bool { return other.left < own.left+width+6 && other.right > own.left+2 }
			if own.right-own.left > width+8 && !slices.ContainsFunc(above, covers) {
				write(s.Canvas, coloured(plainText, inkOn(layer.colour)), text.XLeft, own.left+4, s.Center().Y, layer.inside)
				break
			}
		}
	}
}

// stripes widens each span until it can be seen, and joins those that then touch.
func (l *layer) stripes(s surface, apart bool) []stripe {
	const thinnest, smallestGap vg.Length = 1, 1
	var stripes []stripe
	view := l.spans.view
	scale := s.Size().X / vg.Length(view.length())
	for _, span := range l.spans.shown {
		left := min(s.Min.X+scale*vg.Length(span.from-view.from), s.Max.X-thinnest)
		right := max(s.Min.X+scale*vg.Length(span.to-view.from), left+thinnest)
		if apart && right-left > 5*smallestGap {
			right -= 1.1 * smallestGap
		}
		if n := len(stripes); n > 0 && left < stripes[n-1].right+smallestGap && right > stripes[n-1].left-smallestGap {
			stripes[n-1] = stripe{min(left, stripes[n-1].left), max(right, stripes[n-1].right)}
		} else {
			stripes = append(stripes, stripe{left, right})
		}
	}
	return stripes
}
