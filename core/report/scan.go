package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/remedy"
)

// Scan is the verdict on the entries of a config.
type Scan struct {
	Verdict core.Verdict
	Reason  string
	Entries []Entry
}

// Entry is the outcome of one entry of a config.
type Entry struct {
	Finding
	// Snapshot is its session, or nil when none was run. Entries may share one.
	Snapshot *core.Snapshot
}

// WriteScan writes a scan as Markdown, SARIF or JUnit.
func WriteScan(w io.Writer, f Format, scan Scan) error {
	switch f {
	case Markdown:
		_, err := io.WriteString(w, scanMarkdown(scan))
		return err
	case SARIF:
		return scan.writeSARIF(w)
	case JUnit:
		var snaps []core.Snapshot
		var findings []Finding
		for i, e := range scan.Entries {
			if e.Snapshot == nil {
				findings = append(findings, e.Finding)
			} else if !scan.repeatsSession(i) {
				snaps = append(snaps, *e.Snapshot)
			}
		}
		return WriteJUnit(w, snaps, findings...)
	}
	return core.WithRemedy(fmt.Errorf("a scan has no format %q", f), "use markdown, sarif or junit")
}

// repeatsSession reports whether an earlier entry has the stored session of entry i.
func (s Scan) repeatsSession(i int) bool {
	id := s.Entries[i].Snapshot.Session.ID
	return id != "" && slices.ContainsFunc(s.Entries[:i], func(e Entry) bool {
		return e.Snapshot != nil && e.Snapshot.Session.ID == id
	})
}

// writeSARIF gives each entry results of its own, at its line.
func (s Scan) writeSARIF(w io.Writer) error {
	var suites, sessions [][]check
	for i, e := range s.Entries {
		if e.Message = remedy.Reword(e.Message); e.Snapshot == nil {
			suites = append(suites, []check{e.check()})
			continue
		}
		snap := e.Snapshot.Reworded(nil)
		checks, err := checksOf(snap)
		if err != nil {
			return err
		}
		// An entry may say more than its session does, such as which two releases were compared.
		preface, saysMore := strings.CutSuffix(e.Message, snap.Reason)
		for k := range checks {
			if checks[k].entry = e.Finding; saysMore {
				checks[k].message = preface + checks[k].message
			}
		}
		if suites = append(suites, checks); !s.repeatsSession(i) {
			sessions = append(sessions, checks)
		}
	}
	return writeSARIF(w, suites, sessions)
}
