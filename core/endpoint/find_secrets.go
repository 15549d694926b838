package endpoint

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minSecret is the length from which a value under a name like "key" is a
// secret. A credential in a header or a URL is one at any length.
const minSecret = 8

// valuePattern returns the source of a regular expression: one group that runs up to any of the delimiters, and takes
// each ${…} whole.
func valuePattern(delimiters string) string {
	return `((?:\$\{[^}]*\}|[^` + delimiters + `])+)`
}

// patterns returns the package's regular expressions, which are compiled at first use.
var patterns = sync.OnceValue(func() (p struct {
	modelURL, fileName, headerName, word, scheme, password *regexp.Regexp
	user, query, header, member, assignment, segment       *regexp.Regexp
}) {
	const scheme = `(?i:(?:bearer|basic|token|apikey|key) +)`
	p.modelURL = regexp.MustCompile(`@(?:\w+://|\$\{|localhost\b|[\w.-]+:\d|[\w-]+\.[\w.-]+/)`)
	p.headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	p.fileName = regexp.MustCompile(`^(/\.?[\w-][\w.-]*)*/?$`)
	p.word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	p.scheme = regexp.MustCompile(`^` + scheme)
	p.password = regexp.MustCompile(`://(?:\$\{[^}]*\}|[^/\s:$])*:` + valuePattern(`/\s`) + `@`)
	p.user = regexp.MustCompile(`https?://` + valuePattern(`/\s:@`) + `:?@`)
	p.query = regexp.MustCompile(`[?&#]([\w.-]+)=` + valuePattern(`&#\s"'`))
	p.header = regexp.MustCompile(`(?:^|["']|--header[= ]|-H )([\w-]+): *` + scheme + `?` + valuePattern(`\s"'`))
	p.member = regexp.MustCompile(`"([\w.-]+)"\s*:\s*"` + scheme + `?((?:\\.|[^"\\])+)"`)
	p.assignment = regexp.MustCompile(
		`(?:^|[\s;,])(?:([\w.-]+)=|(--[\w-]+) +)(?:"([^"]+)"|'([^']+)'|` + valuePattern(`\s;"'`) + `)`,
	)
	p.segment = regexp.MustCompile(`/([\w=:-]{12,})`)
	return p
})

// nameWords splits a name such as apiKey or API_KEY into lower-case words.
func nameWords(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(patterns().word.FindAllString(name, -1), " ")))
}

// isSecretName reports whether a name is like key, token, secret or password.
func isSecretName(name string) bool {
	if strings.HasPrefix(name, secretPrefix) || strings.HasPrefix(name, inputPrefix) {
		return true
	}
	if name == "" || name == "PWD" {
		return false
	}
	all := nameWords(name)
	if len(all) == 0 || slices.Contains([]string{"file", "path", "dir"}, all[len(all)-1]) ||
		slices.Contains([]string{"no", "skip", "disable"}, all[0]) {
		return false
	}
	return all[len(all)-1] == "auth" || strings.HasSuffix(strings.Join(all, " "), "auth header") ||
		slices.ContainsFunc(all, func(word string) bool {
			switch word {
			case "keys", "pass", "pwd", "pat", "bearer", "jwt", "cookie", "authorization", "credentials", "secrets":
				return true
			case "monkey", "hotkey", "turkey":
				return false
			}
			return slices.ContainsFunc([]string{"key", "token", "secret", "password", "passwd", "passphrase",
				"credential"},
				func(stem string) bool { return strings.HasSuffix(word, stem) })
		})
}

// isCredentialName is like isSecretName, with the further names that mark a secret in a header or a query parameter.
func isCredentialName(name string) bool {
	return isSecretName(name) || slices.ContainsFunc(nameWords(name), func(word string) bool {
		return slices.Contains([]string{"auth", "authentication", "session", "sig", "signature"}, word)
	})
}

// span is a secret at text[start:end], within the context text[from:to].
type span struct {
	name                 string
	start, end, from, to int
}

// findSecrets returns the secrets in a text, in order and not overlapping.
func findSecrets(at place, text string) []span {
	unescaped := strings.ReplaceAll(text, "$${", " ${") // a variable that is left to a shell has a default too
	return inOrder(appendSecretsInDefaults(secretsInPlainText(at, text), unescaped, 0, maxNesting))
}

