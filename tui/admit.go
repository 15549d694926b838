package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/endpoint"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

const unconfinedWarning = "Without the sandbox it runs unconfined, with your rights to files and network."

func isLocal(e app.RosterEntry) bool { return e.Endpoint.Transport == endpoint.Stdio }

func isRemote(e app.RosterEntry) bool { return e.Endpoint.URL != "" }

// suggestName guesses what to call the reference of an endpoint.
func suggestName(e app.RosterEntry) string {
	if u, err := url.Parse(e.Endpoint.URL); err == nil && u.Host != "" {
		return cmp.Or(e.Reference, e.Endpoint.Name, u.Hostname())
	}
	return cmp.Or(e.Reference, e.Endpoint.Name,
		path.Base(strings.Join(e.Endpoint.Command[:min(len(e.Endpoint.Command), 1)], "")))
}

// admit opens the form for admitting a server.
func (m *model) admit(e app.RosterEntry) tea.Cmd {
	req := app.AdmitRequest{
		Name: suggestName(e), Endpoint: m.asTyped(e.Spelling), Config: m.config, Sandbox: isLocal(e),
	}
	var s settings
	name := s.text(&req.Name, "Name", "").Help("What the reference is stored under.")
	unconfined := func() bool { return false }
	if isLocal(e) {
		sandbox := s.sandbox(&req.Sandbox)
		unconfined = func() bool { return !sandbox.On() }
	} else {
		s.header(&req.Headers)
	}
	s.recording(&req, isLocal(e), admissionBank())
	s.budget(&req.Limits)
	s.timeLimit(&req)
	s.tools(&req.Tools, "all that may be called")
	s.allow(&req.Allow)
	s.cardsOnly(&req)
	s.toggle(&req.Learned, "Learned", "add the calls that a guard has kept for this name")
	if isLocal(e) {
		s.readable(&req.Readable)
	}
	s.pace(&req.Limits, app.DefaultToolTimeout)
	s.seed(&req.Seed)
	known := m.stored.names(core.ArtifactReference)
	return m.openForm(form.Form{
		Title: "Admit " + e.Endpoint.String(),
		Intro: "This records how the server behaves today, as the thing to trust. First it only lists " +
			"the tools, and you see what would be called.",
		Fields: s.fields,
		Warning: func() string {
			return strings.TrimSpace(textIf(unconfined(), unconfinedWarning) +
				textIf(slices.Contains(known, name.Value()), " That name is in use: this becomes its next version."))
		},
	}, "list its tools", func() (tea.Cmd, error) {
		if err := s.read(); err != nil {
			return nil, err
		}
		return m.startAdmission(req), nil
	})
}

// startAdmission opens an admission and lists the tools. One that would use a
// real account goes no further than that until tools are chosen.
func (m *model) startAdmission(req app.AdmitRequest, then ...modelChange) tea.Cmd {
	a := m.app
	return m.startSession("Starting the admission", func(ctx context.Context) (*app.Live, error) {
		live, err := a.Admit(ctx, req)
		if errors.Is(err, app.ErrCredentialed) {
			req.DryRun = true
			return a.Admit(ctx, req)
		}
		return live, err
	}, append(then, func(m *model) tea.Cmd {
		if m.active.admit = &req; req.DryRun {
			m.notify(draw.Warn, "It carries a credential, so nothing is probed until you choose tools with t.")
		}
		return m.stepOnce()
	})...)
}

// chooseTools starts the admission afresh, for the tools that are switched on.
func (m *model) chooseTools() tea.Cmd {
	w := m.active
	w.running = false
	req, tools := *w.admit, w.head.Admission.Tools
	fields := each(tools, func(t core.AdmittedTool) *form.Field {
		return form.Toggle(t.Tool, t.Skipped == "" && !req.DryRun, cmp.Or(textIf(t.ReadOnly, "read-only"), "may write"))
	})
	chosen := func(keep func(core.AdmittedTool) bool) (names []string) {
		for i, t := range tools {
			if fields[i].On() && keep(t) {
				names = append(names, t.Tool)
			}
		}
		return names
	}
	writes := func(t core.AdmittedTool) bool { return !t.ReadOnly && !req.Sandbox }
	return m.openForm(form.Form{
		Title:  "Choose the tools to probe",
		Intro:  "Every card is pinned, whatever you choose. With none, no tool is called.",
		Fields: fields,
		Warning: func() string {
			if n := len(chosen(writes)); n > 0 {
				return fmt.Sprintf("%s not marked read-only will be called many times, with real effects.",
					screen.Count(n, "tool"))
			}
			return textIf(w.admit.DryRun, "Probes spend a real account's quota, and its replies are stored.")
		},
	}, "use these", func() (tea.Cmd, error) {
		req := req
		req.Tools, req.Allow, req.DryRun = chosen(func(core.AdmittedTool) bool { return true }), chosen(writes), false
		if req.CardsOnly = len(req.Tools) == 0; req.CardsOnly {
			req.ProbesFile = ""
		}
		return m.startAdmission(req, func(m *model) tea.Cmd { return m.deletePreview(w) }), nil
	})
}

