package storage

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	bolt "go.etcd.io/bbolt"

	"touchstone/core"
)

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newStore(t testing.TB) *Store {
	return must(Open(filepath.Join(t.TempDir(), "data", "store.db")))
}

// observations returns entries from to from+n of an endless log.
func observations(from, n int) []core.Observation {
	log := make([]core.Observation, n)
	for i := range log {
		k := from + i
		log[i] = core.Observation{
			Step: k + 1, Role: "probe", Endpoint: k % 2, Subject: fmt.Sprint("tool", k/7),
			Probe: k % 256, Calls: 1,
			Reply: fmt.Appendf(nil, `{"replies":[{"result":{"content":[{"type":"text","text":"answer %d"}]}}]}`, k),
			At: epoch.Add(
				time.Duration(k) * 1234567,
			),
			Elapsed: time.Duration(k), Score: float64(k%3) / 2, ScoredBy: 1,
		}
	}
	return log
}

func noise(seed byte, size int) []byte {
	b := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(b))
	return b
}

func same(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%.2000s", diff)
	}
}

func wantError(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
}

func TestSessionKeepsItsLogAndProgress(t *testing.T) {
	s := newStore(t)
	want := core.Session{ID: "b", Kind: core.KindVerify, Started: epoch, Endpoints: []string{"cmd:x"}}
	check(s.CreateSession(want, []byte("setup")))
	check(s.CreateSession(core.Session{ID: "a", Started: epoch}, nil))
	check(s.CreateSession(core.Session{ID: "bb", Started: epoch.Add(-time.Hour)}, nil))
	wantError(t, s.CreateSession(want, nil), core.ErrConflict)

	log := observations(0, 9000)
	log[3] = core.Observation{Step: 4, Failure: "time-out \xff", Request: []byte{0}}
	log[5].Reply = noise(1, 5<<20)
	want.Progress = core.Progress{Steps: 9000, Done: true, Verdict: core.Refused, Drift: 0.5}
	check(s.Append("b", 0, log[:10], core.Progress{}))
	check(s.Append("bb", 0, log[:1], core.Progress{}))
	wantError(t, s.Append("b", 9, log[9:], core.Progress{}), core.ErrConflict)
	check(s.Append("b", 10, log[10:], want.Progress))
	want.Name, want.Note = "name", "note"
	check(s.Label("b", "name", "note"))

	s = must(Open(s.Path()))
	got, setup, err := s.Session("b")
	same(t, []any{want, "setup", nil}, []any{got, string(setup), err})
	if !equalLogs(log, must(s.Log("b"))) {
		t.Error("the log changed")
	}
	var order []string
	for _, session := range must(s.Sessions()) {
		order = append(order, session.ID)
	}
	same(t, []string{"bb", "b", "a"}, order)

	wantError(t, s.RemoveSessions("b", "absent"), core.ErrNotFound)
	check(s.RemoveSessions("b", "b"))
	_, err = s.Log("b")
	wantError(t, err, core.ErrNotFound)
	same(t, log[:1], must(s.Log("bb")))
}

// equalLogs is much quicker than cmp on long logs.
func equalLogs(a, b []core.Observation) bool {
	if len(a) != len(b) {
		return false
	}
	for i, x := range a {
		y := b[i]
		if !x.At.Equal(y.At) || !bytes.Equal(x.Reply, y.Reply) || !bytes.Equal(x.Request, y.Request) ||
			[...]any{
				x.Step, x.Role, x.Endpoint, x.Subject, x.Probe, x.Failure, x.Calls, x.Elapsed, x.Score, x.ScoredBy,
			} !=
				[...]any{
					y.Step, y.Role, y.Endpoint, y.Subject, y.Probe, y.Failure, y.Calls, y.Elapsed, y.Score,
					y.ScoredBy,
				} {
			return false
		}
	}
	return true
}

