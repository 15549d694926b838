package llm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

var everyShape = Shape{Stream: true, LargeCap: true, CommonClient: true, LongContext: true, Tools: true}

func TestEveryShapeOnEveryAPI(t *testing.T) {
	const (
		args, quoted = `{"order_id":"7"}`, `"{\"order_id\":\"7\"}"`
		name         = `"name":"get_order_status"`
		chatHead     = `{"id":"1","model":"m-1","choices":[{`
		chatUsage    = `"usage":{"prompt_tokens":5,"completion_tokens":2}}`
		item         = `{"type":"function_call",` + name + `,"arguments":` + quoted + `}`
		response     = `{"id":"1","model":"m-1","status":"completed","output":[` + item +
			`],"usage":{"input_tokens":5,"output_tokens":2}}`
		claude = `{"id":"1","model":"m-1","type":"message","usage":{"input_tokens":1,"cache_read_input_tokens":4,` +
			`"output_tokens":2},"content":[`
		google = `{"responseId":"1","modelVersion":"m-1","candidates":[{"content":{"parts":[{"functionCall":{` + name +
			`,"args":` + args + `}}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":5,` +
			`"candidatesTokenCount":2}}`
		llama     = `{"model":"m-1","message":{"tool_calls":[{"function":{` + name + `,"arguments":` + args + `}}]},`
		llamaDone = `"done":true,"prompt_eval_count":5,"eval_count":2}`
	)
	chatWhole := chatHead + `"message":{"tool_calls":[{"function":{` + name + `,"arguments":` + quoted + `}}]}}],` +
		chatUsage
	chatStream := events(chatHead+`"delta":{"tool_calls":[{"function":{`+name+`,"arguments":"{\"order"}}]}}]}`,
		chatHead+`"delta":{"tool_calls":[{"function":{"arguments":"_id\":\"7\"}"}}]}}]}`,
		chatHead+`"delta":{"tool_calls":[{"index":1,"function":{"name":"read_file","arguments":"{}"}}]}}]}`,
		chatStop, `{"choices":[],`+chatUsage, "[DONE]")
	chatSent := []string{`"max_tokens":4096`, `{"type":"function","function":{` + name, `"tool_choice":"required"`}
	for api, c := range map[string]struct {
		agent, whole, stream string
		sent                 []string
	}{
		"openai":     {"OpenAI/", chatWhole, chatStream, chatSent},
		"openrouter": {"OpenAI/", chatWhole, chatStream, chatSent},
		"responses": {
			"OpenAI/", response, events(`{"type":"response.output_item.done","item":`+item+`}`,
				`{"type":"response.completed","response":`+response+`}`),
			[]string{`"max_output_tokens":4096`, `{"type":"function",` + name, `"tool_choice":"required"`},
		},
		"anthropic": {
			"Anthropic/", claude + `{"type":"tool_use",` + name + `,"input":` + args + `}]}`,
			events(`{"type":"message_start","message":`+claude+`]}}`,
				`{"type":"content_block_start","content_block":{"type":"tool_use",`+name+`,"input":{}}}`,
				`{"type":"content_block_delta","delta":{"partial_json":`+quoted+`}}`, `{"type":"message_stop"}`),
			[]string{`"max_tokens":4096`, `"input_schema":{`, `"tool_choice":{"type":"any"}`},
		},
		"gemini": {
			"google-genai-sdk/", google, events(google),
			[]string{`"maxOutputTokens":4096`, `"functionDeclarations":[{` + name, `{"mode":"ANY"}`},
		},
		"ollama": {
			"ollama-python/", llama + llamaDone, llama + `"done":false}` + "\n" + `{"message":{},` + llamaDone,
			[]string{`"num_predict":4096`, `{"type":"function","function":{` + name},
		},
	} {
		for _, streamed := range []bool{false, true} {
			r := question
			r.Shape, r.CallTool = everyShape, true
			r.Shape.Stream = streamed
			got, err := dial(t, api+":m@URL,key=TEST_KEY", func(w http.ResponseWriter, sent *http.Request) {
				body, _ := io.ReadAll(sent.Body)
				for _, want := range append([]string{`separate request.\n\nPick.`}, c.sent...) {
					if !strings.Contains(string(body), want) || !strings.HasPrefix(sent.UserAgent(), c.agent) {
						t.Errorf("%s: %s sent no %s", api, sent.UserAgent(), want)
					}
				}
				asked := strings.Contains(string(body), `"stream":true`) || sent.URL.Query().Get("alt") == "sse"
				reply(200, map[bool]string{false: c.whole, true: c.stream}[asked])(w, sent)
			}).Ask(context.Background(), r)
			want := Reply{Model: "m-1", ID: "1", Usage: Usage{5, 2}, Call: ToolCall{OrderTool, args}, Sent: r.Shape}
			if api == "ollama" {
				want.ID = ""
			}
			if api == "anthropic" {
				want.CachedTokens = 4
			}
			if got != want {
				t.Errorf("%s: got %+v, %v; want %+v", api, got, err, want)
			}
		}
	}
}

func TestFreeShapesGiveWayToTheEndpoint(t *testing.T) {
	free := Shape{Stream: true, LargeCap: true, CommonClient: true}
	for _, c := range []struct {
		// The mock answers a request that holds rejected, in its body or user agent, with status and said.
		rejected    string
		status      int
		said        string
		asked, want Shape
	}{
		{`"stream":true`, 400, "streaming is off", free, Shape{LargeCap: true, CommonClient: true}},
		{`"stream":true`, 501, "stream is not implemented", free, Shape{LargeCap: true, CommonClient: true}},
		{`"stream":true`, 400, "no", Shape{Stream: true}, Shape{}},
		{`"stream":false`, 400, "stream must be true", Shape{}, Shape{Stream: true}},
		{`:4096`, 400, "'max_tokens' or 'max_completion_tokens' is too large", free, free},
		{`:4096`, 402, "This request requires more credits, or fewer max_tokens", free, free},
		{`"max_tokens":4096`, 400, "no", free, free},
		{"OpenAI/", 403, "Your request was blocked.", free, Shape{Stream: true, LargeCap: true}},
	} {
		client := dial(t, "openai:m@URL", func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(r.UserAgent()+string(body), c.rejected) {
				reply(c.status, fmt.Sprintf(`{"error":%q}`, c.said))(w, r)
			} else {
				reply(200, chatSaying(`"42"`))(w, r)
			}
		})
		r := question
		r.Shape = c.asked
		_, first := client.Ask(context.Background(), r)
		got, err := client.Ask(context.Background(), r)
		if f := AsFailure(first); f == nil || f.Cause != CauseParamStyle || err != nil || got.Sent != c.want {
			t.Errorf("%+v: %v, and then %+v, %v", c, first, got, err)
		}
	}
}

// Stored answers were given beside this document and these tools.
func TestTheDocumentAndToolsNeverChange(t *testing.T) {
	tools, _ := json.Marshal(functions(Request{CallTool: true}))
	if got := fmt.Sprintf("%.8x", sha256.Sum256(append(tools, document()...))); got != "465cdd51b1c19e29" {
		t.Errorf("their hash is %s", got)
	}
}
