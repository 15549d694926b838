package app

import (
	"touchstone/core"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verifysession"
)

// startVerification stores and opens a new verification.
func (a *App) startVerification(s core.Session, ref *reference.Reference, setup verifysession.Setup) (*Live, error) {
	return a.liveVerification(verifysession.Start(a.store, s, ref, setup, nil))
}

// liveVerification wraps the result of starting or opening a verification.
func (a *App) liveVerification(v *verifysession.Session, err error) (*Live, error) {
	if err != nil {
		return nil, err
	}
	return &Live{session: v.Session, engine: verifyEngine{a, v}, verification: v}, nil
}

// verifyEngine is the engine of a verification.
type verifyEngine struct {
	app *App
	*verifysession.Session
}

func (e verifyEngine) newFold() core.Fold { return e.Question.Fold() }

// next returns nil, since no run follows a verification.
func (verifyEngine) next() (*Live, error) { return nil, nil }

// restart starts a new verification with the same settings, and with a new seed unless the user chose one.
func (e verifyEngine) restart() (*Live, error) {
	setup := e.Setup
	setup.Serving = false
	if !setup.SeedChosen {
		setup.Seed = drawSeed(nil)
	}
	return e.app.startVerification(core.Session{Demo: e.Snapshot().Session.Demo}, e.Reference, setup)
}
