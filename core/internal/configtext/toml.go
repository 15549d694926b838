package configtext

import (
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"touchstone/core/internal/lazy"
)

const tomlString = `(?s:"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5})|"(?:[^"\\]|\\.)*"|'[^']*'`

var (
	tomlSpace  = lazy.Regexp(`^(?:[\s,]|#.*)*`)
	tomlKey    = lazy.Regexp(`^(?:` + tomlString + `|[^\s.=\]"']+)`)
	tomlDot    = lazy.Regexp(`^[ \t]*\.[ \t]*`)
	tomlEquals = lazy.Regexp(`^[ \t]*=[ \t]*`)
	tomlOpen   = lazy.Regexp(`^\[\[?[ \t]*`)
	tomlClose  = lazy.Regexp(`^[ \t]*\]\]?`)
	tomlScalar = lazy.Regexp(`^(?:` + tomlString + `|[^\r\n,\]}#]*[^\s,\]}#])`)
)

// tomlScanner locates the values of valid TOML, for which the parser keeps no positions.
type tomlScanner struct {
	text string
	at   int
}

func parseTOML(text string) (*Node, error) {
	var valid map[string]toml.Primitive
	if _, err := toml.Decode(text, &valid); err != nil {
		return nil, err
	}
	s := tomlScanner{text: text}
	root := &Node{Kind: Table}
	// open holds the table of the latest header, after those that it lies in.
	open := []*Node{root}
	for end := 0; s.more(); end = s.at {
		start := s.at
		if s.take(tomlOpen()) == "" {
			s.member(open[len(open)-1])
		} else {
			open = []*Node{root}
			for _, key := range s.keys() {
				table := tomlTable(open[len(open)-1], key, start, end)
				table.Scattered = table.Scattered || table.End != end
				open = append(open, table)
			}
			s.take(tomlClose())
		}
		for _, table := range open {
			table.End = s.at
		}
	}
	return root, nil
}

// tomlTable returns the table under a key, and adds it if there is none.
func tomlTable(parent *Node, key string, start, end int) *Node {
	if parent.Index(key) < 0 {
		parent.Members = append(parent.Members, Member{key, start, &Node{Kind: Table, Start: start, End: end}})
	}
	return parent.Get(key)
}

func (s *tomlScanner) take(pattern *regexp.Regexp) string {
	found := pattern.FindString(s.text[s.at:])
	s.at += len(found)
	return found
}

// more moves to the next part of the file, a list or a table, and reports whether there is one.
func (s *tomlScanner) more() bool {
	s.take(tomlSpace())
	return s.at < len(s.text) && s.text[s.at] != ']' && s.text[s.at] != '}'
}

func (s *tomlScanner) keys() (keys []string) {
	for {
		if keys = append(keys, tomlText(s.take(tomlKey()))); s.take(tomlDot()) == "" {
			return keys
		}
	}
}

// member reads a key and its value into a table.
func (s *tomlScanner) member(table *Node) {
	start := s.at
	keys := s.keys()
	s.take(tomlEquals())
	value := s.value()
	for _, key := range keys[:len(keys)-1] {
		table = tomlTable(table, key, start, value.End)
		table.Scattered = true
	}
	table.Members = append(table.Members, Member{keys[len(keys)-1], start, value})
}

func (s *tomlScanner) value() *Node {
	n := &Node{Start: s.at}
	switch rest := s.text[s.at:]; {
	case strings.HasPrefix(rest, "["):
		n.Kind, n.Bracketed = List, true
		for s.at++; s.more(); {
			n.Items = append(n.Items, s.value())
		}
		s.at++
	case strings.HasPrefix(rest, "{"):
		n.Kind, n.Bracketed = Table, true
		for s.at++; s.more(); {
			s.member(n)
		}
		s.at++
	default:
		n.Text = tomlText(s.take(tomlScalar()))
	}
	s.at = min(max(s.at, n.Start+1), len(s.text))
	n.End = s.at
	return n
}

// tomlText returns the value of a string, and any other text as it is.
func tomlText(written string) string {
	var holder struct{ V string }
	if strings.IndexAny(written, `"'`) != 0 || toml.Unmarshal([]byte("V = "+written), &holder) != nil {
		return written
	}
	return holder.V
}
