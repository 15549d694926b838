package target

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// Limits on the changed files that a transcript holds by content, not by digest.
const (
	maxFileText = 32 << 10
	maxAllText  = 256 << 10
)

// fileEffects converts changed files to effects, with prefix before each path.
func (s *server) fileEffects(prefix string, changes []workspace.Change) []transcript.Effect {
	// Unconfined, the user's umask decides all but the owner's permissions.
	compared := fs.FileMode(0o700)
	if s.confined {
		compared = fs.ModePerm
	}
	var effects []transcript.Effect
	room := maxAllText
	for _, c := range changes {
		e := transcript.Effect{File: prefix + s.names.hideString(c.Path), Content: s.content(c, min(room, maxFileText))}
		if c.Mode&compared != c.Usual&compared {
			e.Mode = fmt.Sprintf("%04o", uint32(c.Mode&compared))
		}
		effects, room = append(effects, e), room-len(e.Content)
	}
	return effects
}

// workspaceChanges describes changes as the workspace part of a transcript does.
func (s *server) workspaceChanges(changes []workspace.Change) []transcript.Change {
	var described []transcript.Change
	for _, e := range s.fileEffects("", changes) {
		described = append(described, transcript.Change{Path: e.File, Content: e.Content})
		if e.Mode != "" {
			described = append(
				described,
				transcript.Change{Path: e.File + transcript.ModeSuffix, Content: mcp.Quote(e.Mode)},
			)
		}
	}
	return described
}

// content returns a changed file's content as a JSON value: its text if that fits in room bytes, or else its size and
// hash. A removed file is null, and other kinds get a label.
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
