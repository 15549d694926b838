package app

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/target"
)

// verifySetup is what a verification's session stores.
type verifySetup struct {
	verify.Settings
	// Digest names the reference's body.
	Digest  string `json:"digest"`
	Foreign bool   `json:"foreign,omitempty"`
	// Endpoints holds the candidates, and then the control if there is one.
	Endpoints []endpoint.Endpoint `json:"endpoints"`
	Sandbox   bool                `json:"sandbox,omitempty"`
	Readable  []string            `json:"readable,omitempty"`
	Limits    Limits              `json:"limits"`
	// SeedChosen says that a restart should draw the same probes.
	SeedChosen bool `json:"seed_chosen,omitempty"`
}

func (s *verifySetup) confines(e endpoint.Endpoint) bool {
	return s.Sandbox && e.Transport == endpoint.Stdio
}

// connector reaches the given endpoints, all at one rate.
func (s *verifySetup) connector(ref *reference.Reference, endpoints []endpoint.Endpoint) verify.Connect {
	limiter := s.Limits.limiter()
	return func(i int, _ bool) verify.Server {
		return target.New(endpoints[i], target.Options{
			Sandbox: s.confines(endpoints[i]), Readable: s.Readable, Seed: ref.Seed, Watch: ref.Watch,
			Timeout: s.Limits.Timeout, Limiter: limiter,
		})
	}
}

// verification is a verify session's question, and the ways to its endpoints.
type verification struct {
	*verify.Question
	ref   *reference.Reference
	setup verifySetup
}

// startVerification stores and opens a new session. It reaches the endpoints
// through connect, or by starting them if that is nil.
func (a *App) startVerification(s core.Session, ref *reference.Reference, setup verifySetup, connect verify.Connect) (*Live, error) {
	s.Kind, s.Subject, s.Endpoints, s.Uses = core.KindVerify, setup.Reference, setup.Candidates, []string{setup.Digest}
	e, err := a.verifyEngine(s, ref, setup, connect)
	if err != nil {
		return nil, err
	}
	stored, err := json.Marshal(setup)
	if err != nil {
		return nil, fmt.Errorf("encode the session's settings: %w", err)
	}
	return a.startWith(stamp(s), stored, e)
}

// storedVerifyEngine rebuilds the engine of a stored verification.
func (a *App) storedVerifyEngine(s core.Session, stored []byte) (engine, error) {
	var setup verifySetup
	if err := json.Unmarshal(stored, &setup); err != nil {
		return engine{}, fmt.Errorf("read the settings of session %s: %w", s.ID, err)
	}
	needed := len(setup.Candidates)
	if setup.Control {
		needed++
	}
	if len(setup.Candidates) == 0 || len(setup.Endpoints) != needed {
		return engine{}, fmt.Errorf("session %s has %d endpoints for %d candidates", s.ID, len(setup.Endpoints), len(setup.Candidates))
	}
	body, err := a.store.Body(setup.Digest)
	if err != nil {
		return engine{}, fmt.Errorf("read the reference of session %s: %w", s.ID, err)
	}
	ref, err := reference.Decode(body)
	if err != nil {
		return engine{}, fmt.Errorf("read the reference of session %s: %w", s.ID, err)
	}
	return a.verifyEngine(s, ref, setup, nil)
}

func (a *App) verifyEngine(s core.Session, ref *reference.Reference, setup verifySetup, connect verify.Connect) (engine, error) {
	q, err := verify.NewQuestion(ref, setup.Settings)
	if err != nil {
		return engine{}, err
	}
	if connect == nil {
		connect = setup.connector(ref, setup.Endpoints)
	}
	return engine{
		verification: &verification{Question: q, ref: ref, setup: setup},
		fold:         func() core.Fold { return q.Fold() },
		resume:       func(log []core.Observation) (core.Run, error) { return q.Resume(log, connect), nil },
		record: func(log []core.Observation) error {
			if s.Demo != "" {
				return nil
			}
			return a.recordExposure(setup, log)
		},
		again: func(context.Context) (*Live, error) {
			fresh := setup
			fresh.Serving = false
			if !setup.SeedChosen {
				fresh.Seed = drawSeed(nil)
			}
			return a.startVerification(core.Session{Demo: s.Demo}, ref, fresh, nil)
		},
	}, nil
}

// inquire opens connections for the operator's own probes. The trusted side is
// the control, or else the admitted endpoint unless it is itself a suspect.
// A confined run may call any tool, so it never asks one that is not confined.
func (v *verification) inquire() *verify.Inquiry {
	endpoints := v.setup.Endpoints
	admitted := v.ref.Endpoint
	safe := !v.setup.Foreign && (!v.setup.Confined || v.setup.confines(admitted))
	if !v.setup.Control && safe && (len(endpoints) > 1 || !admitted.SameLaunch(endpoints[0])) {
		endpoints = append(slices.Clone(endpoints), admitted)
	}
	return v.Inquire(v.setup.connector(v.ref, endpoints), len(endpoints) > len(v.setup.Candidates))
}