func inOrder(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// appendSecretsInDefaults searches the default of each ${NAME:-default} as a value of NAME, down to a depth. It also
// ends at the default's end any span that starts in it. text stands at offset in the text that spans are of.
func appendSecretsInDefaults(spans []span, text string, offset, depth int) []span {
	hasURL := strings.Contains(text, "://")
	for depth > 0 && len(spans) < maxSecrets {
		_, variable, after, found := cutVariable(text)
		if !found {
			break
		}
		text, offset = after, offset+len(text)-len(after)
		_, fallback, _ := strings.Cut(variable, ":-")
		end := offset - len("}")
		start := end - len(fallback)
		for i, s := range spans {
			if start <= s.start && s.start < end {
				spans[i].end = min(s.end, end)
			}
		}
		// A URL or a path is no secret for its variable's name alone: hiding it would hide a change of host or file.
		var at place
		if !hasURL && strings.IndexAny(fallback, "~.$") != 0 {
			_, at.name = kindAndName(variable)
		}
		for _, s := range secretsInPlainText(at, fallback) {
			if s = (span{s.name, start + s.start, start + s.end, start + s.from, start + s.to}); s.canAddTo(spans) {
				spans = append(spans, s)
			}
		}
		spans = appendSecretsInDefaults(spans, fallback, start, depth-1)
	}
	return spans
}

// secretsInPlainText is findSecrets, taking no notice of where its variables start and end.
func secretsInPlainText(at place, text string) []span {
	if text == "" {
		return nil
	}
	p := patterns()
	if at.credential || isSecretName(at.name) && mayBeSecret(text) {
		return []span{{variableName(at.name), len(p.scheme.FindString(text)), len(text), 0, len(text)}}
	}
	// NAME=value is all one secret, unless it is the start of a shell's script.
	name, value, _ := strings.Cut(text, "=")
	script := strings.Contains(value, " ") && !strings.HasPrefix(name, "-") && at.name != "-e" && at.name != "--env"
	if !script && !strings.ContainsAny(name, " :?\"'") && isSecretName(name) && mayBeSecret(value) {
		return []span{{variableName(name), len(name) + 1, len(text), 0, len(text)}}
	}
	var spans []span
	// A pattern's last matching group is the value; an earlier one is its name.
	find := func(pattern *regexp.Regexp, name string, secret func(name, value string) bool) {
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			groups := slices.DeleteFunc(m[2:], func(i int) bool { return i < 0 })
			s := span{name, groups[len(groups)-2], groups[len(groups)-1], m[0], m[1]}
			if len(groups) > 2 {
				s.name = text[groups[0]:groups[1]]
			}
			if s.canAddTo(spans) && secret(s.name, text[s.start:s.end]) {
				s.name = variableName(s.name)
				spans = append(spans, s)
			}
		}
	}
	always := func(_, _ string) bool { return true }
	named := func(name, value string) bool { return isSecretName(name) && mayBeSecret(value) }
	find(p.password, "URL_PASSWORD", always)
	find(p.user, "URL_USER", always)
	find(p.query, "", func(name, _ string) bool { return isCredentialName(name) })
	find(p.member, "", named)
	find(
		p.header, "",
		func(name, value string) bool { return named(name, value) || strings.EqualFold(name, "authorization") },
	)
	find(p.assignment, "", named)
	return inOrder(appendSecretsByShape(spans, at, text))
}

// appendSecretsByShape adds the values that match formRules, and the tokens in an HTTP URL's path.
func appendSecretsByShape(spans []span, at place, text string) []span {
	for _, rule := range formRules() {
		for _, m := range rule.pattern.FindAllStringSubmatchIndex(text, maxSecrets) {
			s := span{rule.name, m[2], m[3], m[0], m[1]}
			if s.canAddTo(spans) && rule.accepts(at, text[s.from:s.to], text[s.start:s.end]) {
				spans = append(spans, s)
			}
		}
	}
	if i := strings.Index(text, "://"); i >= 0 && strings.Contains(text[:i], "http") {
		host := i + len("://")
		for _, m := range patterns().segment.FindAllStringSubmatchIndex(text[host:], maxSecrets) {
			s := span{"URL_TOKEN", host + m[2], host + m[3], host + m[0], host + m[1]}
			if s.canAddTo(spans) && isSecretSegment(at, text, text[s.start:s.end]) {
				spans = append(spans, s)
			}
		}
	}
	return spans
}

// canAddTo reports whether spans has fewer than maxSecrets entries, and none that overlaps s.
func (s span) canAddTo(spans []span) bool {
	overlaps := func(o span) bool { return o.start < s.end && s.start < o.end }
	return len(spans) < maxSecrets && !slices.ContainsFunc(spans, overlaps)
}

// maxSecrets bounds the secrets found in one text.
const maxSecrets = 1000

// mayBeSecret reports whether a value is long enough to be a secret, and is no path in the workspace.
func mayBeSecret(value string) bool {
	return len(value) >= minSecret && !strings.Contains(value, "{workspace}")
}
