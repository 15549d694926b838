package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"touchstone/core"
	"touchstone/core/internal/bundle"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/remedy"
)

// ImportRequest asks for an exported file to be stored.
type ImportRequest struct {
	Path string
	// Name stores a reference or a library under another name than its own.
	Name string
	// Replace lets it become the next version of a name that is taken.
	Replace bool
}

// Imported says what a file held.
type Imported struct {
	// Kind is "session" or a kind of artifact; Name is its id or its name.
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Version int    `json:"version,omitempty"`
	// Known means that the store had it already, and nothing was changed.
	Known bool `json:"known"`
	// Plan is the id under which an audit's plan is listed, so that the audit can be run again.
	Plan string `json:"plan,omitempty"`
}

// Import stores an exported file. It starts nothing, and nothing that the file
// names is ever started unless the user spells it out.
func (a *App) Import(req ImportRequest) (Imported, error) {
	b, err := readBundle(req.Path)
	if err != nil {
		return Imported{}, err
	}
	if req.Name != "" && (b.Session != nil || b.Artifact.Kind == core.ArtifactPlan) {
		return Imported{}, core.WithRemedy(errors.New("a plan or a session keeps its id"),
			fmt.Sprintf("leave out %s", remedy.ImportAs))
	}
	if b.Session != nil {
		done, err := a.importSession(req.Path, b)
		if err == nil {
			err = a.importPlanOf(&done)
		}
		return done, err
	}
	if err := checkBody(b.Artifact.Kind, b.Bodies[0]); err != nil {
		return Imported{}, fmt.Errorf("%s: %w", req.Path, err)
	}
	meta := *b.Artifact
	meta.Name, meta.Session, meta.Imported = cmp.Or(req.Name, meta.Name), "", true
	meta.Note = "imported"
	have, err := a.store.Artifact(meta.Kind, meta.Name)
	switch {
	case errors.Is(err, core.ErrNotFound):
	case err != nil:
		return Imported{}, err
	case have.Digest == meta.Digest:
		return Imported{Kind: string(have.Kind), Name: have.Name, Version: have.Version, Known: true}, nil
	case !req.Replace:
		return Imported{}, core.WithRemedy(fmt.Errorf("another %s is already named %q", meta.Kind, meta.Name),
			fmt.Sprintf("add %s, or %s to trust this one in its place; the old version is kept",
				remedy.ImportAs.With("NAME"), remedy.Replace))
	}
	meta, err = a.store.PutArtifact(meta, b.Bodies[0])
	return Imported{Kind: string(meta.Kind), Name: meta.Name, Version: meta.Version}, err
}

func readBundle(path string) (bundle.Bundle, error) {
	f, err := os.Open(path)
	if err != nil {
		return bundle.Bundle{}, core.WithRemedy(err, fmt.Sprintf("name a file that `%s` wrote", remedy.Export))
	}
	defer f.Close()
	b, err := bundle.Read(f)
	if err != nil {
		return b, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

// checkBody returns an error unless body decodes as an artifact of the given kind.
func checkBody(kind core.ArtifactKind, body []byte) (err error) {
	switch kind {
	case core.ArtifactReference:
		_, err = reference.Decode(body)
	case core.ArtifactLibrary:
		_, err = iris.DecodeLibrary(body)
	case core.ArtifactPlan:
		_, err = iris.DecodePlan(body)
	default:
		err = core.WithRemedy(fmt.Errorf("this release does not know the kind %q", kind), "upgrade inspect")
	}
	return err
}

// importSession checks an exported session and stores it, marked as imported. One that is already stored is left alone.
func (a *App) importSession(path string, b bundle.Bundle) (Imported, error) {
	s := *b.Session
	s.Imported = true
	done := Imported{Kind: string(KindSession), Name: s.ID}
	if _, _, err := a.store.Session(s.ID); !errors.Is(err, core.ErrNotFound) {
		done.Known = true
		return done, err
	}
	progress, err := a.checkImportedLog(s, b)
	if err != nil {
		return done, core.WithRemedy(fmt.Errorf("%s: its session cannot be read: %w", path, err), "export it again")
	}
	if _, _, err := a.findSession(s.Name); err == nil {
		s.Name = "" // the name goes on standing for the session that has it
	}
	for _, body := range b.Bodies {
		if _, err := a.store.PutBody(body); err != nil {
			return done, err
		}
	}
	s.Progress = core.Progress{}
	if err := a.store.CreateSession(s, b.Setup); err != nil {
		return done, err
	}
	if err := a.store.Append(s.ID, 0, b.Log, progress); err != nil {
		return done, errors.Join(err, a.store.RemoveSessions(s.ID))
	}
	return done, nil
}

// importPlanOf lists the plan of an audit that was imported. It never replaces a plan that has the same id.
func (a *App) importPlanOf(done *Imported) error {
	s, stored, err := a.store.Session(done.Name)
	var setup modelSetup
	if err != nil || s.Kind != core.KindAudit || json.Unmarshal(stored, &setup) != nil || setup.Audit == nil {
		return err
	}
	body, err := a.store.Body(setup.Digest)
	if err != nil {
		return err
	}
	p, err := iris.DecodePlan(body)
	if err != nil || p.ID == "" {
		return err
	}
	listed, err := a.store.Artifact(core.ArtifactPlan, p.ID)
	if errors.Is(err, core.ErrNotFound) {
		listed = planArtifact(p)
		listed.Imported, listed.Note, done.Known = true, "imported with session "+s.ID, false
		listed, err = a.store.PutArtifact(listed, body)
	}
	if err == nil && listed.Digest == setup.Digest {
		done.Plan = p.ID
	}
	return err
}

// bundleStore is a store that has only a bundle's bodies.
type bundleStore struct {
	core.Store
	bundle bundle.Bundle
}

// Body returns the body with the given digest from the exported file.
func (s bundleStore) Body(digest string) ([]byte, error) {
	for i, used := range s.bundle.Session.Uses {
		if used == digest {
			return s.bundle.Bodies[i], nil
		}
	}
	return nil, fmt.Errorf("body %.12q %w in the file", digest, core.ErrNotFound)
}

// checkImportedLog folds a file's session before it is stored, and returns the progress
// that its log gives. A forged log can make an engine panic; that becomes an
// error here, and the session is not stored.
func (a *App) checkImportedLog(s core.Session, b bundle.Bundle) (progress core.Progress, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its log does not fit its settings: %v", cause)
		}
	}()
	scratch := &App{store: bundleStore{a.store, b}}
	live, err := scratch.open(s, b.Setup, b.Log)
	if err != nil {
		return progress, err
	}
	return live.Snapshot().Progress(), live.Close()
}

// referenceFile reads a reference from an exported file. It stores the body for sessions to use, but gives it no name
// in the store.
func (a *App) referenceFile(path string) (core.Artifact, []byte, error) {
	b, err := readBundle(path)
	if err != nil {
		return core.Artifact{}, nil, err
	}
	if b.Artifact == nil || b.Artifact.Kind != core.ArtifactReference {
		return core.Artifact{}, nil, core.WithRemedy(fmt.Errorf("%s holds no reference", path),
			fmt.Sprintf("read it with `%s`", remedy.Import))
	}
	b.Artifact.Imported = true
	_, err = a.store.PutBody(b.Bodies[0])
	return *b.Artifact, b.Bodies[0], err
}
