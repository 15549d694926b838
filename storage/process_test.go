package storage

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"touchstone/core"
)

// TestMain lets the test binary play another process on the same store.
func TestMain(m *testing.M) {
	switch os.Getenv("STORAGE_TEST_ROLE") {
	case "appender":
		appendForEver(must(Open(os.Args[1])))
	case "sharer":
		share(must(Open(os.Args[1])), os.Args[2])
	default:
		os.Exit(m.Run())
	}
}

func child(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "STORAGE_TEST_ROLE="+role), os.Stderr
	return cmd
}

// appendForEver prints the length of its log after each commit.
func appendForEver(s *Store) {
	session, _, err := s.Session("s")
	check(err)
	for have := session.Steps; ; {
		n := 1 + have%61
		check(s.Append("s", have, observations(have, n), core.Progress{Steps: have + n}))
		have += n
		fmt.Println(have)
	}
}

func TestAKilledWriterLosesNoCommit(t *testing.T) {
	s := newStore(t)
	check(s.CreateSession(core.Session{ID: "s"}, nil))
	rng, committed := rand.New(rand.NewPCG(3, 4)), 0
	for kill := range kills {
		cmd := child("appender", s.Path())
		lines := bufio.NewScanner(must(cmd.StdoutPipe()))
		check(cmd.Start())
		if !lines.Scan() {
			t.Fatalf("after %d kills the writer cannot commit", kill)
		}
		// From here on the writer does nothing but write. The pause picks the moment.
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		check(cmd.Process.Kill())
		for more := true; more; more = lines.Scan() {
			committed = must(strconv.Atoi(lines.Text()))
		}
		_ = cmd.Wait() // it was killed

		s = must(Open(s.Path()))
		session, _, err := s.Session("s")
		if err != nil || session.Steps < committed || len(must(s.Log("s"))) != session.Steps {
			t.Fatalf("kill %d: %d were committed, and the store says %d (%v)", kill, committed, session.Steps, err)
		}
	}
	if log := must(s.Log("s")); !equalLogs(observations(0, len(log)), log) {
		t.Error("the log is not what was appended")
	}
}

const sharers, rounds = 4, 15

func share(s *Store, name string) {
	var group errgroup.Group
	for _, id := range []string{name + "a", name + "b"} {
		group.Go(func() error {
			check(s.CreateSession(core.Session{ID: id}, nil))
			for i := range rounds {
				check(s.Append(id, i, observations(i, 1), core.Progress{}))
				check(s.UpdateMemo("count", func(old []byte) ([]byte, error) { return append(old, 'x'), nil }))
				must(s.Sessions())
			}
			_, err := s.PutArtifact(core.Artifact{Kind: core.ArtifactReference, Name: "shared"}, []byte(id))
			return err
		})
	}
	check(group.Wait())
}

func TestProcessesShareAStoreFromItsCreation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	var group errgroup.Group
	for i := range sharers {
		group.Go(child("sharer", path, strconv.Itoa(i)).Run)
	}
	check(group.Wait())

	s := must(Open(path))
	same(
		t, []int{2 * sharers * rounds, 2 * sharers, 2 * sharers},
		[]int{
			len(must(s.Memo("count"))), len(must(s.Sessions())),
			must(s.Artifact(core.ArtifactReference, "shared")).Version,
		},
	)
	for _, session := range must(s.Sessions()) {
		same(t, observations(0, rounds), must(s.Log(session.ID)))
	}
}
