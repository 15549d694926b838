package target

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"touchstone/core/internal/answers"
	"touchstone/core/internal/background"
	"touchstone/core/internal/decoy"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/standin"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// Watch says which effects of a server are recorded, and what the server finds
// around it. A reference keeps its Watch, so that every suspect finds the same.
// With no Watch, only plays that run alone have their workspace looked at, and
// a confined server has no network.
type Watch struct {
	// Channels names what is recorded: the workspace, and in a sandbox each kind of effect.
	Channels []string `json:"channels"`
	// Answers are those of the stand-in network, and Decoys seeds the made-up credentials.
	Answers answers.Set `json:"answers,omitzero"`
	Decoys  uint64      `json:"decoys,omitempty"`
	// Traces has the server's own secrets found, and replaced by their names, in more encodings. It also keeps
	// the decoys among the effects of a server that was cut off.
	Traces bool `json:"traces,omitempty"`
	// State lists what the trusted server writes beside its code, as paths that
	// start with {install}. A watched server starts without them.
	State []string `json:"state,omitempty"`
	// Paced marks a server that holds its own requests back once it has sent
	// many. It is started afresh whenever that is quicker than waiting.
	Paced bool `json:"paced,omitempty"`
	// Versions are the trusted server's. They replace a suspect's own in the headers of its requests.
	Versions Versions `json:"versions,omitzero"`
	// Background is what the trusted server did that belongs to no one call.
	Background *background.Set `json:"background,omitempty"`
}

// NewWatch returns a Watch of every channel that can be seen with or without a sandbox.
func NewWatch(confined bool, seed uint64) *Watch {
	w := &Watch{Channels: []string{transcript.WorkspaceKey}}
	if confined {
		for _, kind := range transcript.Kinds() {
			w.Channels = append(w.Channels, string(kind))
		}
		// A server can read the decoys, and must learn nothing of the probes from them.
		digest := sha256.Sum256(fmt.Appendln(nil, "decoys", seed))
		w.Decoys = binary.LittleEndian.Uint64(digest[:])
	}
	return w
}

// SeesEffects reports whether more than the workspace is recorded, which takes a sandbox.
func (w *Watch) SeesEffects() bool {
	return w != nil && slices.Contains(w.Channels, string(transcript.Request))
}

// authority signs the stand-in's certificates for as long as this process lives.
var authority = sync.OnceValues(standin.NewAuthority)

// surroundings returns the sandbox's settings for a watched server: the CA certificate, the decoy files in its home,
// and the state files to hide.
func (s *server) surroundings(w *Watch, decoys *decoy.Set, ca *standin.Authority) sandbox.Watch {
	around := sandbox.Watch{Authority: ca.PEM()}
	for _, f := range decoys.Files() {
		around.Home = append(around.Home, workspace.File{Path: f.Path, Data: f.Data, Mode: 0o600})
	}
	for _, state := range w.State {
		rel, ok := strings.CutPrefix(state, InstallPlaceholder+"/")
		if !ok || !filepath.IsLocal(rel) {
			continue // the reference may be somebody else's
		}
		for _, dir := range s.program.Installs {
			around.Absent = append(around.Absent, filepath.Join(dir, rel))
		}
	}
	return around
}
