package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// cell is one square of a heat map.
type cell struct {
	// share is between 0 and 1, and negative when there is none.
	share   float64
	text    string
	crossed bool
	// alarming paints it in the colour of a refusal, in place of its shade.
	alarming bool
}

// shade covers the shares above the previous shade's, up to its own.
type shade struct {
	upTo  float64
	color color.NRGBA
}

// shades returns the heatmap's colours, from light to dark. The steps are finer near zero, where most distances lie.
func shades() []shade {
	return []shade{
		{
			0, color.NRGBA{0xf0, 0xf5, 0xfa, 0xff},
		},
		{0.02, color.NRGBA{0xc6, 0xdb, 0xef, 0xff}}, {0.05, color.NRGBA{0x9e, 0xca, 0xe1, 0xff}},
		{
			0.2, color.NRGBA{0x5b, 0xa3, 0xd0, 0xff},
		},
		{0.5, color.NRGBA{0x21, 0x71, 0xb5, 0xff}}, {1, color.NRGBA{0x08, 0x30, 0x6b, 0xff}},
	}
}

// shadeEntries returns the legend of a grid's colour scale.
func shadeEntries(quantity string, format func(float64) string) []legendEntry {
	var keys []legendEntry
	for _, s := range shades() {
		label := "≤ " + format(s.upTo)
		if s.upTo == 0 {
			label = quantity + ": 0"
		}
		keys = append(keys, legendEntry{label, mark{color: s.color, area: true}})
	}
	return keys
}

// grid draws a heat map, writing in those cells that have the room.
func (s page) grid(c draw.Canvas, columns, rows axis, at func(row, column int) cell) {
	s.axes(c, columns, rows, func(f frame) {
		for row := range rows.ticks {
			for column := range columns.ticks {
				x, y, gap := float64(column), -float64(row), vg.Point{X: s.em / 16, Y: s.em / 16}
				s.cell(f.Canvas, at(row, column),
					vg.Rectangle{Min: f.at(x-0.5, y-0.5).Add(gap), Max: f.at(x+0.5, y+0.5).Sub(gap)})
			}
		}
	})
}

// cell draws one cell of a grid: its shade, its text if that fits, and a cross if it is marked with one.
func (s page) cell(c draw.Canvas, value cell, box vg.Rectangle) {
	pen, all := textColor, shades()
	if value.share >= 0 {
		shade := all[slices.IndexFunc(all, func(s shade) bool { return s.upTo >= min(value.share, 1) })]
		if value.alarming {
			shade.upTo, shade.color = 1, vermilion
		}
		if fillBox(c, shade.color, box.Min, box.Max); shade.upTo >= 0.5 {
			pen = color.NRGBA{0xff, 0xff, 0xff, 0xff}
		}
	}
	style, centre := aligned(s.style(0.85, pen), text.XCenter, text.YCenter), box.Min.Add(box.Max).Scale(0.5)
	width, beside := style.Width(value.text), vg.Length(0)
	if value.crossed {
		beside = 1.2 * s.em
	}
	if width+beside+0.2*s.em <= box.Size().X {
		c.FillText(style, centre.Add(vg.Point{X: beside / 2}), value.text)
		centre.X -= width/2 + 0.1*s.em
	}
	if value.crossed {
		mark{color: pen, shape: cross{}}.dot(s, c, centre)
	}
}
