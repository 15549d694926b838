package llm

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
