package draw

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"
)

var pieces = []string{
	"a", "word", " ", "  ", "日本語", "é", "e\u0301", "🙂", "\x1b[2J", "\n", "\xff", "\u202e", "\u009b",
}

func anyLine(t *rapid.T) Line {
	var l Line
	for i, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces") {
		l = Concat(l, Text(Style(i%3), piece+piece))
	}
	return l
}

func TestEveryWayToFitALineGivesTheWidthAsked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, w := anyLine(t), rapid.IntRange(0, 60).Draw(t, "width")
		for name, got := range map[string]Line{
			"Fit": l.Fit(w), "Right": l.Right(w), "Centre": l.Centre(w), "Until": l.Until(w),
			"Shorten": l.ClipMiddle(w).Fit(w), "Spread": SpaceBetween(l, l, w),
		} {
			if got.Width() != w || ansi.StringWidth(got.String()) != w {
				t.Fatalf("%s(%d) is %q", name, w, got)
			}
		}
		if got, want := l.From(w).Width(), max(l.Width()-w, 0); got != want {
			t.Fatalf("From(%d) of %q is %d wide, want %d", w, l, got, want)
		}
	})
}

func TestWrapLosesNothingButBlanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, w := anyLine(t), rapid.IntRange(2, 40).Draw(t, "width")
		var all strings.Builder
		for _, row := range l.Wrap(w) {
			if row.Width() > w {
				t.Fatalf("the row %q is wider than %d", row, w)
			}
			all.WriteString(row.String())
		}
		if got, want := strings.ReplaceAll(all.String(), " ", ""), strings.ReplaceAll(
			l.String(), " ", "",
		); got != want {
			t.Fatalf("wrapped to %q, want %q", got, want)
		}
	})
}

func FuzzTextHoldsNoControlCharacter(f *testing.F) {
	f.Add(strings.Join(pieces, ""), 7)
	f.Fuzz(func(t *testing.T, s string, w int) {
		for _, row := range Text(Plain, s).Wrap(w % 100) {
			if strings.ContainsFunc(row.String(), func(r rune) bool { return r < ' ' || r >= 0x7f && r < 0xa0 }) {
				t.Fatalf("%q became %q", s, row)
			}
		}
	})
}

func TestThemes(t *testing.T) {
	b := Block{Concat(Text(Bad|Bold, "x"), Text(Plain, "y"))}
	dark, light := NewTheme(termenv.TrueColor, true).Render(b), NewTheme(termenv.TrueColor, false).Render(b)
	if dark == light || !strings.Contains(dark, "38;2;") {
		t.Errorf("dark is %q and light %q", dark, light)
	}
	if got, want := NewTheme(termenv.Ascii, true).Render(b), "\x1b[1mx\x1b[0my"; got != want {
		t.Errorf("without colours got %q, want %q", got, want)
	}
}

func TestChartJoinsItsPoints(t *testing.T) {
	values := []float64{0, 0, 1, 1, 0.5}
	chart := Chart{
		Curves: []Curve{{Len: len(values), At: func(i int) float64 { return values[i] }}},
		Span:   len(values), Top: 1, Label: func(float64) string { return "v" },
	}
	want := "v ┤    ╭───╮ \n  │    │   ╰─\nv ┤────╯     \n   1        5"
	if got := new(Theme).Render(chart.Draw(Size{13, 4})); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTableKeepsTheCursorInViewAndDropsSpareColumns(t *testing.T) {
	table := Table{
		Columns: []Column{{Title: "n", Width: 3}, {Title: "spare", Width: 9, DropOrder: 1}},
		Rows:    100, Cursor: 99,
		Row: func(i int, _ []int) []Line { return []Line{Textf(Plain, "%d", i), Text(Plain, "lost")} },
	}
	if got, want := new(Theme).Render(table.Draw(Size{6, 3})), "  n  \n  98 \n▸ 99  "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
