package report

import "touchstone/core"

// listOf makes a nil slice an empty list, so that scripts need not test for null.
func listOf[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

type enrolledModelJSON struct {
	Label    string   `json:"label"`
	Endpoint string   `json:"endpoint"`
	Answers  int      `json:"answers"`
	Planned  int      `json:"planned"`
	SetAside int      `json:"set_aside"`
	Served   []string `json:"served"`
}

// enrolmentDocument returns the JSON form of an enrolment.
func enrolmentDocument(s core.Snapshot) any {
	e := s.Enrolment
	models := make([]enrolledModelJSON, len(e.Models))
	for i, m := range e.Models {
		models[i] = enrolledModelJSON{m.Label, m.Endpoint, m.Answers, m.Planned, m.Failures, listOf(m.Served)}
	}
	return struct {
		Library string              `json:"library"`
		Session string              `json:"session"`
		Done    bool                `json:"done"`
		Reason  string              `json:"reason"`
		Calls   int                 `json:"calls"`
		Probes  []string            `json:"probes"`
		Models  []enrolledModelJSON `json:"models"`
		Spend   core.Spend          `json:"spend"`
		Notes   []string            `json:"notes"`
	}{e.Library, s.Session.ID, s.Done, s.Reason, s.Calls, e.Probes, models, e.Spend, listOf(s.Notes)}
}

func planDocument(p core.Plan) core.Plan {
	p.Candidates, p.CannotRuleOut, p.Notes = listOf(p.Candidates), listOf(p.CannotRuleOut), listOf(p.Notes)
	p.PowerCurve, p.Decay, p.DecayFit = listOf(p.PowerCurve), listOf(p.Decay), listOf(p.DecayFit)
	return p
}

type auditJSON struct {
	Session       string              `json:"session"`
	Verdict       core.Verdict        `json:"verdict"`
	Reason        string              `json:"reason"`
	Queries       int                 `json:"queries"`
	PValue        *float64            `json:"p_value"`
	Substitute    *string             `json:"substitute"`
	Fraction      *core.Interval      `json:"fraction"`
	CannotRuleOut []string            `json:"cannot_rule_out"`
	Diluent       *string             `json:"diluent"`
	Mixture       []core.ModelOdds    `json:"mixture"`
	Likeliest     []core.ModelOdds    `json:"likeliest"`
	RuledOut      float64             `json:"ruled_out"`
	Endpoint      string              `json:"endpoint"`
	Claimed       string              `json:"claimed"`
	Plan          *string             `json:"plan"`
	Method        core.Method         `json:"method"`
	Sequential    bool                `json:"sequential"`
	Calls         int                 `json:"calls"`
	Spend         core.Spend          `json:"spend"`
	Served        []string            `json:"served"`
	CheatedShape  *string             `json:"cheated_shape"`
	UntriedShapes []string            `json:"untried_shapes"`
	Findings      []core.Finding      `json:"findings"`
	Reference     core.AuditReference `json:"reference,omitzero"`
	Requests      []core.AuditRequest `json:"requests"`
	Notes         []string            `json:"notes"`
	Paper         *core.PaperAudit    `json:"paper,omitempty"`
	Checkup       *core.Checkup       `json:"checkup,omitempty"`
}

// auditDocument returns the JSON form of an audit or a comparison.
func auditDocument(s core.Snapshot) auditJSON {
	a := s.Audit
	return auditJSON{
		Session: s.Session.ID, Verdict: s.Verdict, Reason: s.Reason, Queries: a.Queries, PValue: a.PValue,
		Substitute: orNull(a.Substitute), Fraction: a.Fraction, CannotRuleOut: listOf(a.CannotRuleOut),
		Diluent: orNull(a.Diluent), Mixture: listOf(a.Mixture), Likeliest: listOf(a.Likeliest), RuledOut: a.RuledOut,
		Endpoint: a.Endpoint, Claimed: a.Plan.Claimed, Plan: orNull(a.Plan.ID), Method: a.Plan.Method,
		Sequential: a.Sequential, Calls: s.Calls, Spend: a.Spend, Served: listOf(a.Served), Notes: listOf(s.Notes),
		CheatedShape: orNull(a.CheatedShape), UntriedShapes: listOf(a.UntriedShapes),
		Reference: a.Reference, Requests: listOf(a.Requests),
		Findings: listOf(a.Findings), Paper: a.Paper, Checkup: a.Checkup,
	}
}
