package endpoint

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// formRule recognises a credential by its own form, whatever name it stands under.
// The secret is the last group of the pattern.
type formRule struct {
	name    string
	pattern *regexp.Regexp
	// accepts is given the place, the text that the pattern matched, and the secret in that.
	accepts func(at place, match, value string) bool
}

// keyPrefixes start the keys that well-known services issue.
const keyPrefixes = `sk-|[sr]k_live_|[sr]k_test_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|AIza|ya29\.|` +
	`GOCSPX-|ntn_|secret_|pplx-|tvly-|re_|hf_|npm_|pypi-|lin_api_|shp(?:at|ca|pa|ss)_|SG\.|sbp_|dop_v1_|gsk_|xai-|` +
	`r8_|figd_|ATATT|dapi|sntry[su]_|glsa_|hvs\.|fc-`

// formRules returns the rules, those first that take the most text.
var formRules = sync.OnceValue(func() []formRule {
	const (
		wordStart = `(?:^|[\s=;,"':])`
		// server is what follows a password, and no version, branch or digest does.
		server = `@(?:tcp\(|unix\(|/|\[|\(|localhost\b|\d+\.\d+\.\d+\.\d+|[a-zA-Z][\w-]*(?::\d+(?:$|/)|\.[a-zA-Z]))`
	)
	always := func(place, string, string) bool { return true }
	generated := func(_ place, _, value string) bool { return hasDigit(value) || hasBothCases(value) }
	rule := func(name, pattern string, accepts func(place, string, string) bool) formRule {
		return formRule{name, regexp.MustCompile(pattern), accepts}
	}
	return []formRule{
		rule("PRIVATE_KEY", `(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----)`, always),
		rule("TOKEN", `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`, always),
		rule("TOKEN", `(?:^|[^\w-])((?:`+keyPrefixes+`)[\w-][\w.-]{18,}[\w-])`, generated),
		rule("TOKEN", `\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`, always),
		rule("TOKEN", `(?:^|[=:"'] *)(?i:bearer|basic|token) +([\w.~+/=-]{8,})(?:$|["',;])`, generated),
		rule("PASSWORD", wordStart+`[a-zA-Z][\w.%+-]*[:/]([^\s/"';][^\s"';]*)`+server, isPassword),
		rule("PASSWORD", `^[\w.%+-]+[:/]([^\s/]+)@[\w-]+$`, func(at place, match, value string) bool {
			return hasWord(at.name, "dsn", "connect", "connection", "conn", "db", "database", "login")
		}),
		rule("PASSWORD", `(?:^|(?:^|\s)(?:-u|--user)[ =])[\w.@+-]+:([^\s/]{6,})(?:$|\s)`, isUserAndPassword),
	}
})

// isPassword tells user:password@host from a package or a model that is named with its source.
func isPassword(_ place, match, _ string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(match, " \t=;,\"':"), ":")
	_, isModel := vendorOf(Transport(first))
	return !isModel && !slices.Contains([]string{"npm", "jsr", "github", "file", "mailto"}, first)
}

// isUserAndPassword tells the user:password of an option such as curl's -u from the user:group of docker's.
func isUserAndPassword(at place, match, value string) bool {
	user, _, _ := strings.Cut(strings.TrimSpace(match), ":")
	if flagged := strings.HasPrefix(user, "-"); !flagged &&
		!hasWord(at.name, "u", "user", "userpass", "login", "creds") {
		return false
	}
	return !strings.HasSuffix(user, value) && strings.Trim(value, "0123456789") != "" && (hasDigit(value) ||
		hasBothCases(value) || !slices.Contains([]string{"nogroup", "nobody", "docker", "daemon", "www-data"}, value))
}

// isSecretSegment reports whether a segment of a URL's path is what lets its holder in.
// In a webhook's address a shorter and plainer one does.
func isSecretSegment(at place, address, segment string) bool {
	const webhookLength = 12
	if strings.Contains(strings.ToLower(at.name+" "+address), "hook") {
		return len(segment) >= webhookLength && (hasDigit(segment) || hasBothCases(segment))
	}
	return looksRandom(segment)
}

// looksRandom reports whether text has the length and the mix of a generated key.
func looksRandom(text string) bool { return len(text) >= 32 && hasDigit(text) && hasBothCases(text) }

func hasWord(name string, words ...string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return slices.Contains(words, word) })
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

func hasBothCases(text string) bool {
	return strings.ContainsFunc(text, unicode.IsLower) && strings.ContainsFunc(text, unicode.IsUpper)
}
