package app

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/guard"
	"touchstone/core/remedy"
)

// Session describes a session, which is named in any way that Open accepts.
func (a *App) Session(session string) (core.Session, error) {
	s, _, err := a.findSession(session)
	return s, err
}

// Label gives a session a name, which then stands for its id, and a note.
func (a *App) Label(session, name, note string) error {
	s, _, err := a.findSession(session)
	if err != nil {
		return err
	}
	other, _, err := a.findSession(name)
	if err == nil && other.ID != s.ID && (other.Name == name || other.ID == name) {
		return core.WithRemedy(fmt.Errorf("%q already names session %s", name, other.ID), "choose another name")
	}
	return a.store.Label(s.ID, name, note)
}

// RemoveSessions deletes sessions: all of them, or none if one is not found.
func (a *App) RemoveSessions(sessions ...string) error {
	ids := make([]string, len(sessions))
	for i, word := range sessions {
		s, _, err := a.findSession(word)
		if err != nil {
			return err
		}
		ids[i] = s.ID
	}
	return a.removeSessions(ids)
}

// removeSessions deletes sessions by their ids, with the settings that were changed on resuming them.
func (a *App) removeSessions(ids []string) error {
	if err := a.store.RemoveSessions(ids...); err != nil {
		return err
	}
	for _, id := range ids {
		changed, err := a.store.Memo(changedSettingsKey(id))
		if changed != nil {
			err = a.putChangedSettings(id, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// PruneRequest says which sessions are no longer wanted.
type PruneRequest struct {
	// OlderThan spares younger sessions, and Keep the latest of each kind and subject.
	OlderThan time.Duration
	Keep      int
	// DryRun only lists them.
	DryRun bool
}

// mayBeRunning is how long an unfinished session is spared, since another
// process may still be writing to it.
const mayBeRunning = 24 * time.Hour

// Prune deletes old sessions, and returns them. It spares any to which the operator gave a name or a
// note. For Keep, a guard's refusals and its other checks each count as a kind of their own.
// It prunes what Activity returns by the same age and count.
func (a *App) Prune(req PruneRequest) ([]core.Session, error) {
	if req.OlderThan < 0 || req.Keep < 0 {
		return nil, core.WithRemedy(errors.New("an age or a count cannot be negative"),
			fmt.Sprintf("write, for instance, %s %s", remedy.OlderThan.With("30d"), remedy.Keep.With("5")))
	}
	all, err := a.store.Sessions()
	if err != nil {
		return nil, err
	}
	var old []core.Session
	var ids []string
	type group struct {
		kind           core.Kind
		subject        string
		guard, partial bool
	}
	seen := map[group]int{}
	for _, s := range slices.Backward(all) {
		g, age := group{s.Kind, s.Subject, s.Guard, isPartialCheck(s)}, time.Since(s.Started)
		seen[g]++
		labelled := s.Name != "" || s.Note != "" && !guard.IsOwnNote(s.Note)
		if seen[g] > req.Keep && age >= req.OlderThan && !labelled && (s.Done || age > mayBeRunning) {
			old, ids = append(old, s), append(ids, s.ID)
		}
	}
	slices.Reverse(old)
	if req.DryRun {
		return old, nil
	}
	if err := a.pruneActivity(req); err != nil || len(ids) == 0 {
		return old, err
	}
	return old, a.removeSessions(ids)
}
