// Package report writes a session for people and for programs.
//
// Text from an endpoint is data: each format escapes it in its own way.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"touchstone/core/internal/view"
	"touchstone/core/remedy"

	"touchstone/core"
)

// schemaVersion is the "schema" of every JSON document. Fields are only ever
// added under one version.
const schemaVersion = 1

// Format names a way to write a session.
type Format string

// The formats.
const (
	Text  Format = "text"
	JSON  Format = "json"
	SARIF Format = "sarif"
	JUnit Format = "junit"
	HTML  Format = "html"
	// Markdown is GitHub's, and fits in a comment on a pull request.
	Markdown Format = "markdown"
)

// Write writes a snapshot of a session in the given format. Text shows only the start of a long
// difference between replies, and says how to see the rest.
func Write(w io.Writer, f Format, s core.Snapshot) error {
	return write(w, f, s, remedy.Reword(remedy.Show.With(cmp.Or(s.Session.ID, "last"))))
}

// WriteWhole is Write, with a text that shows every change as the other formats do.
func WriteWhole(w io.Writer, f Format, s core.Snapshot) error { return write(w, f, s, "") }

func write(w io.Writer, f Format, s core.Snapshot, seeAll string) error {
	s = s.Reworded(nil)
	switch f {
	case Text:
		_, err := io.WriteString(w, documentText(view.DocumentOf(s), s.Enrolment == nil, seeAll))
		return err
	case JSON:
		return WriteJSON(w, document(s))
	case SARIF:
		return WriteSARIF(w, []core.Snapshot{s})
	case HTML:
		return writeHTML(w, s)
	case Markdown:
		_, err := io.WriteString(w, sessionMarkdown(s))
		return err
	case JUnit:
		return WriteJUnit(w, []core.Snapshot{s})
	}
	return core.WithRemedy(fmt.Errorf("unknown format %q", f), "use text, json, markdown, sarif, junit or html")
}

// WritePlan writes a plan as Text or as JSON.
func WritePlan(w io.Writer, f Format, p core.Plan) error {
	p = p.Reworded(nil)
	if f == JSON {
		return WriteJSON(w, planDocument(p))
	}
	_, err := io.WriteString(w, documentText(view.PlanDocument(p), true, ""))
	return err
}

// document returns the value that is written as a snapshot's JSON report.
func document(s core.Snapshot) any {
	switch {
	case s.Verification != nil:
		return verificationDocument(s)
	case s.Enrolment != nil:
		return enrolmentDocument(s)
	case s.Audit != nil:
		return auditDocument(s)
	case s.Identification != nil:
		return identificationDocument(s)
	case s.Review != nil:
		return reviewDocument(s)
	case s.Admission != nil:
		return admissionDocument(s)
	}
	return s.Session
}

// WriteJSON writes doc, which must encode as an object, as one JSON document
// whose first field is "schema".
func WriteJSON(w io.Writer, doc any) error {
	var body strings.Builder
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(doc); err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	fields, isObject := strings.CutPrefix(body.String(), "{")
	if !isObject {
		return fmt.Errorf("encode the report: %T is not an object", doc)
	}
	joint := ","
	if strings.HasPrefix(fields, "}") {
		joint = "\n"
	}
	_, err := fmt.Fprintf(w, "{\n  \"schema\": %d%s%s", schemaVersion, joint, escapeControls(fields))
	return err
}

// escapeControls spells out the controls that JSON allows raw and that a
// terminal would obey: DEL and the C1 range. They can stand only in strings.
func escapeControls(doc string) string {
	control := func(r rune) bool { return r >= 0x7f && r <= 0x9f }
	doc = strings.ToValidUTF8(doc, `\ufffd`)
	if !strings.ContainsFunc(doc, control) {
		return doc
	}
	var b strings.Builder
	for _, r := range doc {
		if control(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// orNull makes the empty string null.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// each returns the result of f for each item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}
