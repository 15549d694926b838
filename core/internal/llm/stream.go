package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"touchstone/core/internal/frames"
)

// errCutOff is a stream that ended before the model did. Its text so far is no answer.
var errCutOff = errors.New("the stream ended before the answer did")

// stream is a reply that came in pieces.
type stream struct {
	events []json.RawMessage
	// done says that it ended in [DONE].
	done bool
	// err is why the rest of it could not be read.
	err error
}

// parseStream splits a body of server-sent events, of JSON lines or of one JSON array. It returns nil for any other
// body. Gateways mislabel streams, and whole replies too, so the content type is not consulted.
func parseStream(body []byte) *stream {
	s := &stream{}
	if json.Valid(body) {
		if json.Unmarshal(body, &s.events) != nil || len(s.events) == 0 {
			return nil
		}
		return s
	}
	var data []byte
	reader := frames.NewEventReader(bytes.NewReader(body))
	reader.KeepStray = true
	// The body is in memory and within the limit, so the only error is its end.
	for e, err := reader.Next(); err == nil; e, err = reader.Next() {
		data = append(append(data, e.Data...), '\n')
	}
	data = bytes.TrimSpace(data)
	for d := json.NewDecoder(bytes.NewReader(data)); ; {
		rest := bytes.TrimPrefix(bytes.TrimSpace(data[d.InputOffset():]), []byte("data: "))
		if s.done = bytes.HasPrefix(rest, []byte("[DONE]")); s.done || len(rest) == 0 {
			break
		}
		var event json.RawMessage
		if s.err = d.Decode(&event); s.err != nil {
			break
		}
		s.events = append(s.events, event)
	}
	if !reader.SawField && (len(s.events) == 0 || s.events[0][0] != '{') {
		return nil
	}
	return s
}

// decode joins the events into one reply. Beside an error, it returns the tokens that were counted so far.
func (s *stream) decode(api vendorAPI) (decoded, error) {
	var all decoded
	var text strings.Builder
	var calls callJoiner
	var foreign error
	understood := false
	decodeEvent := api.eventDecoder()
	for _, event := range s.events {
		d, err := decodeEvent(event)
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped && event[0] == '{' {
			return all, err // a piece of the answer may be in it
		}
		// Events that only keep the connection open, or only count tokens, lack what a reply must have.
		foreign, understood = cmp.Or(foreign, err), understood || err == nil
		text.WriteString(d.delta)
		calls.add(d.Call)
		all.add(d)
	}
	all.Text, all.Call = cmp.Or(text.String(), all.Text), calls.call()
	switch {
	case s.err != nil && !errors.Is(s.err, io.ErrUnexpectedEOF):
		return all, s.err
	case !understood && foreign != nil:
		return all, foreign
	case !all.finished && (!s.done || s.err != nil):
		return all, errCutOff
	}
	return all, nil
}

// add takes in what a later event says, but for its delta. Counts of tokens are running totals.
func (d *decoded) add(e decoded) {
	d.Text, d.ID = cmp.Or(e.Text, d.Text), cmp.Or(d.ID, e.ID)
	d.Model, d.Provider = cmp.Or(e.Model, d.Model), cmp.Or(e.Provider, d.Provider)
	d.Input, d.Output = max(d.Input, e.Input), max(d.Output, e.Output)
	d.ReasoningTokens, d.CachedTokens = max(d.ReasoningTokens, e.ReasoningTokens), max(d.CachedTokens, e.CachedTokens)
	d.finished, d.Truncated = d.finished || e.finished, d.Truncated || e.Truncated
	// Zeros before the end are placeholders.
	d.hasUsage = d.hasUsage || e.hasUsage && d.finished
	if len(d.refusal) < maxDetailBytes {
		d.refusal += e.refusal
	}
}

// asDeltas returns the event decoder of an API whose events are shaped like its whole replies.
func asDeltas(decode func([]byte) (decoded, error)) func([]byte) (decoded, error) {
	return func(event []byte) (decoded, error) {
		d, err := decode(event)
		d.delta, d.Text = d.Text, ""
		return d, err
	}
}
