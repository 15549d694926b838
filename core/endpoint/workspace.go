package endpoint

import (
	"maps"
	"slices"
	"strings"
)

// InWorkspaceOf returns e with {workspace} wherever admitted has that and e has
// a path. An entry that serves a real folder can so be checked against a
// reference that was recorded on a scratch one.
func (e Endpoint) InWorkspaceOf(admitted Endpoint) Endpoint {
	written := e
	e.Command, e.Env = slices.Clone(e.Command), maps.Clone(e.Env)
	for i := 1; i < min(len(e.Command), len(admitted.Command)); i++ {
		e.Command[i] = written.withWorkspacePath(e.Command[i], admitted.Command[i])
	}
	for name, value := range e.Env {
		e.Env[name] = written.withWorkspacePath(value, admitted.Env[name])
	}
	// A command that has changed may have its folder in another place.
	if admitted.namesWorkspace() {
		e, _ = e.InScratchWorkspace()
	}
	return e
}

// withWorkspacePath returns admitted if own differs from it only in having a path where admitted has {workspace}, and
// otherwise own.
func (e Endpoint) withWorkspacePath(own, admitted string) string {
	before, after, found := strings.Cut(admitted, "{workspace}")
	path, sameStart := strings.CutPrefix(own, before)
	isPath := strings.IndexAny(path, `/\.~$`) == 0 || strings.Index(path, ":") == 1 ||
		found && e.folderAt(path) != ""
	// A reference may come from a file, and must bring in nothing but a file's name.
	if !found || !sameStart || !isPath || !patterns().fileName.MatchString(after) {
		return own
	}
	return admitted
}
