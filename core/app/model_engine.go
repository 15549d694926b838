package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/journal"
	"touchstone/core/remedy"
)

// modelEngine is the engine of an enrolment, an audit or a comparison, and its run.
type modelEngine struct {
	*iris.Run
	app     *App
	session core.Session
	setup   modelSetup
	// newScript returns the session's script as it is before the first step.
	newScript func() iris.Script
	// enroller is the script of the run, if that is an enrolment.
	enroller *iris.Enroller
}

// openModels rebuilds a run that queries LLMs from its stored settings and log, so that it can be shown or continued.
func (a *App) openModels(s core.Session, stored []byte, log []core.Observation) (*Live, error) {
	e := &modelEngine{app: a, session: s}
	if err := json.Unmarshal(stored, &e.setup); err != nil {
		return nil, fmt.Errorf("read the settings of session %s: %w", s.ID, err)
	}
	access := e.setup.access()
	script, err := e.loadScript(&access)
	if err != nil {
		return nil, fmt.Errorf("open session %s: %w", s.ID, err)
	}
	e.Run = iris.Resume(script, access, log)
	session := journal.Open(a.store, s, e, log)
	session.CommitEveryStep = !access.Recorded && !e.setup.Simulated
	return &Live{session: session, engine: e, models: e.Run}, nil
}

// loadScript reads what the session starts from, and returns the script for its run.
func (e *modelEngine) loadScript(access *iris.Access) (_ iris.Script, err error) {
	switch setup := e.setup; {
	case setup.Enrolment != nil && len(setup.Enrolment.Subjects) == len(setup.Models):
		newEnroller, err := e.app.enrolmentScript(setup)
		if err != nil {
			return nil, err
		}
		e.enroller, e.newScript = newEnroller(), func() iris.Script { return newEnroller() }
		return e.enroller, nil
	case setup.Audit != nil && len(setup.Models) == 1+min(len(setup.Audit.Control), 1):
		e.newScript, err = e.app.auditScript(setup, access)
	case setup.Checkup != nil && len(setup.Models) == 1:
		e.newScript, err = setup.Checkup.Scripts()
	case setup.Identification != nil && len(setup.Models) == 1:
		e.newScript, err = e.app.identificationScript(setup)
	case setup.Comparison != nil && len(setup.Models) == 2:
		e.newScript, err = setup.Comparison.Comparers()
	default:
		err = errors.New("its settings do not fit its endpoints")
	}
	if err != nil {
		return nil, err
	}
	return e.newScript(), nil
}

// Step adds to each error that the answers already paid for are kept.
func (e *modelEngine) Step(ctx context.Context, pace core.Pace) ([]core.Observation, error) {
	log, err := e.Run.Step(ctx, pace)
	if err != nil && ctx.Err() == nil {
		advice := fmt.Sprintf("%s; the answers so far are kept, and `%s` goes on from them", core.Remedy(err),
			remedy.Resume.With(e.session.ID))
		err = core.WithRemedy(err, strings.TrimPrefix(advice, "; "))
	}
	return log, err
}

// SaveResult stores an enrolment's answers in its library.
func (e *modelEngine) SaveResult([]core.Observation) error {
	if e.enroller == nil {
		return nil
	}
	return e.app.storeLibrary(e.session, e.enroller.Library())
}

func (e *modelEngine) newFold() core.Fold { return e.newScript() }

// next starts the audit that is to follow this enrolment. It returns nil if none was asked for.
func (e *modelEngine) next() (*Live, error) {
	if e.enroller == nil || e.setup.Then == nil {
		return nil, nil
	}
	return e.app.startFollowingAudit(e.session, e.setup)
}

// restart starts a new session with the same settings, and with a new seed unless the user chose one.
func (e *modelEngine) restart() (*Live, error) {
	s := e.session
	s = core.Session{Kind: s.Kind, Subject: s.Subject, Endpoints: s.Endpoints, Demo: s.Demo}
	return e.app.startModels(s, e.setup.reseeded())
}
