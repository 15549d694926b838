package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/journal"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/remedy"
)

// open rebuilds a session from its stored settings and log. It starts and calls
// nothing, so a session can be read without its endpoints.
func (a *App) open(s core.Session, setup []byte, log []core.Observation) (*Live, error) {
	switch s.Kind {
	case core.KindVerify:
		return a.liveVerification(verifysession.Open(a.store, s, setup, log))
	case core.KindAdmit:
		return a.openAdmission(s, setup, log)
	case core.KindReview:
		return a.openReview(s, setup, log)
	case core.KindEnroll, core.KindAudit, core.KindCheckup, core.KindIdentify, core.KindCompare:
		return a.openModels(s, setup, log)
	default:
		return nil, core.WithRemedy(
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
	live, err := a.open(journal.WithNewID(s), setup, nil)
	if err != nil {
		return nil, err
	}
	if err := live.session.Create(setup); err != nil {
		return nil, err
	}
	return live, nil
}

// Open reopens a session by its id, its name, a prefix of its id, or "last".
// Nothing is called until the first step, which resumes an unfinished run.
func (a *App) Open(session string) (*Live, error) {
	s, setup, err := a.findSession(session)
	if err != nil {
		return nil, err
	}
	log, err := a.store.Log(s.ID)
	if err != nil {
		return nil, err
	}
	return a.open(s, setup, log)
}

// Sessions lists every session, oldest first.
func (a *App) Sessions() ([]core.Session, error) {
	return a.store.Sessions()
}

// findSession finds a session in any of the ways that Open accepts, and returns it with its present settings.
func (a *App) findSession(word string) (core.Session, []byte, error) {
	s, setup, err := a.findStoredSession(word)
	if err != nil {
		return s, nil, err
	}
	changed, err := a.store.Memo(changedSettingsKey(s.ID))
	if changed != nil {
		setup = changed
	}
	return s, setup, err
}

// findStoredSession finds a session, and returns it with the settings that it was started with.
func (a *App) findStoredSession(word string) (core.Session, []byte, error) {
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
		return s, nil, core.WithRemedy(fmt.Errorf("%q fits %d sessions", word, len(found)),
			fmt.Sprintf("give a whole id from `%s`", remedy.Sessions))
	case word == "last" && len(all) > 0:
		return a.store.Session(all[len(all)-1].ID)
	}
	return s, nil, core.WithRemedy(fmt.Errorf("session %q %w", word, core.ErrNotFound),
		fmt.Sprintf("list them with `%s`", remedy.Sessions))
}
