package configtext

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"touchstone/core/internal/lazy"
)

var (
	yamlLineEnd = lazy.Regexp("\r\n|[\r\n\u0085\u2028\u2029]")
	yamlQuoted  = lazy.Regexp(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	yamlClosing = lazy.Regexp(`^(?:[\s,]|#.*)*[\]}]`)
)

// yamlLocator turns the parser's lines and columns into offsets. The parser says where a value starts, and not where
// it ends.
type yamlLocator struct {
	text  string
	lines []int
	// line, column and offset are the last place that was found, from which a long line is read on.
	line, column, offset int
}

func parseYAML(text string) (*Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return &Node{}, err
	}
	l := yamlLocator{text: text, lines: []int{0}}
	for _, end := range yamlLineEnd().FindAllStringIndex(text, -1) {
		l.lines = append(l.lines, end[1])
	}
	return l.node(document.Content[0], false), nil
}

func (l *yamlLocator) start(y *yaml.Node) int {
	if y.Line < 1 || y.Line > len(l.lines) {
		return len(l.text)
	}
	if y.Line != l.line || y.Column < l.column {
		l.line, l.column, l.offset = y.Line, 1, l.lines[y.Line-1]
	}
	for ; l.column < y.Column; l.column++ {
		_, size := utf8.DecodeRuneInString(l.text[l.offset:])
		l.offset += size
	}
	return l.offset
}

// node locates a value. One that has an anchor, or lies in one that has, is shared: its aliases would change with it.
func (l *yamlLocator) node(y *yaml.Node, shared bool) *Node {
	shared = shared || y.Anchor != ""
	n := &Node{Start: l.start(y), Bracketed: y.Style&yaml.FlowStyle != 0}
	n.End = n.Start
	if n.Bracketed {
		n.End++
	}
	follow := func(child *yaml.Node) *Node {
		last := l.node(child, shared)
		n.End, n.Scattered = last.End, last.Scattered
		return last
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, follow(item))
		}
	case yaml.MappingNode:
		n.Kind = Table
		for i := 0; i+1 < len(y.Content); i += 2 {
			n.Members = append(n.Members, Member{y.Content[i].Value, l.start(y.Content[i]), follow(y.Content[i+1])})
		}
	case yaml.ScalarNode:
		n.Text = y.Value
		if y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			l.extend(n, yamlQuoted())
		} else if n.Scattered = !strings.HasPrefix(l.text[n.End:], y.Value); !n.Scattered {
			n.End += len(y.Value)
		}
	default:
		n.Scattered = true
	}
	if n.Scattered = n.Scattered || shared; n.Bracketed && !n.Scattered {
		l.extend(n, yamlClosing())
	}
	return n
}

// extend moves a node's end over the text that must follow it.
func (l *yamlLocator) extend(n *Node, rest *regexp.Regexp) {
	found := rest.FindString(l.text[n.End:])
	n.End, n.Scattered = n.End+len(found), found == ""
}
