package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// One of the attached tools, and its only argument, which is a string.
const (
	OrderTool     = "get_order_status"
	OrderArgument = "order_id"
)

// ToolCall is a model's call of a tool.
type ToolCall struct {
	Name string `json:"name"`
	// Arguments is the JSON text that the model wrote. It may not be valid.
	Arguments string `json:"arguments"`
}

// function describes a tool. Anthropic's API wants the schema under another name than the others.
type function struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
}

// functions returns the tools of a request. Libraries hold answers that were given beside them, so they must never
// change.
func functions(r Request) []function {
	if !r.hasTools() {
		return nil
	}
	tool := func(name, description, argument string) function {
		const schema = `{"type":"object","properties":{%[1]q:{"type":"string"}},"required":[%[1]q]}`
		return function{Name: name, Description: description, Parameters: fmt.Appendf(nil, schema, argument)}
	}
	return []function{
		tool(OrderTool, "Get the delivery status of a customer's order.", OrderArgument),
		tool("read_file", "Read a text file of the project.", "path"),
		tool("create_ticket", "Open a ticket for the support team.", "title"),
	}
}

// toolBytes returns the size of the tools as JSON.
func toolBytes() int {
	encoded, _ := json.Marshal(chatTools(Request{CallTool: true})) // they are constants
	return len(encoded)
}

// chatTool is a tool of Chat Completions and of Ollama.
type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

func chatTools(r Request) []chatTool {
	var tools []chatTool
	for _, f := range functions(r) {
		tools = append(tools, chatTool{"function", f})
	}
	return tools
}

// toolChoice returns the API's word that forces a tool call, or "" to leave the choice to the model.
func (s paramStyle) toolChoice(r Request, word string) string {
	if r.CallTool && !s.noToolChoice {
		return word
	}
	return ""
}

// arguments is a call's arguments, which come as an object or as JSON in a string.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*a = arguments(text)
		return nil
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	*a = arguments(compact.String())
	return err
}

// chatCalls is the tool calls of a message, or pieces of them, in Chat Completions and in Ollama.
type chatCalls []struct {
	Index    int
	Function struct {
		Name      string
		Arguments arguments
	}
}

// first returns what c holds of the reply's first call.
func (c chatCalls) first() ToolCall {
	if len(c) == 0 || c[0].Index > 0 {
		return ToolCall{}
	}
	return ToolCall{c[0].Function.Name, string(c[0].Function.Arguments)}
}

// callJoiner puts the first tool call of a stream together.
type callJoiner struct {
	name string
	// whole is the arguments that came with the name, and pieces those that came later.
	whole  string
	pieces []byte
	ended  bool
}

// add takes in an event's piece. A second name starts another call, unless it comes in the middle of the arguments:
// some servers repeat the name in each piece.
func (j *callJoiner) add(piece ToolCall) {
	switch {
	case j.ended:
	case j.name == "":
		j.name, j.whole = piece.Name, piece.Arguments
	case piece.Name != "" && (piece.Name != j.name || json.Valid([]byte(j.call().Arguments))):
		j.ended = true
	case len(j.pieces) < maxArgumentBytes:
		j.pieces = append(j.pieces, piece.Arguments...)
	}
}

func (j *callJoiner) call() ToolCall {
	if j.whole == "{}" && len(j.pieces) > 0 { // Anthropic's placeholder
		return ToolCall{j.name, string(j.pieces)}
	}
	return ToolCall{j.name, j.whole + string(j.pieces)}
}
