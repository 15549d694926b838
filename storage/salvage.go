package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"touchstone/core"
	"touchstone/core/remedy"
)

// Salvaged says what [Salvage] could copy.
type Salvaged struct {
	Sessions  int `json:"sessions"`
	Artifacts int `json:"artifacts"`
	// Lost names what is known to be missing or cut short.
	Lost []string `json:"lost"`
	// IndexLost means that more may be missing than Lost names, and that things
	// which had been removed may be back.
	IndexLost bool `json:"index_lost"`
}

// Salvage copies all that is whole in the store at from into a new store at to,
// which must not exist. It never changes the old one.
func Salvage(from, to string) (Salvaged, error) {
	file, err := os.Open(from)
	if err != nil {
		return Salvaged{}, core.WithRemedy(err, "name the damaged store with "+remedy.Store.With("FILE"))
	}
	defer file.Close()
	r := &damagedFile{file: file}
	_ = newHandle(from).view(r.readIndex) // without it, every whole record counts
	if err := r.findRecords(); err != nil {
		return Salvaged{}, err
	}
	if version, ok := r.value(meta, formatKey); ok {
		if err := checkVersion(version); err != nil {
			return Salvaged{}, fmt.Errorf("the store %s: %w", from, err)
		}
	} else if !slices.ContainsFunc(r.found[:], func(found map[string]position) bool { return len(found) > 0 }) {
		return Salvaged{}, core.WithRemedy(
			fmt.Errorf("%s holds no whole record", from),
			"restore it from a backup, or import your exports into a new store",
		)
	}

	created, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Salvaged{}, core.WithRemedy(err, "name a file that does not exist yet")
	}
	created.Close()
	s := salvager{damagedFile: r, Salvaged: Salvaged{Lost: []string{}}, whole: map[string]bool{}}
	if s.to, err = Open(to); err == nil {
		err = s.copyAll()
	}
	if err != nil {
		return Salvaged{}, errors.Join(err, os.Remove(to))
	}
	return s.Salvaged, nil
}

// salvager copies the records of a damaged file into a new store, many in each commit.
type salvager struct {
	*damagedFile
	Salvaged
	to *Store
	// whole says of each body looked at whether it was copied.
	whole       map[string]bool
	pending     []record
	pendingSize int
}

const salvageBatch = 32 << 20

// copyAll copies every artifact, session and memo that can be recovered to the new store, in batches.
func (s *salvager) copyAll() error {
	for _, step := range []struct {
		table table
		copy  func(key string)
	}{{artifacts, s.copyArtifact}, {sessions, s.copySession}, {memos, s.copyMemo}} {
		s.IndexLost = s.IndexLost || s.indexed[step.table] == nil
		keys := slices.Concat(
			slices.Collect(maps.Keys(s.found[step.table])), slices.Collect(maps.Keys(s.indexed[step.table])),
		)
		if step.table == sessions && s.indexed[sessions] == nil {
			keys = slices.AppendSeq(keys, maps.Keys(s.found[setups]))
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if step.copy(key); s.pendingSize > salvageBatch {
				if err := s.commit(); err != nil {
					return err
				}
			}
		}
	}
	return s.commit()
}

// queue adds records to the next commit.
func (s *salvager) queue(records ...record) {
	for _, r := range records {
		s.pending, s.pendingSize = append(s.pending, r), s.pendingSize+r.size()
	}
}

// commit writes the queued records to the new store in one transaction.
func (s *salvager) commit() error {
	defer func() { s.pending, s.pendingSize = nil, 0 }()
	return s.to.update(func(t *txn) error {
		for _, r := range s.pending {
			if err := t.put(r.table, string(r.key), r.value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *salvager) noteLost(format string, args ...any) {
	s.Lost = append(s.Lost, fmt.Sprintf(format, args...))
}

// copyBody copies a body if all its parts are there, and reports whether they are.
func (s *salvager) copyBody(digest string) bool {
	if whole, seen := s.whole[digest]; seen {
		return whole
	}
	var parts []record
	var body []byte
	for n := 1; ; n++ {
		part, ok := s.value(bodies, numberedKey(digest, n))
		if !ok {
			break
		}
		parts = append(parts, record{table: bodies, key: []byte(numberedKey(digest, n)), value: part})
		body = append(body, part...)
	}
	if s.whole[digest] = core.Digest(body) == digest; s.whole[digest] {
		s.queue(parts...)
		s.queue(record{table: bodies, key: []byte(numberedKey(digest, 0)), value: []byte(strconv.Itoa(len(body)))})
	}
	return s.whole[digest]
}

// copyArtifact queues one version of an artifact with its body, or notes it as lost.
func (s *salvager) copyArtifact(key string) {
	var a core.Artifact
	text, _ := s.value(artifacts, key)
	if json.Unmarshal(text, &a) != nil {
		name, _, _ := strings.Cut(key, "\x00")
		s.noteLost("a version of %s", strings.Replace(name, "/", " ", 1))
	} else if !s.copyBody(a.Digest) {
		s.noteLost("version %d of %s %s", a.Version, a.Kind, a.Name)
	} else {
		s.queue(record{table: artifacts, key: []byte(key), value: text})
		s.Artifacts++
	}
}

// copySession copies a session with as much of its log as is intact, and notes what is lost.
func (s *salvager) copySession(id string) {
	var r sessionRecord
	text, _ := s.value(sessions, id)
	setup, hasSetup := s.value(setups, id)
	if json.Unmarshal(text, &r) != nil || !hasSetup ||
		slices.ContainsFunc(r.Uses, func(digest string) bool { return !s.copyBody(digest) }) {
		s.noteLost("session %s", id)
		return
	}
	// Only an older copy of the session's record may be left. Its log then runs
	// on past the length that it gives.
	length := 0
	for length < r.Length || !r.Done {
		chunk, _ := s.value(logs, numberedKey(id, length))
		log, whole := decodeChunk(nil, chunk)
		if !whole || len(log) == 0 {
			break
		}
		s.queue(record{table: logs, key: []byte(numberedKey(id, length)), value: chunk})
		length += len(log)
	}
	if length < r.Length {
		s.noteLost("the end of session %s: %d of %d observations are left", id, length, r.Length)
		r.Progress = core.Progress{Reason: "Its log was cut short by damage to the store."}
	} else if sum, indexed := s.indexed[sessions][id]; indexed && sum == "" {
		s.noteLost("the last change to session %s", id)
	}
	r.Length = length
	text, _ = json.Marshal(r) // it was read from JSON
	s.queue(record{table: sessions, key: []byte(id), value: text}, record{table: setups, key: []byte(id), value: setup})
	s.Sessions++
}

// copyMemo queues a memo's recovered value, and notes if its last change was lost.
func (s *salvager) copyMemo(key string) {
	value, ok := s.value(memos, key)
	if ok {
		s.queue(record{table: memos, key: []byte(key), value: value})
	}
	if sum, indexed := s.indexed[memos][key]; !ok || indexed && sum == "" {
		s.noteLost("the last change to the note %s", key)
	}
}
