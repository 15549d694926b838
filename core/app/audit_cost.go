package app

import (
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris"
)

// AuditQuote is the most that an audit may take, if no call is repeated and every answer reaches its cap.
// An endpoint that bills more than it is sent is held only by a cost cap.
type AuditQuote struct {
	Quote
	// The most calls of each part. Their sum is above Calls when the budget is the lower bound.
	EnrolmentCalls int `json:"enrolment_calls"`
	SuspectCalls   int `json:"suspect_calls"`
	ControlCalls   int `json:"control_calls"`
}

// QuoteAudit says the most that Audit may take. It calls and stores nothing.
func (a *App) QuoteAudit(req AuditRequest) (AuditQuote, error) {
	_, setup, err := a.planAudit(req)
	if err != nil {
		return AuditQuote{}, err
	}
	p, err := a.planBody(setup.Digest)
	if err != nil {
		return AuditQuote{}, err
	}
	suspect, control := p.Quotes()
	return req.quote(iris.Tally{}, suspect, control), setup.Audit.CheckMethod(p.Method, p.Mode)
}

// QuoteAuditAgainst says the most that AuditAgainst may take, enrolment included. It calls and stores nothing.
func (a *App) QuoteAuditAgainst(req ReferenceAuditRequest) (AuditQuote, error) {
	e, err := a.planReferenceAudit(req)
	if err != nil {
		return AuditQuote{}, err
	}
	stored, err := a.libraryOrEmpty(e.request.Library)
	if err != nil {
		return AuditQuote{}, err
	}
	enroller := iris.NewEnroller(*e.setup.Enrolment, e.base, iris.Price{})
	calls, most := enroller.Quote()
	suspect, control, err := enroller.QuoteUnplanned(stored, e.setup.Then.Plan)
	enrolment := iris.Tally{Calls: calls, Input: most.InputTokens, Output: most.OutputTokens}
	return req.quote(enrolment, suspect, control), err
}

// quote adds up the parts of an audit, within the limits.
func (s Suspect) quote(enrolment, suspect, control iris.Tally) AuditQuote {
	if s.Control == "" {
		control = iris.Tally{}
	}
	all := enrolment.Plus(suspect).Plus(control)
	q := AuditQuote{Quote{all.Calls, all.Spend(iris.Price(s.Price))}, enrolment.Calls, suspect.Calls, control.Calls}
	if s.Budget > 0 {
		q.Calls = min(q.Calls, s.Budget)
	}
	if s.MaxCost > 0 {
		q.Most.Cost = min(q.Most.Cost, s.MaxCost)
	}
	return q
}

// enrolmentUse is what the enrolment took that was made for an audit.
type enrolmentUse struct {
	Session string     `json:"session"`
	Used    iris.Tally `json:"used"`
}

// withEnrolment is the script of an audit whose calls and cost include those of its enrolment.
type withEnrolment struct {
	iris.Script
	enrolment enrolmentUse
	price     iris.Price
}

// Snapshot implements core.Fold.
func (w withEnrolment) Snapshot() core.Snapshot {
	s := w.Script.Snapshot()
	own := iris.Tally{Calls: s.Calls, Input: s.Audit.Spend.InputTokens, Output: s.Audit.Spend.OutputTokens}
	all := own.Plus(w.enrolment.Used)
	s.Calls, s.Audit.Spend = all.Calls, all.Spend(w.price)
	s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf("The calls and the cost include the enrolment: "+
		"%d calls, in session %s.", w.enrolment.Used.Calls, w.enrolment.Session))
	return s
}
