package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"touchstone/core"
)

var keep = flag.String("keep", "", "write every sample plot into this `folder`, to look at")

// eachPlot visits every kind of plot of a sample, as a page and as a slide.
func eachPlot(t *testing.T, m sample, visit func(t *testing.T, s core.Snapshot, o Options)) {
	for _, s := range m.snapshots() {
		for _, kind := range Kinds(s) {
			for _, slide := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s-%s-slide=%v", s.Session.Kind, kind, slide), func(t *testing.T) {
					visit(t, s, Options{Kind: kind, Slide: slide, History: m.history(s.Session)})
				})
			}
		}
	}
}

func mustDraw(t *testing.T, s core.Snapshot, format Format, o Options) []byte {
	t.Helper()
	file, err := Draw(s, format, o)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// textBoxes returns each text of a plot with the room that it takes.
func textBoxes(t *testing.T, s core.Snapshot, o Options) (texts []string, boxes []vg.Rectangle, whole vg.Rectangle) {
	page := newPage(SVG, o.Slide)
	k, _ := choose(s, o.Kind)
	f, err := k.make(page, s, o)
	if err != nil {
		t.Fatal(err)
	}
	var canvas recorder.Canvas
	whole.Max, f.footer = vg.Point{X: page.width, Y: page.height(f)}, footer(s, k.name)
	page.draw(draw.Canvas{Canvas: &canvas, Rectangle: whole}, f)
	var origin vg.Point
	var verticalBar bool
	for _, action := range canvas.Actions {
		switch a := action.(type) {
		case *recorder.Translate:
			origin, verticalBar = a.Point, false
		case *recorder.Rotate:
			verticalBar = true
		case *recorder.FillString:
			face := a.Font
			face.Size = a.Size
			width, _, _ := page.textHandler.Box(a.String, face)
			from, to := a.Point.Sub(vg.Point{Y: 0.15 * a.Size}), a.Point.Add(vg.Point{X: width, Y: 0.75 * a.Size})
			if verticalBar {
				from, to = vg.Point{X: -to.Y, Y: from.X}, vg.Point{X: -from.Y, Y: to.X}
			}
			texts, boxes = append(texts, a.String), append(boxes,
				vg.Rectangle{Min: origin.Add(from), Max: origin.Add(to)})
		}
	}
	return texts, boxes, whole
}

func checkLayout(t *testing.T, s core.Snapshot, o Options) {
	texts, boxes, whole := textBoxes(t, s, o)
	for i, a := range boxes {
		if !(a.Min.X >= 0 && a.Min.Y >= 0 && a.Max.X <= whole.Max.X && a.Max.Y <= whole.Max.Y) {
			t.Fatalf("%q leaves the page", texts[i])
		}
		for j, b := range boxes[:i] {
			if a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y {
				t.Fatalf("%q covers %q", texts[i], texts[j])
			}
		}
	}
}

func TestNoTextIsClippedOrCovered(t *testing.T) {
	drawn := map[string]bool{}
	for name, m := range samples() {
		t.Run(name, func(t *testing.T) {
			eachPlot(t, m, func(t *testing.T, s core.Snapshot, o Options) {
				drawn[o.Kind] = true
				if *keep != "" {
					if err := os.WriteFile(
						filepath.Join(*keep, name+"-"+filepath.Base(t.Name())+".png"), mustDraw(t, s, PNG, o), 0o644,
					); err != nil {
						t.Fatal(err)
					}
				}
				checkLayout(t, s, o)
			})
		})
	}
	if len(drawn) != len(kinds()) {
		t.Errorf("the samples reach only %v", drawn)
	}
}

func TestMarkupStaysText(t *testing.T) {
	m := samples()["plain"]
	m.name = func(i int) string { return fmt.Sprint("<b>&\x1b", i) }
	eachPlot(t, m, func(t *testing.T, s core.Snapshot, o Options) {
		var text strings.Builder
		for decoder := xml.NewDecoder(bytes.NewReader(mustDraw(t, s, SVG, o))); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			if element, ok := token.(xml.StartElement); ok &&
				!slices.Contains([]string{"svg", "title", "g", "path", "text"}, element.Name.Local) {
				t.Fatalf("it has an element %s", element.Name.Local)
			}
			if data, ok := token.(xml.CharData); ok {
				text.Write(data)
			}
		}
		if !strings.Contains(text.String(), `<b>&\x1b`) {
			t.Error("the name is not shown")
		}
	})
}

func TestFiguresThatAreNoNumbersAreNotDrawn(t *testing.T) {
	for _, name := range []string{"nan", "inf"} {
		eachPlot(t, samples()[name], func(t *testing.T, s core.Snapshot, o Options) {
			for line := range strings.Lines(string(mustDraw(t, s, SVG, o))) {
				if strings.HasPrefix(line, "<path") &&
					(strings.Contains(line, "NaN") || strings.Contains(line, "Inf")) {
					t.Fatalf("%s: %.80s", name, line)
				}
			}
		})
	}
}

