package report

import (
	"strings"

	"touchstone/core"
	"touchstone/core/internal/view"
)

// EarlyText lays out, as progress, a witness that a diff found before its verification: as one line, or with
// detail also its calls and the start of the difference. The text is safe to print.
func EarlyText(w core.EarlyWitness, detail bool) string {
	e := view.EarlyEvidence(w)
	if !detail {
		e = view.Evidence{Title: e.Title}
	}
	var b textWriter
	evidenceText(&b, []view.Evidence{e})
	var short strings.Builder
	for line := range strings.SplitSeq(strings.Trim(b.String(), "\n"), "\n") {
		short.WriteString(clipLine(line) + "\n")
	}
	return short.String()
}
