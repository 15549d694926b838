package chart

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/adrg/xdg"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// glyphScale is the size at which glyphs are loaded, before they are scaled.
const glyphScale = fixed.Int26_6(256 << 6)

type glyph struct {
	font  *sfnt.Font
	index sfnt.GlyphIndex
}

// findGlyph looks in the built-in font, and then if allowed in the system's.
func findGlyph(builtIn *sfnt.Font, r rune, system bool) (glyph, bool) {
	if index, _ := builtIn.GlyphIndex(nil, r); index != 0 {
		return glyph{builtIn, index}, true
	}
	if system {
		for _, f := range systemFonts() {
			if index, _ := f.GlyphIndex(nil, r); index != 0 {
				return glyph{f, index}, true
			}
		}
	}
	return glyph{builtIn, 0}, false
}

// advance is the glyph's width, as a share of the font's size.
func (g glyph) advance() vg.Length {
	advance, _ := g.font.GlyphAdvance(nil, g.index, glyphScale, xfont.HintingNone)
	return vg.Length(advance) / vg.Length(glyphScale)
}

// appendOutline appends the glyph's outline to path, scaled to size and placed at origin.
func (g glyph) appendOutline(path vg.Path, origin vg.Point, size vg.Length) vg.Path {
	segments, _ := g.font.LoadGlyph(nil, g.index, glyphScale, nil) // a damaged glyph is left blank
	var pen vg.Point
	for _, segment := range segments {
		var p [3]vg.Point
		for i, arg := range segment.Args {
			p[i] = origin.Add(vg.Point{X: vg.Length(arg.X), Y: -vg.Length(arg.Y)}.Scale(size / vg.Length(glyphScale)))
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p[0])
		case sfnt.SegmentOpLineTo:
			path.Line(p[0])
		case sfnt.SegmentOpQuadTo: // as the same cubic, since PDF has no quadratics
			path.CubeTo(pen.Add(p[0].Sub(pen).Scale(2.0/3)), p[1].Add(p[0].Sub(p[1]).Scale(2.0/3)), p[1])
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
		}
		pen = path[len(path)-1].Pos
	}
	return path
}

// systemFonts returns those installed fonts that are known to cover many
// scripts, best first. Their files stay open, and are read as glyphs are needed.
var systemFonts = sync.OnceValue(func() []*sfnt.Font {
	names := []string{
		"notosanscjk-regular", "notosanscjk-vf", "sourcehansans-regular", "wqy-microhei", "wqy-zenhei",
		"droidsansfallbackfull", "arial unicode", "hiragino sans gb", "applesdgothicneo", "msyh", "msgothic", "malgun",
		"seguisym", "dejavusans", "unifont",
	}
	found := make([]*sfnt.Font, len(names))
	for _, dir := range xdg.FontDirs {
		_ = filepath.WalkDir(
			dir,
			func(file string, _ fs.DirEntry, _ error) error { // a folder that cannot be read has no fonts
				name := strings.ToLower(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
				if i := slices.Index(names, name); i >= 0 && found[i] == nil {
					found[i] = openFont(file)
				}
				return nil
			},
		)
	}
	return slices.DeleteFunc(found, func(f *sfnt.Font) bool { return f == nil })
})

// openFont returns the first font in a file, or nil if it cannot be read. The file stays open for the font to read
// from.
func openFont(name string) *sfnt.Font {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	if collection, err := sfnt.ParseCollectionReaderAt(file); err == nil {
		if f, err := collection.Font(0); err == nil {
			return f
		}
	}
	_ = file.Close()
	return nil
}