func TestFormats(t *testing.T) {
	s := samples()["foreign"].snapshots()[0]
	size, err := png.DecodeConfig(bytes.NewReader(mustDraw(t, s, PNG, Options{Slide: true})))
	if err != nil || size.Width != 1920 || size.Height != 1080 {
		t.Errorf("a slide is %d by %d (%v)", size.Width, size.Height, err)
	}
	if file := mustDraw(t, s, PDF, Options{}); !bytes.HasPrefix(file, []byte("%PDF-")) {
		t.Errorf("not a PDF: %.20q", file)
	}
}

// Whether or not a font for them is installed, two names never look alike.
func TestEveryScriptIsDrawn(t *testing.T) {
	picture := func(name string) []byte {
		return mustDraw(t, core.Snapshot{Admission: &core.Admission{Tools: []core.AdmittedTool{{Tool: name}}}}, PNG,
			Options{})
	}
	if bytes.Equal(picture("文件"), picture("道具")) {
		t.Error("two names give the same picture")
	}
	page := newPage(PNG, false)
	if got := page.textHandler.drawable(
		font.DefaultCache.Lookup(page.plain().Font, 1), "a\U0010fffd",
	); got != "a<U+10FFFD>" {
		t.Errorf("a character that no font has is drawn as %q", got)
	}
}

func TestDataLiesWhereTheAxesSay(t *testing.T) {
	f := frame{
		Canvas: draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: 100, Y: 100}}}, x: axis{max: 1e5},
		y: axis{min: -1, max: 1},
	}
	points := make([]point, 1e5)
	for i := range points {
		points[i].x = float64(i)
	}
	points[25000].y, points[75000].y = 0.5, -7
	placed := f.thinAndPlace(points)
	if len(placed) > 2*maxLinePoints || !slices.Contains(placed, vg.Point{X: 25, Y: 75}) ||
		!slices.Contains(placed, vg.Point{X: 75}) {
		t.Errorf("%d points were kept, and not both spikes", len(placed))
	}
}

func TestShortenKeepsWhatDiffers(t *testing.T) {
	style := newPage(SVG, false).small()
	for _, c := range []struct{ names, want []string }{
		{[]string{"a b", "a c"}, []string{"a b", "a c"}},
		{[]string{"same", "same"}, []string{"same (1)", "same (2)"}},
		{
			[]string{
				"cmd:npx -y @some-long-scope/files@1.0 {workspace}",
				"cmd:npx -y @some-long-scope/files@2.0 {workspace}",
			},
			[]string{"…files@1.0…", "…files@2.0…"},
		},
	} {
		if got := shorten(style, c.names, 100); !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestPoolingKeepsEveryAnswer(t *testing.T) {
	shares, _, _ := view.View{}.Shares(
		core.Histogram{
			Bins: []core.Bin{
				{Value: "1", Reference: 1}, {Value: "2", Suspect: 4}, {Value: "3", Reference: 1},
				{Value: "4", Reference: 2},
			},
		},
	)
	got := bars(shares, 3)
	want := []view.AnswerShare{{Value: "2", Suspect: 1}, {Value: "4", Reference: 0.5}, {Value: "rest", Reference: 0.5}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheVerifiedCandidateIsNeverLeftOut(t *testing.T) {
	m := samples()["crowded"]
	m.name, m.deep = samples()["plain"].name, 3
	s := m.snapshots()[0]
	s.Verification.Reference, s.Verification.Selected = "files", m.name(48)
	for _, kind := range []string{"distances", "curve", "heatmap"} {
		texts, _, _ := textBoxes(t, s, Options{Kind: kind, Slide: true})
		if all := strings.Join(texts, "\n"); !strings.Contains(all, m.name(48)) ||
			!strings.Contains(all, "of 50 candidates") {
			t.Errorf("%s shows %q", kind, texts)
		}
	}
}

func TestRefusals(t *testing.T) {
	s := samples()["plain"].snapshots()[0]
	other := s.Session
	other.Subject, other.Done = "another reference", true
	for cause, c := range map[string]struct {
		snapshot core.Snapshot
		format   Format
		options  Options
	}{
		`as "jpg"`:        {s, "jpg", Options{}},
		`no plot "pie"`:   {s, SVG, Options{Kind: "pie"}},
		"no data":         {s, SVG, Options{Kind: "power"}},
		`no tool "x"`:     {s, SVG, Options{Tool: "x"}},
		"no finished run": {s, SVG, Options{Kind: "drift", History: []core.Session{other}}},
		"nothing to plot": {core.Snapshot{Verification: &core.Verification{}}, SVG, Options{}},
	} {
		if _, err := Draw(c.snapshot, c.format, c.options); err == nil || !strings.Contains(err.Error(), cause) ||
			core.Remedy(err) == "" {
			t.Errorf("got %v, want %q with a remedy", err, cause)
		}
	}
}
