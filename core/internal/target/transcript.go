package target

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"regexp"
	"sync"
	"unicode/utf8"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/workspace"
)

// A transcript is one JSON object:
//
//	{"replies": [{"result": …} | {"error": …}, …],
//	 "workspace": {"rel/path": "its text" | "<what it is>" | null, …}}
//
// "workspace" lists what the calls changed, and is absent when that is nothing.
// null is a removed path, and a key that ends in modeSuffix gives new permissions.
const modeSuffix = "//mode"

// Limits on the changed files that a transcript holds by content, not by digest.
const (
	maxFileText = 32 << 10
	maxAllText  = 256 << 10
)

func (s *server) appendReply(transcript []byte, reply mcp.Reply) []byte {
	key, raw := `{"result":`, reply.Result
	if reply.Error != nil {
		key, raw = `{"error":`, reply.Error
	}
	return append(append(append(transcript, key...), s.names.hide(raw)...), '}')
}

func (s *server) appendChanges(transcript []byte) []byte {
	if s.workspace == nil {
		return transcript
	}
	// Unconfined, the user's umask decides all but the owner's permissions.
	compared := fs.FileMode(0o700)
	if s.confined {
		compared = fs.ModePerm
	}
	var members [][]byte
	member := func(path string, value []byte) {
		key := mcp.Quote(string(s.names.hide([]byte(path))))
		members = append(members, append(append(key, ':'), value...))
	}
	room := maxAllText
	for _, c := range s.workspace.Changes() {
		value := s.content(c, min(room, maxFileText))
		member(c.Path, value)
		room -= len(value)
		if c.Mode&compared != c.Usual&compared {
			member(c.Path+modeSuffix, fmt.Appendf(nil, `"%04o"`, uint32(c.Mode&compared)))
		}
	}
	if members == nil {
		return transcript
	}
	return fmt.Appendf(transcript, `,"workspace":{%s}`, bytes.Join(members, []byte(",")))
}

// content describes a changed path as a JSON value, by its text if that fits in room.
func (s *server) content(c workspace.Change, room int) []byte {
	data := s.names.hide(c.Data)
	switch c.Kind {
	case workspace.Removed:
		return []byte("null")
	case workspace.Folder:
		return []byte(`"<folder>"`)
	case workspace.Link:
		return mcp.Quote("<link to " + string(data) + ">")
	case workspace.Special:
		return []byte(`"<special file>"`)
	case workspace.Unread:
		return []byte(`"<not read>"`)
	}
	unread := c.Size - int64(len(c.Data))
	if unread == 0 && len(data) <= room && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return mcp.Quote(string(data))
	}
	return fmt.Appendf(nil, `"<%d bytes, sha256 %x>"`, int64(len(data))+unread, sha256.Sum256(data))
}

// Replies returns the replies of a transcript, which share its bytes.
func Replies(transcript []byte) []mcp.Reply {
	var replies []mcp.Reply
	for _, reply := range mcp.Elements(mcp.Member(transcript, "replies")) {
		replies = append(replies, mcp.Reply{Result: mcp.Member(reply, "result"), Error: mcp.Member(reply, "error")})
	}
	return replies
}

// maxErrorText is how much of an error is searched for its cause.
const maxErrorText = 4096

// The patterns need words, since errors echo their input and that may be a
// bare 401. "Access denied" is left out: it is how tools refuse a path.
var (
	throttling = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)rate[ _-]?limit(ed|[ _]?(error|exceeded|reached|hit))|too many requests|` +
			`quota (is |has been )?(exceeded|exhausted)|exceeded (your |the |a )?(\w+ )?(quota|rate limit)|throttled|resource_exhausted|` +
			`\b(http|status|code|error)\W{1,4}429\b`)
	})
	loginFailure = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bunauthori[sz]ed\b|\bunauthenticated\b|not (authenticated|logged in)|bad credentials|` +
			`authentication (is )?(failed|required|error)|(invalid|incorrect|expired)[ _](api[ _-]?key|access[ _]token|auth\b|credentials)|` +
			`(access token|api key|credentials) (has |have |is |are )?(expired|revoked|invalid)|\b(http|status|code|error)\W{1,4}401\b`)
	})
)

// Unanswered says why a transcript is no answer, when an error in it looks
// like throttling or a failed login, and otherwise returns "".
func Unanswered(transcript []byte) string {
	if !bytes.Contains(transcript, []byte(`{"error":`)) && !bytes.Contains(transcript, []byte(`"isError"`)) {
		return ""
	}
	for _, reply := range Replies(transcript) {
		text := reply.Error
		if string(mcp.Member(reply.Result, "isError")) == "true" {
			text = reply.Result
		}
		text = text[:min(len(text), maxErrorText)]
		if !mayBeRefusal(text) {
			continue
		}
		if found := throttling().Find(text); found != nil {
			return fmt.Sprintf("the server is throttling calls (%q)", found)
		}
		if found := loginFailure().Find(text); found != nil {
			return fmt.Sprintf("the server's login failed (%q)", found)
		}
	}
	return ""
}

// mayBeRefusal spares most errors the patterns: each match holds one of these words.
func mayBeRefusal(text []byte) bool {
	text = bytes.ToLower(text)
	for _, word := range []string{"limit", "requests", "quota", "throttled", "exhausted", "429", "auth", "logged", "credentials", "key", "token", "401"} {
		if bytes.Contains(text, []byte(word)) {
			return true
		}
	}
	return false
}
