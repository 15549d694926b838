package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"touchstone/core/endpoint"
)

const testKey = "sk-test-0123456789"

var question = Request{Prompt: "Pick.", System: "Be brief.", MaxTokens: 10, Sampling: Sampling{Temperature: 1}}

// dial opens a spelling whose URL is that of a mock.
func dial(t *testing.T, paramStyle string, mock http.HandlerFunc) Client {
	t.Helper()
	t.Setenv("TEST_KEY", testKey)
	server := httptest.NewServer(mock)
	t.Cleanup(server.Close)
	e, err := endpoint.Parse(strings.Replace(paramStyle, "URL", server.URL, 1))
	if err != nil {
		t.Fatal(err)
	}
	client, err := Open(e, time.Minute, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func chatSaying(content string) string {
	return `{"choices":[{"message":{"content":` + content + `}}]}`
}

func TestEachAPI(t *testing.T) {
	const turns = `"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Pick."}]`
	for _, c := range []struct {
		paramStyle, path, keyHeader, sent, answer string
		want                                      Reply
	}{{
		"openai:m@URL", "/v1/chat/completions", "Authorization",
		`{"model":"m",` + turns + `,"stream":false,"temperature":1,"max_tokens":10,"reasoning_effort":"none"}`,
		`{"id":"1","model":"m-1","error":null,"choices":[{"message":{"content":[{"type":"thinking","text":"no"},` +
			`{"type":"text","text":"4"},{"type":"text","text":"2"}]}}],"usage":{"prompt_tokens":5,` +
			`"completion_tokens":1,"total_tokens":9}}`,
		Reply{Text: "42", Model: "m-1", ID: "1", Usage: Usage{5, 4}, ReasoningTokens: 3},
	}, {
		"openrouter:m@URL/api/v1/,provider=Azure", "/api/v1/chat/completions", "Authorization",
		`{"model":"m",` + turns + `,"stream":false,"temperature":1,"max_tokens":10,"reasoning":{"effort":"none"},` +
			`"provider":{"order":["Azure"],"allow_fallbacks":false}}`,
		`{"provider":"Azure","choices":[{"message":{"content":"<think>7?</think>\n42"}}]}`,
		Reply{Text: "42", Provider: "Azure"},
	}, {
		"responses:m@URL/v1/responses", "/v1/responses", "Authorization",
		`{"model":"m","input":"Pick.","instructions":"Be brief.","stream":false,"temperature":1,` +
			`"max_output_tokens":16,"reasoning":{"effort":"none"},"store":false}`,
		`{"output":[{"type":"reasoning","content":[{"type":"reasoning_text","text":"7?"}]},{"type":"message",` +
			`"content":[{"type":"output_text","text":"42"}]}],"usage":{"input_tokens":5,"output_tokens":9}}`,
		Reply{Text: "42", Usage: Usage{5, 9}},
	}, {
		"anthropic:m@URL", "/v1/messages", "X-Api-Key",
		`{"model":"m","system":"Be brief.","messages":[{"role":"user","content":"Pick."}],"stream":false,` +
			`"temperature":1,"max_tokens":10,"thinking":{"type":"disabled"}}`,
		`{"type":"message","content":[{"type":"thinking","thinking":"7?"},{"type":"text","text":"42"}],` +
			`"usage":{"input_tokens":5,"output_tokens":2}}`,
		Reply{Text: "42", Usage: Usage{5, 2}},
	}, {
		"gemini:models/m@URL", "/v1beta/models/m:generateContent", "X-Goog-Api-Key",
		`{"contents":[{"role":"user","parts":[{"text":"Pick."}]}],` +
			`"systemInstruction":{"parts":[{"text":"Be brief."}]},"generationConfig":{"temperature":1,` +
			`"maxOutputTokens":10,"thinkingConfig":{"thinkingBudget":0}}}`,
		`{"modelVersion":"m-1","candidates":[{"content":{"parts":[{"text":"7?","thought":true},{"text":"42"}]}}],` +
			`"usageMetadata":{"promptTokenCount":5,"candidatesTokenCount":1,"thoughtsTokenCount":6}}`,
		Reply{Text: "42", Model: "m-1", Usage: Usage{5, 7}, ReasoningTokens: 6},
	}, {
		"ollama:m:3b@URL/v1", "/api/chat", "Authorization",
		`{"model":"m:3b",` + turns + `,"stream":false,"think":false,"options":{"temperature":1,"num_predict":10}}`,
		`{"model":"m:3b","message":{"content":"42","thinking":"7?"},"prompt_eval_count":5,"eval_count":2}`,
		Reply{Text: "42", Model: "m:3b", Usage: Usage{5, 2}},
	}} {
		t.Run(c.paramStyle, func(t *testing.T) {
			client := dial(t, c.paramStyle+",key=TEST_KEY", func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if string(body) != c.sent || r.URL.Path != c.path ||
					!strings.HasSuffix(r.Header.Get(c.keyHeader), testKey) {
					t.Errorf("got %s with %v and\n%s\nwant %s and\n%s", r.URL.Path, r.Header, body, c.path, c.sent)
				}
				if r.Header.Get("X-OpenRouter-Cache") != "false" || r.Header.Get("cf-aig-skip-cache") != "true" {
					t.Errorf("caches are not turned off: %v", r.Header)
				}
				reply(200, c.answer)(w, r)
			})
			r := question
			r.Reasoning = "none"
			got, err := client.Ask(context.Background(), r)
			if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	for name, c := range map[string]struct {
		mock    http.HandlerFunc
		cause   Cause
		passing bool
		detail  string
	}{
		"wrong key, echoed": {
			reply(401, `{"error":{"message":"bad key `+testKey+`"}}`), CauseKey, false, "TEST_KEY",
		},
		"Gemini's wrong key": {
			reply(400, `{"error":{"code":400,"message":"API key not valid."}}`), CauseKey, false, "not valid",
		},
		"unknown model": {
			reply(404, `{"error":"model 'm' not found"}`), CauseModel, false, "'m' not found",
		},
		"quota": {
			reply(429, `{"error":{"code":"insufficient_quota","message":"Check billing."}}`), CauseQuota, false,
			"billing",
		},
		"no credit": {reply(402, ``), CauseQuota, false, "402"},
		"Anthropic's spending limit": {reply(400,
			`{"error":{"message":"You have reached your specified workspace API usage limits."}}`), CauseQuota, false,
			"limits"},
		"OpenRouter's key limit": {
			reply(403, `{"error":{"code":403,"message":"Key limit exceeded"}}`), CauseQuota, false, "limit",
		},
		"Gemini's daily quota": {reply(429,
			`{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDayPerProject"}]}]}}`), CauseQuota, false,
			"429"},
		"an error in a list": {
			reply(400, `[{"error":{"message":"API key not valid."}}]`), CauseKey, false, "400: API key",
		},
		"a provider's own words": {reply(400,
			`{"error":{"message":"Provider returned error","metadata":{"raw":"bad effort"}}}`), CauseRejected, false,
			"bad effort"},
		"a 400 for a used cap": {reply(400,
			`{"error":{"message":"max_tokens or model output limit was reached."}}`), CauseEmpty, true, "max_tokens"},
		"throttled":  {reply(429, `{"error":{"message":"slow down"}}`), CauseBusy, true, "slow down"},
		"time-out":   {reply(408, ``), CauseBusy, true, "408"},
		"overloaded": {reply(529, `<html>busy</html>`), CauseBusy, true, "busy"},
		"error in a 200": {
			reply(200, `{"error":{"code":402,"message":"no credit"}}`), CauseQuota, false, "no credit",
		},
		"error beside text": {reply(200,
			`{"choices":[{"message":{"content":"4"},"error":{"code":502,"message":"cut off"}}]}`), CauseBusy, true,
			"cut off"},
		"null content": {reply(200,
			`{"choices":[{"message":{"content":null},"finish_reason":"length"}]}`), CauseEmpty, true, "cap of 10"},
		"unfinished thinking": {reply(200, chatSaying(`"<think>maybe 7"`)), CauseEmpty, true, "no text"},
		"a web page":          {reply(200, `<html>`), CauseMalformed, false, "<html>"},
		"another API":         {reply(200, `{"output":[]}`), CauseMalformed, false, "choices"},
		"endless": {
			reply(200, strings.Repeat(" ", MaxReplyBytes+1)), CauseMalformed, false, "longer than",
		},
		"cache header": {
			reply(200, chatSaying(`"4"`), "cf-aig-cache-status", "HIT"), CauseCached, true, "HIT",
		},
		"zero usage": {reply(200,
			`{"choices":[{"message":{"content":"4"}}],"usage":{"total_tokens":0}}`), CauseCached, true, "no tokens"},
		"dropped connection": {
			func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, CauseNetwork, true, "EOF",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := dial(t, "openai:m@URL,key=TEST_KEY", c.mock).Ask(context.Background(), question)
			f := AsFailure(err)
			if f == nil || f.Cause != c.cause || f.Retryable() != c.passing || !strings.Contains(f.Detail, c.detail) ||
				strings.Contains(f.Error(), testKey) || got.Text != "" {
				t.Errorf("got %+v and %#v", got, err)
			}
		})
	}
}

func TestRepeatedIDs(t *testing.T) {
	for name, c := range map[string]struct {
		options string
		replies [][2]string
		hits    int
	}{
		"one id and one text":       {"", [][2]string{{"a", "7"}, {"a", "7"}}, 1},
		"one text under fresh ids":  {"", [][2]string{{"a", "7"}, {"b", "7"}}, 0},
		"a server with a single id": {"", [][2]string{{"a", "7"}, {"a", "8"}, {"a", "8"}}, 0},
		"told to ignore it":         {",cache=ignore", [][2]string{{"a", "7"}, {"a", "7"}}, 0},
	} {
		var served atomic.Int32
		client := dial(t, "openai:m@URL"+c.options, func(w http.ResponseWriter, _ *http.Request) {
			r := c.replies[served.Add(1)-1]
			fmt.Fprintf(w, `{"id":%q,"choices":[{"message":{"content":%q}}]}`, r[0], r[1])
		})
		hits := 0
		for range c.replies {
			if _, err := client.Ask(context.Background(), question); err != nil {
				hits++
			}
		}
		if hits != c.hits {
			t.Errorf("%s: %d cache hits, want %d", name, hits, c.hits)
		}
	}
}

func TestRespellsButNeverRetunes(t *testing.T) {
	client := dial(t, "openai:m@URL", func(w http.ResponseWriter, r *http.Request) {
		var body map[string]any
		_ = json.NewDecoder(r.Body).Decode(&body)
		switch {
		case body["max_completion_tokens"] == nil:
			reply(400, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`)(w, r)
		case body["temperature"] != nil:
			reply(400, `{"error":{"message":"Unsupported parameter: 'temperature'."}}`)(w, r)
		default:
			reply(200, chatSaying(`"42"`))(w, r)
		}
	})
	for range 2 {
		if _, err := client.Ask(context.Background(), question); AsFailure(err).Cause != CauseParamStyle {
			t.Fatal(err)
		}
	}
	if got, err := client.Ask(context.Background(), question); got.Text != "42" {
		t.Fatal(got, err)
	}
	cooler := question
	cooler.Temperature = 0.5
	if _, err := client.Ask(context.Background(), cooler); AsFailure(err).Cause != CauseRejected {
		t.Errorf("a temperature of 0.5 was given up: %v", err)
	}
}

func TestKeyStaysWithItsEndpoint(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", testKey)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect to another origin was followed")
	}))
	defer elsewhere.Close()
	_, err := dial(t, "anthropic:m@URL,key=TEST_KEY",
		reply(307, "", "Location", elsewhere.URL)).Ask(context.Background(), question)
	if err == nil || !strings.Contains(err.Error(), "redirect") {
		t.Errorf("got %v", err)
	}
	_, _ = dial(t, "openai:m@URL", func(_ http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "" {
			t.Errorf("the vendor's key went to another host: %q", got)
		}
	}).Ask(context.Background(), question)
}

func TestGeminiAsksForAWaitInItsBody(t *testing.T) {
	const body = `{"error":{"code":429,"details":[{"violations":[{"quotaId":"RequestsPerMinute"}]},` +
		`{"retryDelay":"41.5s"}]}}`
	if f := responseFailure(httpResponse{status: 429, body: []byte(body)}); f.Cause != CauseBusy ||
		f.RetryAfter != 41500*time.Millisecond {
		t.Errorf("got %+v", f)
	}
}

func TestAnthropicIsSentOnlyTheEffortAskedFor(t *testing.T) {
	for effort, want := range map[string]string{
		"": `"max_tokens":10}`, "low": `"max_tokens":10,"output_config":{"effort":"low"}}`,
		"minimal": `"output_config":{"effort":"low"}}`,
	} {
		r := question
		r.Reasoning = effort
		_, body := anthropic{}.encode("m", r, paramStyle{})
		if sent, _ := json.Marshal(body); !strings.HasSuffix(string(sent), want) {
			t.Errorf("an effort of %q sends %s", effort, sent)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(chatSaying(`[{"type":"text","text":"<think>a</think>b"}]`))
	f.Add(`{"error":{"code":"429"},"candidates":[{}],"output":[{"type":"message"}],"content":null,"message":{}}`)
	f.Add(events(chatDelta("4"), chatStop, "[DONE]"))
	f.Fuzz(func(t *testing.T, body string) {
		response := httpResponse{status: 200, body: []byte(body), stream: parseStream([]byte(body))}
		_ = responseFailure(response)
		for _, d := range []vendorAPI{chat{}, responses{}, anthropic{}, gemini{}, ollama{}} {
			if got, _ := response.decode(d); strings.Contains(StripReasoning(got.Text), "<think>") {
				t.Errorf("thinking is left in %q", got.Text)
			}
		}
	})
}
