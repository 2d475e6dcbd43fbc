package plots

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	margin     vg.Length = 8
	rowGap     vg.Length = 14
	joinedGap  vg.Length = 3
	columnGap  vg.Length = 22
	lineHeight vg.Length = 12
	// overhang is room for half of the last label of an X axis.
	overhang vg.Length = 16
)

// row is panels side by side. On a narrow sheet each gets a row of its own.
type row []*panel

// sheet is a figure laid out. Its positions run down from the top, since the height is known last.
type sheet struct {
	width, height vg.Length
	parts         []func(c draw.Canvas)
}

func (f *Figure) layOut(width vg.Length) *sheet {
	s := &sheet{width: width}
	y := s.paragraph(titleText, f.Title, margin, width-margin, margin)
	y = s.paragraph(faintText, f.Subtitle, margin, width-margin, y)

	rows := f.rows()
	if width == narrow {
		rows = slices.Collect(slices.Chunk(slices.Concat(rows...), 1))
	}
	// The data of the panels at the left starts at one place, so that those over the same times line up.
	var indent vg.Length
	for _, r := range rows {
		for _, p := range r {
			p.fitLabels(s.columnWidth(r))
		}
		indent = max(indent, r[0].indent())
	}
	for _, r := range rows {
		gap := rowGap
		if r[0].joined {
			gap = joinedGap
		}
		y = s.row(r, indent, y+gap)
	}
	s.height = y + margin
	return s
}

func (s *sheet) columnWidth(r row) vg.Length {
	return (s.width-2*margin+columnGap)/vg.Length(len(r)) - columnGap
}

// row places panels below top, and returns their bottom.
func (s *sheet) row(r row, firstIndent, top vg.Length) vg.Length {
	width := s.columnWidth(r)
	left := func(column int) vg.Length { return margin + vg.Length(column)*(width+columnGap) }
	dataTop := top
	for i, p := range r {
		y := s.paragraph(captionText, p.caption, left(i), left(i)+width, top)
		dataTop = max(dataTop, s.legend(p.legend, left(i), left(i)+width, y)+7)
	}
	bottom := dataTop
	for i, p := range r {
		indent := firstIndent
		if i > 0 {
			indent = p.indent()
		}
		s.parts = append(s.parts, func(c draw.Canvas) {
			p.drawAround(c, vg.Rectangle{
				Min: vg.Point{X: left(i) + indent, Y: c.Max.Y - dataTop - p.height},
				Max: vg.Point{X: left(i) + width - overhang, Y: c.Max.Y - dataTop},
			})
		})
		bottom = max(bottom, dataTop+p.height+p.dataArea().Min.Y)
	}
	return bottom
}

func (s *sheet) paragraph(style text.Style, words string, left, right, top vg.Length) vg.Length {
	for _, line := range wrap(style, words, right-left) {
		middle := top + 0.65*style.Font.Size
		s.parts = append(s.parts, func(c draw.Canvas) { write(c, style, text.XLeft, left, c.Max.Y-middle, line) })
		top += 1.35 * style.Font.Size
	}
	return top
}

func (s *sheet) legend(keys []key, left, right, top vg.Length) vg.Length {
	const patch, gap = 11, 10
	x := right
	for _, k := range keys {
		lines := wrap(plainText, k.label, right-left-patch)
		if x+patch+plainText.Width(k.label) > right {
			x, top = left, top+lineHeight
		}
		start, middle := x, top-lineHeight/2+1
		s.parts = append(s.parts, func(c draw.Canvas) {
			y := c.Max.Y - middle
			if k.shape != nil {
				c.DrawGlyphNoClip(draw.GlyphStyle{Color: k.colour, Radius: 3.2, Shape: k.shape}, vg.Point{X: start + 4, Y: y})
			} else {
				fillBox(c, k.colour, start, y-4, start+8, y+4)
			}
			for i, line := range lines {
				write(c, plainText, text.XLeft, start+patch, y-vg.Length(i)*lineHeight, line)
			}
		})
		x += patch + plainText.Width(k.label) + gap
		top += vg.Length(len(lines)-1) * lineHeight
	}
	return top
}

func (s *sheet) draw(c draw.Canvas) {
	if _, blank := c.Canvas.(*rasterCanvas); !blank {
		fillBox(c, white, 0, 0, s.width, s.height)
	}
	for _, part := range s.parts {
		part(c)
	}
}

// fitLabels settles the labels of a panel that gets this much width.
func (p *panel) fitLabels(width vg.Length) {
	if p.names != nil {
		// A name needs a line to itself, so where rows are thinner only some get theirs.
		every := 1 + int(lineHeight*vg.Length(len(p.names))/(p.height+1))
		var ticks plot.ConstantTicks
		for i := 0; i < len(p.names); i += every {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: shorten(faintText, p.names[i], 0.38*width)})
		}
		p.Y.Tick.Marker = ticks
	}
	room := width - p.indent() - overhang
	p.X.Label.Text = shorten(faintText, p.X.Label.Text, room)
	if fit, ok := p.X.Tick.Marker.(fittedTicks); ok {
		p.X.Tick.Marker = fit(room)
	}
}

// dataArea is where the data would go on a large canvas at the origin.
func (p *panel) dataArea() vg.Rectangle {
	return p.DataCanvas(draw.Canvas{Max: vg.Point{X: wide, Y: wide}}).Rectangle
}

func (p *panel) indent() vg.Length { return p.dataArea().Min.X }

// drawAround puts the data exactly in area. The library takes the outer rectangle, and pads it by an amount that
// depends a little on its size, so that is found by correcting a guess.
func (p *panel) drawAround(c draw.Canvas, area vg.Rectangle) {
	c.Rectangle = area
	c.Min = c.Min.Sub(p.dataArea().Min)
	for range 3 {
		got := p.DataCanvas(c)
		c.Min, c.Max = c.Min.Add(area.Min.Sub(got.Min)), c.Max.Add(area.Max.Sub(got.Max))
	}
	p.Draw(c)
}
