package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/demo"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/journal"
	"touchstone/core/remedy"
)

// Suspect is the endpoint that an audit questions, and how.
type Suspect struct {
	Endpoint string
	Headers  []string
	// Sequential stops as soon as the evidence allows.
	Sequential bool
	// Control is a trusted endpoint of the claimed model. Its fresh answers must
	// confirm a refusal.
	Control string
	Paper   core.PaperAuditOptions
	Seed    *uint64
	ModelLimits
}

// AuditRequest asks whether an endpoint serves the model that a plan claims.
type AuditRequest struct {
	// Plan is a stored plan's id, or a prefix of it.
	Plan string
	Suspect
}

// Audit starts an audit. It calls nothing before the first step. An endpoint
// that fails ends it as abstained, with the cause as its reason.
func (a *App) Audit(_ context.Context, req AuditRequest) (*Live, error) {
	s, setup, err := a.planAudit(req)
	if err != nil {
		return nil, err
	}
	return a.startModels(s, setup)
}

// planAudit checks a request, and returns its session and settings. It stores nothing.
func (a *App) planAudit(req AuditRequest) (s core.Session, setup modelSetup, err error) {
	meta, err := a.findPlan(req.Plan)
	if err != nil {
		return s, setup, err
	}
	models, err := parseModels(req.spellings(), req.Headers)
	if err != nil {
		return s, setup, err
	}
	setup, err = req.auditSetup(models)
	setup.Digest = meta.Digest
	return core.Session{Kind: core.KindAudit, Subject: meta.Name}, setup, err
}

// spellings returns the suspect's endpoint as the user wrote it, and then the control's if there is one.
func (s Suspect) spellings() []string {
	if s.Control == "" {
		return []string{s.Endpoint}
	}
	return []string{s.Endpoint, s.Control}
}

// auditSetup returns the settings for auditing models, which are the suspect and
// perhaps the control. The caller adds the plan's digest.
func (s Suspect) auditSetup(models []model) (modelSetup, error) {
	o := &iris.AuditOptions{
		Suspect: models[0].Name, Sequential: s.Sequential, Price: iris.Price(s.Price), Seed: drawSeed(s.Seed),
		Paper: s.Paper,
	}
	if s.Control != "" {
		o.Control = models[1].Name
	}
	setup := modelSetup{Models: models, Limits: s.ModelLimits, Audit: o, SeedChosen: s.Seed != nil}
	return setup, cmp.Or(s.check(), checkRecordings(models))
}

// auditScript returns a function that makes the script of an audit. For a demo it
// also points access at the simulated gateway.
func (a *App) auditScript(setup modelSetup, access *iris.Access) (func() iris.Script, error) {
	p, err := a.planBody(setup.Digest)
	if err != nil {
		return nil, err
	}
	if err := setup.Audit.CheckMethod(p.Method, p.Mode); err != nil {
		return nil, err
	}
	if setup.Simulated {
		var models []string
		for _, m := range setup.Models {
			models = append(models, m.Endpoint.Model)
		}
		access.Open = demo.Gateways(models, p.Questions, setup.Audit.Seed)
	}
	audits, err := p.AuditsAt(setup.Level)
	if used := setup.Enrolled; used != nil {
		return func() iris.Script { return withEnrolment{audits(*setup.Audit), *used, setup.Audit.Price} }, err
	}
	return func() iris.Script { return audits(*setup.Audit) }, err
}

// ReferenceAuditRequest asks to enroll, plan and audit in one go.
type ReferenceAuditRequest struct {
	Suspect
	// Reference is a trusted endpoint of the claimed model, and Against those
	// of models that might stand in for it. Each may have a LABEL=.
	Reference string
	Against   []string
	// Library is where their answers are kept. It defaults to a new one.
	Library string
	Questions
	Design Design
}

// followingAudit is the rest of a ReferenceAuditRequest, once its enrolment is done.
type followingAudit struct {
	Plan  iris.PlanOptions `json:"plan"`
	Audit modelSetup       `json:"audit"`
}

// AuditAgainst starts the enrolment of the trusted endpoints. Once it is done,
// [Live.Next] plans the audit and starts it. The limits hold for both together.
func (a *App) AuditAgainst(_ context.Context, req ReferenceAuditRequest) (*Live, error) {
	e, err := a.planReferenceAudit(req)
	if err != nil {
		return nil, err
	}
	return a.startEnrolment(e.request, e.trusted, e.setup, e.base)
}

// plannedEnrolment is an enrolment that is ready to start.
type plannedEnrolment struct {
	request EnrollRequest
	trusted []model
	setup   modelSetup
	base    *iris.Library
}

