package storage

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"touchstone/core"
)

const sampleSessions = 30

// sample returns the bytes of a store whose tables have branch pages, and from
// which one session was removed.
func sample(t *testing.T) []byte {
	s := newStore(t)
	must(s.PutArtifact(core.Artifact{Kind: core.ArtifactReference, Name: "files", Created: epoch}, noise(1, 9000)))
	a := must(
		s.PutArtifact(
			core.Artifact{Kind: core.ArtifactReference, Name: "files", Created: epoch}, []byte("second body"),
		),
	)
	check(s.UpdateMemo("memo", func([]byte) ([]byte, error) { return []byte("noted"), nil }))
	for i := range sampleSessions + 1 {
		id := fmt.Sprint("s", i)
		check(s.CreateSession(core.Session{ID: id, Started: epoch, Uses: []string{a.Digest}}, []byte(id)))
		check(s.Append(id, 0, observations(i*100, 3), core.Progress{Steps: 3}))
		check(s.Append(id, 3, observations(i*100+3, 3), core.Progress{Steps: 6, Done: true, Verdict: core.Verified}))
	}
	check(s.RemoveSessions(fmt.Sprint("s", sampleSessions)))
	f := must(os.Open(s.Path()))
	defer f.Close()
	h := must(readHeader(f))
	return must(os.ReadFile(s.Path()))[:h.pages*h.pageSize]
}

// contents reads everything in a sample, by every route.
func contents(path string) (string, error) {
	s, err := Open(path)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	var errs []error
	show := func(value any, err error) {
		fmt.Fprintln(&b, value)
		errs = append(errs, err)
	}
	show(s.Sessions())
	show(s.Artifacts(core.ArtifactReference))
	show(s.Artifact(core.ArtifactReference, "files"))
	show(s.Memo("memo"))
	for _, body := range [][]byte{noise(1, 9000), []byte("second body")} {
		got, err := s.Body(core.Digest(body))
		show(core.Digest(got), err)
	}
	for i := range sampleSessions {
		_, setup, err := s.Session(fmt.Sprint("s", i))
		show(setup, err)
		log, err := s.Log(fmt.Sprint("s", i))
		chunk, _ := encodeChunk(log)
		show(core.Digest(chunk), err)
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, core.ErrDamaged) {
			return "", err
		}
	}
	return b.String(), errors.Join(errs...)
}

func place(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "store.db")
	check(os.WriteFile(path, data, 0o600))
	return path
}

func TestAFlippedBitIsHarmlessOrReported(t *testing.T) {
	whole := sample(t)
	path := place(t, whole)
	want := must(contents(path))
	rng, pageSize, reported := rand.New(rand.NewPCG(1, 2)), os.Getpagesize(), 0
	for range flips {
		// Half of the flips hit the start of a page, where its structure is.
		at := rng.IntN(len(whole))
		if rng.IntN(2) == 0 {
			at = at/pageSize*pageSize + rng.IntN(96)
		}
		data, bit := bytes.Clone(whole), rng.IntN(8)
		data[at] ^= 1 << bit
		check(os.WriteFile(path, data, 0o600))
		got, err := contents(path)
		switch {
		case err == nil && got != want:
			t.Fatalf("bit %d of byte %d changed the contents unseen", bit, at)
		case err == nil:
			continue
		case !errors.Is(err, core.ErrDamaged) || !strings.Contains(core.Remedy(err), "‹salvage "):
			t.Fatalf("bit %d of byte %d: %v (%s)", bit, at, err, core.Remedy(err))
		}
		reported++
		saved := must(Salvage(path, filepath.Join(t.TempDir(), "new.db")))
		// One bit costs at most the record that it is in, and what needs that.
		if saved.Artifacts < 1 || saved.Sessions < sampleSessions-1 && saved.Artifacts > 1 {
			t.Fatalf("bit %d of byte %d: salvaged only %+v", bit, at, saved)
		}
		if !bytes.Equal(data, must(os.ReadFile(path))) {
			t.Fatalf("bit %d of byte %d: the damaged store was changed", bit, at)
		}
	}
	if t.Logf("%d of %d flips were reported", reported, flips); reported < flips/10 {
		t.Error("too few flips hit anything for this to be a test")
	}
}