func TestBodyLivesWhileAnythingNeedsIt(t *testing.T) {
	s := newStore(t)
	large := noise(2, 3*partSize+1)
	first := must(s.PutArtifact(core.Artifact{Kind: core.ArtifactReference, Name: "files"}, large))
	second := must(s.PutArtifact(core.Artifact{Kind: core.ArtifactReference, Name: "files"}, nil))
	other := must(s.PutArtifact(core.Artifact{Kind: core.ArtifactReference, Name: "files2"}, []byte("x")))
	must(s.PutArtifact(core.Artifact{Kind: core.ArtifactPlan, Name: "files"}, []byte("x")))
	same(t, []int{1, 2, 1}, []int{first.Version, second.Version, other.Version})
	same(t, second, must(s.Artifact(core.ArtifactReference, "files")))
	same(t, []core.Artifact{first, second, other}, must(s.Artifacts(core.ArtifactReference)))
	same(t, 0, len(must(s.Body(second.Digest))))

	check(s.CreateSession(core.Session{ID: "s", Uses: []string{first.Digest, other.Digest}}, nil))
	check(s.RemoveArtifact(core.ArtifactReference, "files"))
	wantError(t, s.RemoveArtifact(core.ArtifactReference, "files"), core.ErrNotFound)
	wantError(t, s.CreateSession(core.Session{ID: "late", Uses: []string{second.Digest}}, nil), core.ErrNotFound)
	if !bytes.Equal(large, must(s.Body(first.Digest))) {
		t.Error("the body changed")
	}
	check(s.RemoveSessions("s"))
	_, err := s.Body(first.Digest)
	wantError(t, err, core.ErrNotFound)
	same(t, "x", string(must(s.Body(other.Digest))))
}

func TestMemo(t *testing.T) {
	s := newStore(t)
	add := func(old []byte) ([]byte, error) { return append(old, 'x'), nil }
	check(s.UpdateMemo("k", add))
	check(s.UpdateMemo("k", add))
	wantError(t, s.UpdateMemo("k", func([]byte) ([]byte, error) { return nil, os.ErrInvalid }), os.ErrInvalid)
	same(t, "xx", string(must(s.Memo("k"))))
	check(s.UpdateMemo("k", func([]byte) ([]byte, error) { return nil, nil }))
	same(t, []byte(nil), must(s.Memo("k")))
}

func TestOnlyTheUserCanReadANewStore(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file modes")
	}
	empty := filepath.Join(t.TempDir(), "empty")
	check(os.WriteFile(empty, nil, 0o644))
	for _, s := range []*Store{newStore(t), must(Open(empty))} {
		same(t, os.FileMode(0o600), must(os.Stat(s.Path())).Mode())
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	newer := newStore(t)
	check(newer.update(func(t *txn) error { return t.put(meta, formatKey, []byte("2")) }))
	text, database := filepath.Join(t.TempDir(), "notes"), filepath.Join(t.TempDir(), "other.db")
	check(os.WriteFile(text, []byte("my notes"), 0o600))
	db := must(bolt.Open(database, 0o600, nil))
	check(db.Update(func(tx *bolt.Tx) error { _, err := tx.CreateBucket([]byte("sessions")); return err }))
	check(db.Close())

	for path, cause := range map[string]string{
		newer.Path(): "has format 2", text: "not a Touchstone store", database: "not a Touchstone store",
	} {
		before := must(os.ReadFile(path))
		_, err := Open(path)
		if err == nil || !strings.Contains(err.Error(), cause) || core.Remedy(err) == "" {
			t.Errorf("got %v, want %q with a remedy", err, cause)
		}
		if !bytes.Equal(before, must(os.ReadFile(path))) {
			t.Errorf("%s was changed", path)
		}
	}
}

func TestAStuckProcessGivesATimeOut(t *testing.T) {
	s := newStore(t)
	s.lockTimeout = 20 * time.Millisecond
	stuck := must(bolt.Open(s.Path(), 0o600, nil))
	if _, err := s.Sessions(); err == nil || !strings.Contains(err.Error(), "another process has held it") {
		t.Errorf("got %v", err)
	}
	check(stuck.Close())
	must(s.Sessions())
}

func FuzzChunk(f *testing.F) {
	seed, _ := encodeChunk(observations(0, 3))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, chunk []byte) {
		log, _ := decodeChunk(nil, chunk)
		once, taken := encodeChunk(log)
		again, whole := decodeChunk(nil, once)
		if twice, _ := encodeChunk(again); !whole || len(again) != taken || !bytes.Equal(once, twice) {
			t.Errorf("%x does not survive a round trip", once)
		}
	})
}
