package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/demo"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/sandbox"
)

// Scenario is a built-in demonstration. Its endpoints are child processes of
// the running binary, which must serve them as `fixture NAME`, and the real
// engines judge them.
type Scenario struct {
	Name, Title string
	// Story tells an audience what is going on, and what to watch for.
	Story string
}

// demoSeed makes a demo the same each time that it is shown.
const demoSeed = 1

// Scenarios lists the demos, the default first.
func Scenarios() []Scenario {
	var all []Scenario
	for _, s := range demo.Scenarios() {
		all = append(all, Scenario{Name: s.Name, Title: s.Title, Story: s.Story})
	}
	return all
}

// Demo sets a scenario up and returns its run, before the first step. An empty
// name is the default scenario, and a nil seed the demos' fixed one.
func (a *App) Demo(ctx context.Context, name string, seed *uint64) (*Live, error) {
	if seed == nil {
		seed = new(uint64(demoSeed))
	}
	var names []string
	for _, s := range demo.Scenarios() {
		switch {
		case name != "" && s.Name != name:
			names = append(names, s.Name)
		case s.Tools != nil:
			return a.startToolDemo(ctx, s.Name, s.Tools, *seed)
		case s.Review != nil:
			return a.startReviewDemo(s.Name, s.Review, *seed)
		default:
			return a.startAuditDemo(ctx, s.Name, s.Audit, *seed)
		}
	}
	return nil, core.WithRemedy(fmt.Errorf("there is no demo called %q", name), "use one of "+strings.Join(names, ", "))
}

// needSandbox returns an error if this machine cannot confine the named demo's servers.
func needSandbox(name string) error {
	if err := sandbox.Available(); err != nil {
		return core.WithRemedy(fmt.Errorf("the demo %q needs the sandbox: %w", name, err),
			"run it on Linux with user namespaces and Landlock, or choose another demo")
	}
	return nil
}

// startReviewDemo starts the review of a fixture.
func (a *App) startReviewDemo(name string, d *demo.Review, seed uint64) (*Live, error) {
	if err := needSandbox(name); err != nil {
		return nil, err
	}
	server := d.Server.Endpoint()
	settings, err := a.planReview(ReviewRequest{Endpoint: server.Spelling(), Bank: d.Bank, Seed: &seed})
	if err != nil {
		return nil, err
	}
	// The made-up key is no secret, and is stored so that the demo can be resumed.
	server.Env = d.Env
	resolved, err := server.Resolve()
	if err != nil {
		return nil, err
	}
	settings.Endpoint, settings.Credentials = server, resolved.Credentials()
	s := reviewSession(settings)
	s.Demo = name
	return a.start(s, settings)
}

// startToolDemo runs the admission, and returns the verification that follows it.
func (a *App) startToolDemo(ctx context.Context, name string, d *demo.Tools, seed uint64) (*Live, error) {
	if d.Sandbox {
		if err := needSandbox(name); err != nil {
			return nil, err
		}
	}
	original := demo.Server{Name: "original", Fixture: d.Trusted}.Endpoint()
	s, settings, err := a.planAdmission(AdmitRequest{
		Name: original.Name, Endpoint: original.Spelling(), Seed: &seed,
		Tools: d.Only, Allow: d.Allow, Bank: d.Bank, Sandbox: d.Sandbox,
	})
	if err != nil {
		return nil, err
	}
	check := VerifyRequest{Seed: &seed, Tools: d.Only, KeepProbing: true}
	check.Scoring.Resolution = d.Resolution
	settings.Endpoint, settings.Then = original, &followingVerification{Request: check, Unlisted: true}
	for _, candidate := range d.Candidates {
		settings.Then.Candidates = append(settings.Then.Candidates, candidate.Endpoint())
	}
	s.Demo, s.Endpoints = name, []string{original.Name}

	admission, err := a.start(s, settings)
	if err != nil {
		return nil, err
	}
	_, err = admission.Finish(ctx, nil)
	if err = errors.Join(err, admission.Close()); err != nil {
		return nil, err
	}
	return admission.Next(ctx)
}

// startAuditDemo plans an audit of the simulated gateway, and starts it. Only the audit is stored.
func (a *App) startAuditDemo(ctx context.Context, name string, d *demo.Audit, seed uint64) (*Live, error) {
	p, err := d.Plan(ctx, seed)
	if err != nil {
		return nil, err
	}
	body, err := p.Encode()
	if err != nil {
		return nil, err
	}
	gateway := model{Name: "simulated gateway"}
	gateway.Endpoint = endpoint.Endpoint{Transport: endpoint.OpenAI, Model: d.Behaviour}
	setup := modelSetup{
		Models: []model{gateway}, Limits: ModelLimits{Concurrency: 1}, Simulated: true, SeedChosen: true,
		Audit: &iris.AuditOptions{Suspect: gateway.Name, Sequential: d.Sequential, Seed: seed},
	}
	if setup.Digest, err = a.store.PutBody(body); err != nil {
		return nil, err
	}
	return a.startModels(core.Session{Kind: core.KindAudit, Subject: p.ID, Demo: name}, setup)
}
