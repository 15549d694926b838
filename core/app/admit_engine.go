package app

import (
	"encoding/json"
	"fmt"
	"sync"

	"touchstone/core"
	"touchstone/core/internal/journal"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/probeid/reference"
)

// admitEngine is the engine of an admission, and its run.
type admitEngine struct {
	*admit.Run
	app      *App
	session  core.Session
	settings admitSettings
	// result returns the reference that the finished run made, which is nil for a dry run.
	result func() (*reference.Reference, error)
}

// openAdmission rebuilds an admission from its stored settings and log, so that it can be shown or continued.
func (a *App) openAdmission(s core.Session, stored []byte, log []core.Observation) (*Live, error) {
	e, err := a.admissionEngine(s, stored, log)
	if err != nil {
		return nil, err
	}
	return &Live{session: journal.Open(a.store, s, e, log), engine: e}, nil
}

func (a *App) admissionEngine(s core.Session, stored []byte, log []core.Observation) (*admitEngine, error) {
	e := &admitEngine{app: a, session: s}
	if err := json.Unmarshal(stored, &e.settings); err != nil {
		return nil, fmt.Errorf("read the settings of session %s: %w", s.ID, err)
	}
	e.settings.SkipHosted = e.unlisted()
	e.Run = admit.Resume(e.settings.Setup, log, Limits{Rate: e.settings.Rate}.limiter())
	e.result = sync.OnceValues(e.Reference)
	return e, nil
}

// unlisted reports whether the reference is made only for the verification that follows, and is not kept under a name.
func (e *admitEngine) unlisted() bool { return e.settings.Then != nil && e.settings.Then.Unlisted }

// SaveResult stores the reference as the next version of its name.
func (e *admitEngine) SaveResult([]core.Observation) error {
	ref, err := e.result()
	if ref == nil || err != nil || e.unlisted() {
		return err
	}
	// A run that was killed just after storing the reference comes here again.
	last, err := e.app.store.Artifact(core.ArtifactReference, ref.Name)
	if err == nil && last.Session == e.session.ID {
		return nil
	}
	return e.app.putReference(ref, core.Artifact{Name: ref.Name, Session: e.session.ID, Note: e.settings.Note})
}

func (e *admitEngine) newFold() core.Fold { return admit.NewFold(e.settings.Setup) }

// next starts the verification that is to follow this admission. It returns nil if none was asked for.
func (e *admitEngine) next() (*Live, error) {
	if e.settings.Then == nil {
		return nil, nil
	}
	ref, err := e.result()
	if err != nil {
		return nil, err
	}
	s := e.session
	s.Calls = e.Snapshot().Calls
	live, err := e.app.startFollowingVerification(s, ref, *e.settings.Then)
	if err == nil && e.settings.Suspect != nil {
		live.engine = shortenedDiff{verifyEngine{e.app, live.verification}, e}
	}
	return live, err
}

// restart starts a new admission with the same settings.
func (e *admitEngine) restart() (*Live, error) {
	s := admitSession(e.settings.Setup)
	s.Demo = e.session.Demo
	return e.app.start(s, e.settings)
}
