package bank

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	// maxPatternSteps bounds the work of making one string from a pattern.
	maxPatternSteps = 8192
	// maxPatternSize bounds a pattern's source, and its parts once the repetitions are written out.
	maxPatternSize = 20_000
)

// pattern is an ECMAScript regular expression, compiled when first used. Go
// has no lookaround, so a lookahead at the start is checked apart and any other
// is dropped. A pattern that still does not compile, or is too large, matches everything.
type pattern struct {
	source        string
	compiled      bool
	re            *regexp.Regexp
	tree          *syntax.Regexp
	must, mustNot []*regexp.Regexp
	// size counts the parts of all its expressions.
	size int64
	work *workBudget
}

// compilePart compiles one of the pattern's expressions. It returns nil for one that is wrong or too large.
func (p *pattern) compilePart(source string) (*regexp.Regexp, *syntax.Regexp) {
	if len(p.source) > maxPatternSize || !p.work.spend(stepsPerValue*int64(len(source))) {
		return nil, nil
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, nil
	}
	size := expandedSize(tree)
	if p.size+size > maxPatternSize || !p.work.spend(4*size) {
		return nil, nil
	}
	p.size += size
	re, _ := regexp.Compile(source) // It has just been parsed.
	return re, tree
}

// expandedSize counts the parts of an expression, with its repetitions written out.
func expandedSize(re *syntax.Regexp) int64 {
	size := int64(1)
	if re.Op == syntax.OpLiteral {
		size = int64(len(re.Rune))
	}
	for _, sub := range re.Sub {
		size += expandedSize(sub)
	}
	return size * int64(max(re.Min, re.Max, 1))
}

// compile compiles the pattern on first use. Go has no lookaround, so a lookahead right after ^ becomes a separate
// test, and any other is dropped.
func (p *pattern) compile() {
	if p.compiled {
		return
	}
	p.compiled = true
	var plain strings.Builder
	for rest := p.source; rest != "" && len(p.source) <= maxPatternSize; {
		token := nextToken(rest)
		rest = rest[len(token):]
		switch {
		case strings.HasPrefix(token, "(?=") || strings.HasPrefix(token, "(?!"):
			re, _ := p.compilePart("^(?:" + goEscapes(token[3:]))
			if re == nil || plain.String() != "^" {
				continue
			}
			if token[2] == '=' {
				p.must = append(p.must, re)
			} else {
				p.mustNot = append(p.mustNot, re)
			}
		case !isLookaround(token):
			plain.WriteString(token)
		}
	}
	p.re, p.tree = p.compilePart(goEscapes(plain.String()))
}

func isLookaround(s string) bool {
	for _, opening := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.HasPrefix(s, opening) {
			return true
		}
	}
	return false
}

// nextToken returns the escape, class, whole lookaround or byte that s starts with.
func nextToken(s string) string {
	depth, inClass, look := 0, false, isLookaround(s)
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case look && c == '(':
			depth++
		case look && c == ')':
			depth--
		}
		if depth == 0 && !inClass {
			return s[:min(i+1, len(s))]
		}
	}
	return s
}

// goEscapes respells \u00e9 and \u{e9} as \x{e9}.
func goEscapes(source string) string {
	var b strings.Builder
	for i := 0; i < len(source); i++ {
		switch rest := source[i:]; {
		case strings.HasPrefix(rest, `\u{`):
			b.WriteString(`\x`)
			i++
		case strings.HasPrefix(rest, `\u`) && len(rest) >= 6:
			b.WriteString(`\x{` + rest[2:6] + `}`)
			i += 5
		case rest[0] == '\\' && len(rest) > 1:
			b.WriteString(rest[:2])
			i++
		default:
			b.WriteByte(rest[0])
		}
	}
	return b.String()
}

// matches reports whether s fits the pattern. A part that did not compile accepts everything.
func (p *pattern) matches(s string) bool {
	if p.compile(); !p.work.spend(2 + int64(len(s))*p.size/bytesPerStep) {
		return true
	}
	for _, re := range p.must {
		if !re.MatchString(s) {
			return false
		}
	}
	for _, re := range p.mustNot {
		if re.MatchString(s) {
			return false
		}
	}
	return p.re == nil || p.re.MatchString(s)
}

// sample returns a string that is likely to match. A repetition repeats up to stretch times more than it must.
func (p *pattern) sample(rng *rand.Rand, stretch int) string {
	if p.compile(); p.tree == nil || p.work.isSpent() {
		return ""
	}
	s := sampler{rng: rng, stretch: stretch}
	s.write(p.tree)
	p.work.spend(int64(s.steps + s.ranges/4))
	return string(s.text)
}

// sampler builds a random string that matches a regular expression.
type sampler struct {
	rng            *rand.Rand
	stretch, steps int
	text           []rune
	// ranges counts the ranges of characters that it has chosen among.
	ranges int
}

// write appends random text that matches re, and stops after maxPatternSteps.
func (s *sampler) write(re *syntax.Regexp) {
	if s.steps++; s.steps > maxPatternSteps {
		return
	}
	switch re.Op {
	case syntax.OpLiteral:
		s.steps += len(re.Rune) - 1
		s.text = append(s.text, re.Rune...)
	case syntax.OpCharClass:
		s.writeOneOf(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.writeOneOf([]rune("09AZaz"))
	case syntax.OpAlternate:
		s.write(pick(s.rng, re.Sub))
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			s.write(sub)
		}
	case syntax.OpQuest:
		s.repeat(re.Sub[0], 0, 1)
	case syntax.OpStar:
		s.repeat(re.Sub[0], 0, -1)
	case syntax.OpPlus:
		s.repeat(re.Sub[0], 1, -1)
	case syntax.OpRepeat:
		s.repeat(re.Sub[0], re.Min, re.Max)
	}
}

// repeat writes re a random number of times from least to most, and at most stretch more than least. A negative most
// means no limit.
func (s *sampler) repeat(re *syntax.Regexp, least, most int) {
	if most < 0 || most > least+s.stretch {
		most = least + s.stretch
	}
	for turns := least + s.rng.IntN(most-least+1); turns > 0 && s.steps <= maxPatternSteps; turns-- {
		s.write(re)
	}
}

// writeOneOf appends a character from ranges given as pairs of bounds. It prefers printable ASCII.
func (s *sampler) writeOneOf(bounds []rune) {
	s.ranges += len(bounds) / 2
	printable := func(i int) (low, high rune) { return max(bounds[2*i], ' '), min(bounds[2*i+1], '~') }
	i := pickWeighted(s.rng, len(bounds)/2, func(i int) float64 {
		low, high := printable(i)
		return max(float64(high-low+1), 1e-6)
	})
	if i < 0 {
		return
	}
	low, high := printable(i)
	if low > high {
		low, high = bounds[2*i], bounds[2*i+1]
	}
	if r := low + s.rng.Int32N(high-low+1); utf8.ValidRune(r) {
		s.text = append(s.text, r)
	}
}
