package transcript

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"touchstone/core/internal/failure"
)

const (
	// maxErrorText is how much of an error is searched for its cause.
	maxErrorText = 4096
	// A result that is not marked as failed is a notice from the service only if its text has at most
	// maxNotice bytes, and comes to the point within noticeLead. Anything else merely mentions one.
	maxNotice, noticeLead = 600, 48
)

// serviceFailure is a way in which a service says that it will not answer for now.
type serviceFailure struct {
	kind failure.Kind
	text string
	// inError finds it in a failed call, and inNotice in any other.
	inError, inNotice *regexp.Regexp
}

// The patterns need words, since errors echo their input and that may be a bare 401. "Access denied" is
// left out: it is how tools refuse a path.
var serviceFailures = sync.OnceValue(func() []serviceFailure {
	const (
		allowance = `(quota|(rate|usage|request|call|spending|plan|tier|hourly|daily|weekly|monthly)[ _-]?limit)s?`
		status    = `\b(http|status|code|error)\W{1,4}`
		later     = `\W+(please )?(try again|retry|wait|slow down)`
	)
	// The words of errorsOnly, such as the name of a status, could also be a tool's answer.
	describe := func(kind failure.Kind, text, anywhere, errorsOnly string) serviceFailure {
		return serviceFailure{kind, text,
			regexp.MustCompile(`(?i)` + anywhere + `|` + errorsOnly), regexp.MustCompile(`(?i)` + anywhere)}
	}
	return []serviceFailure{
		describe(failure.Throttled, "the server is throttling calls",
			allowance+`[ _](is |was |has been )?(exceeded|exhausted|reached|hit|spent|used up)|`+
				`\b(exceeded|exhausted|reached|hit|used up) (your|the|its|a) ([\w-]+ ){0,3}`+allowance+`|`+
				`\b(insufficient|out of|not enough|no more)[ _](api )?(credits|quota)|credit balance is too low|`+
				`credits (are |have been )?exhausted|(being|been|are) rate[ -]limited|too many requests`+later+`|`+
				`rate[ -]limited(`+later+`| due to| or )`,
			`rate[ _-]?limit(ed|[ _]?(error|exceeded|reached|hit))|too many requests|throttled|resource_exhausted|`+
				`exceeded (\w+ )?(quota|rate limit)|quotaexceeded|payment required|`+status+`4(29|02)\b`),
		describe(failure.Login, "the server's login failed",
			`(invalid|incorrect|expired)[ _](api[ _-]?key|access[ _]token)|`+
				`(access token|api key|credentials) (has |have |is |are )(expired|revoked|invalid)`,
			`\bunauthori[sz]ed\b|\bunauthenticated\b|not (authenticated|logged in)|bad credentials|`+
				`authentication (is )?(failed|required|error)|(invalid|incorrect|expired)[ _](auth\b|credentials)|`+
				`(access token|api key|credentials) (expired|revoked|invalid)|`+status+`401\b`),
		describe(failure.Throttled, "the server says that its service is down",
			`\b(service|server|api) (is )?(temporarily|currently) (unavailable|overloaded)|`+
				`(unavailable|overloaded)`+later,
			`service unavailable|bad gateway|gateway time-?out|`+status+`50[234]\b`),
	}
})

// Unanswered returns an error of the kind [failure.Throttled] or [failure.Login] if a reply in the
// transcript says that the service is throttling, is down or was not logged in to, and otherwise nil.
// What a server makes of the stand-in network's answers is always behaviour.
func (t Transcript) Unanswered() error {
	if slices.ContainsFunc(t.Effects, func(e Effect) bool { return e.Kind() == Request }) {
		return nil
	}
	for _, reply := range t.Replies {
		if err := reply.serviceFailure(); err != nil {
			return err
		}
	}
	return nil
}

func (r Reply) serviceFailure() error {
	raw := r.Error
	if raw == nil {
		raw = r.Result
	}
	if raw = raw[:min(len(raw), maxErrorText)]; !hasAny(raw, failureWords) {
		return nil
	}
	failed, text := r.Failed(), ""
	if !failed {
		if text = r.Text(); len(text) > maxNotice || !hasAny([]byte(text), noticeWords) {
			return nil
		}
	}
	for _, f := range serviceFailures() {
		var found string
		if failed {
			found = string(f.inError.Find(raw))
		} else if at := f.inNotice.FindStringIndex(text); at != nil && at[0] <= noticeLead {
			found = text[at[0]:at[1]]
		}
		if found != "" {
			return failure.New(f.kind, fmt.Sprintf("%s (%q)", f.text, found))
		}
	}
	return nil
}

// Quick tests before the patterns of serviceFailures: all that any of them matches holds one of failureWords, and
// all that an inNotice matches holds one of noticeWords.
var (
	failureWords = []string{
		"limit", "requests", "quota", "throttled", "exhausted", "credit", "payment", "429", "402",
		"auth", "logged", "credentials", "key", "token", "401",
		"unavailable", "overloaded", "gateway", "502", "503", "504",
	}
	noticeWords = []string{
		"limit", "quota", "credit", "too many", "key", "token", "credential", "unavailable", "overloaded",
	}
)

// hasAny reports whether text holds one of the words, in any case.
func hasAny(text []byte, words []string) bool {
	text = bytes.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}
