package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/view"
	"touchstone/core/remedy"
)

type reviewJSON struct {
	Session     string              `json:"session"`
	Verdict     core.Verdict        `json:"verdict"`
	Reason      string              `json:"reason"`
	Done        bool                `json:"done"`
	Endpoint    string              `json:"endpoint"`
	Server      string              `json:"server"`
	Calls       int                 `json:"calls"`
	Coverage    core.Coverage       `json:"coverage"`
	Credentials []string            `json:"credentials"`
	Hosts       []reviewedHostJSON  `json:"hosts"`
	Programs    []programJSON       `json:"programs"`
	Files       []fileJSON          `json:"files"`
	StartUp     []sightingJSON      `json:"start_up"`
	Tools       []reviewedToolJSON  `json:"tools"`
	Findings    []reviewFindingJSON `json:"findings"`
	Notes       []string            `json:"notes"`
}

type activityJSON struct {
	Tools   []string     `json:"tools"`
	Example sightingJSON `json:"example"`
}

type reviewedHostJSON struct {
	Host        string   `json:"host"`
	Credentials []string `json:"credentials"`
	activityJSON
}

type programJSON struct {
	Program string `json:"program"`
	activityJSON
}

type fileJSON struct {
	File string `json:"file"`
	activityJSON
}

type sightingJSON struct {
	Step    int             `json:"step"`
	Calls   []core.Call     `json:"calls"`
	Summary string          `json:"summary"`
	Detail  json.RawMessage `json:"detail"`
}

type reviewedToolJSON struct {
	Tool            string   `json:"tool"`
	ReadOnly        bool     `json:"read_only"`
	Exercised       bool     `json:"exercised"`
	Calls           int      `json:"calls"`
	Hosts           []string `json:"hosts"`
	WritesWorkspace bool     `json:"writes_workspace"`
	CommonestError  *string  `json:"commonest_error"`
	Skipped         *string  `json:"skipped"`
}

type reviewFindingJSON struct {
	core.Finding
	Tool    string       `json:"tool"`
	Witness sightingJSON `json:"witness"`
}

func sightingDocument(s core.Sighting) sightingJSON {
	return sightingJSON{s.Step, listOf(s.Calls), s.Summary, s.Detail}
}

func activityDocument(a core.Activity) activityJSON {
	return activityJSON{a.Tools(), sightingDocument(a.Uses[0].Example)}
}

// reviewDocument returns the JSON form of a review.
func reviewDocument(s core.Snapshot) reviewJSON {
	r := s.Review
	return reviewJSON{
		Session: s.Session.ID, Verdict: s.Verdict, Reason: s.Reason, Done: s.Done, Endpoint: r.Endpoint,
		Server: r.Server, Calls: s.Calls, Coverage: s.Coverage(), Credentials: listOf(r.Credentials),
		Hosts: each(r.Hosts, func(h core.ReviewedHost) reviewedHostJSON {
			return reviewedHostJSON{h.Name, listOf(h.Credentials), activityDocument(h.Activity)}
		}),
		Programs: each(r.Programs, func(a core.Activity) programJSON {
			return programJSON{a.Name, activityDocument(a)}
		}),
		Files:   each(r.Files, func(a core.Activity) fileJSON { return fileJSON{a.Name, activityDocument(a)} }),
		StartUp: each(r.StartUp, sightingDocument),
		Tools: each(r.Tools, func(t core.ReviewedTool) reviewedToolJSON {
			return reviewedToolJSON{
				t.Tool, t.ReadOnly, t.Exercised, t.Calls, listOf(t.Hosts), t.WritesWorkspace,
				orNull(t.CommonestError), orNull(t.Skipped),
			}
		}),
		Findings: each(r.Findings, func(f core.ReviewFinding) reviewFindingJSON {
			return reviewFindingJSON{f.Finding, f.Tool, sightingDocument(f.Witness)}
		}),
		Notes: listOf(s.Notes),
	}
}

// The rules of a review. ruleReviewed is one that nothing refuses, which passes without verifying the server.
const (
	ruleFinding  rule = "review-finding"
	ruleNote     rule = "review-note"
	ruleReviewed rule = "reviewed"
)

// reviewRules describes the rules of a review, for SARIF.
func reviewRules(describe func(id rule, level, short, help string) sarifRule) []sarifRule {
	help := fmt.Sprintf("Read the witness, here or with %s.", remedy.Show)
	return []sarifRule{
		describe(ruleFinding, "error", "An MCP server takes credentials, leaks its own, or hides text", help),
		describe(ruleNote, "note", "An MCP server does something that is worth a look", help),
	}
}

// reviewChecks completes the outcome of a review, and adds one for each finding and each tool that was not exercised.
func reviewChecks(whole check, s core.Snapshot) []check {
	r := s.Review
	whole.subject, whole.endpoint = cmp.Or(whole.subject, r.Server, r.Endpoint), r.Endpoint
	whole.rule, whole.coverage = ruleFor(s.Verdict, ruleRefused), s.Coverage()
	if s.Done && s.Verdict == core.Undecided {
		whole.rule = ruleReviewed
	}
	checks := []check{whole}
	for _, f := range r.Findings {
		var detail textWriter
		evidence := view.FindingEvidence(f)
		evidence.Title = ""
		evidenceText(&detail, []view.Evidence{evidence})
		c := whole
		c.tool, c.message, c.detail = f.Tool, f.Reason, strings.TrimPrefix(detail.String(), "\n")
		if c.verdict, c.rule, c.finding = core.Undecided, ruleNote, string(f.Kind); f.Refuses {
			c.verdict, c.rule = core.Refused, ruleFinding
		}
		checks = append(checks, c)
	}
	for _, t := range r.Tools {
		if c := whole; !t.Exercised {
			c.tool, c.verdict, c.rule, c.detail = t.Tool, core.Skipped, ruleSkipped, ""
			c.message = "never exercised: " + cmp.Or(t.Skipped, t.CommonestError, "no probe made it do anything")
			checks = append(checks, c)
		}
	}
	return checks
}
