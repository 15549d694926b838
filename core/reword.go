package core

import (
	"slices"

	"touchstone/core/remedy"
)

// Reworded returns the snapshot with the marks of package remedy replaced in
// its reasons, notes and remedies. What an endpoint sent is left as it is. A
// nil wording stands for the default one.
func (s Snapshot) Reworded(w remedy.Wording) Snapshot {
	s.Session, s.Reason, s.Notes = s.Session.Reworded(w), w.Reword(s.Reason), mapped(s.Notes, w.Reword)
	if s.Admission != nil {
		a := *s.Admission
		a.Tools = mapped(a.Tools, func(t AdmittedTool) AdmittedTool { return t.Reworded(w) })
		s.Admission = &a
	}
	if s.Verification != nil {
		v := *s.Verification
		v.Candidates = mapped(v.Candidates, func(c Candidate) Candidate { return c.reworded(w) })
		s.Verification = &v
	}
	if s.Review != nil {
		r := *s.Review
		r.Tools = mapped(r.Tools, func(t ReviewedTool) ReviewedTool {
			t.Skipped = w.Reword(t.Skipped)
			return t
		})
		s.Review = &r
	}
	if s.Audit != nil {
		a := *s.Audit
		a.Plan = a.Plan.Reworded(w)
		if a.Checkup != nil {
			a.Findings = mapped(a.Findings, func(f Finding) Finding {
				f.Reason = w.Reword(f.Reason)
				return f
			})
			a.Checkup = a.Checkup.reworded(w)
		}
		s.Audit = &a
	}
	return s
}

// Reworded returns the session with the remedy placeholders in its reason replaced by w.
func (s Session) Reworded(w remedy.Wording) Session {
	s.Reason = w.Reword(s.Reason)
	return s
}

// Reworded returns the plan with the remedy placeholders in its notes replaced by w.
func (p Plan) Reworded(w remedy.Wording) Plan {
	p.Notes = mapped(p.Notes, w.Reword)
	return p
}

// Reworded returns the tool with the remedy placeholders in its Skipped and Remedy texts replaced by w.
func (t AdmittedTool) Reworded(w remedy.Wording) AdmittedTool {
	t.Skipped, t.Remedy = w.Reword(t.Skipped), w.Reword(t.Remedy)
	return t
}

// reworded returns a copy whose reasons and remedies are in a front end's wording.
func (c Candidate) reworded(w remedy.Wording) Candidate {
	c.Reason, c.Failure = w.Reword(c.Reason), w.Reword(c.Failure)
	c.Tools = mapped(c.Tools, func(t ToolCheck) ToolCheck {
		t.Reason, t.Remedy = w.Reword(t.Reason), w.Reword(t.Remedy)
		return t
	})
	return c
}

// mapped returns a copy of items with f applied to each. Nil stays nil.
func mapped[T any](items []T, f func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = f(items[i])
	}
	return items
}
