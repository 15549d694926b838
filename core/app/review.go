package app

import (
	"context"
	"fmt"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/journal"
	"touchstone/core/internal/probeid/review"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// ReviewRequest asks what an MCP server does, with no reference. The server always runs in the sandbox.
type ReviewRequest struct {
	// Endpoint is a spelling, or the name of an entry of Config or of a discovered config.
	Endpoint, Config string
	// Save, if set, keeps the run as a reference of that name, unless a finding refuses the server.
	Save string
	// Readable, WorkspaceFrom, Tools, Bank, ProbesFile, AnswersFile and Time are as in an [AdmitRequest].
	Readable                []string
	WorkspaceFrom           string
	Tools                   []string
	Bank                    int
	ProbesFile, AnswersFile string
	Time                    time.Duration
	Seed                    *uint64
	Limits
}

// Review starts a review. Its first steps list the server's tools, and call none.
func (a *App) Review(_ context.Context, req ReviewRequest) (*Live, error) {
	settings, err := a.planReview(req)
	if err != nil {
		return nil, err
	}
	return a.start(reviewSession(settings), settings)
}

// planReview checks a request, and turns it into what its session stores.
func (a *App) planReview(req ReviewRequest) (settings admitSettings, err error) {
	admission := AdmitRequest{
		Name: req.Save, Endpoint: req.Endpoint, Config: req.Config, Sandbox: true, Readable: req.Readable,
		WorkspaceFrom: req.WorkspaceFrom, Tools: req.Tools, Bank: req.Bank, ProbesFile: req.ProbesFile,
		AnswersFile: req.AnswersFile, Time: req.Time, Seed: req.Seed, Limits: req.Limits,
	}
	if req.Save == "" {
		admission.Name = "review" // only to pass the check of names
	}
	if err := admission.check(); err != nil {
		return settings, err
	}
	e, err := admission.findEndpoint()
	if err != nil {
		return settings, err
	}
	if e.Transport != endpoint.Stdio {
		return settings, core.WithRemedy(fmt.Errorf("%s is a remote server, whose doings no sandbox can see", e),
			fmt.Sprintf("review its package if it has one, or pin its cards with %s",
				remedy.Admit.With(remedy.CardsOnly)))
	}
	resolved, unset := e.Resolve()
	if unset != nil {
		// A reference must record the real launch, since a guard may serve it.
		if req.Save != "" {
			return settings, unset
		}
		if e, err = e.WithMadeUpSecrets(); err != nil {
			return settings, err
		}
		if resolved, err = e.Resolve(); err != nil {
			return settings, err
		}
	}
	if _, settings, err = a.planOnCopy(e, admission); err != nil {
		return settings, err
	}
	if unset != nil {
		settings.Notes = append(settings.Notes, fmt.Sprintf(
			"Its secrets and unset variables got made-up values (%s).", prose.FirstLine(unset.Error())))
	}
	settings.Name, settings.Review, settings.Watch.Traces = req.Save, true, true
	settings.Credentials = resolved.Credentials()
	return settings, nil
}

// isReviewOf reports whether a review that ran the given launch was one of entry.
func isReviewOf(ran, entry endpoint.Endpoint) bool {
	if entry.InWorkspaceOf(ran).SameLaunch(ran) {
		return true
	}
	madeUp, err := entry.WithMadeUpSecrets()
	return err == nil && madeUp.InWorkspaceOf(ran).SameLaunch(ran)
}

func reviewSession(settings admitSettings) core.Session {
	s := admitSession(settings.Setup)
	s.Kind = core.KindReview
	return s
}

// reviewEngine is the engine of a review: an admission, whose log a review's fold reads.
type reviewEngine struct {
	*admitEngine
	fold *review.Fold
}

// openReview rebuilds a review from its stored settings and log, so that it can be shown or continued.
func (a *App) openReview(s core.Session, stored []byte, log []core.Observation) (*Live, error) {
	admission, err := a.admissionEngine(s, stored, log)
	if err != nil {
		return nil, err
	}
	e := &reviewEngine{admission, review.NewFold(admission.settings.Setup, admission.settings.Credentials)}
	for _, o := range log {
		e.fold.Apply(o)
	}
	return &Live{session: journal.Open(a.store, s, e, log), engine: e}, nil
}

// Step advances the admission, and folds what it saw.
func (e *reviewEngine) Step(ctx context.Context, pace core.Pace) ([]core.Observation, error) {
	log, err := e.admitEngine.Step(ctx, pace)
	for _, o := range log {
		e.fold.Apply(o)
	}
	// A server that has earned a refusal does not get out of it by crashing.
	if err != nil && ctx.Err() == nil && e.fold.Refuses() {
		last := e.GiveUp(err)
		e.fold.Apply(last)
		return append(log, last), nil
	}
	return log, err
}

// Snapshot returns the review so far.
func (e *reviewEngine) Snapshot() core.Snapshot { return e.fold.Snapshot() }

// SaveResult stores the reference, if one was asked for and the server is not refused.
func (e *reviewEngine) SaveResult(log []core.Observation) error {
	if !e.fold.Saves() {
		return nil
	}
	return e.admitEngine.SaveResult(log)
}

func (e *reviewEngine) newFold() core.Fold {
	return review.NewFold(e.settings.Setup, e.settings.Credentials)
}

// restart starts a new review with the same settings.
func (e *reviewEngine) restart() (*Live, error) {
	s := reviewSession(e.settings)
	s.Demo = e.session.Demo
	return e.app.start(s, e.settings)
}
