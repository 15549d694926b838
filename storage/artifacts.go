package storage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/remedy"
)

func artifactName(kind core.ArtifactKind, name string) string { return string(kind) + "/" + name }

// versions returns every version of an artifact, oldest first. It reads all the
// table's keys, so that damage cannot pass an older version off as the latest.
func (t *txn) versions(kind core.ArtifactKind, name string) ([]core.Artifact, error) {
	var list []core.Artifact
	want := artifactName(kind, name) + "\x00"
	err := t.walk(artifacts, "", func(key, stored []byte) error {
		if len(key) != len(want)+8 || string(key[:len(want)]) != want {
			return nil
		}
		text, err := checkedValue(artifacts, key, stored)
		if err != nil {
			return err
		}
		list = append(list, core.Artifact{})
		return json.Unmarshal(text, &list[len(list)-1])
	})
	return list, err
}

func artifactNotFound(kind core.ArtifactKind, name string) error {
	return core.WithRemedy(
		fmt.Errorf("%s %q: %w", kind, name, core.ErrNotFound),
		fmt.Sprintf("see what is stored with `%s`", remedy.List),
	)
}

// PutArtifact implements [core.ArtifactStore]. A zero Created means now.
func (s *Store) PutArtifact(a core.Artifact, body []byte) (core.Artifact, error) {
	if err := checkName("the name of a "+string(a.Kind), a.Name); err != nil {
		return core.Artifact{}, err
	}
	if a.Created.IsZero() {
		a.Created = time.Now().Round(0)
	}
	a.Digest = core.Digest(body)
	err := s.update(func(t *txn) error {
		earlier, err := t.versions(a.Kind, a.Name)
		if err != nil {
			return err
		}
		if a.Version = 1; len(earlier) > 0 {
			a.Version = earlier[len(earlier)-1].Version + 1
		}
		return cmp.Or(
			t.putBody(a.Digest, body),
			t.putJSON(artifacts, numberedKey(artifactName(a.Kind, a.Name), a.Version), a),
		)
	})
	if err != nil {
		return core.Artifact{}, err
	}
	return a, nil
}

// Artifact implements [core.ArtifactStore].
func (s *Store) Artifact(kind core.ArtifactKind, name string) (latest core.Artifact, err error) {
	err = s.view(func(t *txn) error {
		list, err := t.versions(kind, name)
		if err != nil || len(list) == 0 {
			return cmp.Or(err, artifactNotFound(kind, name))
		}
		latest = list[len(list)-1]
		return nil
	})
	return latest, err
}

// Artifacts implements [core.ArtifactStore].
func (s *Store) Artifacts(kind core.ArtifactKind) ([]core.Artifact, error) {
	var list []core.Artifact
	err := s.view(func(t *txn) (err error) {
		list, err = decodeAll[core.Artifact](t, artifacts)
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list, func(a core.Artifact) bool { return a.Kind != kind }), nil
}

// RemoveArtifact implements [core.ArtifactStore].
func (s *Store) RemoveArtifact(kind core.ArtifactKind, name string) error {
	return s.update(func(t *txn) error {
		list, err := t.versions(kind, name)
		if err != nil || len(list) == 0 {
			return cmp.Or(err, artifactNotFound(kind, name))
		}
		if err := t.removeNumbered(artifacts, artifactName(kind, name)); err != nil {
			return err
		}
		digests := make([]string, len(list))
		for i, a := range list {
			digests[i] = a.Digest
		}
		return t.removeUnusedBodies(digests)
	})
}
