package mcp

import (
	"encoding/json"
	"fmt"
	"time"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/frames"
)

// Limits on what a server may send.
const (
	// MaxMessage is the size of the largest message, and of a whole tool list.
	MaxMessage = frames.MaxMessage
	// MaxTools and MaxPages bound a tool list.
	MaxTools = 10_000
	MaxPages = 10_000
)

// ErrTooLarge is the error of a message that is longer than MaxMessage.
var ErrTooLarge = frames.ErrTooLarge

// smallMessage is the size up to which a buffer is kept for reuse, or an unwanted body is read.
const smallMessage = 64 << 10

// StatusError is an HTTP response that carries no answer.
type StatusError struct {
	Code int
	// RetryAfter is the wait that the server asked for, or zero.
	RetryAfter time.Duration
	// Detail is the start of the body, safe to print.
	Detail string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("HTTP %d", e.Code)
	if kind := e.Unwrap(); kind != nil {
		text = fmt.Sprintf("%v: %s", kind, text)
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

// RequestedWait returns RetryAfter, for [failure.Backoff].
func (e *StatusError) RequestedWait() time.Duration { return e.RetryAfter }

// Unwrap returns failure.Login or failure.Throttled for the codes that mean them.
func (e *StatusError) Unwrap() error {
	switch e.Code {
	case 401, 403, 407:
		return failure.Login
	case 429:
		return failure.Throttled
	}
	return nil
}

// JSON-RPC error codes.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeVersion        = -32022
)

// ErrorReply returns a reply that holds a JSON-RPC error.
func ErrorReply(code int, message string) Reply {
	return Reply{Error: fmt.Appendf(nil, `{"code":%d,"message":%s}`, code, Quote(message))}
}

// rejection is a JSON-RPC error in answer to a request that the client made for itself, such as
// initialize.
type rejection struct {
	method string
	raw    json.RawMessage
}

func (r *rejection) Error() string {
	text := Text(Member(r.raw, "message"))
	if text == "" {
		text = string(r.raw)
	}
	return fmt.Sprintf("the server rejected %s: %s", r.method, excerpt([]byte(text)))
}

const maxExcerpt = 400

// excerpt returns the start of a server's text, safe to print.
func excerpt(text []byte) string {
	if len(text) > maxExcerpt {
		return core.Visible(string(text[:maxExcerpt])) + "…"
	}
	return core.Visible(string(text))
}
