package llm

import "touchstone/core/endpoint"

// Shape is how a request looks to a gateway, apart from its question. A gateway may cheat on some shapes only.
type Shape struct {
	// Stream asks for the reply as a stream.
	Stream bool `json:"stream,omitempty"`
	// LargeCap sends a token cap as large as real traffic has, in place of the request's own.
	LargeCap bool `json:"large_cap,omitempty"`
	// CommonClient sends the user agent of the client that most users of the API have.
	CommonClient bool `json:"common_client,omitempty"`
	// LongContext puts a long, fixed document before the question.
	LongContext bool `json:"long_context,omitempty"`
	// Tools attaches a few tools, which the question gives no reason to call.
	Tools bool `json:"tools,omitempty"`
}

// The large token caps. Nearly every model takes the first, and one with a small context is sent the second.
const (
	LargeCap   = 4096
	smallerCap = 1024
)

// Cap returns the most output tokens that the request allows.
func (r Request) Cap() int {
	if r.Shape.LargeCap {
		return max(r.MaxTokens, LargeCap)
	}
	return r.MaxTokens
}

// PromptBytes returns the size of all that the model reads: the prompts, the document and the tools.
func (r Request) PromptBytes() int {
	n := len(r.Prompt) + len(r.System)
	if r.Shape.LongContext {
		n += len(document())
	}
	if r.hasTools() {
		n += toolBytes()
	}
	return n
}

func (r Request) hasTools() bool { return r.Shape.Tools || r.CallTool }

// shaped returns r as it is sent in a style: with its document and its cap, and with the shape that it really has.
func (r Request) shaped(s paramStyle) Request {
	r.Shape.Stream, r.Shape.Tools = s.stream, r.hasTools()
	r.Shape.CommonClient = r.Shape.CommonClient && !s.noCommonClient
	if r.Shape.LargeCap = r.Shape.LargeCap && s.largeCap > 0; r.Shape.LargeCap {
		r.MaxTokens = max(r.MaxTokens, s.largeCap)
	}
	if s.cannotReason && r.Reasoning == "none" {
		r.Reasoning = ""
	}
	if r.Shape.LongContext {
		r.Prompt = document() + r.Prompt
	}
	return r
}

// commonClient returns the user agent of the vendor's own Python library.
func commonClient(t endpoint.Transport) string {
	switch t {
	case endpoint.Anthropic:
		return "Anthropic/Python 0.75.0"
	case endpoint.Gemini:
		return "google-genai-sdk/1.43.0 gl-python/3.12.3"
	case endpoint.Ollama:
		return "ollama-python/0.6.1 (x86_64 linux) Python/3.12.3"
	}
	return "OpenAI/Python 2.8.1"
}