// deletePreview deletes a session that only listed tools.
func (m *model) deletePreview(w *activeSession) tea.Cmd {
	a := m.app
	return m.work.do(func(context.Context) modelChange {
		err := cmp.Or(w.live.Close(), a.RemoveSessions(w.head.Session.ID))
		return func(m *model) tea.Cmd {
			if err != nil {
				m.notify(draw.Warn, "The earlier preview stays among the sessions: "+err.Error())
			}
			return nil
		}
	})
}

// addMask asks for a part of a tool's replies to leave out, starting from
// where the witness on screen differs.
func (m *model) addMask() tea.Cmd {
	w, a := m.active, m.app
	req := app.MaskRequest{Tool: w.tool}
	if m.screen() == onAdmission {
		t, _ := w.admission().Selected()
		req.Tool = t.Tool
	} else if witness := w.run().Check().Witness; witness != nil {
		if i := slices.IndexFunc(
			witness.Diff, func(l core.DiffLine) bool { return l.Op == core.DiffWant || l.Op == core.DiffGot },
		); i >= 0 {
			req.Path = witness.Diff[i].Path
		}
	}
	name := w.head.Session.Subject
	where := form.Text("Path", req.Path, "").Help("As in a diff, with [*] for every item of a list.")
	pattern := form.Text("Pattern", "", "the whole value").
		Help("A regular expression for the part of a text that varies.")
	width := form.Text("Band", "", "none").Help("How far a number may move, such as 0.5 or 2%.")
	why := form.Text("Why", "", "")
	return m.openForm(form.Form{
		Title: "Mask a part of " + req.Tool,
		Intro: "What is masked is no longer compared, so a change there passes. " +
			"This stores the next version of " + name + ".",
		Fields: []*form.Field{where, pattern, width, why},
	}, "mask it", func() (tea.Cmd, error) {
		req := app.MaskRequest{
			Tool: req.Tool, Path: where.Value(), Pattern: pattern.Value(), Width: width.Value(), Why: why.Value(),
		}
		return m.startStoreTask("Adding the mask", func(context.Context) (modelChange, error) {
			_, err := a.AddMask(name, req)
			return notifySuccess("Masked, for verifications from now on."), err
		}), nil
	})
}

// removeMask loads the reference's masks, and opens a form for choosing one to remove.
func (m *model) removeMask() tea.Cmd {
	a, name := m.app, m.active.head.Session.Subject
	return m.startTask("Reading the masks", func(context.Context) (modelChange, error) {
		tools, err := a.Masks(name)
		var ids, labels []string
		for _, t := range tools {
			for _, mask := range t.Masks {
				ids, labels = append(ids, mask.ID), append(labels, t.Tool+" · "+mask.Path+" · "+mask.Kind)
			}
		}
		return func(m *model) tea.Cmd {
			if len(ids) == 0 {
				m.notify(draw.Warn, name+" has no masks.")
				return nil
			}
			mask := form.Choice("Mask", "", labels...)
			f := form.Form{
				Title:  "Remove a mask",
				Intro:  "That part is compared again. This stores the next version of " + name + ".",
				Fields: []*form.Field{mask},
			}
			return m.openForm(f, "remove it", func() (tea.Cmd, error) {
				id := ids[mask.Index()]
				return m.startStoreTask("Removing the mask", func(context.Context) (modelChange, error) {
					_, err := a.RemoveMask(name, id)
					return notifySuccess("Removed, for verifications from now on."), err
				}), nil
			})
		}, err
	})
}
