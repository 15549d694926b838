package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

func artifactKinds() []core.ArtifactKind {
	return []core.ArtifactKind{core.ArtifactReference, core.ArtifactLibrary, core.ArtifactPlan}
}

// Artifacts lists every version of a kind, by name and then version.
func (a *App) Artifacts(kind core.ArtifactKind) ([]core.Artifact, error) {
	return a.store.Artifacts(kind)
}

// Latest lists the present version of every reference, library and plan.
func (a *App) Latest() ([]core.Artifact, error) {
	var all []core.Artifact
	for _, kind := range artifactKinds() {
		versions, err := a.store.Artifacts(kind)
		if err != nil {
			return nil, err
		}
		all = append(all, latestVersions(versions)...)
	}
	return all, nil
}

// latestVersions keeps the last version of each name in a list that the store sorted.
func latestVersions(versions []core.Artifact) []core.Artifact {
	var last []core.Artifact
	for i, v := range versions {
		if i+1 == len(versions) || versions[i+1].Name != v.Name {
			last = append(last, v)
		}
	}
	return last
}

// History is the life of a reference, a library or a plan.
type History struct {
	Versions []core.Artifact
	// Sessions made it or used it, oldest first.
	Sessions []core.Session
}

// History returns the stored versions of a name, and the sessions that made or used them. kind may be empty if only one
// kind of artifact has the name.
func (a *App) History(kind core.ArtifactKind, name string) (History, error) {
	meta, err := a.findArtifact(kind, name)
	if err != nil {
		return History{}, err
	}
	var h History
	if h.Versions, err = a.store.Artifacts(meta.Kind); err != nil {
		return h, err
	}
	h.Versions = slices.DeleteFunc(h.Versions, func(v core.Artifact) bool { return v.Name != name })
	h.Sessions, err = a.store.Sessions()
	h.Sessions = slices.DeleteFunc(h.Sessions, func(s core.Session) bool {
		return !slices.ContainsFunc(h.Versions,
			func(v core.Artifact) bool { return v.Session == s.ID || slices.Contains(s.Uses, v.Digest) })
	})
	return h, err
}

// RemoveArtifact deletes every version of a name, and returns the last. The sessions that used it can still be read.
// kind may be empty if only one kind of artifact has the name.
func (a *App) RemoveArtifact(kind core.ArtifactKind, name string) (core.Artifact, error) {
	meta, err := a.findArtifact(kind, name)
	if err != nil {
		return meta, err
	}
	return meta, a.store.RemoveArtifact(meta.Kind, name)
}

// findArtifact returns the latest version of a name, of any kind if kind is "".
func (a *App) findArtifact(kind core.ArtifactKind, name string) (core.Artifact, error) {
	var found []core.Artifact
	for _, k := range artifactKinds() {
		if kind != "" && kind != k {
			continue
		}
		meta, err := a.store.Artifact(k, name)
		if err == nil {
			found = append(found, meta)
		} else if !errors.Is(err, core.ErrNotFound) {
			return meta, err
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return core.Artifact{}, core.WithRemedy(fmt.Errorf("%q is both a %s and a %s", name, found[0].Kind,
			found[1].Kind),
			fmt.Sprintf("say which with %s", remedy.Kind.With(found[0].Kind)))
	case kind != "":
		return core.Artifact{}, a.unknownArtifact(kind, name)
	}
	return core.Artifact{}, core.WithRemedy(fmt.Errorf("%q %w in the store", name, core.ErrNotFound),
		fmt.Sprintf("see what there is with `%s` and `%s`", remedy.List, remedy.Sessions))
}

// namesInRemedy is how many stored names a remedy lists.
const namesInRemedy = 8

// unknownArtifact returns a "not found" error whose remedy lists the stored names of that kind.
func (a *App) unknownArtifact(kind core.ArtifactKind, name string) error {
	advice := map[core.ArtifactKind]string{
		core.ArtifactReference: fmt.Sprintf("record one with `%s`", remedy.Admit.With("NAME", "ENDPOINT")),
		core.ArtifactLibrary:   fmt.Sprintf("record one with `%s`", remedy.Enroll.With("LIBRARY", "ENDPOINT...")),
		core.ArtifactPlan: fmt.Sprintf("make one with `%s`",
			remedy.Plan.With("LIBRARY", remedy.Claimed.With("LABEL"))),
	}[kind]
	stored, _ := a.store.Artifacts(kind) // the list only improves the remedy
	var names []string
	for _, s := range stored {
		names = append(names, s.Name)
	}
	if names = slices.Compact(names); len(names) > namesInRemedy {
		names = append(names[:namesInRemedy], "…")
	}
	if len(names) > 0 {
		advice = "use one of " + strings.Join(names, ", ") + ", or " + advice
	}
	return core.WithRemedy(fmt.Errorf("%s %q %w", kind, endpoint.Redact(name), core.ErrNotFound), advice)
}
