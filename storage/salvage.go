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
	r := &remains{file: file}
	_ = newHandle(from).view(r.readIndex) // without it, every whole record counts
	if err := r.carve(); err != nil {
		return Salvaged{}, err
	}
	if version, ok := r.value(meta, formatKey); ok {
		if err := checkVersion(version); err != nil {
			return Salvaged{}, fmt.Errorf("the store %s: %w", from, err)
		}
	} else if !slices.ContainsFunc(r.found[:], func(found map[string]position) bool { return len(found) > 0 }) {
		return Salvaged{}, core.WithRemedy(fmt.Errorf("%s holds no whole record", from), "restore it from a backup, or import your exports into a new store")
	}

	created, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Salvaged{}, core.WithRemedy(err, "name a file that does not exist yet")
	}
	created.Close()
	s := rescue{remains: r, Salvaged: Salvaged{Lost: []string{}}, whole: map[string]bool{}}
	if s.to, err = Open(to); err == nil {
		err = s.copyAll()
	}
	if err != nil {
		return Salvaged{}, errors.Join(err, os.Remove(to))
	}
	return s.Salvaged, nil
}

// rescue copies remains into a new store, many records to a commit.
type rescue struct {
	*remains
	Salvaged
	to *Store
	// whole says of each body looked at whether it was copied.
	whole       map[string]bool
	pending     []record
	pendingSize int
}

const rescueBatch = 32 << 20

func (s *rescue) copyAll() error {
	for _, step := range []struct {
		table table
		copy  func(key string)
	}{{artifacts, s.artifact}, {sessions, s.session}, {memos, s.memo}} {
		s.IndexLost = s.IndexLost || s.listed[step.table] == nil
		keys := slices.Concat(slices.Collect(maps.Keys(s.found[step.table])), slices.Collect(maps.Keys(s.listed[step.table])))
		if step.table == sessions && s.listed[sessions] == nil {
			keys = slices.AppendSeq(keys, maps.Keys(s.found[setups]))
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if step.copy(key); s.pendingSize > rescueBatch {
				if err := s.commit(); err != nil {
					return err
				}
			}
		}
	}
	return s.commit()
}

func (s *rescue) keep(records ...record) {
	for _, r := range records {
		s.pending, s.pendingSize = append(s.pending, r), s.pendingSize+r.size()
	}
}

func (s *rescue) commit() error {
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

func (s *rescue) lose(format string, args ...any) {
	s.Lost = append(s.Lost, fmt.Sprintf(format, args...))
}

// body copies a body if all its parts are there, and reports whether they are.
func (s *rescue) body(digest string) bool {
	if whole, seen := s.whole[digest]; seen {
		return whole
	}
	var parts []record
	var body []byte
	for n := 1; ; n++ {
		part, ok := s.value(bodies, numbered(digest, n))
		if !ok {
			break
		}
		parts, body = append(parts, record{table: bodies, key: []byte(numbered(digest, n)), value: part}), append(body, part...)
	}
	if s.whole[digest] = core.Digest(body) == digest; s.whole[digest] {
		s.keep(append(parts, record{table: bodies, key: []byte(numbered(digest, 0)), value: []byte(strconv.Itoa(len(body)))})...)
	}
	return s.whole[digest]
}

func (s *rescue) artifact(key string) {
	var a core.Artifact
	text, _ := s.value(artifacts, key)
	if json.Unmarshal(text, &a) != nil {
		name, _, _ := strings.Cut(key, "\x00")
		s.lose("a version of %s", strings.Replace(name, "/", " ", 1))
	} else if !s.body(a.Digest) {
		s.lose("version %d of %s %s", a.Version, a.Kind, a.Name)
	} else {
		s.keep(record{table: artifacts, key: []byte(key), value: text})
		s.Artifacts++
	}
}

func (s *rescue) session(id string) {
	var r sessionRecord
	text, _ := s.value(sessions, id)
	setup, hasSetup := s.value(setups, id)
	if json.Unmarshal(text, &r) != nil || !hasSetup || slices.ContainsFunc(r.Uses, func(digest string) bool { return !s.body(digest) }) {
		s.lose("session %s", id)
		return
	}
	// Only an older copy of the session's record may be left. Its log then runs
	// on past the length that it gives.
	length := 0
	for length < r.Length || !r.Done {
		chunk, _ := s.value(logs, numbered(id, length))
		log, whole := decodeChunk(nil, chunk)
		if !whole || len(log) == 0 {
			break
		}
		s.keep(record{table: logs, key: []byte(numbered(id, length)), value: chunk})
		length += len(log)
	}
	if length < r.Length {
		s.lose("the end of session %s: %d of %d observations are left", id, length, r.Length)
		r.Progress = core.Progress{Reason: "Its log was cut short by damage to the store."}
	} else if sum, listed := s.listed[sessions][id]; listed && sum == "" {
		s.lose("the last change to session %s", id)
	}
	r.Length = length
	text, _ = json.Marshal(r) // it was read from JSON
	s.keep(record{table: sessions, key: []byte(id), value: text}, record{table: setups, key: []byte(id), value: setup})
	s.Sessions++
}

func (s *rescue) memo(key string) {
	value, ok := s.value(memos, key)
	if ok {
		s.keep(record{table: memos, key: []byte(key), value: value})
	}
	if sum, listed := s.listed[memos][key]; !ok || listed && sum == "" {
		s.lose("the last change to the note %s", key)
	}
}
