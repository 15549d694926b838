// Package chart draws a session as a plot, in PNG, SVG or PDF.
//
// Colours are those of Okabe and Ito, and nothing is told by colour alone. Text
// from an endpoint is drawn as text, with its control characters spelled out.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"touchstone/core"
)

// Format is a kind of image file, named by its extension.
type Format string

// The formats.
const (
	PNG Format = "png"
	SVG Format = "svg"
	PDF Format = "pdf"
)

// pngDPI makes a slide 1920 by 1080 pixels.
const pngDPI = 144

// Options choose a plot and its look.
type Options struct {
	// Kind is one that [Kinds] lists; empty means the first of them.
	Kind string
	// Tool narrows a verification's plot to one tool.
	Tool string
	// Slide makes the plot 16:9, with large type.
	Slide bool
	// History holds stored sessions, of which the kind "drift" plots those
	// about the same subject.
	History []core.Session
}

// kind is one sort of plot.
type kind struct {
	name string
	fits func(core.Snapshot) bool
	make func(page, core.Snapshot, Options) (*figure, error)
}

// kinds lists the kinds of plot, each with a test of whether a snapshot has data for it. The first that fits is the
// default.
func kinds() []kind {
	verification := func(s core.Snapshot) bool { return s.Verification != nil }
	audit := func(has func(*core.Audit) bool) func(core.Snapshot) bool {
		return func(s core.Snapshot) bool { return s.Audit != nil && has(s.Audit) }
	}
	return []kind{
		{"distances", verification, distancesFigure},
		{"curve", verification, curveFigure},
		{"heatmap", verification, heatmapFigure},
		{"reach", func(s core.Snapshot) bool { return s.Admission != nil }, reachFigure},
		{"hosts", func(s core.Snapshot) bool { return s.Review != nil }, hostsFigure},
		{"evidence", audit(func(a *core.Audit) bool { return len(a.Curve) > 0 }), evidenceFigure},
		{"answers", audit(func(a *core.Audit) bool { return a.Queries > 0 && len(a.Histograms) > 0 }), answersFigure},
		{"fraction", audit(func(a *core.Audit) bool { return a.Fraction != nil && len(a.Curve) > 0 }), fractionFigure},
		{"power", audit(func(a *core.Audit) bool { return len(a.Plan.PowerCurve) > 0 }), powerFigure},
		{"decay", audit(func(a *core.Audit) bool { return len(a.Plan.Decay) > 0 }), decayFigure},
		{"tail", audit(func(a *core.Audit) bool { return len(tailPairs(a.Plan)) > 0 }), tailFigure},
		{"chances", hasClues, chancesFigure},
		{"gallery", hasGallery, galleryFigure},
		{"drift", func(s core.Snapshot) bool {
			return s.Session.Subject != "" &&
				slices.Contains([]core.Kind{core.KindAdmit, core.KindVerify, core.KindAudit}, s.Session.Kind)
		}, driftFigure},
	}
}

// Kinds lists the plots that can be drawn of a snapshot, the default first.
func Kinds(s core.Snapshot) []string {
	var names []string
	for _, k := range kinds() {
		if k.fits(s) {
			names = append(names, k.name)
		}
	}
	return names
}

// Draw returns an image file of a snapshot.
func Draw(s core.Snapshot, format Format, o Options) ([]byte, error) {
	s = s.Reworded(nil)
	if !slices.Contains([]Format{PNG, SVG, PDF}, format) {
		return nil, core.WithRemedy(fmt.Errorf("cannot write a plot as %q", format),
			"name a file that ends in .png, .svg or .pdf")
	}
	k, err := choose(s, o.Kind)
	if err != nil {
		return nil, err
	}
	page := newPage(format, o.Slide)
	f, err := k.make(page, s, o)
	if err != nil {
		return nil, err
	}
	f.footer = footer(s, k.name)

	var canvas vg.CanvasWriterTo
	switch height := page.height(f); format {
	case PNG:
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(page.width, height), vgimg.UseDPI(pngDPI))}
	case SVG:
		canvas = &svgCanvas{Canvas: vgsvg.New(page.width, height), textHandler: page.textHandler, title: f.title}
	case PDF:
		canvas = pdfCanvas{vgpdf.New(page.width, height)}
	}
	page.draw(draw.New(canvas), f)
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return nil, fmt.Errorf("encode the plot: %w", err)
	}
	return file.Bytes(), nil
}

// choose returns the named kind of plot, or the default for an empty name. It fails if the snapshot has no data for it.
func choose(s core.Snapshot, name string) (kind, error) {
	known := false
	for _, k := range kinds() {
		if known = known || k.name == name; (name == "" || name == k.name) && k.fits(s) {
			return k, nil
		}
	}
	fitting := Kinds(s)
	switch {
	case len(fitting) == 0:
		return kind{}, errNothingToPlot(s)
	case known:
		return kind{}, core.WithRemedy(fmt.Errorf("this session has no data for the plot %q", name),
			"its plots are "+strings.Join(fitting, ", "))
	}
	return kind{}, core.WithRemedy(fmt.Errorf("there is no plot %q", name),
		"this session's plots are "+strings.Join(fitting, ", "))
}

func errNothingToPlot(s core.Snapshot) error {
	if s.Audit != nil && s.Audit.Checkup != nil {
		return core.WithRemedy(errors.New("an audit with no reference has nothing to plot"),
			"its report lists every check")
	}
	return core.WithRemedy(fmt.Errorf("there is nothing to plot at step %d", s.Step),
		"plot a later step, or resume the session")
}

// footer returns the line under a plot that names its session, step and plan.
func footer(s core.Snapshot, kind string) string {
	parts := []string{"Touchstone"}
	if s.Session.ID != "" && kind != "drift" {
		parts = append(parts, "session "+s.Session.ID, fmt.Sprint("step ", s.Step),
			s.Session.Started.UTC().Format("2006-01-02 15:04 UTC"))
	}
	if s.Audit != nil && s.Audit.Plan.ID != "" {
		parts = append(parts, "plan "+s.Audit.Plan.ID)
	}
	if s.Session.Demo != "" {
		parts = append(parts, "a demo on simulated endpoints")
	}
	if s.Verification != nil && s.Verification.WhatIf {
		parts = append(parts, "what-if: re-scored under other settings")
	}
	return strings.Join(parts, "  ·  ")
}
