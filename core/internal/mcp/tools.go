package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/jsonscan"
)

// Tool is one entry of a server's tool list.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// InputSchema is nil when the server gave none.
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	// Raw is the whole card.
	Raw json.RawMessage `json:"raw"`
	// ReadOnly is the server's own hint.
	ReadOnly bool `json:"read_only,omitempty"`
}

// ParseTool reads a card. A field of the wrong type counts as absent.
func ParseTool(card json.RawMessage) Tool {
	tool := Tool{Raw: card}
	_ = Members(card, func(key string, value json.RawMessage) { // a card that is no object gets no name
		switch key {
		case "name":
			tool.Name = Text(value)
		case "description":
			tool.Description = Text(value)
		case "inputSchema":
			if notNull(value) {
				tool.InputSchema = value
			}
		case "annotations":
			tool.ReadOnly = string(Member(value, "readOnlyHint")) == "true"
		}
	})
	return tool
}

// ListTools returns the tools of every page, in the server's order. An entry
// without a name cannot be called, and is left out.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	var tools []Tool
	params, seen, size := json.RawMessage("{}"), map[string]bool{}, 0
	for len(seen) < MaxPages {
		page, err := c.toolPage(ctx, params)
		if err != nil {
			return nil, err
		}
		if size += len(page); size > MaxMessage {
			return nil, fmt.Errorf("listing tools: %w", ErrTooLarge)
		}
		err = jsonscan.Elements(Member(page, "tools"), func(card []byte) {
			if tool := ParseTool(card); tool.Name != "" && len(tools) <= MaxTools {
				tools = append(tools, tool)
			}
		})
		cursor := Member(page, "nextCursor")
		switch {
		case err != nil && string(Member(page, "tools")) != "null":
			return nil, fmt.Errorf("%w: tools/list holds no list of tools: %s", failure.Malformed, excerpt(page))
		case len(tools) > MaxTools:
			return nil, fmt.Errorf("the server lists more than the limit of %d tools", MaxTools)
		case !notNull(cursor):
			c.rememberHeaderSchemas(tools)
			return tools, nil
		case seen[string(cursor)]:
			return nil, fmt.Errorf("the server's tool list never ends: it repeats the cursor %s", excerpt(cursor))
		}
		seen[string(cursor)] = true
		params = With(nil, "cursor", cursor)
	}
	return nil, fmt.Errorf("the server's tool list is longer than the limit of %d pages", MaxPages)
}

// toolPage returns one page of the tool list. A server that offers no tools has an empty one.
func (c *Client) toolPage(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	reply, err := c.Call(ctx, "tools/list", params)
	switch {
	case err != nil || reply.Error == nil:
		return reply.Result, err
	case Member(c.info.Capabilities, "tools") == nil &&
		string(Member(reply.Error, "code")) == strconv.Itoa(CodeNoMethod):
		return []byte(`{"tools":[]}`), nil
	}
	return nil, &rejection{"tools/list", reply.Error}
}

// maxRepeats is how often a call is sent again to a server that asks for that and needs no input.
const maxRepeats = 3

// CallTool calls a tool. Concurrent calls share the connection without waiting
// for each other. An error means that there is no answer.
func (c *Client) CallTool(ctx context.Context, name string, args json.RawMessage) (Reply, error) {
	if len(args) == 0 {
		args = []byte("{}")
	}
	if err := jsonscan.Check(args); err != nil {
		return Reply{}, fmt.Errorf("the arguments of %s: %w", name, err)
	}
	params := append(make([]byte, 0, len(name)+len(args)+24), `{"name":`...)
	params = append(append(append(append(params, Quote(name)...), `,"arguments":`...), args...), '}')
	for repeats := 0; ; repeats++ {
		reply, err := c.Call(ctx, "tools/call", params)
		switch {
		case err != nil:
			return reply, err
		case startsTask(reply.Result):
			return Reply{}, fmt.Errorf("%w: the tool starts a task", failure.Incomplete)
		case !NeedsInput(reply.Result):
			return reply, nil
		}
		state := Member(reply.Result, "requestState")
		requests := Member(reply.Result, "inputRequests")
		if bytes.Contains(requests, []byte(":")) || state == nil || repeats == maxRepeats {
			return Reply{}, fmt.Errorf("%w: the tool asks for input", failure.Incomplete)
		}
		params = With(params, "requestState", state)
	}
}

// NeedsInput reports whether a result of the stateless protocol asks the
// client for input, and to send the request again.
func NeedsInput(result json.RawMessage) bool {
	return bytes.Contains(result, []byte(`_required"`)) && Text(Member(result, "resultType")) == "input_required"
}

func startsTask(result json.RawMessage) bool {
	return bytes.Contains(result, []byte(`taskId"`)) && Member(result, "content") == nil &&
		(Member(result, "task", "taskId") != nil || Text(Member(result, "resultType")) == "task")
}
