package app

import "touchstone/core/endpoint"

// Entry returns the config entry that a review, or a verification of one candidate, is about.
func (l *Live) Entry() (e endpoint.Endpoint, ok bool) {
	if review, isReview := l.engine.(*reviewEngine); isReview {
		e = review.settings.Endpoint
	} else if v := l.Snapshot().Verification; l.verification != nil && v != nil && len(v.Candidates) == 1 {
		e = l.verification.Setup.Endpoints[0]
	}
	return e, e.Source != ""
}
