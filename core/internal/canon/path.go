package canon

import (
	"fmt"
	"strconv"
	"strings"

	"touchstone/core/internal/transcript"
)

// step leads from a container to a member (index is byKey), to one item, or to
// every item.
type step struct {
	key   string
	index int
}

const (
	byKey     = -1
	everyItem = -2
)

// path locates values. The path of a mask starts inside a reply, whichever
// call of an episode that answers, or at the transcript's workspace or effects.
type path []step

func (p path) String() string {
	var b strings.Builder
	for _, s := range p {
		switch {
		case s.index == everyItem:
			b.WriteString("[*]")
		case s.index != byKey:
			fmt.Fprintf(&b, "[%d]", s.index)
		case s.key == "" || strings.ContainsAny(s.key, `.[]" `):
			fmt.Fprintf(&b, "[%s]", strconv.Quote(s.key))
		case b.Len() > 0:
			b.WriteString("." + s.key)
		default:
			b.WriteString(s.key)
		}
	}
	return b.String()
}

// inReply drops the steps that lead to one reply of a transcript.
func (p path) inReply() path {
	if len(p) > 2 && p[0].key == transcript.RepliesKey && p[1].index != byKey {
		return p[2:]
	}
	return p
}

// pattern returns p as the path of a mask, with each list index replaced by [*], except that of a content block.
func (p path) pattern() string {
	open := append(path(nil), p.inReply()...)
	for i := range open {
		if open[i].index >= 0 && (i != 2 || open[1].key != "content") {
			open[i].index = everyItem
		}
	}
	return open.String()
}

// child returns the path to kid, which is the i-th child of parent.
func (p path) child(parent, kid *node, i int) path {
	if parent.kind == object {
		return append(p, step{kid.key, byKey})
	}
	return append(p, step{index: i})
}

// parsePath parses the path of a mask, such as result.content[0].text.
func parsePath(s string) (path, error) {
	var p path
	for rest := s; rest != ""; {
		next, after, ok := cutStep(rest)
		if !ok {
			return nil, fmt.Errorf("path %q cannot be read from %q on", s, rest)
		}
		p, rest = append(p, next), after
	}
	return p.inReply(), nil
}

// cutStep parses the first step of a path.
func cutStep(s string) (next step, rest string, ok bool) {
	inside, bracketed := strings.CutPrefix(s, "[")
	if !bracketed {
		s = strings.TrimPrefix(s, ".")
		end := strings.IndexAny(s+".", ".[")
		return step{s[:end], byKey}, s[end:], end > 0
	}
	if quoted, err := strconv.QuotedPrefix(inside); err == nil {
		key, err := strconv.Unquote(quoted)
		rest, closed := strings.CutPrefix(inside[len(quoted):], "]")
		return step{key, byKey}, rest, closed && err == nil
	}
	inside, rest, closed := strings.Cut(inside, "]")
	if inside == "*" {
		return step{index: everyItem}, rest, closed
	}
	index, err := strconv.Atoi(inside)
	return step{index: index}, rest, closed && err == nil && index >= 0
}

// find visits the values of a transcript that a mask's path leads to.
func (p path) find(root *node, visit func(*node)) {
	p.descend(root, visit)
	if len(p) > 0 {
		all := replies(root)
		for i := range all {
			p.descend(&all[i], visit)
		}
	}
}

// descend visits the values that p leads to from n.
func (p path) descend(n *node, visit func(*node)) {
	switch {
	case n == nil:
	case len(p) == 0:
		visit(n)
	case p[0].index == byKey:
		p[1:].descend(n.member(p[0].key), visit)
	case n.kind != array:
	case p[0].index == everyItem:
		for i := range n.kids {
			p[1:].descend(&n.kids[i], visit)
		}
	case p[0].index < len(n.kids):
		p[1:].descend(&n.kids[p[0].index], visit)
	}
}

// walk visits n and all that it holds, parents first. The path is valid only
// during the visit.
func (n *node) walk(at path, visit func(path, *node)) {
	visit(at, n)
	for i := range n.kids {
		n.kids[i].walk(at.child(n, &n.kids[i], i), visit)
	}
}
