package app

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/remedy"
)

// engine is how one session is folded and carried on. Only fold and resume
// are required.
type engine struct {
	// fold returns an empty fold.
	fold func() core.Fold
	// resume returns a run that has folded log. It starts and calls nothing
	// before its first step, so a session can be read without its endpoints.
	resume func(log []core.Observation) (core.Run, error)
	// finish stores what the run made. It is called once the run is done,
	// before the session is committed as done.
	finish func(run core.Run) error
	// record is called with the whole log once the session is committed as done.
	record func(log []core.Observation) error
	// next starts the run that follows this one, or returns nil.
	next func(ctx context.Context) (*Live, error)
	// again starts a new session that asks the same question.
	again func(ctx context.Context) (*Live, error)
	// release frees what the engine holds beside the run.
	release func()
	// paid marks answers that cost money: each is committed as it comes.
	paid bool
	// verification is set for the one kind of session that can be looked into.
	verification *verification
}

// engineFor rebuilds the engine of a session from its stored settings.
func (a *App) engineFor(s core.Session, setup []byte) (engine, error) {
	switch s.Kind {
	case core.KindVerify:
		return a.storedVerifyEngine(s, setup)
	case core.KindAdmit:
		return a.admitEngine(s, setup)
	case core.KindEnroll, core.KindAudit, core.KindCompare:
		return a.modelEngine(s, setup)
	default:
		return engine{}, core.WithRemedy(
			fmt.Errorf("session %s is of the kind %q, which this version does not know", s.ID, s.Kind),
			"open it with a newer inspect")
	}
}

// start stores a new session with its engine's settings, and opens it.
func (a *App) start(s core.Session, settings any) (*Live, error) {
	setup, err := json.Marshal(settings)
	if err != nil {
		return nil, fmt.Errorf("encode the session's settings: %w", err)
	}
	s = stamp(s)
	e, err := a.engineFor(s, setup)
	if err != nil {
		return nil, err
	}
	return a.startWith(s, setup, e)
}

// stamp gives a new session its id and its starting time.
func stamp(s core.Session) core.Session {
	var id [5]byte
	_, _ = rand.Read(id[:]) // crypto/rand does not fail
	s.ID, s.Started = hex.EncodeToString(id[:]), time.Now().UTC()
	return s
}

// startWith is start for a stamped session whose engine holds something that
// cannot be stored: an open connection, or a secret typed on the command line.
func (a *App) startWith(s core.Session, setup []byte, e engine) (*Live, error) {
	live, err := newLive(a.store, s, e, nil)
	if err != nil {
		return nil, err
	}
	if err := a.store.CreateSession(s, setup); err != nil {
		return nil, errors.Join(err, live.Close())
	}
	return live, nil
}

// Open reopens a session by its id, its name, a prefix of its id, or "last".
// Nothing is called until the first step, which resumes an unfinished run.
func (a *App) Open(session string) (*Live, error) {
	s, setup, err := a.session(session)
	if err != nil {
		return nil, err
	}
	log, err := a.store.Log(s.ID)
	if err != nil {
		return nil, err
	}
	e, err := a.engineFor(s, setup)
	if err != nil {
		return nil, err
	}
	return newLive(a.store, s, e, log)
}

// Sessions lists every session, oldest first.
func (a *App) Sessions() ([]core.Session, error) {
	return a.store.Sessions()
}

// session finds a session in any of the ways that Open accepts.
func (a *App) session(word string) (core.Session, []byte, error) {
	s, setup, err := a.store.Session(word)
	if !errors.Is(err, core.ErrNotFound) {
		return s, setup, err
	}
	all, err := a.store.Sessions()
	if err != nil {
		return s, nil, err
	}
	var found []string
	for _, s := range all {
		if word != "" && (s.Name == word || strings.HasPrefix(s.ID, word)) {
			found = append(found, s.ID)
		}
	}
	switch {
	case len(found) == 1:
		return a.store.Session(found[0])
	case len(found) > 1:
		return s, nil, core.WithRemedy(fmt.Errorf("%q fits %d sessions", word, len(found)), fmt.Sprintf("give a whole id from `%s`", remedy.Sessions))
	case word == "last" && len(all) > 0:
		return a.store.Session(all[len(all)-1].ID)
	}
	return s, nil, core.WithRemedy(fmt.Errorf("session %q %w", word, core.ErrNotFound), fmt.Sprintf("list them with `%s`", remedy.Sessions))
}
