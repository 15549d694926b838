package screen

import (
	"slices"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// findingsBox draws an audit's findings in a box of at most s.H rows. It shortens the longest until all fit.
func findingsBox(findings []core.Finding, s draw.Size) draw.Block {
	box, in := draw.Box{Title: plain("Findings")}, s.Inner()
	label := widest(len(findings), func(i int) string { return string(findings[i].Kind) }) + 3
	var all []draw.Block
	for _, f := range findings {
		glyph, style := "•", draw.Warn
		if f.Refuses {
			glyph, style = verdictSymbol(core.Refused)
		}
		kind := draw.Text(style, glyph+" "+string(f.Kind)).Fit(min(label, in.W/2))
		all = append(all, draw.WrapBeside(kind, plain(cutToArea(f.Reason, s)), in.W))
	}
	rows := slices.Concat(all...)
	for most := in.H; len(rows) > in.H && most > 0; most-- {
		for i := range all {
			if len(all[i]) > most {
				all[i] = all[i].Head(draw.Size{W: in.W, H: most})
			}
		}
		rows, box.Note = slices.Concat(all...), dim("enter shows all")
	}
	rows = rows.Head(in)
	return box.Draw(draw.Size{W: s.W, H: min(len(rows)+2, s.H)}, rows)
}
