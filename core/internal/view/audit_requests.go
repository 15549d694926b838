package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"touchstone/core"
)

// requestIDsShown is how many ids a fact lists.
const requestIDsShown = 3

// referenceText says where and when the claimed model was enrolled, or "" if the run has no reference.
func referenceText(r core.AuditReference, at time.Time) string {
	if r.Library == "" {
		return ""
	}
	text := "library " + r.Library
	if r.Source != "" {
		text += ", from " + r.Source
	}
	return text + ", " + cmp.Or(r.Date, "date unknown") + ageText(r.Date, at)
}

// requestIDsText lists the first ids that the replies carried, and counts the rest.
func requestIDsText(requests []core.AuditRequest) string {
	var ids []string
	for _, r := range requests {
		if r.ID != "" {
			ids = append(ids, r.ID)
		}
	}
	if len(ids) <= requestIDsShown {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:requestIDsShown], ", "), len(ids)-requestIDsShown)
}

// requestTables returns the table of the suspect's requests, if their replies reported anything.
func requestTables(requests []core.AuditRequest) []Table {
	table := newTable(columns(Number, "step"), columns(Name, "probe", "request id", "named"),
		columns(Number, "tokens in", "tokens out"))
	table.Long = true
	reported := false
	count := func(n int) string {
		if n == 0 {
			return "-"
		}
		return fmt.Sprint(n)
	}
	for _, r := range requests {
		reported = reported || r != core.AuditRequest{Step: r.Step, Probe: r.Probe}
		table.add(fmt.Sprint(r.Step), r.Probe, cmp.Or(r.ID, "-"), cmp.Or(r.Model, "-"), count(r.InputTokens),
			count(r.OutputTokens))
	}
	if !reported {
		return nil
	}
	return []Table{table}
}
