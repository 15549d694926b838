package iris

import "touchstone/core/internal/llm"

// offFormatTaker is a script that deals with answers that are off format itself.
type offFormatTaker interface{ takesOffFormat() }

// checkFormat fails for an answer that the question's published data set would have left out. It is then set aside
// and asked again as a refusal is, since counting it would tell an honest endpoint from its own reference.
func (r *Run) checkFormat(q *Question, text string) error {
	if _, takes := r.script.(offFormatTaker); takes || !q.OffFormat(text) {
		return nil
	}
	return &llm.Failure{Cause: llm.CauseOffFormat, Detail: "probe " + q.ID}
}
