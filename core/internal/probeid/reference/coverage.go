package reference

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/recall"
	"touchstone/core/internal/transcript"
	"touchstone/core/remedy"
)

// Coverage says how much of a tool's work its bank shows.
type Coverage struct {
	// Exercised means that some probe succeeded, or made the server send, start or write something.
	Exercised bool
	// Hosts are those that its probes made the server call.
	Hosts []string
	// CommonestError and Remedy are set for a tool that was not reached.
	CommonestError, Remedy string
	kinds                  map[transcript.Kind]bool
}

// Coverage reads the tool's coverage from its trusted replies.
func (t *Tool) Coverage() Coverage {
	t.covered.Do(func() {
		var effects []transcript.Effect
		for i, p := range t.Probes {
			effects = append(effects, transcript.Effects(p.Replies[t.noise.Wants[i]].Transcript)...)
			t.coverage.Exercised = t.coverage.Exercised || t.exercisedBy(i)
		}
		t.coverage.Hosts, t.coverage.kinds = transcript.Hosts(effects), map[transcript.Kind]bool{}
		for _, e := range effects {
			t.coverage.kinds[e.Kind()] = true
		}
		if len(t.Probes) > 0 && (!t.Reached || !t.coverage.Exercised) {
			t.coverage.CommonestError, t.coverage.Remedy = t.commonestError()
		}
	})
	return t.coverage
}

// exercisedBy reports whether a probe made the tool do real work: it succeeded, or it had an effect. Effects do not
// count if the probe also calls other tools.
func (t *Tool) exercisedBy(probe int) bool {
	p, want := t.Probes[probe], transcript.Parse(t.Want(probe))
	if p.Success && !p.Invalid && (len(p.Calls) > 1 || !want.Failed(0)) {
		return true
	}
	others := slices.ContainsFunc(p.Calls, func(c core.Call) bool { return c.Tool != t.Name })
	return !others && (t.showsWork(want) || t.background.HasCached(p.plays()))
}

// showsWork reports whether a transcript has effects, not counting DNS lookups or connections that carry none of the
// tool's input.
func (t *Tool) showsWork(want transcript.Transcript) bool {
	want.Effects = slices.DeleteFunc(want.Effects, func(e transcript.Effect) bool {
		return e.Kind() == transcript.Lookup || e.Kind() == transcript.Connection && !t.sendsInput(e)
	})
	return want.Acted()
}

// sendsInput reports whether a connection's first bytes hold a long word of some probe's arguments.
func (t *Tool) sendsInput(e transcript.Effect) bool {
	const longWord = 5
	for word := range recall.Words(e.Sent) {
		if len(word) >= longWord &&
			slices.ContainsFunc(t.Probes, func(p Probe) bool { return bytes.Contains(p.request(), []byte(word)) }) {
			return true
		}
	}
	return false
}

// maxErrorShown bounds the characters of a commonest error.
const maxErrorShown = 200

// commonestError returns the error that the tool's valid probes got most often at admission, and advice on avoiding it.
func (t *Tool) commonestError() (text, advice string) {
	counts, most := map[string]int{}, 0
	for i, p := range t.Probes {
		want := transcript.Parse(t.Want(i))
		for call, c := range p.Calls {
			if p.Invalid || c.Tool != t.Name || c.APIStatus != 0 || call >= len(want.Replies) || !want.Failed(call) {
				continue
			}
			said := strings.Join(strings.Fields(want.Replies[call].Text()), " ")
			key := prose.FirstWords(said, 6, len(said)) // these seldom come from the input
			if counts[key]++; counts[key] > most {
				most, text, advice = counts[key], cmp.Or(said, "an error with no text"), remedyFor(said, want.Effects)
			}
		}
	}
	if runes := []rune(text); len(runes) > maxErrorShown {
		text = string(runes[:maxErrorShown]) + "…"
	}
	return text, cmp.Or(advice, giveProbes)
}

var giveProbes = "give calls that work with " + remedy.Probes.With("FILE")

type remedyRule struct {
	says   *regexp.Regexp
	advice string
}

var remedyRules = sync.OnceValue(func() []remedyRule {
	rule := func(pattern, advice string) remedyRule {
		return remedyRule{regexp.MustCompile(`(?i)` + pattern), advice}
	}
	return []remedyRule{
		rule(
			`spawn\w* \S+ ENOENT|command not found|: not found$|not installed|executable (file )?(not found|`+
				`doesn't exist)`,
			"install the program that it needs, and show it to the sandbox with "+remedy.SandboxRead.With("PATH"),
		),
		rule(`fetch failed|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|getaddrinfo|name resolution|no such host|`+
			`network (error|is unreachable)|connection (error|refused)`,
			fmt.Sprintf("admit it again with %s, whose stand-in network answers its requests", remedy.Sandbox)),
		rule(
			`environment variable|env var|(?-i:\b[A-Z0-9]+_[A-Z0-9_]+\b).{0,40}\b(required|missing|not set)|`+
				`(api[ _-]?key|token|credentials?|secret)\b.{0,40}\b(required|missing|not (set|configured|provided))|`+
				`(missing|no) .{0,30}(api[ _-]?key|token|credentials?)|not (authenticated|logged in)`,
			`set the variable that it asks for, as in "cmd:NAME=value PROGRAM"; in the sandbox a made-up value will do`,
		),
		rule(
			`ENOENT|no such file|(file|config\w*|project|directory|repository)\b.{0,60}\b(not found|does not exist|`+
				`missing)|`+
				`(no|not a|could not find|cannot find) .{0,40}(file|config\w*|project|repository)`,
			"give it the files that it works on with "+remedy.WorkspaceFrom.With("DIR"),
		),
	}
})

// remedyFor returns advice for a call that failed at admission, chosen by its network effects or else by its error
// text.
func remedyFor(said string, effects []transcript.Effect) string {
	for _, e := range effects {
		switch {
		case e.Kind() == transcript.Request:
			return "the stand-in's answers do not satisfy it: give real ones with " + remedy.Answers.With("FILE.har")
		case strings.HasPrefix(e.Connection, "tls "):
			return fmt.Sprintf(
				"it rejects the stand-in's certificate: admit it outside the sandbox on a test account, with %s",
				remedy.Allow,
			)
		case e.Kind() == transcript.Connection:
			return fmt.Sprintf(
				"the stand-in speaks only HTTP: admit it outside the sandbox against a test service, with %s",
				remedy.Allow,
			)
		}
	}
	for _, rule := range remedyRules() {
		if rule.says.MatchString(said) {
			return rule.advice
		}
	}
	return giveProbes
}
