package storage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/remedy"
)

// sessionRecord is a value of the sessions table.
type sessionRecord struct {
	core.Session
	// Order ranks sessions that started at the same instant.
	Order int `json:"order"`
	// Length counts the observations in its log.
	Length int `json:"length"`
}

// session reads a session's record. The error wraps core.ErrNotFound if there is none.
func (t *txn) session(id string) (sessionRecord, error) {
	var r sessionRecord
	text, err := t.get(sessions, id)
	if err != nil {
		return r, err
	}
	if text == nil {
		return r, core.WithRemedy(
			fmt.Errorf("session %q: %w", id, core.ErrNotFound), fmt.Sprintf("list them with `%s`", remedy.Sessions),
		)
	}
	return r, json.Unmarshal(text, &r)
}

// CreateSession implements [core.SessionStore]. The bodies that the session
// uses must be stored already.
func (s *Store) CreateSession(session core.Session, setup []byte) error {
	if err := checkName("a session's id", session.ID); err != nil {
		return err
	}
	return s.update(func(t *txn) error {
		if t.has(sessions, session.ID) {
			return fmt.Errorf("session %q exists: %w", session.ID, core.ErrConflict)
		}
		for _, digest := range session.Uses {
			if _, err := t.bodySize(digest); err != nil {
				return err
			}
		}
		if err := t.put(setups, session.ID, setup); err != nil {
			return err
		}
		return t.putJSON(sessions, session.ID, sessionRecord{Session: session, Order: t.bolt.ID()})
	})
}

// Session implements [core.SessionStore].
func (s *Store) Session(id string) (session core.Session, setup []byte, err error) {
	err = s.view(func(t *txn) error {
		r, err := t.session(id)
		if err != nil {
			return err
		}
		stored, err := t.getRequired(setups, id)
		session, setup = r.Session, append(setup, stored...)
		return err
	})
	return session, setup, err
}

// Sessions implements [core.SessionStore].
func (s *Store) Sessions() ([]core.Session, error) {
	// Decoding takes longer than copying, and is done once others can go on.
	var texts [][]byte
	err := s.view(func(t *txn) error {
		return t.each(sessions, "", func(_, text []byte) error {
			texts = append(texts, bytes.Clone(text))
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	records := make([]*sessionRecord, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal(text, &records[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(records, func(a, b *sessionRecord) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Order, b.Order))
	})
	list := make([]core.Session, len(records))
	for i, r := range records {
		list[i] = r.Session
	}
	return list, nil
}

// Append implements [core.SessionStore].
func (s *Store) Append(id string, have int, log []core.Observation, p core.Progress) error {
	if math.IsNaN(p.Drift) || math.IsInf(p.Drift, 0) {
		p.Drift = 0 // JSON cannot hold it, and the log must not be lost for that
	}
	return s.update(func(t *txn) error {
		r, err := t.session(id)
		if err != nil {
			return err
		}
		if r.Length != have {
			return core.WithRemedy(
				fmt.Errorf("session %q: %w", id, core.ErrConflict), "open the session again to see where it stands",
			)
		}
		for rest := log; len(rest) > 0; {
			chunk, taken := encodeChunk(rest)
			if err := t.put(logs, numberedKey(id, r.Length), chunk); err != nil {
				return err
			}
			r.Length, rest = r.Length+taken, rest[taken:]
		}
		r.Progress = p
		return t.putJSON(sessions, id, r)
	})
}

// Log implements [core.SessionStore].
func (s *Store) Log(id string) ([]core.Observation, error) {
	var log []core.Observation
	err := s.view(func(t *txn) error {
		r, err := t.session(id)
		if err != nil || r.Length == 0 {
			return err
		}
		log = make([]core.Observation, 0, r.Length)
		whole := true
		err = t.each(logs, id+"\x00", func(key, chunk []byte) error {
			if whole = whole && string(key) == numberedKey(id, len(log)); whole {
				log, whole = decodeChunk(log, bytes.Clone(chunk))
			}
			return nil
		})
		if err == nil && (!whole || len(log) != r.Length) {
			return damaged("the log of session %q breaks off after %d of %d observations", id, len(log), r.Length)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return log, nil
}

// Label implements [core.SessionStore].
func (s *Store) Label(id, name, note string) error {
	return s.update(func(t *txn) error {
		r, err := t.session(id)
		if err != nil {
			return err
		}
		r.Name, r.Note = name, note
		return t.putJSON(sessions, id, r)
	})
}

// RemoveSessions implements [core.SessionStore]. It removes nothing when one of
// them is not found.
func (s *Store) RemoveSessions(ids ...string) error {
	return s.update(func(t *txn) error {
		var used []string
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			r, err := t.session(id)
			if err != nil {
				return err
			}
			used = append(used, r.Uses...)
			if err := cmp.Or(t.remove(sessions, id), t.remove(setups, id), t.removeNumbered(logs, id)); err != nil {
				return err
			}
		}
		return t.removeUnusedBodies(used)
	})
}
