package app

import (
	"cmp"
	"encoding/json"
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/remedy"
)

// changedSettingsKey names the memo that holds a session's settings once its limits have been changed.
func changedSettingsKey(id string) string { return "session/settings/" + id }

// putChangedSettings stores the settings that replace those a session was started with. Nil removes them.
func (a *App) putChangedSettings(id string, setup []byte) error {
	return a.store.UpdateMemo(changedSettingsKey(id), func([]byte) ([]byte, error) { return setup, nil })
}

// OpenWithLimits is [App.Open], except that each limit that is not zero replaces the session's own from now on,
// also for the run that follows it. An admission or a verification takes only a rate and a time-out.
func (a *App) OpenWithLimits(session string, limits ModelLimits) (*Live, error) {
	s, setup, err := a.findSession(session)
	if err != nil {
		return nil, err
	}
	if limits != (ModelLimits{}) && !s.Imported {
		if setup, err = withLimits(s, setup, limits); err != nil {
			return nil, err
		}
		if err := a.putChangedSettings(s.ID, setup); err != nil {
			return nil, err
		}
	}
	return a.Open(s.ID)
}

// withLimits returns a session's stored settings with the given limits in place of their own.
func withLimits(s core.Session, stored []byte, l ModelLimits) ([]byte, error) {
	if s.Kind != core.KindAdmit && s.Kind != core.KindVerify && s.Kind != core.KindReview {
		return changeSettings(stored, func(setup *modelSetup) error { return setup.setLimits(l) })
	}
	if l != (ModelLimits{Limits: Limits{Timeout: l.Timeout, Rate: l.Rate}}) {
		return nil, core.WithRemedy(
			fmt.Errorf("session %s calls no LLM, and its probes were planned for its budget", s.ID),
			fmt.Sprintf("give only %s and %s, or start a new run", remedy.Rate, remedy.Timeout))
	}
	if s.Kind == core.KindVerify {
		return changeSettings(stored, func(setup *verifysession.Setup) error {
			setup.Limits = verifysession.Limits(l.or(Limits(setup.Limits)))
			return l.Limits.check()
		})
	}
	return changeSettings(stored, func(setup *admitSettings) error {
		setup.Timeout, setup.Rate = cmp.Or(l.Timeout, setup.Timeout), cmp.Or(l.Rate, setup.Rate)
		if setup.Then != nil {
			setup.Then.Request.Limits = l.or(setup.Then.Request.Limits)
		}
		return l.Limits.check()
	})
}

// changeSettings decodes stored settings, and returns what change makes of them.
func changeSettings[T any](stored []byte, change func(*T) error) ([]byte, error) {
	var settings T
	if err := json.Unmarshal(stored, &settings); err != nil {
		return nil, fmt.Errorf("read the session's settings: %w", err)
	}
	if err := change(&settings); err != nil {
		return nil, err
	}
	return json.Marshal(settings)
}

// or returns l, with old's limit wherever l has none.
func (l Limits) or(old Limits) Limits {
	return Limits{cmp.Or(l.Timeout, old.Timeout), cmp.Or(l.Rate, old.Rate), cmp.Or(l.Budget, old.Budget)}
}

// setLimits replaces each limit that l has, and returns an error if they cannot then be enforced.
func (s *modelSetup) setLimits(l ModelLimits) error {
	old := s.Limits
	s.Limits = ModelLimits{
		Limits: l.or(old.Limits), Concurrency: cmp.Or(l.Concurrency, old.Concurrency),
		MaxCost: cmp.Or(l.MaxCost, old.MaxCost), Price: cmp.Or(l.Price, old.Price),
	}
	price := iris.Price(s.Limits.Price)
	switch {
	case s.Audit != nil:
		s.Audit.Price = price
	case s.Comparison != nil:
		s.Comparison.Price = price
	case s.Checkup != nil:
		s.Checkup.Price = price
	case s.Identification != nil:
		s.Identification.Price = price
	case s.Then != nil:
		s.Then.Plan.Price = price
		return s.Then.Audit.setLimits(l)
	}
	return s.Limits.check()
}
