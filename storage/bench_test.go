package storage

import (
	"fmt"
	"testing"

	"touchstone/core"
)

func BenchmarkAppend(b *testing.B) {
	for _, group := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint("group=", group), func(b *testing.B) {
			s, log, have := newStore(b), observations(0, group), 0
			check(s.CreateSession(core.Session{ID: "s"}, nil))
			for b.Loop() {
				check(s.Append("s", have, log, core.Progress{}))
				have += group
			}
			b.ReportMetric(float64(have)/b.Elapsed().Seconds(), "observations/s")
		})
	}
}

func BenchmarkLoad100000Observations(b *testing.B) {
	s := newStore(b)
	check(s.CreateSession(core.Session{ID: "s"}, nil))
	for have := 0; have < 100_000; have += 1000 {
		check(s.Append("s", have, observations(have, 1000), core.Progress{}))
	}
	for b.Loop() {
		must(s.Log("s"))
	}
}

func BenchmarkSessions(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		s := newStore(b)
		chunk, _ := encodeChunk(observations(0, 40))
		check(s.update(func(t *txn) error {
			for i := range count {
				session := core.Session{
					ID: fmt.Sprintf("%08d", i), Kind: core.KindVerify, Started: epoch,
					Subject: "files", Endpoints: []string{"cmd:npx -y files-server {workspace}"},
					Uses: []string{core.Digest(nil)},
					Progress: core.Progress{
						Steps: 40, Done: true, Verdict: core.Verified,
						Reason: "14 of 14 tools behave as admitted",
					},
				}
				check(t.putJSON(sessions, session.ID, sessionRecord{session, i, 40}))
				check(t.put(logs, numberedKey(session.ID, 0), chunk))
			}
			return nil
		}))
		b.Run(fmt.Sprint("open/", count), func(b *testing.B) {
			for b.Loop() {
				must(Open(s.Path()))
			}
		})
		b.Run(fmt.Sprint("list/", count), func(b *testing.B) {
			for b.Loop() {
				must(s.Sessions())
			}
		})
	}
}
