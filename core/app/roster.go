package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
)

// typedKey is the memo that lists the endpoints given to Remember.
const typedKey = "typed-endpoints"

// Roster is every endpoint that a person may want to pick: those configured,
// those typed, and those that a reference was recorded from.
type Roster struct {
	Entries []RosterEntry
	// Sandboxed names the references that were admitted in the sandbox.
	Sandboxed []string
	// Problems name the files and entries that could not be read.
	Problems []error
}

// RosterEntry is one endpoint of a Roster. Its Last may have had other
// candidates too, and Verdict is what it found of this one.
type RosterEntry struct {
	Server
	Verdict core.Verdict
	// Typed marks one that Forget removes.
	Typed bool
	// Version, Coverage and Hosts are what its reference recorded, or else its latest review. They are empty if
	// neither is of the present command.
	Version  string
	Coverage core.Coverage
	Hosts    []string
}

// describe fills in what the entry's reference recorded of it.
func (e *RosterEntry) describe() {
	ref := e.reference
	if ref == nil || e.Changed {
		return
	}
	if e.Version = ref.Cards.Info.Version; len(ref.Cards.Packages) == 1 {
		e.Version = ref.Cards.Packages[0].Version // servers often forget to raise their own
	}
	hosts := slices.Clone(ref.Background().CalledHosts())
	for _, t := range ref.Tools {
		coverage := t.Coverage()
		if e.Coverage.Tools++; coverage.Exercised {
			e.Coverage.Exercised++
		}
		hosts = append(hosts, coverage.Hosts...)
	}
	slices.Sort(hosts)
	e.Hosts = slices.Compact(hosts)
}

// Roster lists endpoints, and starts none. The config is as for Endpoints; if
// it cannot be read, that is one of the Problems.
func (a *App) Roster(configFile string) (Roster, error) {
	references, err := a.loadReferences()
	if err != nil {
		return Roster{}, err
	}
	configured, err := a.Endpoints(configFile)
	r := Roster{Problems: configured.Problems}
	if err != nil {
		r.Problems = append(r.Problems, err)
	}
	for _, s := range configured.Servers {
		r.Entries = append(r.Entries, RosterEntry{Server: s})
	}
	if err := r.addTyped(a.store, references); err != nil {
		return r, err
	}
	for _, ref := range references {
		if ref.Sandbox {
			r.Sandboxed = append(r.Sandboxed, ref.name)
		}
		listed := slices.ContainsFunc(r.Entries, func(e RosterEntry) bool { return e.Reference == ref.name })
		if !ref.foreign && !listed {
			entry := RosterEntry{Server: Server{Endpoint: ref.Endpoint, Spelling: ref.Endpoint.Spelling()}}
			entry.setReference(ref)
			r.Entries = append(r.Entries, entry)
		}
	}
	sessions, err := a.store.Sessions()
	if err != nil {
		return r, err
	}
	err = a.findVerdicts(r.Entries, sessions)
	for i := range r.Entries {
		r.Entries[i].describe()
		err = cmp.Or(err, a.takeReview(&r.Entries[i], sessions))
	}
	return r, err
}

// addTyped adds the endpoints that Remember stored.
func (r *Roster) addTyped(store core.MemoStore, references []*loadedReference) error {
	record, err := store.Memo(typedKey)
	if err != nil {
		return err
	}
	typed, err := decodeTyped(record)
	for _, e := range typed {
		entry := RosterEntry{Server: Server{Endpoint: e, Spelling: e.Spelling()}, Typed: true}
		sameLaunch := func(r *loadedReference) bool { return e.SameLaunch(r.Endpoint) }
		if ref := firstMatch(references, sameLaunch); ref != nil {
			entry.setReference(ref)
		}
		r.Entries = append(r.Entries, entry)
	}
	return err
}

// findVerdicts sets each entry's latest session and its verdict there.
func (a *App) findVerdicts(entries []RosterEntry, sessions []core.Session) (err error) {
	opened := map[string][]core.Candidate{}
	for i := range entries {
		e := &entries[i]
		for _, s := range slices.Backward(sessions) {
			if e.Last != nil && !s.Started.After(e.Last.Started) {
				break
			}
			if e.judgedBy(s) {
				e.Last = &s
			}
		}
		if e.Last == nil {
			continue
		}
		if e.Verdict = e.Last.Verdict; e.Last.Kind != core.KindVerify || len(e.Last.Endpoints) == 1 {
			continue
		}
		if opened[e.Last.ID] == nil {
			if opened[e.Last.ID], err = a.candidates(e.Last.ID); err != nil {
				return err
			}
		}
		e.takeVerdict(opened[e.Last.ID])
	}
	return nil
}

// judgedBy reports whether a session's verdict applies to e as it is now: the same endpoint and reference version, and
// no demo, import or partial check.
func (e *RosterEntry) judgedBy(s core.Session) bool {
	return s.Verdict != core.Undecided && !s.Imported && !isPartialCheck(s) && s.Demo == "" && !e.Changed &&
		s.Kind != core.KindIdentify && s.Kind != core.KindReview &&
		slices.Contains(s.Endpoints, e.Endpoint.String()) &&
		(e.reference == nil || slices.Contains(s.Uses, e.reference.digest))
}

// takeVerdict sets e's verdict to that of its own entry among a session's candidates, or clears it if e was only the
// control.
func (e *RosterEntry) takeVerdict(candidates []core.Candidate) {
	i := slices.IndexFunc(candidates, func(c core.Candidate) bool { return c.Endpoint == e.Endpoint.String() })
	if i < 0 { // it was the control
		e.Last, e.Verdict = nil, core.Undecided
		return
	}
	e.Verdict, e.Last.Reason = candidates[i].Verdict, candidates[i].Reason
}

// candidates returns the endpoints that a stored verification checked, with their results.
func (a *App) candidates(session string) ([]core.Candidate, error) {
	live, err := a.Open(session)
	if err != nil {
		return nil, err
	}
	return live.Snapshot().Verification.Candidates, live.Close()
}

// Remember adds a spelled endpoint to the Roster, and returns its spelling
// there. A secret in it is not kept: it is read from the environment by name.
func (a *App) Remember(spelling string) (string, error) {
	e, err := endpoint.Parse(spelling)
	if errors.Is(err, endpoint.ErrName) {
		err = core.WithRemedy(fmt.Errorf("%q spells no endpoint", spelling),
			"begin it with cmd:, https:// or a vendor such as openai:")
	}
	if err != nil {
		return "", err
	}
	return e.Spelling(), a.editTyped(e.Spelling(), e.Stored())
}

// Forget removes an endpoint that Remember added. Its sessions stay.
func (a *App) Forget(spelling string) error { return a.editTyped(spelling) }

// editTyped updates the stored list of endpoints that the user typed in: it drops the one spelled remove, and appends
// add.
func (a *App) editTyped(remove string, add ...endpoint.Endpoint) error {
	return a.store.UpdateMemo(typedKey, func(old []byte) ([]byte, error) {
		typed, err := decodeTyped(old)
		if err != nil {
			return nil, err
		}
		typed = slices.DeleteFunc(typed, func(e endpoint.Endpoint) bool { return e.Spelling() == remove })
		return json.Marshal(append(typed, add...))
	})
}

// decodeTyped decodes the stored list of endpoints that the user typed in.
func decodeTyped(record []byte) (typed []endpoint.Endpoint, err error) {
	if record == nil {
		return nil, nil
	}
	if err := json.Unmarshal(record, &typed); err != nil {
		return nil, fmt.Errorf("read the typed endpoints: %w", err)
	}
	return typed, nil
}