// planReferenceAudit checks a request, and returns the enrolment that it starts with. It stores nothing.
func (a *App) planReferenceAudit(req ReferenceAuditRequest) (*plannedEnrolment, error) {
	asked := req.spellings()
	models, err := parseModels(slices.Concat(asked, []string{req.Reference}, req.Against), req.Headers)
	if err != nil {
		return nil, err
	}
	suspects, trusted := models[:len(asked)], withUniqueLabels(models[len(asked):])
	then := &followingAudit{}
	if then.Plan, err = req.Design.options().WithDefaults(); err != nil {
		return nil, err
	}
	if then.Audit, err = req.auditSetup(suspects); err != nil {
		return nil, err
	}
	if err := then.Audit.Audit.CheckMethod(then.Plan.Method, then.Plan.Mode); err != nil {
		return nil, err
	}
	then.Plan.Claimed, then.Plan.Price, then.Plan.Seed = trusted[0].Label, iris.Price(req.Price), then.Audit.Audit.Seed

	enroll := EnrollRequest{
		Library: cmp.Or(req.Library, "audit-"+journal.WithNewID(core.Session{}).ID), Questions: req.Questions,
		ModelLimits: req.ModelLimits,
	}
	if enroll.Repeats == 0 && slices.ContainsFunc(trusted, suspects[0].sameRecording) {
		if enroll.Repeats, err = suspects[0].halfOfAnswers(defaultRepeats); err != nil {
			return nil, err
		}
	}
	// A recording that would not do as an enrolment can still be audited.
	enroll.answered, _ = recordedQuestions(suspects[:1], req.Probes)
	setup, base, err := a.planEnrolment(enroll, trusted)
	if err != nil {
		return nil, err
	}
	if req.Repeats == 0 && req.Budget > 0 {
		setup.Enrolment.FitInto(req.Budget)
	}
	then.Plan.Probes = sharedProbes(enroll.answered, base, then.Plan.Claimed)
	skipEnrolled(suspects, trusted, base)
	setup.Then = then
	return &plannedEnrolment{enroll, trusted, setup, base}, nil
}

// withUniqueLabels gives each model a label of its own.
func withUniqueLabels(models []model) []model {
	var taken []string
	for i, m := range models {
		if m.Label == "" && !slices.Contains(taken, m.Endpoint.Model) {
			m.Label = m.Endpoint.Model
		}
		models[i].Label = cmp.Or(m.Label, m.Name)
		taken = append(taken, models[i].Label)
	}
	return models
}

// sharedProbes lists the probes that both a recorded suspect and a recording
// of the claimed model answer, so that a plan spends no queries on others.
func sharedProbes(answered []iris.Question, base *iris.Library, claimed string) (ids []string) {
	enrolled, _ := base.Model(claimed) // a live model has no samples yet
	for _, q := range answered {
		if len(enrolled.Samples[q.ID].Texts) >= iris.MinEnrolled {
			ids = append(ids, q.ID)
		}
	}
	return ids
}

// skipEnrolled makes a suspect that replays a trusted model's recording skip the answers that were enrolled from it.
func skipEnrolled(suspects, trusted []model, base *iris.Library) {
	for i, suspect := range suspects {
		if same := slices.IndexFunc(trusted, suspect.sameRecording); same >= 0 {
			enrolled, _ := base.Model(trusted[same].Label) // a recording is enrolled under its label
			suspects[i].Skip = map[string]int{}
			for probe, sample := range enrolled.Samples {
				suspects[i].Skip[probe] = len(sample.Texts)
			}
		}
	}
}

// startFollowingAudit plans and starts an audit within what its enrolment left of the limits.
func (a *App) startFollowingAudit(s core.Session, enrolment modelSetup) (*Live, error) {
	l, err := a.loadLibrary(s.Subject)
	if err != nil {
		return nil, err
	}
	log, err := a.store.Log(s.ID)
	if err != nil {
		return nil, err
	}
	setup, o := enrolment.Then.Audit, enrolment.Then.Plan
	calls, cost := enrolment.Limits.allowance().Used(log)
	if used := iris.UsedBy(log); used.Calls > 0 {
		setup.Enrolled = &enrolmentUse{Session: s.ID, Used: used}
	}
	// Zero means no bound, so a bound that is used up is kept just above zero.
	if setup.Limits.MaxCost > 0 {
		setup.Limits.MaxCost = max(setup.Limits.MaxCost-cost, math.SmallestNonzeroFloat64)
	}
	if setup.Limits.Budget > 0 {
		if setup.Limits.Budget -= calls; setup.Limits.Budget <= 0 {
			return nil, core.WithRemedy(fmt.Errorf("the budget %w on the enrolment", ErrSpent),
				fmt.Sprintf("go on with `%s`", remedy.Plan.With(s.Subject, remedy.Claimed.With(o.Claimed))))
		}
	}
	p, err := iris.NewPlan(s.Subject, l, o)
	if err == nil && o.Queries == 0 && setup.Limits.Budget > 0 && p.Queries > setup.Limits.Budget {
		o.Queries = setup.Limits.Budget
		p, err = iris.NewPlan(s.Subject, l, o)
	}
	if err != nil {
		return nil, err
	}
	meta, err := a.storePlan(p)
	if err != nil {
		return nil, err
	}
	setup.Digest = meta.Digest
	return a.startModels(core.Session{Kind: core.KindAudit, Subject: p.ID}, setup)
}
