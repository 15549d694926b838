package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"

	"touchstone/core/internal/view"

	"touchstone/core"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	ID        string      `xml:"id,attr,omitempty"`
	Timestamp string      `xml:"timestamp,attr,omitempty"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Skipped *junitOutcome `xml:"skipped"`
	Error   *junitOutcome `xml:"error"`
	Failure *junitOutcome `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    rule   `xml:"type,attr,omitempty"`
	Detail  string `xml:",chardata"`
}

// WriteJUnit writes a test suite for each session and each finding. A suite's
// first case is its verdict, and the others are tools. A refusal is a failure,
// and an abstention or an unfinished run an error.
func WriteJUnit(w io.Writer, snaps []core.Snapshot, extra ...Finding) error {
	suites, err := suitesOf(snaps, extra)
	if err != nil {
		return err
	}
	doc := junitSuites{Name: "touchstone"}
	for i, checks := range suites {
		suite := junitSuite{
			Name: core.Visible(checks[0].subject), ID: checks[0].session, junitCounts: junitCounts{Tests: len(checks)},
		}
		if i < len(snaps) {
			suite.Timestamp = snaps[i].Session.Started.UTC().Format("2006-01-02T15:04:05")
		}
		for _, c := range checks {
			suite.add(c)
		}
		doc.Tests += suite.Tests
		doc.Failures += suite.Failures
		doc.Errors += suite.Errors
		doc.Suites = append(doc.Suites, suite)
	}
	body, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, body)
	return err
}

// add appends a check as a JUnit test case: passed if verified, an error if abstained, skipped if skipped or an
// alternative, and otherwise a failure.
func (s *junitSuite) add(c check) {
	test := junitCase{
		Class: core.Visible(cmp.Or(c.endpoint, c.subject)), Name: core.Visible(cmp.Or(c.tool, "(verdict)")),
	}
	if c.finding != "" {
		test.Name += " (" + c.finding + ")"
	}
	outcome := &junitOutcome{Message: core.Visible(c.message), Type: c.rule, Detail: c.detail}
	switch {
	case c.rule == ruleVerified, c.rule == ruleIdentified, c.rule == ruleReviewed, c.rule == ruleNote:
		test.Output = outcome.Message + "\n" + c.detail
	case c.rule == ruleSkipped, c.alternative:
		test.Skipped, test.Output = &junitOutcome{
			Message: view.VerdictWord(c.verdict) + ": " + outcome.Message,
		}, c.detail
		s.Skipped++
	case c.rule == ruleAbstained:
		test.Error = outcome
		s.Errors++
	default:
		test.Failure = outcome
		s.Failures++
	}
	s.Cases = append(s.Cases, test)
}
