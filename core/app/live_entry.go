package app

import "touchstone/core/endpoint"

// Entry returns the config entry that a review, or a verification of one candidate, is about.
func (l *Live) Entry() (e endpoint.Endpoint, ok bool) {
	switch engine := l.engine.(type) {
	case *reviewEngine:
		e = engine.settings.Endpoint
	case verifyEngine:
		if v := l.Snapshot().Verification; v != nil && len(v.Candidates) == 1 && len(engine.Setup.Endpoints) > 0 {
			e = engine.Setup.Endpoints[0]
		}
	}
	return e, e.Source != ""
}
