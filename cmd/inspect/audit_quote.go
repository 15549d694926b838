package main

import (
	"fmt"
	"strings"

	"touchstone/core/app"
	"touchstone/core/report"
)

// previewAudit prints the most calls that an audit may make and the most that they may cost, and makes none.
func (c *cli) previewAudit(quote func(*app.App) (app.AuditQuote, error)) error {
	a, err := c.app()
	if err != nil {
		return err
	}
	q, err := quote(a)
	if err != nil {
		return err
	}
	if c.json {
		return report.WriteJSON(c.stdout, q)
	}
	var parts []string
	for _, part := range []struct {
		calls int
		what  string
	}{{q.EnrolmentCalls, "%d to enroll"}, {q.SuspectCalls, "up to %d of the suspect"},
		{q.ControlCalls, "up to %d of the control"}} {
		if part.calls > 0 {
			parts = append(parts, fmt.Sprintf(part.what, part.calls))
		}
	}
	_, err = fmt.Fprintf(c.stdout, "At most %s.\nCalls: %s.\n"+
		"Retries, overbilling and answers that run on under a large cap would add to this; --max-cost bounds them.\n",
		quoteText(q.Quote), strings.Join(parts, ", "))
	return err
}

// quoteText says how many calls a run takes, with their tokens and, if a price is known, their greatest cost.
func quoteText(q app.Quote) string {
	text := fmt.Sprintf("%d calls, of about %d tokens in and at most %d out", q.Calls, q.Most.InputTokens,
		q.Most.OutputTokens)
	if q.Most.Cost > 0 {
		text += fmt.Sprintf(", costing at most %.4g", q.Most.Cost)
	}
	return text
}
