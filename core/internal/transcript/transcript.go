// Package transcript describes what happened when a probe was played: the
// replies, the changes to the workspace, and the server's other effects.
//
// Logs and references keep a transcript as one JSON object, which only this
// package writes and takes apart:
//
//	{"replies": [{"result": …} | {"error": …}, …],
//	 "workspace": {"rel/path": "its text" | "<what it is>" | null, …},
//	 "effects": [{"request": "POST https://…", …}, {"program": "/bin/sh", …}, …]}
//
// The last two are left out when they are empty.
package transcript

import (
	"bytes"
	"encoding/json"
	"slices"

	"touchstone/core/internal/jsonscan"
	"touchstone/core/internal/mcp"
)

// The members of a stored transcript.
const (
	RepliesKey   = "replies"
	WorkspaceKey = "workspace"
	EffectsKey   = "effects"
)

// ModeSuffix ends the Path of a Change that gives a file's new permissions.
const ModeSuffix = "//mode"

// Transcript is what one play of a probe returned and did.
type Transcript struct {
	// Replies has one entry for each call.
	Replies []Reply
	// Workspace lists what the calls changed there, sorted by path.
	Workspace []Change
	// Effects lists what else the server did, in the order of [Sort].
	Effects []Effect
}

// Change is one path of the workspace that differs from the seed.
type Change struct {
	Path string
	// Content is a JSON string that holds or describes the file, or null if it was removed.
	Content json.RawMessage
}

// Removed reports whether the path is gone.
func (c Change) Removed() bool { return string(c.Content) == "null" }

// Parse reads a stored transcript, whose bytes it shares. What cannot be read is left out.
func Parse(stored []byte) Transcript {
	var t Transcript
	_ = mcp.Members(stored, func(key string, value json.RawMessage) {
		switch key {
		case RepliesKey:
			t.Replies = appendReplies(t.Replies, value)
		case WorkspaceKey:
			_ = mcp.Members(value, func(path string, content json.RawMessage) {
				t.Workspace = append(t.Workspace, Change{path, content})
			})
		case EffectsKey:
			if json.Unmarshal(value, &t.Effects) != nil {
				t.Effects = nil
			}
		}
	})
	return t
}

// appendReplies adds the replies in list, which must be valid JSON. It reads each byte once.
func appendReplies(replies []Reply, list []byte) []Reply {
	jsonscan.Array(list, 0, func(start int) int {
		var r Reply
		end := jsonscan.Object(list, start, func(keyStart, keyEnd, start int) int {
			end := jsonscan.Value(list, start)
			switch mcp.Text(list[keyStart:keyEnd]) {
			case "result":
				r.Result = list[start:end:end]
			case "error":
				r.Error = list[start:end:end]
			}
			return end
		})
		replies = append(replies, r)
		if end < 0 { // it is no object
			return jsonscan.Value(list, start)
		}
		return end
	})
	return replies
}

// Effects returns the effects of a stored transcript. It is quick when there are none.
func Effects(stored []byte) []Effect {
	if !bytes.Contains(stored, []byte(`,"`+EffectsKey+`":[`)) {
		return nil
	}
	return Parse(stored).Effects
}

// Encode returns the stored form. Replies keep their bytes.
func (t Transcript) Encode() []byte {
	size := 32
	for _, r := range t.Replies {
		size += len(r.Result) + len(r.Error) + 12
	}
	out := append(make([]byte, 0, size), `{"`+RepliesKey+`":[`...)
	for i, r := range t.Replies {
		key, raw := `{"result":`, r.Result
		if r.Error != nil {
			key, raw = `{"error":`, r.Error
		}
		out = append(append(append(appendComma(out, i), key...), raw...), '}')
	}
	out = append(out, ']')
	if len(t.Workspace) > 0 {
		out = append(out, `,"`+WorkspaceKey+`":{`...)
		for i, c := range t.Workspace {
			out = append(append(append(appendComma(out, i), mcp.Quote(c.Path)...), ':'), c.Content...)
		}
		out = append(out, '}')
	}
	if len(t.Effects) > 0 {
		out = append(out, `,"`+EffectsKey+`":[`...)
		for i, e := range t.Effects {
			out = append(appendComma(out, i), e.Encode()...)
		}
		out = append(out, ']')
	}
	return append(out, '}')
}

// appendComma adds the comma that goes before every item but the first.
func appendComma(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

// Failed reports whether a call failed. One that has no reply did.
func (t Transcript) Failed(call int) bool {
	return call < 0 || call >= len(t.Replies) || t.Replies[call].Failed()
}

// Acted reports whether the server sent, started or wrote something.
func (t Transcript) Acted() bool {
	return len(t.Workspace) > 0 || slices.ContainsFunc(t.Effects, func(e Effect) bool {
		return e.Kind() != Decoy && e.Kind() != Flood
	})
}
