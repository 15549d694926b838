package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/bundle"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/probeid/reference"
)

// Export is something stored, ready to be written to a file.
type Export struct {
	// Kind is "session" or a kind of artifact; Name is its id or its name.
	Kind, Name string
	// Warning, unless it is empty, must be shown before Save is called.
	Warning string

	bundle bundle.Bundle
	// store is the file that Save must not replace.
	store string
}

// KindSession stands for a session where a kind of artifact is asked for.
const KindSession core.ArtifactKind = "session"

const privateReplies = "%s holds replies from an endpoint that carries a credential. " +
	"The credential is left out, but the replies may be private."

// Export gathers a reference with its seed files, a library, a plan, or a
// session with the bodies that it uses. With no kind, the name may be of any.
func (a *App) Export(kind core.ArtifactKind, name string) (*Export, error) {
	b, err := a.bundleFor(kind, name)
	if err != nil {
		return nil, err
	}
	x := &Export{bundle: b}
	var digests []string
	if b.Artifact != nil {
		x.Kind, x.Name, digests = string(b.Artifact.Kind), b.Artifact.Name, []string{b.Artifact.Digest}
	} else {
		x.Kind, x.Name, digests = string(KindSession), b.Session.ID, b.Session.Uses
	}
	for _, digest := range digests {
		body, err := a.store.Body(digest)
		if err != nil {
			return nil, err
		}
		x.bundle.Bodies = append(x.bundle.Bodies, body)
	}
	if a.holdsPrivateReplies(x.bundle) {
		x.Warning = fmt.Sprintf(privateReplies, "The "+x.Kind+" "+x.Name)
	}
	if file, ok := a.store.(interface{ Path() string }); ok {
		x.store = file.Path()
	}
	return x, nil
}

// bundleFor finds the artifact or session of a name, and returns it without its bodies.
func (a *App) bundleFor(kind core.ArtifactKind, name string) (bundle.Bundle, error) {
	var unknown error
	if kind != KindSession {
		meta, err := a.findArtifact(kind, name)
		if kind != "" || !errors.Is(err, core.ErrNotFound) {
			return bundle.Bundle{Artifact: &meta}, err
		}
		unknown = err
	}
	s, setup, err := a.findSession(name)
	if errors.Is(err, core.ErrNotFound) && unknown != nil {
		err = unknown
	}
	if err != nil {
		return bundle.Bundle{}, err
	}
	log, err := a.store.Log(s.ID)
	return bundle.Bundle{Session: &s, Setup: setup, Log: log}, err
}

// holdsPrivateReplies reports whether a bundle has replies that an MCP server
// gave to an account. An LLM's answers to the built-in probes are not private.
func (a *App) holdsPrivateReplies(b bundle.Bundle) bool {
	bodies := b.Bodies
	if s := b.Session; s != nil {
		if s.Kind != core.KindAdmit && s.Kind != core.KindVerify && s.Kind != core.KindReview {
			return false
		}
		var setup struct {
			Endpoint  endpoint.Endpoint   `json:"endpoint"`
			Endpoints []endpoint.Endpoint `json:"endpoints"`
		}
		_ = json.Unmarshal(b.Setup, &setup) // each kind has one of the two
		if slices.ContainsFunc(append(setup.Endpoints, setup.Endpoint), usesAccount) {
			return true
		}
		if _, made, err := a.loadArtifact(core.ArtifactReference, s.Subject); s.Kind == core.KindAdmit && err == nil {
			bodies = append(slices.Clone(bodies), made)
		}
	}
	return slices.ContainsFunc(bodies, func(body []byte) bool {
		ref, err := reference.Decode(body)
		return err == nil && !ref.CardsOnly && (ref.Credentialed || ref.Endpoint.HasSecrets())
	})
}

// usesAccount reports whether e carries a credential. That includes a sign-in, and
// a secret in a file of variables.
func usesAccount(e endpoint.Endpoint) bool {
	resolved, err := e.Resolve()
	return e.HasSecrets() || err == nil && oauth.Credentialed(resolved)
}

// Save writes the file, for the user alone to read, and returns its size. A
// file that is already there is replaced whole or not at all.
func (x *Export) Save(path string) (int, error) {
	old, _ := os.Stat(path) // a file that is absent is not the store
	if store, err := os.Stat(x.store); err == nil && os.SameFile(old, store) {
		return 0, core.WithRemedy(fmt.Errorf("%s is the store itself", path), "name another file with -o")
	}
	data, err := x.bundle.Encode()
	if err == nil {
		err = replaceFile(path, data, 0o600)
	}
	if err != nil {
		return 0, core.WithRemedy(fmt.Errorf("export to %s: %w", path, withoutPath(err)),
			"check that the folder exists, can be written and has room")
	}
	return len(data), nil
}
