package storage

import (
	"fmt"
	"slices"
	"strconv"

	"touchstone/core"
)

// A body is its length, as record 0 of its digest, and then its parts.

// PutBody implements [core.ArtifactStore].
func (s *Store) PutBody(body []byte) (string, error) {
	digest := core.Digest(body)
	return digest, s.update(func(t *txn) error { return t.putBody(digest, body) })
}

// putBody stores a body in parts under its digest, unless it is already there.
func (t *txn) putBody(digest string, body []byte) error {
	if len(body) > maxValue {
		return core.WithRemedy(
			fmt.Errorf("%d bytes are over the store's limit of %d", len(body), maxValue),
			"record fewer tools or a smaller bank",
		)
	}
	if t.has(bodies, numberedKey(digest, 0)) {
		return nil
	}
	n := 0
	for part := range slices.Chunk(body, partSize) {
		n++
		if err := t.put(bodies, numberedKey(digest, n), part); err != nil {
			return err
		}
	}
	return t.put(bodies, numberedKey(digest, 0), []byte(strconv.Itoa(len(body))))
}

func (t *txn) bodySize(digest string) (int, error) {
	text, err := t.get(bodies, numberedKey(digest, 0))
	if err != nil {
		return 0, err
	}
	if text == nil {
		return 0, fmt.Errorf("body %.12q: %w", digest, core.ErrNotFound)
	}
	return strconv.Atoi(string(text))
}

// Body implements [core.ArtifactStore].
func (s *Store) Body(digest string) ([]byte, error) {
	var body []byte
	err := s.view(func(t *txn) error {
		size, err := t.bodySize(digest)
		body = make([]byte, 0, size)
		for n := 1; err == nil && len(body) < size; n++ {
			var part []byte
			part, err = t.getRequired(bodies, numberedKey(digest, n))
			body = append(body, part...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return body, nil
}

// removeUnusedBodies removes those of the bodies that no session or artifact needs.
func (t *txn) removeUnusedBodies(digests []string) error {
	if len(digests) == 0 {
		return nil
	}
	keptSessions, err := decodeAll[sessionRecord](t, sessions)
	if err != nil {
		return err
	}
	keptArtifacts, err := decodeAll[core.Artifact](t, artifacts)
	if err != nil {
		return err
	}
	skip := map[string]bool{}
	for _, s := range keptSessions {
		for _, digest := range s.Uses {
			skip[digest] = true
		}
	}
	for _, a := range keptArtifacts {
		skip[a.Digest] = true
	}
	for _, digest := range digests {
		if !skip[digest] {
			skip[digest] = true
			if err := t.removeNumbered(bodies, digest); err != nil {
				return err
			}
		}
	}
	return nil
}
