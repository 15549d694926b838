package app

import (
	"encoding/json"
	"slices"
	"strings"

	"touchstone/core"
)

// reviewSummary is what the roster shows of a finished review.
type reviewSummary struct {
	version string
	hosts   []string
}

// takeReview lets an entry's latest review speak for it: if it has no reference, or if that review refused it after its
// last check.
func (a *App) takeReview(e *RosterEntry, sessions []core.Session) error {
	s := a.lastReview(e, sessions)
	if s == nil {
		return nil
	}
	onRecord := e.reference != nil && !e.Changed
	if (e.Last == nil || s.Started.After(e.Last.Started)) && (!onRecord || s.Verdict == core.Refused) {
		e.Last, e.Verdict = s, s.Verdict
	}
	if onRecord {
		return nil
	}
	summary, err := a.summariseReview(s.ID)
	e.Version, e.Coverage, e.Hosts = summary.version, s.Coverage, summary.hosts
	return err
}

// lastReview returns the latest finished review of what an entry launches now, or nil.
func (a *App) lastReview(e *RosterEntry, sessions []core.Session) *core.Session {
	for _, s := range slices.Backward(sessions) {
		if s.Kind != core.KindReview || !s.Done || s.Imported || s.Demo != "" ||
			!slices.Contains(s.Endpoints, e.Endpoint.String()) {
			continue
		}
		var settings admitSettings
		_, stored, _ := a.store.Session(s.ID) // one that was just removed is passed over
		if json.Unmarshal(stored, &settings) == nil && isReviewOf(settings.Endpoint, e.Endpoint) {
			return &s
		}
	}
	return nil
}

// summariseReview folds a finished review's log, once for each App.
func (a *App) summariseReview(session string) (reviewSummary, error) {
	if known, ok := a.reviews.Load(session); ok {
		summary, _ := known.(reviewSummary) // nothing else is stored
		return summary, nil
	}
	live, err := a.Open(session)
	if err != nil {
		return reviewSummary{}, err
	}
	var summary reviewSummary
	r := live.Snapshot().Review
	if words := strings.Fields(r.Server); len(words) > 1 && strings.ContainsAny(words[len(words)-1], "0123456789") {
		summary.version = words[len(words)-1]
	}
	for _, host := range r.Hosts {
		summary.hosts = append(summary.hosts, host.Name)
	}
	a.reviews.Store(session, summary)
	return summary, live.Close()
}
