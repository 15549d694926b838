package report

import (
	"fmt"
	"math"
	"strings"

	"touchstone/core/internal/view"

	"touchstone/core"
	"touchstone/core/remedy"
)

// Finding is an outcome that has no session, such as a configured server that
// was never admitted.
type Finding struct {
	// Name is the server's, and Source the file that configures it.
	Name, Source, Message string
	Verdict               core.Verdict
	// Line is that of the server's entry in Source, or 0 if it is not known.
	Line int
}

// rule says what kind of thing a check found. Tools that read SARIF key on
// these names, so they never change.
type rule string

const (
	ruleBehaviour rule = "behaviour-changed"
	ruleCard      rule = "card-changed"
	ruleRefused   rule = "endpoint-refused"
	ruleModel     rule = "model-refused"
	ruleAbstained rule = "no-verdict"
	ruleSkipped   rule = "not-checked"
	ruleVerified  rule = "verified"
	// ruleIdentified is an identification that names a model, which passes without verifying it.
	ruleIdentified rule = "identified"
)

// check is one outcome, as the formats for CI list them.
type check struct {
	subject, session string
	// entry is the config entry that it is about, as far as that is known.
	entry Finding
	// endpoint and tool are empty for the outcome of a whole run.
	endpoint, tool  string
	verdict         core.Verdict
	rule            rule
	message, detail string
	// coverage is that of the candidate, or of the whole run.
	coverage core.Coverage
	// alternative marks a candidate that lost to another, which was verified:
	// what is wrong with it does not fail the run.
	alternative bool
	// finding is the kind of a review's finding, of which a tool may have several.
	finding string
	// part tells apart the changes of a candidate that belong to no tool.
	part string
}

// checksOf lists a session's own outcome, and then its candidates' and tools'.
func checksOf(s core.Snapshot) ([]check, error) {
	whole := check{
		subject: s.Session.Subject, session: s.Session.ID, verdict: s.Verdict, message: s.Reason,
		detail: visibleLines(s.Notes),
	}
	switch {
	case s.Audit != nil:
		whole.endpoint, whole.rule = s.Audit.Endpoint, ruleFor(s.Verdict, ruleModel)
		if whole.subject == "" {
			whole.subject = s.Audit.Plan.Claimed
		}
		for _, fact := range view.Of(s).AuditFacts() {
			whole.detail += core.Visible(fact.Name+": "+fact.Value) + "\n"
		}
		return []check{whole}, nil
	case s.Identification != nil:
		return []check{identificationCheck(whole, s)}, nil
	case s.Review != nil:
		return reviewChecks(whole, s), nil
	case s.Verification == nil:
		return nil, core.WithRemedy(
			fmt.Errorf("session %s only recorded an endpoint, and has no verdict to report", s.Session.ID),
			"name a session of verify, diff, review, audit or compare, or use the format text, json, markdown or html",
		)
	}
	whole.subject, whole.rule = s.Verification.Reference, ruleFor(s.Verdict, ruleRefused)
	whole.coverage = s.Coverage()
	checks := []check{whole}
	for _, c := range s.Verification.Candidates {
		of := check{
			subject: whole.subject, session: whole.session, endpoint: c.Endpoint,
			alternative: s.Verdict == core.Verified && c.Verdict != core.Verified,
		}
		of.coverage = c.Coverage()
		checks = append(checks, candidateChecks(of, c)...)
	}
	return checks, nil
}

// candidateChecks lists the outcomes of a candidate's instructions and tools, each starting from a copy of the check
// of.
func candidateChecks(of check, c core.Candidate) []check {
	var checks []check
	add := func(tool string, verdict core.Verdict, refusal rule, message, detail string) {
		of.tool, of.verdict, of.rule, of.message, of.detail = tool, verdict, ruleFor(verdict, refusal), message, detail
		checks = append(checks, of)
	}
	if view.Unreachable(c) {
		add("", c.Verdict, ruleRefused, c.Reason, visibleLines(strings.Split(c.Failure, "\n")))
		return checks
	}
	var detail textWriter
	for _, e := range view.InstructionsEvidence(c) {
		diffText(&detail, e.Diff, math.MaxInt)
		of.part = "instructions"
		add("", c.Verdict, ruleCard, e.Title, detail.String())
	}
	for _, change := range c.Listed {
		if change.Refuses {
			detail.Reset()
			diffText(&detail, change.Diff, math.MaxInt)
			refusal := ruleCard
			if change.Kind == core.ListedHost || change.Kind == core.ListedProgram {
				refusal = ruleBehaviour
			}
			of.part = string(change.Kind) + " " + change.Name
			add("", core.Refused, refusal, change.String(), detail.String())
		}
	}
	of.part = ""
	for _, t := range c.Tools {
		refusal := ruleCard
		if t.Behaviour == core.Changed || t.Card == core.Same || t.Tool == core.WholeServer {
			refusal = ruleBehaviour
		}
		detail.Reset()
		evidenceText(&detail, view.ToolEvidence(t))
		unreachedText(&detail, view.ToolUnreached(t))
		add(t.Tool, t.Verdict, refusal, t.Reason, strings.TrimPrefix(detail.String(), "\n"))
	}
	return checks
}

// check converts the finding to the form that SARIF and JUnit are written from.
func (f Finding) check() check {
	return check{
		subject: f.Name, entry: f, verdict: f.Verdict, rule: ruleFor(f.Verdict, ruleRefused),
		message: f.Message,
	}
}

// ruleFor returns the rule that a verdict falls under, which for a refusal is the one given.
func ruleFor(v core.Verdict, refusal rule) rule {
	switch v {
	case core.Refused:
		return refusal
	case core.Verified:
		return ruleVerified
	case core.Skipped:
		return ruleSkipped
	}
	return ruleAbstained
}

// suitesOf returns the checks of each session, and then each finding.
func suitesOf(snaps []core.Snapshot, extra []Finding) ([][]check, error) {
	var suites [][]check
	for _, s := range snaps {
		checks, err := checksOf(s.Reworded(nil))
		if err != nil {
			return nil, err
		}
		suites = append(suites, checks)
	}
	for _, f := range extra {
		f.Message = remedy.Reword(f.Message)
		suites = append(suites, []check{f.check()})
	}
	return suites, nil
}

// visibleLines escapes the control characters in each line, and ends each with a newline.
func visibleLines(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(core.Visible(line) + "\n")
	}
	return b.String()
}
