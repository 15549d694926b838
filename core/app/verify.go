package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/remedy"
)

// VerifyRequest asks whether some MCP servers behave as an admitted one did.
type VerifyRequest struct {
	// Reference is the name of a stored reference, or a file that one was exported to.
	Reference string
	// Endpoints spells the candidates. With none, the admitted endpoint is asked.
	Endpoints []string
	// Config is the client config in which names are looked up; by default
	// they are discovered. Headers are added to remote endpoints.
	Config  string
	Headers []string
	// Sandbox confines the candidates although the admission did not, and
	// Readable lets them read further paths.
	Sandbox  bool
	Readable []string
	// AcceptChanged consents to starting a config entry whose command changed
	// since admission. Without it that is ErrLaunchChanged.
	AcceptChanged bool
	// Tools limits the check. Allow names tools that may be called outside the
	// sandbox, although they were admitted inside it and are not read-only.
	Tools, Allow []string
	// Control spells a trusted endpoint that is asked about every mismatch.
	Control string
	// Map gives a tool of the reference the name that it has on the candidates.
	Map           map[string]string
	BehaviourOnly bool
	FailOnSkipped bool
	// KeepProbing goes on after a tool is refused, to measure how much differs.
	KeepProbing bool
	Scoring     core.Scoring
	// Draws fixes the probes a tool for the rules that take a fixed sample.
	Draws int
	// Seed makes the draws repeatable; nil keeps them secret.
	Seed *uint64
	Limits
}

// ErrLaunchChanged means that a config entry no longer starts what was admitted.
var ErrLaunchChanged = errors.New("its launch command changed since admission")

// Verify starts a verification. It starts no server before the first step.
func (a *App) Verify(_ context.Context, req VerifyRequest) (*Live, error) {
	ref, err := a.loadReference(req.Reference, storeOrFile)
	if err != nil {
		return nil, err
	}
	setup, err := a.planVerification(ref, req)
	if err != nil {
		return nil, err
	}
	return a.startVerification(core.Session{}, ref.Reference, setup)
}

// planVerification turns a request into what its session stores.
func (a *App) planVerification(ref loadedReference, req VerifyRequest) (verifysession.Setup, error) {
	if err := req.check(); err != nil {
		return verifysession.Setup{}, err
	}
	if _, err := verify.NewQuestion(ref.Reference, verify.Settings{Reference: ref.name, Tools: req.Allow}); err != nil {
		return verifysession.Setup{}, err
	}
	candidates, control, err := req.findEndpoints(ref)
	if err != nil {
		return verifysession.Setup{}, err
	}
	setup, err := a.planCandidates(ref, req, candidates, control)
	if len(req.Endpoints) == 0 && checkLaunchUnchanged(ref.Endpoint) != nil {
		setup.Notes = append(setup.Notes,
			fmt.Sprintf("This is the admitted command. The entry %s in %s now starts another, which `%s` checks.",
				ref.Endpoint.Name, ref.Endpoint.Source, remedy.Scan))
	}
	return setup, err
}

// planCandidates is planVerification for endpoints that are already found.
func (a *App) planCandidates(
	ref loadedReference, req VerifyRequest, candidates []endpoint.Endpoint, control *endpoint.Endpoint,
) (verifysession.Setup, error) {
	setup := verifysession.Setup{
		Digest: ref.digest, Limits: verifysession.Limits(req.Limits), Sandbox: req.Sandbox || ref.Sandbox,
		Foreign: ref.foreign, SeedChosen: req.Seed != nil,
		Settings: verify.Settings{
			Reference: ref.name, Scoring: req.Scoring, Seed: drawSeed(req.Seed), Draws: req.Draws, Budget: req.Budget,
			Tools: req.Tools, Map: req.Map, Control: control != nil,
			BehaviourOnly: req.BehaviourOnly, FailOnSkipped: req.FailOnSkipped, KeepProbing: req.KeepProbing,
		},
	}
	var err error
	if setup.Readable, err = absolutePaths(req.Readable); err != nil {
		return setup, err
	}
	if !ref.foreign {
		setup.Readable = append(setup.Readable, ref.Readable...)
	}
	for _, e := range candidates {
		setup.Endpoints, setup.Candidates = append(setup.Endpoints, e.Stored()), append(setup.Candidates, e.String())
	}
	if control != nil {
		setup.Endpoints = append(setup.Endpoints, control.Stored())
	}
	if err := applyPolicy(&setup, ref, req); err != nil {
		return setup, err
	}
	notes, err := verifysession.ExposureNotes(a.store, ref.Reference, setup)
	setup.Notes = append(setup.Notes, notes...)
	return setup, err
}

// findEndpoints finds the candidates and the control. A config entry gets {workspace} where the reference has that.
func (req VerifyRequest) findEndpoints(
	ref loadedReference,
) (candidates []endpoint.Endpoint, control *endpoint.Endpoint, err error) {
	candidates, control, err = req.findWrittenEndpoints(ref)
	for i, e := range candidates {
		if e.Source != "" {
			candidates[i] = e.InWorkspaceOf(ref.Endpoint)
		}
	}
	if control != nil && control.Source != "" {
		*control = control.InWorkspaceOf(ref.Endpoint)
	}
	return candidates, control, err
}

// findWrittenEndpoints finds the candidates and the control, with the real folders that they name.
func (req VerifyRequest) findWrittenEndpoints(
	ref loadedReference,
) (candidates []endpoint.Endpoint, control *endpoint.Endpoint, err error) {
	if len(req.Endpoints) == 0 {
		if ref.foreign {
			return nil, nil, core.WithRemedy(
				fmt.Errorf("the reference %s came from a file, so the endpoint that it names is not started", ref.name),
				fmt.Sprintf("name the endpoint yourself: %s", remedy.Verify.With(req.Reference, "ENDPOINT")))
		}
		candidates = append(candidates, ref.Endpoint.WithCurrentTools())
	}
	spellings := req.Endpoints
	if req.Control != "" {
		spellings = append(slices.Clone(spellings), req.Control)
	}
	for _, spelling := range spellings {
		e, err := findServer(spelling, req.Config)
		if err != nil {
			return nil, nil, err
		}
		if e.Guard != "" && e.Transport == "" && !ref.foreign {
			e = e.Guarding(ref.Endpoint)
		}
		if was := ref.Endpoint; e.Name != "" && e.Name == was.Name && !e.InWorkspaceOf(was).SameLaunch(was) &&
			!req.AcceptChanged {
			return nil, nil, core.WithRemedy(fmt.Errorf("%s: %w\nwas: %s\nnow: %s", e.Name, ErrLaunchChanged,
				was.Spelling(), e.Spelling()),
				fmt.Sprintf("if you trust the new command enough to start it, add %s", remedy.AcceptChanged))
		}
		candidates = append(candidates, e)
	}
	if candidates, err = endpoint.WithHeaders(candidates, req.Headers); err != nil || req.Control == "" {
		return candidates, nil, err
	}
	last := len(candidates) - 1
	return candidates[:last], &candidates[last], nil
}

// findServer finds an MCP server by its spelling, or by its name in a config.
func findServer(spelling, config string) (endpoint.Endpoint, error) {
	e, err := endpoint.Find(spelling, config)
	if err == nil && e.IsLLM() {
		err = core.WithRemedy(fmt.Errorf("%s is an LLM endpoint, not an MCP server", e),
			fmt.Sprintf("record a model with `%s`, and check it with `%s`", remedy.Enroll, remedy.Audit))
	}
	return e, err
}