func TestATruncatedStoreIsReportedAndSalvaged(t *testing.T) {
	whole := sample(t)
	most := 0
	for _, size := range []int{30, 100, 4096, 9000, len(whole) / 2, len(whole) - 4096, len(whole) - 1} {
		path, to := place(t, whole[:size]), filepath.Join(t.TempDir(), "new.db")
		for range 2 { // the second try finds no lock left behind
			_, err := Open(path)
			wantError(t, err, core.ErrDamaged)
		}
		if saved, err := Salvage(path, to); err == nil {
			s := must(Open(to))
			for _, session := range must(s.Sessions()) {
				if log := must(s.Log(session.ID)); session.Done && len(log) != 6 {
					t.Errorf("cut at %d: session %s keeps its verdict with %d observations", size, session.ID, len(log))
				}
			}
			most = max(most, saved.Sessions)
			same(t, true, saved.IndexLost)
		}
		if !bytes.Equal(whole[:size], must(os.ReadFile(path))) {
			t.Errorf("cut at %d: the damaged store was changed", size)
		}
	}
	if most < sampleSessions {
		t.Errorf("the loss of one byte left %d of %d sessions", most, sampleSessions)
	}
}

func TestNothingIsWrittenOnceDamageIsSeen(t *testing.T) {
	data := bytes.ReplaceAll(sample(t), []byte("answer 704"), []byte("answer 70X"))
	path, to := place(t, data), filepath.Join(t.TempDir(), "new.db")
	s := must(Open(path))
	_, err := s.Log("s7")
	wantError(t, err, core.ErrDamaged)
	wantError(t, s.CreateSession(core.Session{ID: "new"}, nil), core.ErrDamaged)
	same(t, true, bytes.Equal(data, must(os.ReadFile(path))))

	same(
		t,
		Salvaged{
			Sessions: sampleSessions, Artifacts: 2,
			Lost: []string{"the end of session s7: 3 of 6 observations are left"},
		},
		must(Salvage(path, to)),
	)
	s = must(Open(to))
	same(t, observations(700, 3), must(s.Log("s7")))
	sessions := must(s.Sessions())
	same(
		t, core.Undecided,
		sessions[slices.IndexFunc(sessions, func(s core.Session) bool { return s.ID == "s7" })].Verdict,
	)
	_, err = Salvage(path, to)
	wantError(t, err, os.ErrExist)
}

func TestSalvagingAWholeStoreCopiesItExactly(t *testing.T) {
	path, to := place(t, sample(t)), filepath.Join(t.TempDir(), "new.db")
	same(t, Salvaged{Sessions: sampleSessions, Artifacts: 2, Lost: []string{}}, must(Salvage(path, to)))
	same(t, must(contents(path)), must(contents(to)))
}

func TestASoundStoreIsNeverCalledDamaged(t *testing.T) {
	s, rng := newStore(t), rand.New(rand.NewPCG(5, 6))
	var ids []string
	for i := range flips {
		if len(ids) > 0 && rng.IntN(4) == 0 {
			from := rng.IntN(len(ids))
			to := min(len(ids), from+1+rng.IntN(4))
			check(s.RemoveSessions(ids[from:to]...))
			ids = slices.Delete(ids, from, to)
		} else {
			id := fmt.Sprint(rng.Uint32(), "-", i)
			digest := must(s.PutBody(noise(byte(i), 1<<rng.IntN(20))))
			check(s.CreateSession(core.Session{ID: id, Uses: []string{digest}}, nil))
			check(s.Append(id, 0, observations(0, 1<<rng.IntN(10)), core.Progress{}))
			ids = append(ids, id)
		}
		same(t, len(ids), len(must(must(Open(s.Path())).Sessions())))
	}
}
