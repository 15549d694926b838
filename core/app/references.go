package app

import (
	"errors"
	"fmt"
	"os"
	"time"

	"touchstone/core"
	"touchstone/core/internal/probeid/reference"
)

// loadedReference is a reference, with where it came from.
type loadedReference struct {
	*reference.Reference
	name, digest string
	// foreign marks one from a file or an import. Its endpoint and its readable
	// paths were chosen by someone else, and are not used.
	foreign bool
	// version is its number in the store, and session the id of the admission that made it.
	version int
	session string
}

// referenceSource says where loadReference looks for a name.
type referenceSource int

const (
	// storeOnly is for a caller that will store a new version under the name.
	storeOnly referenceSource = iota
	// storeOrFile reads a name that the store lacks as the path of an exported file.
	storeOrFile
)

// loadReference returns the latest version of a reference.
func (a *App) loadReference(name string, source referenceSource) (loadedReference, error) {
	meta, body, err := a.loadArtifact(core.ArtifactReference, name)
	if source == storeOrFile && errors.Is(err, core.ErrNotFound) {
		if file, absent := os.Stat(name); absent == nil && !file.IsDir() {
			meta, body, err = a.referenceFile(name)
		}
	}
	if err != nil {
		return loadedReference{}, err
	}
	ref, err := reference.Decode(body)
	if err != nil {
		return loadedReference{}, fmt.Errorf("read the reference %s: %w", name, err)
	}
	recomputeReadOnly(ref)
	return loadedReference{
		Reference: ref, name: meta.Name, digest: meta.Digest, foreign: meta.Imported,
		version: meta.Version, session: meta.Session,
	}, nil
}

// recomputeReadOnly leaves a tool marked read-only only if all its probes call tools whose cards
// say so. A file could claim anything, but a candidate's cards are compared with these. An earlier
// release believed marks that their own cards contradict.
func recomputeReadOnly(ref *reference.Reference) {
	reads := map[string]bool{}
	for _, card := range ref.Cards.Tools {
		others, twice := reads[card.Name]
		reads[card.Name] = card.OnlyReads() && (others || !twice)
	}
	for _, t := range ref.Tools {
		for _, probe := range t.Probes {
			for _, call := range probe.Calls {
				t.ReadOnly = t.ReadOnly && reads[call.Tool]
			}
		}
	}
}

// putReference stores ref as the next version of meta.Name.
func (a *App) putReference(ref *reference.Reference, meta core.Artifact) error {
	body, err := ref.Encode()
	if err != nil {
		return err
	}
	meta.Kind, meta.Created = core.ArtifactReference, time.Now().UTC()
	meta.Endpoint, meta.Summary = ref.Endpoint.String(), ref.Summary()
	if _, err := a.store.PutArtifact(meta, body); err != nil {
		return fmt.Errorf("store reference %q: %w", meta.Name, err)
	}
	return nil
}
