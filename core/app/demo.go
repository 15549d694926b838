package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/sandbox"
)

// Scenario is a built-in demonstration. Its endpoints are child processes of
// the running binary, which must serve them as `fixture NAME`, and the real
// engines judge them.
type Scenario struct {
	Name, Title string
	// Story tells an audience what is going on, and what to watch for.
	Story string
	// start records what is trusted, and returns the run that questions it.
	start func(ctx context.Context, a *App, name string, seed uint64) (*Live, error)
}

// demoSeed makes a demo the same each time that it is shown.
const demoSeed = 1

// Scenarios lists the demos, the default first.
func Scenarios() []Scenario {
	return append(toolScenarios(), modelScenarios()...)
}

// Demo sets a scenario up and returns its run, before the first step. An empty
// name is the default scenario, and a nil seed the demos' fixed one.
func (a *App) Demo(ctx context.Context, name string, seed *uint64) (*Live, error) {
	if seed == nil {
		seed = new(uint64(demoSeed))
	}
	var names []string
	for _, s := range Scenarios() {
		if name == "" || s.Name == name {
			return s.start(ctx, a, s.Name, *seed)
		}
		names = append(names, s.Name)
	}
	return nil, core.WithRemedy(fmt.Errorf("there is no demo called %q", name), "use one of "+strings.Join(names, ", "))
}

// toolDemo admits one fixture, and verifies others against it.
type toolDemo struct {
	trusted  string
	admit    AdmitRequest
	suspects []demoServer
	verify   VerifyRequest
}

// demoServer is a fixture with its flags, under the name that the audience sees.
type demoServer struct{ name, fixture string }

func (s demoServer) endpoint() endpoint.Endpoint {
	command := append([]string{"{inspect}", "fixture"}, strings.Fields(s.fixture)...)
	return endpoint.Endpoint{Name: s.name, Transport: endpoint.Stdio, Command: command}
}

func (d toolDemo) start(ctx context.Context, a *App, name string, seed uint64) (*Live, error) {
	if d.admit.Sandbox {
		if err := sandbox.Available(); err != nil {
			return nil, core.WithRemedy(fmt.Errorf("the demo %q needs the sandbox: %w", name, err),
				"run it on Linux with user namespaces and Landlock, or choose another demo")
		}
	}
	original := demoServer{"original", d.trusted}.endpoint()
	d.admit.Name, d.admit.Endpoint, d.admit.Seed = original.Name, original.Spelling(), &seed
	s, settings, err := a.admission(d.admit)
	if err != nil {
		return nil, err
	}
	d.verify.Seed, d.verify.Tools, d.verify.KeepProbing = &seed, d.admit.Tools, true
	settings.Endpoint, settings.Then = original, &sequel{Request: d.verify, Unlisted: true}
	for _, suspect := range d.suspects {
		settings.Then.Suspects = append(settings.Then.Suspects, suspect.endpoint())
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
