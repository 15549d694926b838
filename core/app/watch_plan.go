package app

import (
	"context"
	"encoding/json"
	"fmt"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/iris"
	"touchstone/core/remedy"
)

// planWatch is the watch of one LLM endpoint under one plan.
type planWatch struct {
	*App
	req     WatchRequest
	plan    core.Artifact
	suspect Suspect
	// endpoint is the suspect's, parsed.
	endpoint endpoint.Endpoint
}

// evidenceKey names the memo that holds the watch's evidence, however the plan's id was shortened.
func (w planWatch) evidenceKey() string {
	return "watch/evidence/" + core.Digest([]byte(w.plan.Digest+"="+w.endpoint.String()))
}

// check makes one round.
func (w planWatch) check(ctx context.Context) (watchOutcome, error) {
	p, err := w.planBody(w.plan.Digest)
	if err != nil {
		return watchOutcome{}, err
	}
	var o watchOutcome
	// A recording gives the same answers in every round, and the published method's thresholds fit one audit only.
	if w.endpoint.Transport == endpoint.Replay || p.Method != core.MethodExact {
		o, err = w.checkAlone(ctx)
	} else {
		o, err = w.checkWithEarlierRounds(ctx, p)
	}
	// A plan's level holds over enrolment and audit together, so an unlucky enrolment may be the cause.
	if o.Verdict == core.Refused && w.suspect.Control == "" {
		o.Reason += fmt.Sprintf(" This is not confirmed against fresh honest answers: add %s.",
			remedy.Control.With("TRUSTED"))
	}
	return o, err
}

// audit runs one audit, at the plan's level if level is zero. There is no log if none could be started.
func (w planWatch) audit(ctx context.Context, s Suspect, level float64) (Outcome, []core.Observation, error) {
	o, err := runCheck(ctx, w.req.Caution, w.req.Progress, func() (*Live, error) {
		session, setup, err := w.planAudit(AuditRequest{Plan: w.plan.Name, Suspect: s})
		if err != nil {
			return nil, err
		}
		setup.Level = level
		return w.startModels(session, setup)
	})
	if err != nil || o.Snapshot == nil {
		return o, nil, err
	}
	log, err := w.store.Log(o.Snapshot.Session.ID)
	return o, log, err
}

func (w planWatch) checkAlone(ctx context.Context) (watchOutcome, error) {
	o, log, err := w.audit(ctx, w.suspect, 0)
	return watchOutcome{o, o.Snapshot != nil && iris.AbstainedByChance(*o.Snapshot, log)}, err
}

// checkWithEarlierRounds audits at the level that the watch has left for this round, and adds the answers to the
// stored evidence.
func (w planWatch) checkWithEarlierRounds(ctx context.Context, p *iris.Plan) (watchOutcome, error) {
	var state iris.WatchState
	record, err := w.store.Memo(w.evidenceKey())
	if err == nil && record != nil {
		err = json.Unmarshal(record, &state)
	}
	if err != nil {
		return watchOutcome{}, fmt.Errorf("read the evidence of a watch: %w", err)
	}
	watch := p.Watch(state)
	o, log, err := w.audit(ctx, w.suspect, watch.Level())
	if err != nil || o.Snapshot == nil {
		return watchOutcome{Outcome: o}, err
	}
	verdict, err := watch.Add(iris.WatchRound{
		Snapshot: *o.Snapshot, Log: log, Seed: drawSeed(w.suspect.Seed),
		Control: w.controlName(), AskControl: w.controlAudits(ctx, *o.Snapshot),
	})
	if err == nil {
		err = ctx.Err() // the control's answers may have been cut short
	}
	if err == nil {
		err = w.store.UpdateMemo(w.evidenceKey(),
			func([]byte) ([]byte, error) { return json.Marshal(watch.WatchState) })
	}
	return watchOutcome{Outcome{verdict.Verdict, verdict.Reason, o.Snapshot}, verdict.ByChance}, err
}

// controlName returns the control with its secrets hidden, or "" if there is none.
func (w planWatch) controlName() string {
	models, err := parseModels(w.suspect.spellings(), w.suspect.Headers)
	if err != nil || len(models) < 2 {
		return "" // the round's audit has reported the error
	}
	return models[1].Name
}

// controlAudits returns a function that audits the control, within what is left of the check's limits after the round's
// audit and its own earlier ones.
func (w planWatch) controlAudits(ctx context.Context, round core.Snapshot) func() []core.Observation {
	calls, cost := round.Calls, round.Audit.Spend.Cost
	return func() []core.Observation {
		s := Suspect{Endpoint: w.suspect.Control, Headers: w.suspect.Headers, ModelLimits: w.suspect.ModelLimits}
		if s.Budget > 0 && calls >= s.Budget || s.MaxCost > 0 && cost >= s.MaxCost {
			return nil
		}
		s.Budget, s.MaxCost = max(s.Budget-calls, 0), max(s.MaxCost-cost, 0)
		o, log, err := w.audit(ctx, s, 0)
		if err != nil || o.Snapshot == nil {
			return nil // the refusal stays unconfirmed, and says so
		}
		calls, cost = calls+o.Snapshot.Calls, cost+o.Snapshot.Audit.Spend.Cost
		return log
	}
}
