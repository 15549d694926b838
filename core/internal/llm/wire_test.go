package llm

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"touchstone/core/endpoint"
)

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func chatDelta(text string) string { return `{"choices":[{"delta":{"content":"` + text + `"}}]}` }

const chatStop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func TestReasoningIsNotTheAnswer(t *testing.T) {
	for text, want := range map[string]string{
		"<thought>7?</thought>42":                             "42",
		"<THINKING>7?</THINKING>\n42":                         "42",
		"7?</seed:think>42":                                   "42",
		"[THINK]7?[/THINK]42":                                 "42",
		"◁think▷7?◁/think▷42":                                 "42",
		"<|channel>thought\n<channel|>42":                     "42",
		"<think>7?</think>\n<answer>\n42\n</answer>":          "42",
		"<|START_THINKING|>7?<|END_THINKING|>42":              "42",
		"analysis7?assistantfinal42":                          "42",
		"<|channel>thought\n7?":                               "",
		"<|channel|>analysis<|message|>7?":                    "",
		"<reasoning>7?":                                       "",
		"<b>thought</b> [think] <thinker> <answer>7</answer>": "<b>thought</b> [think] <thinker> <answer>7</answer>",

		"<|channel|>analysis<|message|>7?<|end|><|start|>assistant<|channel|>final<|message|>42<|return|>": "42",
	} {
		if got := StripReasoning(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestRepliesOfEveryShape(t *testing.T) {
	const (
		commentary = `{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"7?"}]}`
		final      = `{"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"42"}]}`
		completed  = `{"type":"response.completed","response":{"output":[],"usage":{"output_tokens":2}}}`
		gemini4    = `{"candidates":[{"content":{"parts":[{"text":"7?","thought":true},{"text":"4"}]}}]}`
		gemini2    = `{"candidates":[{"content":{"parts":[{"text":"2"}]},"finishReason":"STOP"}]}`
		ollama4    = `{"message":{"content":"4"},"done":false}` + "\n"
		claude4    = `{"type":"content_block_delta","delta":{"type":"text_delta","text":"4"}}`
		chat42     = `{"choices":[{"message":{"content":"42"}}],"usage":`
	)
	for _, c := range []struct {
		api, body string
		output    int
		cause     Cause
	}{
		{"openai", ": wait\r\n\r\n" + events(`{"choices":[]}`, chatDelta("<thi"), chatDelta("nk>7?</think>4"),
			chatDelta("2"), chatStop, `{"usage":{"completion_tokens":2.0}}`, "[DONE]"), 2, ""},
		{"openai", events(chatDelta("42"), "[DONE]"), 0, ""},
		{"openai", chatSaying(`"42"`) + "data: [DONE]\n\n", 0, ""},
		{"openai", chat42 + `{}}`, 0, ""},
		{"openai", chat42 + `{"prompt_tokens":null,"total_tokens":""}}`, 0, ""},
		{"openai", chat42 + `{"prompt_tokens":0,"completion_tokens":0}}`, 0, CauseCached},
		{"openai", events(chatDelta("4")), 0, CauseNetwork},
		{"openai", events(chatDelta("4"), `{"choi`), 0, CauseNetwork},
		{"openai", events(chatDelta("4"), `oops`, chatStop), 0, CauseMalformed},
		{"openai", events(chatDelta("4"), `{"error":{"message":"cut"}}`, "[DONE]"), 0, CauseBusy},
		{"openai", events(claude4), 0, CauseMalformed},
		{"openai", `{"base_resp":{"status_msg":"insufficient balance"}}`, 0, CauseQuota},
		{"openai", `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`, 0, CauseDeclined},
		{"openai", `{"choices":[{"message":{"content":"4"},"finish_reason":"content_filter"}]}`, 0, CauseDeclined},
		{"responses", `{"output":[` + commentary + "," + final + `]}`, 0, ""},
		{"responses", events(`{"type":"response.output_item.added","item":`+commentary+`}`,
			`{"type":"response.output_text.delta","delta":"7?"}`,
			`{"type":"response.output_item.added","item":{"type":"message"}}`,
			`{"type":"response.output_text.delta","delta":"42"}`, completed), 2, ""},
		{"responses", events(`{"type":"response.output_item.done","item":`+final+`}`, completed), 2, ""},
		{"responses", events(`{"type":"response.output_text.delta","delta":"4"}`), 0, CauseNetwork},
		{"responses", events(`{"type":"error","code":"insufficient_quota"}`), 0, CauseQuota},
		{"responses", `{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}`, 0,
			CauseDeclined},
		{"anthropic", "event: message_start\n" + events(`{"type":"message_start","message":{"content":[]}}`,
			`{"type":"content_block_delta","delta":{"thinking":"7?"}}`, claude4, strings.Replace(claude4, "4", "2", 1),
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}`), 2, ""},
		{"anthropic", events(claude4), 0, CauseNetwork},
		{"anthropic", `{"content":[],"stop_reason":"refusal"}`, 0, CauseDeclined},
		{"gemini", events(gemini4, gemini2), 0, ""},
		{"gemini", "[" + gemini4 + ",\n" + gemini2 + "]", 0, ""},
		{"gemini", `{"candidates":[{"content":{"parts":[{"text":"42"}]}}],"usageMetadata":{}}`, 0, ""},
		{"gemini", events(gemini4), 0, CauseNetwork},
		{"gemini", `{"promptFeedback":{"blockReason":"OTHER"}}`, 0, CauseDeclined},
		{"ollama", ollama4 + `{"message":{"content":"2"},"done":true,"eval_count":2}`, 2, ""},
		{"ollama", ollama4, 0, CauseNetwork},
		{"ollama", ollama4 + ollama4, 0, CauseNetwork},
	} {
		got, err := dial(t, c.api+":m@URL", reply(200, c.body)).Ask(context.Background(), question)
		cause := Cause("")
		if f := AsFailure(err); f != nil {
			cause = f.Cause
		}
		if cause != c.cause || (got.Text == "42") != (c.cause == "") || got.Output != c.output {
			t.Errorf("%s: %s\ngave %+v, %v", c.api, c.body, got, err)
		}
	}
}

func TestAsksForAStreamWhereOneIsRequired(t *testing.T) {
	for api, want := range map[string]string{
		"openai": `"stream":true,"stream_options":{"include_usage":true}`, "responses": `"stream":true`,
		"anthropic": `"stream":true`, "ollama": `"stream":true`, "gemini": ":streamGenerateContent?alt=sse",
	} {
		client := dial(t, api+":m@URL", func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(r.URL.String()+string(body), want) {
				reply(400, `{"error":"it streams, and fails"}`)(w, r)
			} else {
				reply(400, `{"detail":"non-streaming calls are not served"}`)(w, r)
			}
		})
		_, first := client.Ask(context.Background(), question)
		_, second := client.Ask(context.Background(), question)
		if f := AsFailure(second); !AsFailure(first).Retryable() || f.Retryable() ||
			!strings.Contains(f.Detail, "it streams") {
			t.Errorf("%s: %v, and then %v", api, first, second)
		}
	}
	_, err := dial(t, "openai:m@URL", reply(400, `{"error":"upstream said no"}`)).Ask(context.Background(), question)
	if AsFailure(err).Cause != CauseRejected {
		t.Errorf("got %v", err)
	}
}

func TestWordsOutrankTheStatus(t *testing.T) {
	for _, c := range []struct {
		status           int
		said, retryAfter string
		want             Cause
	}{
		{403, `{"code":"insufficient_user_quota"}`, "", CauseQuota},
		{401, `"该令牌额度已用尽"`, "", CauseQuota},
		{400, `"Budget has been exceeded! Current cost: 2"`, "", CauseQuota},
		{422, `{"type":"budget_exceeded"}`, "", CauseQuota},
		{403, `"token quota is not enough"`, "", CauseQuota},
		{429, `"Rate limit exceeded: free-models-per-day"`, "", CauseQuota},
		{429, `"quota exceeded"`, "86400", CauseQuota},
		{429, `"quota exceeded"`, "3", CauseBusy},
		{429, `"Quota exceeded for requests_per_minute"`, "", CauseBusy},
		{429, `"Resource has been exhausted (e.g. check quota)."`, "", CauseBusy},
		{429, `"Rate limit reached. Add credits to raise it."`, "", CauseBusy},
		{402, `"insufficient credits"`, "2", CauseBusy},
		{400, `"thinking_budget exceeds the maximum"`, "", CauseRejected},
		{400, `"'top_k' is not supported with this model"`, "", CauseRejected},
		{400, `{"code":"unknown_model"}`, "", CauseModel},
		{400, `"The model 'big-1' does not exist"`, "", CauseModel},
		{403, `"This token has no access to model big"`, "", CauseModel},
		{401, `{"type":"key_model_access_denied"}`, "", CauseModel},
		{503, `"The model is overloaded"`, "", CauseBusy},
		{400, `{"code":"content_filter"}`, "", CauseDeclined},
		{403, `"forbidden"`, "", CauseKey},
	} {
		header := http.Header{"Retry-After": {c.retryAfter}}
		f := responseFailure(httpResponse{status: c.status, header: header, body: []byte(`{"error":` + c.said + `}`)})
		if f.Cause != c.want {
			t.Errorf("%+v: got %s", c, f.Cause)
		}
	}
}

func TestAzureGetsItsKeyHeader(t *testing.T) {
	for spelling, want := range map[string]string{
		"openai:m@URL/openai/deployments/d?api-version=2024-10-21": testKey, "responses:m@URL/openai/v1": testKey,
		"openai:m@URL/v1": "",
	} {
		_, err := dial(t, spelling+",key=TEST_KEY", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Api-Key") == want {
				reply(200, `{"choices":[],"output":[]}`)(w, r)
			}
		}).Ask(context.Background(), question)
		if AsFailure(err).Cause != CauseEmpty {
			t.Errorf("%s: %v", spelling, err)
		}
	}
}

func TestGeminiBasePaths(t *testing.T) {
	const route = "/models/m:generateContent"
	for base, want := range map[string]string{
		"": "/v1beta", "/gemini/": "/gemini/v1beta", "/v1/account/google": "/v1/account/google/v1beta",
		"/gemini/v1": "/gemini/v1", "/v1/publishers/google": "/v1/publishers/google", "/own" + route: "/own",
	} {
		if got := joinPath(base, route, endpoint.Gemini); got != want+route {
			t.Errorf("%q gave %s", base, got)
		}
	}
}
