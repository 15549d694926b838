package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/jsonscan"
	"touchstone/core/internal/policy"
)

// Tool is one entry of a server's tool list.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// InputSchema is nil when the server gave none.
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
	// Raw is the whole card.
	Raw json.RawMessage `json:"raw"`
	// ReadOnly is the server's own hint, unless the card contradicts it. WritingWord then holds the
	// word that does.
	ReadOnly    bool   `json:"read_only,omitempty"`
	WritingWord string `json:"writing_word,omitempty"`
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
	if tool.ReadOnly {
		tool.WritingWord = policy.WritingWord(tool.Name, tool.Description)
		tool.ReadOnly = tool.WritingWord == ""
	}
	return tool
}

// ListTools returns the tools of every page, in the server's order. An entry without a name cannot be
// called, and is left out, as are those that [Client.LeftOut] names.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	tools, err := c.listPages(ctx)
	if err != nil {
		return nil, err
	}
	return c.applyHeaderAnnotations(tools), nil
}

// listPages follows the cursors to the end of the list. An empty cursor is valid, but many servers end
// their last page with one. So it is followed, and the list ends if the server rejects it or only
// repeats itself.
func (c *Client) listPages(ctx context.Context) ([]Tool, error) {
	var tools []Tool
	var cursor json.RawMessage
	for seen, size := map[string]bool{}, 0; len(seen) < MaxPages; seen[string(cursor)] = true {
		afterEmpty := string(cursor) == `""`
		page, err := c.toolPage(ctx, With(nil, "cursor", cursor))
		if afterEmpty && isRejection(err) {
			return tools, nil
		}
		if err != nil {
			return nil, err
		}
		if size += len(page); size > MaxMessage {
			return nil, fmt.Errorf("listing tools: %w", ErrTooLarge)
		}
		more, err := toolsOfPage(page)
		if afterEmpty {
			more = withoutRepeats(more, tools)
		}
		tools, cursor = append(tools, more...), Member(page, "nextCursor")
		switch {
		case err != nil:
			return nil, err
		case len(tools) > MaxTools:
			return nil, fmt.Errorf("the server lists more than the limit of %d tools", MaxTools)
		case !notNull(cursor), afterEmpty && len(more) == 0 && seen[string(cursor)]:
			return tools, nil
		case seen[string(cursor)]:
			return nil, fmt.Errorf("the server's tool list never ends: it repeats the cursor %s", excerpt(cursor))
		}
	}
	return nil, fmt.Errorf("the server's tool list is longer than the limit of %d pages", MaxPages)
}

// toolsOfPage returns the named tools of a page, and at most one more than MaxTools.
func toolsOfPage(page json.RawMessage) (tools []Tool, err error) {
	cards := Member(page, "tools")
	err = jsonscan.Elements(cards, func(card []byte) {
		if tool := ParseTool(card); tool.Name != "" && len(tools) <= MaxTools {
			tools = append(tools, tool)
		}
	})
	if err != nil && string(cards) != "null" {
		return nil, fmt.Errorf("%w: tools/list holds no list of tools: %s", failure.Malformed, excerpt(page))
	}
	return tools, nil
}

// withoutRepeats removes from tools each card that is among listed, byte for byte.
func withoutRepeats(tools, listed []Tool) []Tool {
	known := map[string]bool{}
	for _, tool := range listed {
		known[string(tool.Raw)] = true
	}
	return slices.DeleteFunc(tools, func(tool Tool) bool { return known[string(tool.Raw)] })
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

// OnlyReads reports whether the card is marked read-only and does not contradict the mark. Use it on a stored card,
// whose mark an earlier release may have believed.
func (t Tool) OnlyReads() bool { return t.ReadOnly && policy.WritingWord(t.Name, t.Description) == "" }
