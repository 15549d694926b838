package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

const openPaused = "open the run, paused"

// submitSession returns what a form does on enter: it reads the settings into req, and opens the session that start
// makes of it.
func submitSession[R any](
	m *model, s *settings, doing string, req *R, start func(context.Context, R) (*app.Live, error),
) func() (tea.Cmd, error) {
	return func() (tea.Cmd, error) {
		if err := s.read(); err != nil {
			return nil, err
		}
		req := *req
		return m.startSession(doing, func(ctx context.Context) (*app.Live, error) { return start(ctx, req) }), nil
	}
}

// enroll opens the form for enrolling models.
func (m *model) enroll(models []app.RosterEntry) tea.Cmd {
	req := app.EnrollRequest{Library: cmp.Or(append(m.stored.names(core.ArtifactLibrary), "models")...)}
	var s settings
	s.text(&req.Library, "Library", "").Help("Where the answers are kept. Other models in it stay.")
	s.questions(&req.Questions, app.DefaultRepeats)
	s.calling(&req.ModelLimits, &req.Headers)
	s.sampling(&req.Questions)
	s.toggle(&req.Extend, "Extend", "keep the answers on record, and ask only for more")
	s.list(&req.From, "From", "none").Help("Files of recorded answers to enroll, with commas between them.")
	s.text(&req.Prompts, "Prompts", "none").Help("The file of prompts that goes with a published distributions.json.")
	live := form.Toggle("Live", true, "ask the chosen endpoints").Help("Switch this off to enroll only from files.")
	assign(&s, live, &req.Endpoints, func() []string {
		if !live.On() {
			return nil
		}
		return m.spellings(models)
	})
	return m.openForm(form.Form{
		Title: "Enroll " + screen.Count(len(models), "model"),
		Intro: "This records how they answer small random questions. You see the number " +
			"of calls before the first is made.",
		Fields: s.fields,
	}, openPaused, submitSession(m, &s, "Starting the enrolment", &req, m.app.Enroll))
}

// newPlan reads which models are on record, and asks for a plan's design.
func (m *model) newPlan() tea.Cmd {
	a, libraries := m.app, m.stored.names(core.ArtifactLibrary)
	return m.startTask("Reading the libraries", func(context.Context) (modelChange, error) {
		var claims []app.PlanRequest
		for _, library := range libraries {
			labels, err := a.LibraryModels(library)
			if err != nil {
				return nil, err
			}
			claims = append(
				claims,
				each(labels,
					func(label string) app.PlanRequest { return app.PlanRequest{Library: library, Claimed: label} })...)
		}
		return func(m *model) tea.Cmd { return m.askPlan(claims) }, nil
	})
}

// askPlan opens the form for planning an audit. claims lists the enrolled models to choose from.
func (m *model) askPlan(claims []app.PlanRequest) tea.Cmd {
	if len(claims) == 0 {
		m.notify(draw.Warn, "The libraries hold no model.")
		return nil
	}
	names, likely := each(claims, func(r app.PlanRequest) string { return r.Claimed + " in " + r.Library }), ""
	if selected, ok := m.endpoints.Selected(); ok && m.active == nil {
		e, _ := m.stored.entry(selected.ID)
		isSelected := func(r app.PlanRequest) bool { return r.Claimed == e.Endpoint.Model }
		likely = names[max(slices.IndexFunc(claims, isSelected), 0)]
	}
	claimed := form.Choice("Claimed", likely, names...).Help("The enrolled model that the suspect says it serves.")
	var req app.PlanRequest
	var s settings
	s.bind(claimed, func() error {
		req.Library, req.Claimed = claims[claimed.Index()].Library, claims[claimed.Index()].Claimed
		return nil
	})
	s.sizing(&req.Design)
	s.list(&req.Against, "Against", "all the others").Help("The models that might stand in, with commas between them.")
	s.method(&req.Method, &req.Alpha, &req.Delta)
	s.list(&req.Probes, "Probes", "all that are enrolled").Help("The probes to choose among, with commas between them.")
	s.price(&req.Price)
	s.seed(&req.Seed)
	s.paperPlan(&req.Paper)
	return m.openForm(form.Form{
		Title: "Plan an audit", Intro: "Planning calls nothing.", Fields: s.fields,
	}, "plan", func() (tea.Cmd, error) {
		if err := s.read(); err != nil {
			return nil, err
		}
		a, req := m.app, req
		return m.startStoreTask("Planning", func(context.Context) (modelChange, error) {
			plan, err := a.Plan(req)
			return func(m *model) tea.Cmd {
				m.plan = &plan
				return nil
			}, err
		}), nil
	})
}

