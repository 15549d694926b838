package app

import (
	"cmp"
	"context"
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/remedy"
)

// The defaults of a checkup: the tokens of its long prompt, and the token cap of its answers.
const (
	DefaultCheckupContext = 16000
	DefaultCheckupTokens  = 1024
)

// CheckupRequest asks for the checks of an LLM endpoint that need no reference. A zero field means the default.
type CheckupRequest struct {
	Endpoint string
	Headers  []string
	// Context is about how many tokens the long prompt has.
	Context int
	// MaxTokens caps each answer, reasoning included. Reasoning is an effort such as none, minimal or low.
	MaxTokens int
	Reasoning string
	Seed      *uint64
	ModelLimits
}

// Checkup starts an audit that has no reference. It ends as refused or abstained.
func (a *App) Checkup(_ context.Context, req CheckupRequest) (*Live, error) {
	setup, err := req.setup()
	if err != nil {
		return nil, err
	}
	return a.startModels(core.Session{Kind: core.KindCheckup, Subject: setup.Checkup.Claimed}, setup)
}

// PreviewCheckup returns a checkup as it is before its first step, with what it may cost. It calls and stores nothing.
func PreviewCheckup(req CheckupRequest) (core.Snapshot, error) {
	setup, err := req.setup()
	if err != nil {
		return core.Snapshot{}, err
	}
	newScript, err := setup.Checkup.Scripts()
	if err != nil {
		return core.Snapshot{}, err
	}
	return newScript().Snapshot(), nil
}

// setup checks the request, and returns what its session stores.
func (req CheckupRequest) setup() (modelSetup, error) {
	if err := cmp.Or(Questions{MaxTokens: req.MaxTokens}.check(), req.check()); err != nil {
		return modelSetup{}, err
	}
	models, err := parseModels([]string{req.Endpoint}, req.Headers)
	if err != nil {
		return modelSetup{}, err
	}
	if models[0].recorded() {
		return modelSetup{}, core.WithRemedy(
			fmt.Errorf("%s is a recording, and the checks that need no reference ask new questions", models[0].Name),
			fmt.Sprintf("name a live endpoint, or audit the recording by a plan: `%s`",
				remedy.Audit.With("PLAN", "ENDPOINT")))
	}
	c := &iris.Checkup{
		Name: models[0].Name, Claimed: models[0].Endpoint.Model, Context: cmp.Or(req.Context, DefaultCheckupContext),
		MaxTokens: cmp.Or(req.MaxTokens, DefaultCheckupTokens), Reasoning: req.Reasoning, Seed: drawSeed(req.Seed),
		Price: iris.Price(req.Price),
	}
	return modelSetup{Models: models, Limits: req.ModelLimits, Checkup: c, SeedChosen: req.Seed != nil}, nil
}
