package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
	"touchstone/tui/internal/form"
)

// snapshotOnScreen returns the snapshot on screen, and the plot that resembles it most.
func (m *model) snapshotOnScreen() (core.Snapshot, app.PlotRequest) {
	var snap core.Snapshot
	var req app.PlotRequest
	switch w := m.active; m.screen() {
	case onSessions:
		snap.Session, _ = m.sessions.Selected()
		req.Kind = "drift"
	case onPlan:
		snap.Audit, snap.Session = &core.Audit{
			Plan: *m.plan,
		}, core.Session{
			Kind: core.KindAudit, Subject: m.plan.Claimed,
		}
		req.Kind = "power"
	case onRun, onGates:
		if snap = w.shown; len(w.run().Check().Curve) > 0 {
			req = app.PlotRequest{Kind: "curve", Tool: w.tool}
		}
	default:
		snap = w.shown
	}
	if kinds := app.PlotKinds(snap); len(kinds) > 0 && !slices.Contains(kinds, req.Kind) {
		req.Kind = kinds[0]
	}
	return snap, req
}

// notifyWritten is the model change of a task that made a file.
func notifyWritten(path string) modelChange {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	return notifySuccess("Wrote " + path)
}

// checkPathIsFree returns an error unless path is free: the UI replaces no file.
func checkPathIsFree(path string) error {
	if path == "" {
		return errors.New("the file has no name")
	}
	if _, err := os.Lstat(path); err == nil {
		return core.WithRemedy(fmt.Errorf("%s exists already", path), "choose another name")
	}
	return nil
}

// plot saves a plot of what is on screen in the current folder.
func (m *model) plot() tea.Cmd {
	a := m.app
	snap, req := m.snapshotOnScreen()
	return m.startTask("Plotting", func(context.Context) (modelChange, error) {
		path, err := a.SavePlot(snap, req, ".")
		return notifyWritten(path), err
	})
}

// choosePlot opens the form for choosing a plot's kind and file.
func (m *model) choosePlot() tea.Cmd {
	a := m.app
	snap, shown := m.snapshotOnScreen()
	kind := form.Choice("Plot", shown.Kind, app.PlotKinds(snap)...)
	slide := form.Toggle("For slides", false, "16:9, with large type")
	file := form.Text("File", "", "a PNG under a fresh name").Help("A name that ends in .png, .svg or .pdf.")
	narrow := form.Toggle("One tool", shown.Tool != "", shown.Tool)
	fields := []*form.Field{kind, slide, file}
	if shown.Tool != "" {
		fields = append(fields, narrow)
	}
	return m.openForm(form.Form{Title: "Write a plot", Fields: fields}, "write", func() (tea.Cmd, error) {
		req, path := app.PlotRequest{
			Kind: kind.Value(), Slide: slide.On(), Tool: textIf(narrow.On(), shown.Tool),
		}, file.Value()
		return m.startTask("Plotting", func(context.Context) (_ modelChange, err error) {
			if path == "" {
				path, err = a.SavePlot(snap, req, ".")
			} else if err = checkPathIsFree(path); err == nil {
				err = a.Plot(snap, req, path)
			}
			return notifyWritten(path), err
		}), nil
	})
}

// exportable is one way to write a session out: as a report, or as a stored thing.
type exportable struct {
	label, extension string
	format           report.Format
	kind             core.ArtifactKind
	name             string
}

// exportables lists what can be exported for a session: its reports, the session itself, and its reference, library or
// plan.
func (m *model) exportables(s core.Session) []exportable {
	all := []exportable{
		{label: "report as HTML, with plots", extension: ".html", format: "html"},
		{label: "report as JSON", extension: ".json", format: report.JSON},
		{label: "report as text", extension: ".txt", format: report.Text},
		{label: "report as SARIF", extension: ".sarif", format: report.SARIF},
		{label: "report as JUnit", extension: ".xml", format: report.JUnit},
		{label: "the session with its log, to import", extension: ".session", kind: app.KindSession, name: s.ID},
	}
	kind := map[core.Kind]core.ArtifactKind{
		core.KindAdmit: core.ArtifactReference, core.KindVerify: core.ArtifactReference,
		core.KindEnroll: core.ArtifactLibrary, core.KindAudit: core.ArtifactPlan,
		core.KindIdentify: core.ArtifactLibrary, core.KindReview: core.ArtifactReference,
	}[s.Kind]
	if s.Demo == "" && slices.Contains(m.stored.names(kind), s.Subject) {
		all = append(
			all,
			exportable{
				label: fmt.Sprintf("the %s %s, to import", kind, s.Subject), extension: "." + string(kind), kind: kind,
				name: s.Subject,
			},
		)
	}
	return all
}

// export opens the form for exporting the current session.
func (m *model) export() tea.Cmd {
	s, _ := m.session()
	ways := m.exportables(s)
	what := form.Choice("What", "", each(ways, func(x exportable) string { return x.label })...)
	file := form.Text("File", "", "named after the session")
	return m.openForm(form.Form{Title: "Export", Fields: []*form.Field{what, file}}, "export", func() (tea.Cmd, error) {
		way, path := ways[what.Index()], file.Value()
		if path == "" {
			path = strings.Map(fileRune, string(s.Kind)+"-"+s.ID) + way.extension
		}
		return m.exportWithWarning(s, way, path), nil
	})
}

// fileRune maps any character but a-z and 0-9 to "-", so that an imported session's id is safe in a file name.
func fileRune(r rune) rune {
	if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
		return r
	}
	return '-'
}

// exportWithWarning exports a session, and asks first if its replies may be private.
func (m *model) exportWithWarning(s core.Session, way exportable, path string) tea.Cmd {
	a := m.app
	if way.format != "" {
		way.kind, way.name = app.KindSession, s.ID
	}
	return m.startTask("Exporting", func(ctx context.Context) (modelChange, error) {
		x, err := a.Export(way.kind, way.name)
		if err != nil {
			return nil, err
		}
		save := func(context.Context) (modelChange, error) { return notifyWritten(path), saveExport(a, x, way, path) }
		if x.Warning == "" {
			return save(ctx)
		}
		return func(m *model) tea.Cmd {
			return m.confirm("Export private replies?", x.Warning, "export",
				func() tea.Cmd { return m.startTask("Exporting", save) })
		}, nil
	})
}

// saveExport writes an export or a report to path, unless a file is already there.
func saveExport(a *app.App, x *app.Export, way exportable, path string) error {
	if err := checkPathIsFree(path); err != nil {
		return err
	}
	if way.format == "" {
		_, err := x.Save(path)
		return err
	}
	snap, err := a.Plottable(way.name, nil)
	if err != nil {
		return err
	}
	return app.SaveReport(snap, way.format, path)
}

// importFile opens the form for importing an exported file.
func (m *model) importFile() tea.Cmd {
	a := m.app
	file := form.Text("File", "", "").
		Help("An exported reference, library, plan or session. Nothing that it names is started.")
	name := form.Text("Name", "", "its own").Help("Another name for a reference or a library.")
	return m.openForm(form.Form{Title: "Import", Fields: []*form.Field{file, name}}, "import", func() (tea.Cmd, error) {
		req := app.ImportRequest{Path: file.Value(), Name: name.Value()}
		return m.startStoreTask("Importing", func(context.Context) (modelChange, error) {
			got, err := a.Import(req)
			return notifySuccess(fmt.Sprintf("The %s %s is in the store.", got.Kind, got.Name)), err
		}), nil
	})
}
