package app

import (
	"slices"

	"touchstone/core"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verifysession"
)

// earlySuspect returns the server that a diff's admission compares as it searches, given the verification that
// follows. It is nil unless calls are free and harmless, and one witness is what refuses a tool.
func earlySuspect(old admit.Setup, then verifysession.Setup, kept bool) *admit.Suspect {
	byWitness := (then.Scoring.Rule == "" || then.Scoring.Rule == core.RuleAnytime) &&
		(then.Scoring.Compare == "" || then.Scoring.Compare == core.CompareLearned)
	free := then.Confined && then.Confines(old.Endpoint) && old.Budget == 0
	if !byWitness || !free || old.CardsOnly || len(then.Endpoints) != 1 || len(then.Map) > 0 {
		return nil
	}
	return &admit.Suspect{
		Endpoint: then.Endpoints[0], Readable: slices.Concat(then.Readable, old.Readable),
		Settles: !kept && !then.KeepProbing,
	}
}

// shortenedDiff is the verification of a diff in which the search of some tools ended at a witness.
type shortenedDiff struct {
	verifyEngine
	admission *admitEngine
}

// next starts the diff again with whole searches, if some tool's witness did not hold.
func (d shortenedDiff) next() (*Live, error) {
	suspect := d.Snapshot().Verification.Candidates[0]
	unsettled := func(c core.ToolCheck) bool {
		partial := func(t *reference.Tool) bool { return t.Name == c.Tool && t.Partial }
		return c.Behaviour != core.Changed && c.Card != core.Missing && slices.ContainsFunc(d.Reference.Tools, partial)
	}
	if suspect.Failure != "" || !slices.ContainsFunc(suspect.Tools, unsettled) {
		return nil, nil
	}
	settings := d.admission.settings
	settings.Suspect = nil
	return d.app.start(admitSession(settings.Setup), settings)
}
