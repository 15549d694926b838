package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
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
	} `json:"physicalLocation"`
	Logical []sarifLogical `json:"logicalLocations"`
}

type sarifLogical struct {
	Name string `json:"fullyQualifiedName"`
}

// sarifRules returns the rules that a SARIF result can cite.
func sarifRules() []sarifRule {
	describe := func(id rule, level, short, help string) sarifRule {
		r := sarifRule{ID: id, Short: sarifText{short}, Help: sarifText{remedy.Reword(help)}}
		r.Defaults.Level = level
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

// WriteSARIF writes a SARIF 2.1.0 log with one result for each thing that was
// not verified.
func WriteSARIF(w io.Writer, snaps []core.Snapshot, extra ...Finding) error {
	suites, err := suitesOf(snaps, extra)
	if err != nil {
		return err
	}
	run, rules := sarifRun{Results: []sarifResult{}}, sarifRules()
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "Touchstone", rules
	run.Properties.Sessions = each(suites[:len(snaps)], func(checks []check) sarifSession {
		c := checks[0]
		return sarifSession{
			c.session, core.Visible(c.subject), view.VerdictWord(c.verdict), core.Visible(c.message), c.coverage,
		}
	})
	for _, checks := range suites {
		agrees := func(c check) bool { return c.verdict == checks[0].verdict && c.rule != ruleNote }
		if slices.ContainsFunc(checks[1:], agrees) {
			checks = checks[1:] // its parts say the same, and more exactly
		}
		for _, c := range checks {
			if i := slices.IndexFunc(rules, func(r sarifRule) bool { return r.ID == c.rule }); i >= 0 {
				run.Results = append(run.Results, c.sarif(i, rules[i].Defaults.Level))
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

// sarif converts the check to a SARIF result.
func (c check) sarif(ruleIndex int, level string) sarifResult {
	if c.alternative {
		level = "note"
	}
	name := core.Visible(strings.TrimSuffix(c.subject+"/"+c.tool, "/"))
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
	r.Locations[0].Physical.Artifact.URI = c.uri()
	p := &r.Properties
	p.Session, p.Endpoint, p.Tool, p.Verdict = c.session, core.Visible(c.endpoint), core.Visible(
		c.tool), view.VerdictWord(c.verdict)
	return r
}

// uri returns the SARIF location of a check: its config file, relative to the working folder if it lies there. Code
// scanning services need a file, so without one it gives the subject's name.
func (c check) uri() string {
	file := cmp.Or(c.source, c.subject, "endpoint")
	if !filepath.IsAbs(c.source) {
		return (&url.URL{Path: filepath.ToSlash(file)}).String()
	}
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(rel) {
			return (&url.URL{Path: filepath.ToSlash(rel)}).String()
		}
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}
