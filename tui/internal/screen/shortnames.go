package screen

import (
	"cmp"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// separators end the parts of a spelling.
const separators = " /@:"

// shortNames shortens the spellings of candidates by what they all share, so
// that two long commands do not look alike.
type shortNames struct {
	candidates int
	// holders counts the candidates whose spelling has a part.
	holders map[string]int
}

// shortNamesOf counts how many candidates share each part of their endpoints, so that common parts can be left out.
func shortNamesOf(candidates []core.Candidate) shortNames {
	n := shortNames{len(candidates), map[string]int{}}
	for _, c := range candidates {
		parts := strings.FieldsFunc(c.Endpoint, func(r rune) bool { return strings.ContainsRune(separators, r) })
		slices.Sort(parts)
		for _, part := range slices.Compact(parts) {
			n.holders[part]++
		}
	}
	return n
}

// fit returns an endpoint in at most w cells.
func (n shortNames) fit(endpoint string, w int) draw.Line {
	if n.candidates < 2 || plain(endpoint).Width() <= w {
		return fitEndpoint(endpoint, w)
	}
	short := ""
	for rest := endpoint; rest != ""; {
		end := strings.IndexAny(rest+" ", separators)
		part, after := rest[:end], min(end+1, len(rest))
		if part != "" && n.holders[part] < n.candidates {
			short += rest[:after]
		} else if part != "" && !strings.HasSuffix(short, "…") {
			short = strings.TrimRight(short, separators) + "…"
		}
		rest = rest[after:]
	}
	if short == "…" {
		short = endpoint
	}
	return plain(short).Clip(w)
}

// maxNameInSentence is the most cells that a candidate's name takes of a sentence.
const maxNameInSentence = 32

// Reason returns a snapshot's sentence, with long spellings shortened.
func Reason(s core.Snapshot) string {
	if s.Verification == nil {
		return s.Reason
	}
	candidates, names := slices.Clone(s.Verification.Candidates), shortNamesOf(s.Verification.Candidates)
	slices.SortFunc(candidates, func(a, b core.Candidate) int { return cmp.Compare(len(b.Endpoint), len(a.Endpoint)) })
	for _, c := range candidates {
		if len(c.Endpoint) > maxNameInSentence && strings.Contains(s.Reason, c.Endpoint) {
			s.Reason = strings.ReplaceAll(s.Reason, c.Endpoint, names.fit(c.Endpoint, maxNameInSentence).String())
		}
	}
	return s.Reason
}
