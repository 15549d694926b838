package tui

import (
	"cmp"
	"context"
	"fmt"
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

// spendFields holds the fields that bound what a run may spend on models.
type spendFields struct{ budget, maxCost, input, output, rate *form.Field }

// newSpendFields returns the form fields that limit the calls, cost and pace of a run on LLMs.
func newSpendFields() spendFields {
	return spendFields{
		budgetField(),
		form.Text("Max cost", "", "no limit").
			Help("The most to spend at these prices, retries and reasoning included."),
		form.Text("Price in", "", "unknown").Help("The price of a million input tokens."),
		form.Text("Price out", "", "unknown").Help("The price of a million output tokens."),
		rateField(),
	}
}

// after returns the given fields followed by the fields that limit spending.
func (s spendFields) after(fields ...*form.Field) []*form.Field {
	return append(fields, s.budget, s.maxCost, s.input, s.output, s.rate)
}

// read parses the fields into l.
func (s spendFields) read(l *app.ModelLimits) error {
	return cmp.Or(s.budget.Int(&l.Budget), s.maxCost.Float(&l.MaxCost), s.input.Float(&l.Price.Input),
		s.output.Float(&l.Price.Output), s.rate.Float(&l.Rate))
}

// enroll opens the form for enrolling models.
func (m *model) enroll(models []app.RosterEntry) tea.Cmd {
	library := form.Text("Library", cmp.Or(append(m.stored.names(core.ArtifactLibrary), "models")...), "").
		Help("Where the answers are kept. Other models in it stay.")
	questions, limits := newQuestionFields(app.DefaultRepeats), newSpendFields()
	return m.openForm(form.Form{
		Title: "Enroll " + screen.Count(len(models), "model"),
		Intro: "This records how they answer small random questions. You see the number " +
			"of calls before the first is made.",
		Fields: limits.after(questions.after(library)...),
	}, openPaused, func() (tea.Cmd, error) {
		a, req := m.app, app.EnrollRequest{Library: library.Value(), Endpoints: m.spellings(models)}
		if err := cmp.Or(questions.read(&req.Questions), limits.read(&req.ModelLimits)); err != nil {
			return nil, err
		}
		return m.startSession("Starting the enrolment",
			func(ctx context.Context) (*app.Live, error) { return a.Enroll(ctx, req) }), nil
	})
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
	mode := form.Choice("Mode", "", core.ModeDilution, core.ModeSubstitution).
		Help("A dilution gives a share of the requests to another model, a substitution all.")
	epsilon := form.Text("Dilution", "", fmt.Sprint(app.DefaultEpsilon)).Help("The smallest share to catch.")
	queries := form.Text("Queries", "", "as few as will do").
		Help("A fixed number of queries; the plan then says what power that buys.")
	against := form.Text("Against", "", "all the others").
		Help("The models that might stand in, with commas between them.")
	method := form.Choice("Method", "", core.MethodExact, core.MethodPaper).
		Help("A permutation test, or the method of the IRIS paper.")
	alpha := form.Text("α", "", fmt.Sprint(app.DefaultAuditAlpha)).Help("The chance of refusing an honest endpoint.")
	delta := form.Text("δ", "", fmt.Sprint(app.DefaultAuditDelta)).Help("The chance of verifying a diluted one.")
	return m.openForm(form.Form{
		Title: "Plan an audit", Intro: "Planning calls nothing.",
		Fields: []*form.Field{claimed, mode, epsilon, queries, against, method, alpha, delta},
	}, "plan", func() (tea.Cmd, error) {
		a, req := m.app, claims[claimed.Index()]
		req.Mode, req.Method, req.Against = core.Mode(mode.Value()), core.Method(method.Value()), against.List()
		if err := cmp.Or(
			epsilon.Float(&req.Epsilon), queries.Int(&req.Queries), alpha.Float(&req.Alpha), delta.Float(&req.Delta),
		); err != nil {
			return nil, err
		}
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

func sequentialField() *form.Field {
	return form.Toggle("Sequential", false, "stop as soon as the evidence allows")
}

// askAudit opens the form for auditing suspect under one of the stored plans.
func (m *model) askAudit(ids, summaries []string, suspect string) tea.Cmd {
	endpoint := form.Text("Suspect", suspect, "").Help("Such as openai:MODEL@https://example.com/v1,key=VAR")
	plan := form.Choice("Plan", "", summaries...).Help("N on the endpoints screen makes another.")
	control := form.Text("Control", "", "none").
		Help("A trusted endpoint of the claimed model, whose fresh answers must confirm a refusal.")
	sequential, limits := sequentialField(), newSpendFields()
	return m.openForm(
		form.Form{Title: "Audit a model", Fields: limits.after(endpoint, plan, sequential, control)}, openPaused,
		func() (tea.Cmd, error) {
			a, req := m.app, app.AuditRequest{Plan: ids[plan.Index()]}
			req.Suspect = app.Suspect{
				Endpoint: m.asTyped(endpoint.Value()), Sequential: sequential.On(), Control: control.Value(),
			}
			if err := limits.read(&req.ModelLimits); err != nil {
				return nil, err
			}
			return m.startSession("Starting the audit",
				func(ctx context.Context) (*app.Live, error) { return a.Audit(ctx, req) }), nil
		},
	)
}

// auditAgainst opens the form that enrolls, plans and audits in one go. The first endpoint is the trusted one and the
// last is the suspect.
func (m *model) auditAgainst(chosen []app.RosterEntry) tea.Cmd {
	last := len(chosen) - 1
	names := each(chosen, func(e app.RosterEntry) string { return e.Endpoint.String() })
	questions, sequential, limits := newQuestionFields(app.DefaultRepeats), sequentialField(), newSpendFields()
	return m.openForm(form.Form{
		Title: "Enroll, plan and audit",
		Intro: "Suspect: " + names[last] + "\nClaimed: " + names[0] + textIf(last > 1,
			"\nMight stand in: "+strings.Join(names[1:last], ", ")),
		Fields: limits.after(append(questions.after(), sequential)...),
	}, openPaused, func() (tea.Cmd, error) {
		a, spelled := m.app, m.spellings(chosen)
		req := app.ReferenceAuditRequest{
			Reference: spelled[0], Against: spelled[1:last],
			Suspect: app.Suspect{Endpoint: spelled[last], Sequential: sequential.On()},
		}
		if err := cmp.Or(questions.read(&req.Questions), limits.read(&req.ModelLimits)); err != nil {
			return nil, err
		}
		return m.startSession("Starting the enrolment",
			func(ctx context.Context) (*app.Live, error) { return a.AuditAgainst(ctx, req) }), nil
	})
}

// compare opens the form for comparing two LLM endpoints.
func (m *model) compare(pair []app.RosterEntry) tea.Cmd {
	questions, limits := newQuestionFields(app.DefaultCompareRepeats), newSpendFields()
	return m.openForm(form.Form{
		Title:  "Compare two models",
		Intro:  "Neither is trusted, so this can find a difference but cannot verify.",
		Fields: limits.after(questions.after()...),
	}, openPaused, func() (tea.Cmd, error) {
		a, spelled := m.app, m.spellings(pair)
		req := app.CompareRequest{First: spelled[0], Second: spelled[1]}
		if err := cmp.Or(questions.read(&req.Questions), limits.read(&req.ModelLimits)); err != nil {
			return nil, err
		}
		return m.startSession("Starting the comparison",
			func(ctx context.Context) (*app.Live, error) { return a.Compare(ctx, req) }), nil
	})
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
