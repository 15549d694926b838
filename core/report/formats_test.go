package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"touchstone/core"
)

const hostile = `<script>alert(1)</script> [click](https://example.invalid) ]]> ` + "\x1b[2J\u009b\u202e\xff"

// driftedServer has a tool of each outcome, and text everywhere that an endpoint controls.
func driftedServer(text string) core.Snapshot {
	diff := core.Diff{
		{Op: core.DiffWant, Path: text, Text: "total 41 " + text},
		{Op: core.DiffGot, Path: text, Text: "total 42 " + text},
	}
	return core.Snapshot{
		Session: core.Session{ID: "abc", Kind: core.KindVerify, Subject: "files", Note: text},
		Done:    true, Verdict: core.Refused, Reason: text, Notes: []string{text},
		Verification: &core.Verification{Reference: "files", Candidates: []core.Candidate{{
			Endpoint: "cmd:new " + text, Verdict: core.Refused, Reason: text, Instructions: diff,
			Tools: []core.ToolCheck{
				{Tool: "same" + text, Verdict: core.Verified, Card: core.Same, Behaviour: core.Same, Probes: 59},
				{
					Tool: "sum", Verdict: core.Refused, Card: core.Same, Behaviour: core.Changed, Probes: 2,
					Distance: 0.5, Reason: text,
					Witness: &core.Witness{Calls: []core.Call{{Tool: text, Arguments: []byte(text)}}, Diff: diff},
				},
				{Tool: "reworded", Verdict: core.Refused, Card: core.Changed, Behaviour: core.Same, CardDiff: diff},
				{Tool: "slow", Verdict: core.Abstained, Card: core.Same, Behaviour: core.Unknown},
				{Tool: "delete", Verdict: core.Skipped, Card: core.Same, Behaviour: core.Unknown},
			},
		}}},
	}
}

func auditEndingIn(v core.Verdict, text string) core.Snapshot {
	return core.Snapshot{
		Session: core.Session{
			ID: "def", Kind: core.KindAudit, Subject: "plan",
		},
		Done: v != core.Undecided, Verdict: v, Reason: text,
		Audit: &core.Audit{
			Endpoint: text, Substitute: text, Served: []string{text}, Curve: []core.EvidencePoint{{Evidence: 1}},
			Plan: core.Plan{Claimed: text, Candidates: []core.Rival{{Model: text}}},
		},
	}
}

func writtenAs(t *testing.T, f Format, s core.Snapshot) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, f, s); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestFormatsForCIAgreeWithTheVerdict(t *testing.T) {
	chosen, unreachable := driftedServer("x"), driftedServer("x")
	chosen.Verdict, chosen.Verification.Candidates[0].Tools = core.Verified, chosen.Verification.Candidates[0].Tools[:2]
	unreachable.Verdict = core.Abstained
	unreachable.Verification.Candidates = []core.Candidate{
		{Endpoint: "x", Verdict: core.Abstained, Failure: "exit status 1"},
	}
	for name, c := range map[string]struct {
		snapshot     core.Snapshot
		sarif, junit string
	}{
		"drifted": {
			driftedServer(hostile),
			"card-changed error, behaviour-changed error, card-changed error, no-verdict warning, not-checked note",
			"7 tests, 4 failures, 1 errors",
		},
		"another was chosen": {chosen, "card-changed note, behaviour-changed note", "4 tests, 0 failures, 0 errors"},
		"unreachable":        {unreachable, "no-verdict warning", "2 tests, 0 failures, 2 errors"},
		"refused model": {
			auditEndingIn(core.Refused, hostile), "model-refused error", "1 tests, 1 failures, 0 errors",
		},
		"verified model": {auditEndingIn(core.Verified, "x"), "", "1 tests, 0 failures, 0 errors"},
		"unfinished": {
			auditEndingIn(core.Undecided, "x"), "no-verdict warning", "1 tests, 0 failures, 1 errors",
		},
	} {
		var log sarifLog
		var suites junitSuites
		if err := json.Unmarshal(writtenAs(t, SARIF, c.snapshot), &log); err != nil {
			t.Fatal(err)
		}
		if err := xml.Unmarshal(writtenAs(t, JUnit, c.snapshot), &suites); err != nil {
			t.Fatal(err)
		}
		var results []string
		for _, r := range log.Runs[0].Results {
			if results = append(results, fmt.Sprint(r.Rule, " ", r.Level)); strings.Contains(r.Message.Text, "](") {
				t.Errorf("%s: a link in %q", name, r.Message.Text)
			}
		}
		if got := strings.Join(results, ", "); got != c.sarif {
			t.Errorf("%s: SARIF has %s, want %s", name, got, c.sarif)
		}
		if got := fmt.Sprintf(
			"%d tests, %d failures, %d errors", suites.Tests, suites.Failures, suites.Errors,
		); got != c.junit {
			t.Errorf("%s: JUnit has %s, want %s", name, got, c.junit)
		}
	}
}

func TestFormatsKeepAnEndpointsTextInert(t *testing.T) {
	recorded := []core.Snapshot{
		{
			Admission: &core.Admission{
				Reference: hostile, Server: hostile,
				Tools: []core.AdmittedTool{
					{Tool: hostile, Masks: []core.Mask{{Path: hostile, Why: hostile}}}, {Skipped: hostile},
				},
			},
		},
		{
			Enrolment: &core.Enrolment{
				Library: hostile, Models: []core.EnrolledModel{{Label: hostile, Endpoint: hostile}},
			},
		},
	}
	judged := []core.Snapshot{driftedServer(hostile), auditEndingIn(core.Refused, hostile)}
	for format, snapshots := range map[Format][]core.Snapshot{
		SARIF: judged, JUnit: judged, HTML: slices.Concat(judged, recorded),
	} {
		for _, s := range snapshots {
			out := string(writtenAs(t, format, s))
			if !strings.Contains(out, "alert(1)") || strings.Contains(out, "<script") ||
				strings.ContainsAny(out, "\x1b\u009b\u202e\ufffd") {
				t.Errorf("%s:\n%s", format, out)
			}
		}
	}
	if err := Write(&bytes.Buffer{}, SARIF, recorded[0]); core.Remedy(err) == "" {
		t.Errorf("SARIF of an admission: %v", err)
	}
}

func TestHTMLHoldsEverythingItself(t *testing.T) {
	out := string(writtenAs(t, HTML, driftedServer("é")))
	for _, part := range []string{
		`<span class="verdict">refused`, "total 4<mark>1</mark> é", "total 4<mark>2</mark> é", "<figure><svg",
	} {
		if !strings.Contains(out, part) {
			t.Errorf("it lacks %s", part)
		}
	}
	if outside := strings.Count(out, "href=") - strings.Count(out, `href="#`) + strings.Count(out,
		"src=") + strings.Count(
		out, "url(",
	); outside > 0 {
		t.Errorf("it refers to %d other files", outside)
	}
}
