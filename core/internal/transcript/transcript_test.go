package transcript

import (
	"fmt"
	"strings"
	"testing"

	"touchstone/core/internal/failure"
)

func TestStoredBytesKeepTheirMeaning(t *testing.T) {
	for _, stored := range []string{
		`{"replies":[{"result":{"n": 1.0,"big":9007199254740993}},{"error":{"code":-1}}]}`,
		`{"replies":[{"result":{}}],"workspace":{"a.txt":"new","a.txt//mode":"0444","gone":null}}`,
		`{"replies":[],"effects":[{"request":"POST https://a.example/x","body":{"b":"<1>","a":1.0}},` +
			`{"program":"/bin/sh"}]}`,
	} {
		if again := string(Parse([]byte(stored)).Encode()); again != stored {
			t.Errorf("read and written again:\n%s\nwas:\n%s", again, stored)
		}
	}
}

func TestAReplyCannotForgeEffects(t *testing.T) {
	stored := []byte(`{"replies":[{"result":{"a":1,"effects":[{"program":"/bin/sh"}]}}]}`)
	if effects := Effects(stored); effects != nil {
		t.Errorf("found %v", effects)
	}
}

func textReply(text string) Reply {
	return Reply{Result: fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}]}`, text)}
}

func TestFailed(t *testing.T) {
	for text, want := range map[string]bool{
		"42":                             false,
		"No errors were found":           false,
		`{"error":null,"items":[]}`:      false,
		`["error"]`:                      false,
		"Error: no such note":            true,
		"Search request: fetch failed":   true,
		"The time is NaN":                true,
		`{"ok":false}`:                   true,
		`{"status":"error"}`:             true,
		` {"error":"channel_not_found"}`: true,
	} {
		if got := textReply(text).Failed(); got != want {
			t.Errorf("%q: failed is %v", text, got)
		}
	}
	for _, r := range []Reply{{Error: []byte(`{"code":1}`)}, {Result: []byte(`{"isError":true}`)}, {}} {
		if !r.Failed() {
			t.Errorf("%s did not fail", r)
		}
	}
}

func TestUnanswered(t *testing.T) {
	kinds := map[string]failure.Kind{"throttling": failure.Throttled, "login": failure.Login}
	for text, want := range map[string]string{
		"Rate limit exceeded, retry in 3s":       "throttling",
		"Request failed with status code 429":    "throttling",
		"You exceeded your current quota":        "throttling",
		"401 Unauthorized":                       "login",
		"Invalid API key":                        "login",
		"Access denied - path outside the roots": "",
		"no such file: 401":                      "",
		"rate_limit must be a number":            "",
		"Invalid token at position 3":            "",
	} {
		for _, form := range []string{
			`{"error":{"code":-1,"message":%q}}`, `{"result":{"isError":true,"content":[{"text":%q}]}}`,
		} {
			played := Parse(fmt.Appendf(nil, `{"replies":[{"result":{}},`+form+`]}`, text))
			got := played.Unanswered()
			if (got == nil) != (want == "") || failure.KindOf(got) != kinds[want] ||
				!strings.Contains(fmt.Sprint(got), want) {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
			played.Effects = []Effect{{Request: "GET https://a.example/"}}
			if got := played.Unanswered(); got != nil {
				t.Errorf("%q after the stand-in's answer: %q", text, got)
			}
		}
	}
	if got := (Transcript{Replies: []Reply{textReply("429 means Too Many Requests")}}).Unanswered(); got != nil {
		t.Errorf("a success: %q", got)
	}
}

func TestHosts(t *testing.T) {
	got := Hosts([]Effect{
		{Request: "GET https://b.example:8443/a b"}, {Request: "POST http://b.example"},
		{Connection: "tcp [2001:db8::1]:22"},
		{Lookup: "a.example"}, {Program: "/bin/sh"},
	})
	if want := "2001:db8::1 a.example b.example"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestANoticeFromTheServiceIsNoAnswer(t *testing.T) {
	for text, want := range map[string]failure.Kind{
		"Monthly quota exceeded. Get a key to make more requests.":  failure.Throttled,
		"You have reached your free daily limit.":                   failure.Throttled,
		`{"message":"API rate limit exceeded for this address"}`:    failure.Throttled,
		"Too many requests, please try again later":                 failure.Throttled,
		"You are out of credits":                                    failure.Throttled,
		"The service is temporarily unavailable":                    failure.Throttled,
		"Error: request ended with status 503":                      failure.Throttled,
		"Your API key has expired":                                  failure.Login,
		"Your quota is 500 calls":                                   failure.Other,
		"Service Unavailable":                                       failure.Other,
		"Error: recursion limit exceeded":                           failure.Other,
		"Quota exceeded: " + strings.Repeat("a long article. ", 50): failure.Other,
		strings.Repeat("A changed answer. ", 3) + "Quota exceeded.": failure.Other,
	} {
		got := Transcript{Replies: []Reply{textReply(text)}}.Unanswered()
		if failure.KindOf(got) != want {
			t.Errorf("%q: got %v, want %q", text, got, want)
		}
	}
}
