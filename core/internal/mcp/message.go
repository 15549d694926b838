package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"touchstone/core/internal/jsonscan"
)

// Reply is the answer to a request, byte for byte. Exactly one field is set.
type Reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

// Message is a JSON-RPC message: a request has an ID and a Method, a
// notification only a Method, and a response an ID and a Reply.
type Message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Reply
}

var errNotRPC = errors.New("not a JSON-RPC message")

// Parse reads one message or a batch of them. They share frame's bytes.
func Parse(frame []byte) ([]Message, error) {
	frame = bytes.TrimPrefix(frame, []byte("\ufeff"))
	if start := jsonscan.SkipSpace(frame, 0); start == len(frame) || frame[start] != '[' {
		m, err := parseMessage(frame)
		if err != nil {
			return nil, err
		}
		return []Message{m}, nil
	}
	var batch []Message
	var failed error
	err := jsonscan.Elements(frame, func(value []byte) {
		if failed == nil {
			var m Message
			m, failed = parseMessage(value)
			batch = append(batch, m)
		}
	})
	if err = cmp.Or(failed, err); err != nil {
		return nil, err
	}
	return batch, nil
}

// parseMessage splits a JSON-RPC message into its raw members. It returns errNotRPC for JSON that is no request,
// notification or response.
func parseMessage(frame []byte) (m Message, err error) {
	err = jsonscan.Members(frame, func(key, value []byte) {
		switch string(unquote(key)) {
		case "id":
			m.ID = value
		case "method":
			m.Method = Text(value)
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			m.Error = value
		}
	})
	if err != nil {
		return Message{}, err
	}
	if notNull(m.Error) {
		m.Result = nil
	} else {
		m.Error = nil
	}
	if m.Method == "" && (m.ID == nil || m.Result == nil && m.Error == nil) {
		return Message{}, errNotRPC
	}
	return m, nil
}

// Append adds the message to b as one line, without a line end.
func (m Message) Append(b []byte) []byte {
	start := len(b)
	b = append(b, `{"jsonrpc":"2.0"`...)
	member := func(prefix string, value []byte) {
		if len(value) > 0 {
			b = append(append(b, prefix...), value...)
		}
	}
	member(`,"id":`, m.ID)
	if m.Method != "" {
		member(`,"method":`, Quote(m.Method))
	}
	member(`,"params":`, m.Params)
	member(`,"result":`, m.Result)
	member(`,"error":`, m.Error)
	// In valid JSON a line end can only be space between tokens.
	for _, end := range []byte("\n\r") {
		for rest := b[start:]; ; {
			i := bytes.IndexByte(rest, end)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
	return append(b, '}')
}
