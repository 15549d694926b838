package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"

	"touchstone/core/internal/view"

	"touchstone/core"
	"touchstone/core/chart"
)

//go:embed page.html
var pageSource string

// pageTemplate passes every piece of an endpoint's text through "visible", and then
// escapes it.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"visible": func(text any) string { return core.Visible(fmt.Sprintf("%s", text)) },
		"hunks":   evidenceHunks,
		"evidenceOf": func(s view.Section, tool string) int {
			return slices.IndexFunc(s.Evidence, func(e view.Evidence) bool { return e.Tool == tool })
		},
	}).Parse(pageSource))
})

type page struct {
	view.Document
	Done  bool
	Plots []template.HTML
}

// writeHTML writes one page that needs no other file, and runs no script.
func writeHTML(w io.Writer, s core.Snapshot) error {
	p := page{Document: view.DocumentOf(s), Done: s.Done}
	for _, kind := range chart.Kinds(s) {
		if kind == "drift" || kind == "heatmap" && len(s.Verification.Candidates) < 2 {
			continue
		}
		// A plot that has no data yet is left out. The chart escapes its own text.
		if svg, err := chart.Draw(s, chart.SVG, chart.Options{Kind: kind}); err == nil {
			p.Plots = append(p.Plots, template.HTML(svg[bytes.Index(svg, []byte("<svg")):]))
		}
	}
	var out bytes.Buffer
	if err := pageTemplate().Execute(&out, p); err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	_, err := out.WriteTo(w)
	return err
}

// hunk is the lines of a diff that follow each other under one path.
type hunk struct {
	Path string
	// Headings stand in the place of the path over the lines of an effect.
	Headings core.Diff
	Lines    []hunkLine
}

// hunkLine splits a line around the part that its counterpart lacks.
type hunkLine struct {
	Op                          core.DiffOp
	Key, Before, Changed, After string
}

// hunks groups consecutive diff lines by their path.
func hunks(diff core.Diff) []hunk {
	var all []hunk
	for i, line := range diff {
		if len(all) == 0 || line.Path != "" && line.Path != all[len(all)-1].Path {
			all = append(all, hunk{Path: line.Path})
		}
		all[len(all)-1].Lines = append(all[len(all)-1].Lines, splitLine(diff, i))
	}
	return all
}

// evidenceHunks gives each effect a hunk of its own, after those of the replies.
func evidenceHunks(evidence view.Evidence) []hunk {
	all := hunks(evidence.Diff)
	for _, e := range evidence.Effects {
		h, lines := hunk{Headings: e.Headings}, slices.Concat(e.Changed, e.Unchanged)
		for i, line := range lines {
			h.Lines = append(h.Lines, splitLine(lines, i))
			h.Lines[i].Key = line.Path
		}
		all = append(all, h)
	}
	return all
}

func splitLine(diff core.Diff, i int) hunkLine {
	before, changed, after, _ := view.SplitLine(diff, i)
	return hunkLine{Op: diff[i].Op, Before: before, Changed: changed, After: after}
}
