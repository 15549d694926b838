// Package verifysession runs a verification as a stored session. It holds the
// settings that such a session stores, and the record of which probes each
// endpoint has been sent.
package verifysession

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/journal"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/target"
)

// Setup is what a verification's session stores.
type Setup struct {
	verify.Settings
	// Digest names the reference's body, and Foreign marks one from a file or an import.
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

// Limits bound the time of each call, the calls a second, and the calls in all. A zero field means the default.
type Limits struct {
	Timeout time.Duration `json:"timeout,omitempty"`
	Rate    float64       `json:"rate,omitempty"`
	Budget  int           `json:"budget,omitempty"`
}

// Limiter paces calls at l.Rate, and is nil when there is no bound.
func (l Limits) Limiter() *rate.Limiter {
	if l.Rate == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(l.Rate), 1)
}

// Confines reports whether e is started in the sandbox.
func (s *Setup) Confines(e endpoint.Endpoint) bool {
	return s.Sandbox && e.Transport == endpoint.Stdio
}

// Unconfined returns the endpoints that run outside the sandbox.
func (s *Setup) Unconfined() []endpoint.Endpoint {
	return slices.DeleteFunc(slices.Clone(s.Endpoints), s.Confines)
}

// connectTo returns a way to start the given endpoints, which share one rate limit.
func (s *Setup) connectTo(ref *reference.Reference, endpoints []endpoint.Endpoint) verify.Connect {
	limiter := s.Limits.Limiter()
	return func(i int, _ bool) verify.Server {
		return target.New(endpoints[i], target.Options{
			Sandbox: s.Confines(endpoints[i]), Readable: s.Readable, Seed: ref.Seed, Watch: ref.Watch,
			Timeout: s.Limits.Timeout, Limiter: limiter, Late: ref.Cards.Late,
		})
	}
}

// Session is an open verification.
type Session struct {
	*journal.Session
	Question  *verify.Question
	Reference *reference.Reference
	Setup     Setup
}

// Start stores and opens a new session. It reaches the endpoints through
// connect, or by starting them if that is nil. It calls nothing before the first step.
func Start(
	store core.Store, s core.Session, ref *reference.Reference, setup Setup, connect verify.Connect,
) (*Session, error) {
	s.Kind, s.Subject, s.Endpoints, s.Uses = core.KindVerify, setup.Reference, setup.Candidates, []string{setup.Digest}
	stored, err := json.Marshal(setup)
	if err != nil {
		return nil, fmt.Errorf("encode the session's settings: %w", err)
	}
	v := &Session{Reference: ref, Setup: setup}
	if err := v.resume(store, journal.WithNewID(s), nil, connect); err != nil {
		return nil, err
	}
	return v, v.Create(stored)
}

// Open reopens a session from its stored settings and log.
func Open(store core.Store, s core.Session, stored []byte, log []core.Observation) (*Session, error) {
	v := &Session{}
	setup := &v.Setup
	if err := json.Unmarshal(stored, setup); err != nil {
		return nil, fmt.Errorf("read the settings of session %s: %w", s.ID, err)
	}
	needed := len(setup.Candidates)
	if setup.Control {
		needed++
	}
	if len(setup.Candidates) == 0 || len(setup.Endpoints) != needed {
		return nil, fmt.Errorf("session %s has %d endpoints for %d candidates",
			s.ID, len(setup.Endpoints), len(setup.Candidates))
	}
	body, err := store.Body(setup.Digest)
	if err == nil {
		v.Reference, err = reference.Decode(body)
	}
	if err != nil {
		return nil, fmt.Errorf("read the reference of session %s: %w", s.ID, err)
	}
	return v, v.resume(store, s, log, nil)
}

// resume sets v's question and session, with log folded.
func (v *Session) resume(store core.Store, s core.Session, log []core.Observation, connect verify.Connect) (err error) {
	if v.Question, err = verify.NewQuestion(v.Reference, v.Setup.Settings); err != nil {
		return err
	}
	if connect == nil {
		connect = v.Setup.connectTo(v.Reference, v.Setup.Endpoints)
	}
	r := run{Run: v.Question.Resume(log, connect), memos: store, setup: v.Setup, demo: s.Demo != ""}
	v.Session = journal.Open(store, s, r, log)
	return nil
}

// run is a verification that records, when it ends, which probes it sent.
type run struct {
	*verify.Run
	memos core.MemoStore
	setup Setup
	demo  bool
}

func (r run) SaveResult(log []core.Observation) error {
	if r.demo {
		return nil
	}
	return recordExposure(r.memos, r.setup, log)
}

// Inquire opens connections for the operator's own probes. The trusted side is
// the control, or else the admitted endpoint unless it is itself the only candidate.
// A confined run may call any tool, so it never asks an endpoint that is not confined.
func (v *Session) Inquire() *verify.Inquiry {
	setup, admitted := &v.Setup, v.Reference.Endpoint
	endpoints := setup.Endpoints
	safe := !setup.Foreign && (!setup.Confined || setup.Confines(admitted))
	if !setup.Control && safe && (len(endpoints) > 1 || !admitted.SameLaunch(endpoints[0])) {
		endpoints = append(slices.Clone(endpoints), admitted)
	}
	return v.Question.Inquire(setup.connectTo(v.Reference, endpoints), len(endpoints) > len(setup.Candidates))
}

// SecretSeed returns a seed whose draws no endpoint can predict.
func SecretSeed() uint64 {
	var b [8]byte
	_, _ = rand.Read(b[:]) // crypto/rand does not fail
	return binary.LittleEndian.Uint64(b[:])
}
