package report

import (
	"strings"

	"touchstone/core"
	"touchstone/core/internal/lazy"
)

// GitHub finds mentions, references, commit ids and emoji after it has undone Markdown's escapes, but never in code.
// So every word that is not plainly a word or a number is written as code.
var (
	// A command in backquotes counts as one word.
	markdownWord  = lazy.Regexp("`[a-z][-\\w ./]*`[^ ]*|[^ ]+")
	quotedCommand = lazy.Regexp("^`([a-z][-\\w ./]*)`([.,;:)]*)$")
	plainWord     = lazy.Regexp(`^(?:\(?(?:\pL+(?:['-]\pL+)*|\d{1,6}(?:\.\d{1,6})?%?)\)?[.,;:]?|…)$`)
	looksSpecial  = lazy.Regexp(`(?i)[0-9a-f]{7}|www\.`)
	listNumber    = lazy.Regexp(`^\d+[.)]$`)
)

// markdownWords writes a sentence so that nothing in it is markup, wherever on a line it stands.
func markdownWords(s string) string {
	var out []string
	for i, word := range markdownWord().FindAllString(core.Visible(s), -1) {
		command := quotedCommand().FindStringSubmatch(word)
		switch {
		case command != nil:
			word = markdownCode(command[1]) + command[2]
		case !plainWord().MatchString(word), looksSpecial().MatchString(word), i == 0 && listNumber().MatchString(word):
			code := word
			if len(word) > 1 && strings.ContainsAny(word[len(word)-1:], ",;:") {
				code = word[:len(word)-1]
			}
			word = markdownCode(code) + word[len(code):]
		}
		out = append(out, word)
	}
	return strings.Join(out, " ")
}

// markdownCode writes text as a code span. Its delimiter is the shortest that will do, since GitHub's parser does not
// pair very long ones.
func markdownCode(s string) string {
	if s = core.Visible(s); strings.Trim(s, " ") == "" {
		return ""
	}
	runs := map[int]bool{}
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		runs[len(run)] = true
	}
	ticks := "`"
	for runs[len(ticks)] {
		ticks += "`"
	}
	if len(runs) > 0 || s[0] == ' ' {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// markdownRow writes a table's row from cells that are Markdown already. Parsers disagree about a backslash before a
// bar, so that one is spelled out.
func markdownRow(cells []string) string {
	bars := strings.NewReplacer(`\|`, `\x5c\|`, "|", `\|`)
	return "| " + strings.Join(each(cells, bars.Replace), " | ") + " |\n"
}

// markdownFence writes lines as a block of code, which none of them can close.
func markdownFence(language string, lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		if strings.HasPrefix(strings.TrimLeft(line, " "), "```") {
			b.WriteString("    ")
		}
		b.WriteString(core.Visible(line) + "\n")
	}
	return "```" + language + "\n" + b.String() + "```\n"
}
