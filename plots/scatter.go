package plots

import (
	"image"
	"image/color"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/flinksim/flinksim/internal/human"
)

// Dot is one point of a scatter plot.
type Dot struct {
	X, Y float64
	// Label is written beside the dot. Give one to a few dots only.
	Label string
}

func (d Dot) finite() bool { return finite(d.X) && finite(d.Y) }

// Dots is points that share a colour and an entry in the legend.
type Dots struct {
	Name string
	Tone Tone
	Dots []Dot
}

// TradeOff draws groups of candidates, and rings the winner unless that is nil.
func TradeOff(name, title string, x, y Axis, groups []Dots, winner *Dot) *Figure {
	return &Figure{Name: name, Title: title, rows: func() []row {
		p := newPanel(y.Label, 230)
		xs, ys := extents(groups)
		p.scatter(groups, func(i int) color.NRGBA { return groups[i].Tone.colour() })
		if winner != nil && winner.finite() {
			xs.include(winner.X)
			ys.include(winner.Y)
			p.paint(func(s surface) {
				at := s.at(winner.X, winner.Y)
				for _, disc := range []draw.GlyphStyle{dot(ink, 7), dot(white, 5.5), dot(blue, 3.5)} {
					s.DrawGlyph(disc, at)
				}
			})
		}
		p.labelDots(groups, winner)
		if !xs.filled {
			return []row{{emptyPanel(y.Label, "No candidate has both figures.")}}
		}
		p.setX(x, xs)
		p.setY(y, y.fromZero(ys))
		return []row{{p}}
	}}
}

// Agreement draws predictions (Y) against measurements (X) on equal axes, with the diagonal and a band of the given
// relative tolerance around it. Each group gets a colour of its own.
func Agreement(name, title string, axis Axis, tolerance float64, groups []Dots) *Figure {
	return &Figure{Name: name, Title: title, rows: func() []row {
		caption := "Predicted " + axis.Label
		both, ys := extents(groups)
		if !both.filled {
			return []row{{emptyPanel(caption, "Nothing was measured.")}}
		}
		both.include(ys.low, ys.high)
		p := newPanel(caption, 300)
		measured := axis
		measured.Label = "Measured " + axis.Label
		p.setX(measured, axis.fromZero(both))
		p.setY(axis, axis.fromZero(both))
		p.paint(func(s surface) {
			low, high := p.X.Min, p.X.Max
			below, above := max(1-tolerance, 1e-9), 1+tolerance
			s.FillPolygon(tint(grey), s.ClipPolygonXY([]vg.Point{
				s.at(low, low*below), s.at(high, high*below), s.at(high, high*above), s.at(low, low*above),
			}))
			s.StrokeLines(solid(faint, 0.8), []vg.Point{s.at(low, low), s.at(high, high)})
		})
		p.scatter(groups, seriesColour)
		p.labelDots(groups, nil)
		p.explain(key{label: "within " + human.Percent(tolerance), colour: tint(grey)})
		return []row{{p}}
	}}
}

func extents(groups []Dots) (xs, ys extent) {
	for _, group := range groups {
		for _, d := range group.Dots {
			if d.finite() {
				xs.include(d.X)
				ys.include(d.Y)
			}
		}
	}
	return xs, ys
}

func (p *panel) scatter(groups []Dots, colour func(group int) color.NRGBA) {
	for i, group := range groups {
		p.dots(group.Name, colour(i), slices.Values(group.Dots))
	}
}

// dots leaves out each dot that an earlier one all but hides.
func (p *panel) dots(label string, colour color.NRGBA, dots iter.Seq[Dot]) {
	count := 0
	for range dots {
		count++
	}
	if count > 0 {
		p.explain(key{label, colour, draw.CircleGlyph{}})
	}
	p.paint(func(s surface) {
		const radius = 2.6
		// In a crowd, one dot for each patch of its own size shows the shape as well.
		cell := vg.Length(radius * min(2, 0.5+float64(count)/500))
		taken := map[image.Point]bool{}
		var discs vg.Path
		for d := range dots {
			if !d.finite() {
				continue
			}
			at := s.at(d.X, d.Y)
			if spot := image.Pt(int(at.X/cell), int(at.Y/cell)); !taken[spot] {
				taken[spot] = true
				discs.Move(vg.Point{X: at.X + radius, Y: at.Y})
				discs.Arc(at, radius, 0, 2*math.Pi)
				discs.Close()
			}
		}
		if discs != nil {
			s.SetColor(colour)
			s.Fill(discs)
		}
	})
}
