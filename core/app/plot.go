package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"touchstone/core"
	"touchstone/core/chart"
)

// maxPlotNames bounds the search for a file name that is free.
const maxPlotNames = 10_000

// PlotRequest chooses a plot of a snapshot.
type PlotRequest struct {
	// Kind is one that [PlotKinds] lists; empty means the first of them.
	Kind string
	// Tool narrows a verification's plot to one tool.
	Tool string
	// Slide makes the plot 16:9, with large type.
	Slide bool
}

// PlotKinds lists the plots of a snapshot, the default first. One that holds
// only a session has the plot "drift": the history of that session's subject.
func PlotKinds(s core.Snapshot) []string { return chart.Kinds(s) }

// Plottable returns a stored session's snapshot after a step, or its latest if step is nil. Given a plan's id instead,
// it returns a snapshot that holds only the plan.
func (a *App) Plottable(session string, step *int) (core.Snapshot, error) {
	live, err := a.Open(session)
	if errors.Is(err, core.ErrNotFound) && step == nil {
		if plan, missing := a.storedPlan(session); missing == nil {
			return core.Snapshot{Audit: &core.Audit{Plan: plan}}, nil
		}
	}
	if err != nil {
		return core.Snapshot{}, err
	}
	defer live.Close()
	now := live.Snapshot()
	switch {
	case step == nil:
		return now, nil
	case *step < 0 || *step > now.Step:
		return now, core.WithRemedy(fmt.Errorf("session %s has no step %d", now.Session.ID, *step),
			fmt.Sprintf("give a step from 0 to %d", now.Step))
	}
	return live.At(*step)
}

// Plot writes a plot to path, in the format that its extension names. The file
// is replaced whole or not at all.
func (a *App) Plot(s core.Snapshot, req PlotRequest, path string) error {
	image, err := a.drawPlot(s, req, chart.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))))
	if err != nil {
		return err
	}
	return plotError(path, replaceFile(path, image, 0o666))
}

// SavePlot writes a plot into dir as a PNG under a fresh name, never over
// another file, and returns its path.
func (a *App) SavePlot(s core.Snapshot, req PlotRequest, dir string) (string, error) {
	image, err := a.drawPlot(s, req, chart.PNG)
	if err != nil {
		return "", err
	}
	stem := plotName(s, req)
	for n, name := 1, stem; n <= maxPlotNames; n, name = n+1, fmt.Sprintf("%s-%d", stem, n+1) {
		path := filepath.Join(dir, name+".png")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			err = writeAndClose(file, image)
		}
		if err != nil {
			return "", plotError(path, err)
		}
		return path, nil
	}
	return "", plotError(filepath.Join(dir, stem+".png"), fs.ErrExist)
}

func (a *App) drawPlot(s core.Snapshot, req PlotRequest, format chart.Format) ([]byte, error) {
	history, err := a.store.Sessions()
	if err != nil {
		return nil, err
	}
	return chart.Draw(s, format,
		chart.Options{
			Kind: req.Kind, Tool: req.Tool, Slide: req.Slide, History: slices.DeleteFunc(history, isPartialCheck),
		})
}

// plotName returns a file name, without extension, made of the subject, the tool and the kind of plot. An endpoint
// chose the tool's name, so only letters and digits are kept.
func plotName(s core.Snapshot, req PlotRequest) string {
	var words []string
	parts := []string{cmp.Or(s.Session.Subject, string(s.Session.Kind)), req.Tool, cmp.Or(req.Kind, PlotKinds(s)[0])}
	for _, part := range parts {
		word := strings.Join(strings.FieldsFunc(part,
			func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
		if word != "" {
			words = append(words, fmt.Sprintf("%.24s", word))
		}
	}
	return strings.Join(words, "-")
}

// plotError adds the path and a remedy to an error from writing a plot. It returns nil for nil.
func plotError(path string, err error) error {
	if err == nil {
		return nil
	}
	return core.WithRemedy(fmt.Errorf("cannot write the plot %s: %w", path, withoutPath(err)),
		"choose a folder that exists, is writable and has room")
}
