package core

// Snapshot is what is known after some step of a run. Its text may come from
// an endpoint: pass it through [Visible] before it reaches a terminal. Slices
// are shared between snapshots and must not be changed.
type Snapshot struct {
	// Session is filled in by whoever stores the run, not by the fold.
	Session Session
	// Step counts the steps folded; Planned estimates their final number, and
	// is zero when that is unknown.
	Step, Planned int
	Calls         int
	Done          bool
	// Verdict is Undecided until the run is done, and stays so for runs that
	// only record: admissions and enrolments.
	Verdict Verdict
	// Reason says in one plain sentence what the evidence means so far.
	Reason string
	// Notes say what the run does not show, and warn of what needs attention.
	Notes []string

	// The part that belongs to the session's kind is set; the others are nil.
	Admission    *Admission
	Verification *Verification
	Enrolment    *Enrolment
	// Audit is set for comparisons too.
	Audit *Audit
	// Identification ends with no verdict when it names a model.
	Identification *Identification
	// Review ends with no verdict when nothing refuses and some tool was exercised.
	Review *Review
}

// Progress returns the part of the snapshot that is stored with its session.
func (s Snapshot) Progress() Progress {
	p := Progress{Steps: s.Step, Calls: s.Calls, Done: s.Done, Verdict: s.Verdict, Reason: s.Reason}
	p.Coverage = s.Coverage()
	if s.Verification != nil {
		p.Drift = s.Verification.drift()
	}
	if s.Audit != nil && s.Audit.Fraction != nil {
		p.Drift = s.Audit.Fraction.Estimate
	}
	return p
}
