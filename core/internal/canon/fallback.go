package canon

import (
	"slices"
	"time"

	"touchstone/core/internal/transcript"
)

// Fallback is a form of reply that a tool often gives in place of its answer, whatever the probe. It is not
// masked: the answers stay compared, and so does how often the fallback comes.
//
// It is either the answer with a value left blank, such as an empty list, or a stock reply such as "try again".
type Fallback struct {
	// Name describes it to the operator.
	Name string `json:"name"`
	// Path is the value that is left blank. Blanks lists it and all that may be blank with it, as PATH=VALUE.
	Path   string   `json:"path,omitempty"`
	Blanks []string `json:"blanks,omitempty"`
	// Stock is an example of a stock reply, and Masks is its own noise.
	Stock *Sample `json:"stock,omitempty"`
	Masks []Mask  `json:"masks,omitempty"`
}

// Matches reports whether a transcript is this fallback, given in place of the trusted reply.
func (f *Fallback) Matches(t *Template, got []byte, now time.Time) bool {
	if f.Stock != nil {
		return NewTemplate(*f.Stock, 0, f.Masks).Match(got, now)
	}
	root, m := parseCanonical(got), t.matcher(now)
	return f.refill(t.root, root) && m.match(t.root, root) && !m.tooMuchRandomNoise()
}

// CanReplace reports whether a trusted reply has anything to lose to this fallback, which it has not if it is of
// that form itself.
func (f *Fallback) CanReplace(want Sample) bool {
	if f.Stock != nil {
		return !NewTemplate(*f.Stock, 0, f.Masks).Match(want.Reply, want.At)
	}
	return filledAt(parseCanonical(want.Reply), f.Path) != nil
}

// refill puts the values of want into the blanks of got, and reports whether the one at Path was among them.
func (f *Fallback) refill(want, got *node) (found bool) {
	findBlanks(nil, want, got, func(b blank) {
		if slices.Contains(f.Blanks, b.String()) {
			found, *b.got = found || b.path == f.Path, *b.want
		}
	})
	return found
}

// blank is a value that one reply leaves empty and another fills.
type blank struct {
	path      string
	want, got *node
}

func (b blank) String() string { return b.path + "=" + string(b.got.appendJSON(nil)) }

func (n *node) isBlank() bool {
	switch n.kind {
	case literal:
		return n.text != "true"
	case number:
		return n.text == "0" || n.text == "0.0"
	}
	return len(n.kids) == 0 && n.text == ""
}

// filledAt returns a value at a path that is not blank, or nil.
func filledAt(root *node, where string) (filled *node) {
	if p, err := parsePath(where); err == nil {
		p.find(root, func(n *node) {
			if !n.isBlank() {
				filled = n
			}
		})
	}
	return filled
}

// findBlanks visits the values that are blank in got and not in want. Of lists it enters only the replies and
// their content blocks, since what is blank in one item of many says nothing of the reply's form.
func findBlanks(at path, want, got *node, visit func(blank)) {
	const contentDepth = 4 // replies[i].result.content
	switch {
	case want == nil || len(at) == 1 && at[0].key != transcript.RepliesKey:
	case got.isBlank() && !want.isBlank():
		visit(blank{at.pattern(), want, got})
	case !want.sameKind(got):
	case got.kind == object:
		for i := range got.kids {
			kid := &got.kids[i]
			findBlanks(at.child(got, kid, i), want.member(kid.key), kid, visit)
		}
	case len(want.kids) == len(got.kids) && (len(at) == 1 || len(at) == contentDepth && at[3].key == "content"):
		for i := range got.kids {
			findBlanks(at.child(got, &got.kids[i], i), &want.kids[i], &got.kids[i], visit)
		}
	}
}