// audit opens the form for auditing the chosen model under a stored plan, or for making a plan if there is none. With
// several chosen, the last is the suspect and the others are enrolled first.
func (m *model) audit(chosen []app.RosterEntry) tea.Cmd {
	ids := m.stored.names(core.ArtifactPlan)
	switch {
	case len(chosen) > 1:
		return m.auditAgainst(chosen)
	case len(ids) == 0 && needLibrary(m) != "":
		return m.checkup()
	case len(ids) == 0:
		return m.newPlan()
	}
	plans := m.stored.versions[core.ArtifactPlan]
	return m.askAudit(ids, each(ids, func(id string) string {
		return plans[slices.IndexFunc(plans, func(p core.Artifact) bool { return p.Name == id })].Summary
	}), chosen[0].Spelling)
}

// auditPlanned opens the form for auditing an endpoint under the plan on screen.
func (m *model) auditPlanned() tea.Cmd {
	selected, _ := m.endpoints.Selected()
	p := m.plan
	return m.askAudit([]string{p.ID}, []string{p.Claimed + ", " + screen.Count(p.Queries, "query")},
		textIf(selected.LLM && selected.Trusted == "", selected.Spelling))
}

// askAudit opens the form for auditing suspect under one of the stored plans.
func (m *model) askAudit(ids, summaries []string, suspect string) tea.Cmd {
	endpoint := form.Text("Suspect", suspect, "").Help("Such as openai:MODEL@https://example.com/v1,key=VAR")
	plan := form.Choice("Plan", "", summaries...).Help("N on the endpoints screen makes another.")
	var req app.AuditRequest
	var s settings
	assign(&s, endpoint, &req.Endpoint, func() string { return m.asTyped(endpoint.Value()) })
	assign(&s, plan, &req.Plan, func() string { return ids[plan.Index()] })
	s.auditing(&req.Suspect)
	return m.openForm(form.Form{Title: "Audit a model", Fields: s.fields}, openPaused,
		submitSession(m, &s, "Starting the audit", &req, m.app.Audit))
}

// auditAgainst opens the form that enrolls, plans and audits in one go. The first endpoint is the trusted one and the
// last is the suspect.
func (m *model) auditAgainst(chosen []app.RosterEntry) tea.Cmd {
	last := len(chosen) - 1
	names := each(chosen, func(e app.RosterEntry) string { return e.Endpoint.String() })
	spelled := m.spellings(chosen)
	req := app.ReferenceAuditRequest{
		Reference: spelled[0], Against: spelled[1:last], Suspect: app.Suspect{Endpoint: spelled[last]},
	}
	var s settings
	s.questions(&req.Questions, app.DefaultRepeats)
	s.sizing(&req.Design)
	s.auditing(&req.Suspect)
	s.text(&req.Library, "Library", "a new one").Help("Where the enrolled answers are kept.")
	s.sampling(&req.Questions)
	s.method(&req.Design.Method, &req.Design.Alpha, &req.Design.Delta)
	s.paperPlan(&req.Design.Paper)
	return m.openForm(form.Form{
		Title: "Enroll, plan and audit",
		Intro: "Suspect: " + names[last] + "\nClaimed: " + names[0] + textIf(last > 1,
			"\nMight stand in: "+strings.Join(names[1:last], ", ")),
		Fields: s.fields,
	}, openPaused, submitSession(m, &s, "Starting the enrolment", &req, m.app.AuditAgainst))
}

// compare opens the form for comparing two LLM endpoints.
func (m *model) compare(pair []app.RosterEntry) tea.Cmd {
	spelled := m.spellings(pair)
	req := app.CompareRequest{First: spelled[0], Second: spelled[1]}
	var s settings
	s.questions(&req.Questions, app.DefaultCompareRepeats)
	s.calling(&req.ModelLimits, &req.Headers)
	s.sampling(&req.Questions)
	s.method(&req.Method, &req.Alpha, &req.Delta)
	s.seed(&req.Seed)
	return m.openForm(form.Form{
		Title:  "Compare two models",
		Intro:  "Neither is trusted, so this can find a difference but cannot verify.",
		Fields: s.fields,
	}, openPaused, submitSession(m, &s, "Starting the comparison", &req, m.app.Compare))
}

// resumeAudit resumes an audit that ended for want of answers or of budget.
func (m *model) resumeAudit() tea.Cmd {
	w := m.active
	return m.startTask("Reopening the audit", func(context.Context) (modelChange, error) {
		revived := w.live.Revive()
		return func(m *model) tea.Cmd {
			if w.head = w.live.Snapshot(); !revived {
				m.notify(draw.Warn, "This run was not cut short. r starts a new one.")
			}
			return nil
		}, nil
	})
}
