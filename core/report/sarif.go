package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"touchstone/core/internal/view"

	"touchstone/core"
	"touchstone/core/remedy"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
	// Properties holds the verdict of each session, since one that is verified has no result.
	Properties struct {
		Sessions []sarifSession `json:"sessions"`
	} `json:"properties"`
}

type sarifSession struct {
	Session  string        `json:"session"`
	Subject  string        `json:"subject"`
	Verdict  string        `json:"verdict"`
	Reason   string        `json:"reason"`
	Coverage core.Coverage `json:"coverage,omitzero"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID       rule      `json:"id"`
	Short    sarifText `json:"shortDescription"`
	Full     sarifText `json:"fullDescription"`
	Help     sarifText `json:"help"`
	Defaults struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifResult struct {
	Rule         rule              `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
	Properties   struct {
		Session  string `json:"session,omitempty"`
		Endpoint string `json:"endpoint,omitempty"`
		Tool     string `json:"tool,omitempty"`
		Verdict  string `json:"verdict"`
	} `json:"properties"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifLogical `json:"logicalLocations"`
}

// sarifRegion is the start of a line. GitHub asks for all four fields.
type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

type sarifLogical struct {
	Name string `json:"fullyQualifiedName"`
}

// sarifRules returns the rules that a SARIF result can cite.
func sarifRules() []sarifRule {
	describe := func(id rule, level, short, help string) sarifRule {
		r := sarifRule{ID: id, Short: sarifText{short}, Help: sarifText{remedy.Reword(help)}}
		r.Full.Text, r.Defaults.Level = short+". "+ruleMeaning(id), level
		return r
	}
	return append([]sarifRule{
		describe(ruleBehaviour, "error", "A tool answers or acts differently from the trusted one",
			fmt.Sprintf("Read the witness. If the change is harmless, trust it with %s.", remedy.Approve)),
		describe(ruleCard, "error", "A tool's card or the server's instructions changed",
			fmt.Sprintf("Read the difference. If it is harmless, trust it with %s.", remedy.Approve)),
		describe(ruleRefused, "error", "An MCP server was refused",
			fmt.Sprintf("The message gives the reason, and %s the evidence.", remedy.Show)),
		describe(ruleModel, "error", "An LLM endpoint does not answer like the model it claims",
			fmt.Sprintf("See the evidence with %s, and take it to the provider.", remedy.Show)),
		describe(ruleAbstained, "warning", "No verdict could be reached",
			"Mend what the message names, and run the check again."),
		describe(ruleSkipped, "note", "Something was not checked",
			fmt.Sprintf("Admit it, with %s or %s if its tools are not read-only.", remedy.Sandbox, remedy.Allow)),
	}, reviewRules(describe)...)
}

// ruleMeaning says what a result under a rule is evidence of.
func ruleMeaning(id rule) string {
	return map[rule]string{
		ruleBehaviour: "Its replies, requests, programs or files are not those of the server that was trusted.",
		ruleCard:      "A description, schema, prompt or other text for the model is not what was trusted.",
		ruleRefused:   "It is not the server that was trusted, or the lock file and the config disagree about it.",
		ruleModel:     "Its answers, or what it reports about them, are evidence against the claim.",
		ruleAbstained: "The check could not run or did not finish, so nothing is verified.",
		ruleSkipped:   "A server or a tool was skipped or never exercised, so the verdict does not cover it.",
		ruleFinding:   "A review in the sandbox saw this, with no reference to compare with.",
		ruleNote:      "A review in the sandbox saw this, and it does not refuse the server.",
	}[id]
}

// WriteSARIF writes a SARIF 2.1.0 log with one result for each thing that was
// not verified.
func WriteSARIF(w io.Writer, snaps []core.Snapshot, extra ...Finding) error {
	suites, err := suitesOf(snaps, extra)
	if err != nil {
		return err
	}
	return writeSARIF(w, suites, suites[:len(snaps)])
}

// writeSARIF writes the results of suites, and the verdicts of those that are sessions.
func writeSARIF(w io.Writer, suites, sessions [][]check) error {
	run, rules := sarifRun{Results: []sarifResult{}}, sarifRules()
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "Touchstone", rules
	run.Properties.Sessions = each(sessions, func(checks []check) sarifSession {
		c := checks[0]
		return sarifSession{
			c.session, core.Visible(c.subject), view.VerdictWord(c.verdict), core.Visible(c.message), c.coverage,
		}
	})
	seen := map[string]int{}
	for _, checks := range suites {
		uri := sarifURI(checks[0].entry.Source, checks[0].subject)
		agrees := func(c check) bool { return c.verdict == checks[0].verdict && c.rule != ruleNote }
		if slices.ContainsFunc(checks[1:], agrees) {
			checks = checks[1:] // its parts say the same, and more exactly
		}
		for _, c := range checks {
			if i := slices.IndexFunc(rules, func(r sarifRule) bool { return r.ID == c.rule }); i >= 0 {
				r, id := c.sarif(i, rules[i].Defaults.Level, uri), c.identity(uri)
				seen[id]++
				r.Fingerprints["primaryLocationLineHash"] = fmt.Sprintf("%s:%d", id, seen[id])
				run.Results = append(run.Results, r)
			}
		}
	}
	body, err := json.MarshalIndent(sarifLog{sarifSchema, "2.1.0", []sarifRun{run}}, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	_, err = fmt.Fprintf(w, "%s\n", body)
	return err
}

// identity is what GitHub follows an alert by. It is not the hash of the line that GitHub would take, since all of a
// server's results share one line, and it stays the same when that line moves or other probes are drawn.
func (c check) identity(uri string) string {
	if c.finding != "" {
		c.part = c.message
	}
	return core.Digest(fmt.Appendf(nil, "%q",
		[]string{uri, c.entry.Name, c.subject, c.endpoint, c.tool, c.part, string(c.rule)}))[:16]
}

// sarif converts the check to a SARIF result.
func (c check) sarif(ruleIndex int, level, uri string) sarifResult {
	if c.alternative {
		level = "note"
	}
	name := core.Visible(strings.TrimSuffix(cmp.Or(c.entry.Name, c.subject)+"/"+c.tool, "/"))
	message := core.Visible(c.message)
	if c.tool != "" { // the reason of a run or a candidate has the count already
		message = view.WithCoverage(message, c.coverage)
	}
	text := fmt.Sprintf("%s: %s\n%s", name, message, c.detail)
	r := sarifResult{
		Rule: c.rule, RuleIndex: ruleIndex, Level: level,
		// Even in plain text, SARIF reads [words](target) as a link.
		Message:   sarifText{strings.ReplaceAll(strings.TrimSpace(text), "](", "] (")},
		Locations: []sarifLocation{{Logical: []sarifLogical{{name}}}},
		Fingerprints: map[string]string{
			"subject/v1": core.Digest(fmt.Appendf(nil, "%q %q %q", c.subject, c.endpoint, c.tool))[:32],
		},
	}
	if c.finding != "" {
		r.Fingerprints["subject/v1"] = core.Digest([]byte(r.Fingerprints["subject/v1"] + c.message))[:32]
	}
	at, line := &r.Locations[0].Physical, max(c.entry.Line, 1)
	at.Artifact.URI, at.Region = uri, sarifRegion{line, 1, line, 2}
	p := &r.Properties
	p.Session, p.Endpoint, p.Tool, p.Verdict = c.session, core.Visible(c.endpoint), core.Visible(
		c.tool), view.VerdictWord(c.verdict)
	return r
}
