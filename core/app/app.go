// Package app is what a person can ask of Touchstone: start a run, resume it,
// look into it, export it. The command line and the terminal UI call nothing
// below it.
package app

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/remedy"
)

// App answers requests against one store. It is safe for concurrent use.
type App struct {
	store core.Store
	// reviews holds a reviewSummary for each finished review that a roster has needed.
	reviews *sync.Map
}

// New returns an App that keeps its sessions and artifacts in store. If the
// store has a Path method, that file is hidden from sandboxed servers.
func New(store core.Store) *App {
	if file, ok := store.(interface{ Path() string }); ok {
		paths.Conceal(file.Path())
	}
	return &App{store: store, reviews: new(sync.Map)}
}

// Limits bound the calls that a run makes. A zero field means the default.
type Limits struct {
	// Timeout bounds each call.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Rate bounds the calls a second, and Budget the calls in all.
	Rate   float64 `json:"rate,omitempty"`
	Budget int     `json:"budget,omitempty"`
}

// check returns an error if a limit is negative or not a finite number.
func (l Limits) check() error {
	switch {
	case l.Timeout < 0:
		return core.WithRemedy(fmt.Errorf("the time-out %s is negative", l.Timeout),
			"give a duration such as "+remedy.Timeout.With("30s"))
	case l.Rate < 0 || math.IsNaN(l.Rate) || math.IsInf(l.Rate, 0):
		return core.WithRemedy(fmt.Errorf("the rate %g is not a positive number", l.Rate),
			"give calls a second, such as "+remedy.Rate.With("5"))
	case l.Budget < 0:
		return core.WithRemedy(fmt.Errorf("the budget %d is negative", l.Budget),
			"give a number of calls, such as "+remedy.Budget.With("500"))
	}
	return nil
}

// limiter paces calls at l.Rate, and is nil when there is no bound.
func (l Limits) limiter() *rate.Limiter { return verifysession.Limits(l).Limiter() }

// drawSeed returns the random seed that the user chose, or else one that no endpoint can predict.
func drawSeed(chosen *uint64) uint64 {
	if chosen != nil {
		return *chosen
	}
	return verifysession.SecretSeed()
}

// loadArtifact returns the latest version of a stored artifact, with its body.
func (a *App) loadArtifact(kind core.ArtifactKind, name string) (core.Artifact, []byte, error) {
	meta, err := a.store.Artifact(kind, name)
	if errors.Is(err, core.ErrNotFound) {
		return meta, nil, a.unknownArtifact(kind, name)
	}
	if err != nil {
		return meta, nil, err
	}
	body, err := a.store.Body(meta.Digest)
	return meta, body, err
}
