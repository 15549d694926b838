package storage

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"touchstone/core"
)

// limitFiles makes writes past size fail, as on a full disk, until it is lifted.
func limitFiles(t *testing.T, size uint64) (lift func()) {
	var old syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: old.Max}))
	lift = func() { check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }
	t.Cleanup(lift)
	return lift
}

func wantFullDisk(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "the disk is full") ||
		!strings.Contains(core.Remedy(err), "free some space") {
		t.Fatalf("got %v (%s)", err, core.Remedy(err))
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	// The limit binds a whole process, and this one writes the test's log.
	if os.Getenv("STORAGE_TEST_ROLE") == "" {
		if out, err := child("filler", "-test.run=^"+t.Name()+"$").Output(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	path := filepath.Join(t.TempDir(), "store.db")
	for _, size := range []uint64{5000, 17000} {
		lift := limitFiles(t, size)
		_, err := Open(path)
		lift()
		wantFullDisk(t, err)
	}

	s := must(Open(path))
	check(s.CreateSession(core.Session{ID: "s"}, nil))
	lift := limitFiles(t, 300<<10)
	var err error
	have := -100
	for err == nil {
		have += 100
		err = s.Append("s", have, observations(have, 100), core.Progress{})
	}
	kept := must(must(Open(path)).Log("s"))
	lift()
	wantFullDisk(t, err)
	if have == 0 || !equalLogs(observations(0, have), kept) {
		t.Errorf("%d observations were committed, and %d kept", have, len(kept))
	}
	check(s.Append("s", have, observations(have, 100), core.Progress{}))
}
