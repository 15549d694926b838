package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/remedy"
)

// DefaultIdentifyQueries is how many queries an identification sends unless it is told otherwise.
const DefaultIdentifyQueries = iris.DefaultIdentifyQueries

// IdentifyRequest asks which model of a library, if any, an LLM endpoint serves.
type IdentifyRequest struct {
	Endpoint, Library string
	Headers           []string
	// Queries is the most answers to ask for. Zero means the default.
	Queries int
	// MaxTokens and Reasoning, if set, replace the enrolled settings, for an endpoint that refuses those.
	MaxTokens int
	Reasoning string
	ModelLimits
}

// Identify starts an identification. One that names a model ends with no verdict, and any other as abstained.
func (a *App) Identify(_ context.Context, req IdentifyRequest) (*Live, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	models, err := parseModels([]string{req.Endpoint}, req.Headers)
	if err != nil {
		return nil, err
	}
	library, _, err := a.loadArtifact(core.ArtifactLibrary, req.Library)
	if err != nil {
		return nil, err
	}
	if err := checkRecordings(models); err != nil {
		return nil, err
	}
	return a.startModels(core.Session{Kind: core.KindIdentify, Subject: req.Library}, modelSetup{
		Models: models, Limits: req.ModelLimits, Digest: library.Digest,
		Identification: &iris.Identification{
			Library: req.Library, Endpoint: models[0].Name, Queries: cmp.Or(req.Queries, DefaultIdentifyQueries),
			MaxTokens: req.MaxTokens, Reasoning: req.Reasoning, Price: iris.Price(req.Price),
		},
	})
}

// check returns an error if the request names no library, or a setting is out of range.
func (req IdentifyRequest) check() error {
	switch {
	case req.Library == "":
		return core.WithRemedy(errors.New("no library is named"),
			fmt.Sprintf("add %s; `%s` makes one", remedy.Library.With("NAME"), remedy.Enroll))
	case req.Queries < 0 || req.Queries > iris.MaxIdentifyQueries:
		return core.WithRemedy(fmt.Errorf("%d queries is not from 1 to %d", req.Queries, iris.MaxIdentifyQueries),
			"give a number such as "+remedy.Queries.With(2*DefaultIdentifyQueries))
	}
	return cmp.Or(Questions{MaxTokens: req.MaxTokens}.check(), req.ModelLimits.check())
}

// identificationScript returns a function that makes the script of an identification, before its first step.
func (a *App) identificationScript(setup modelSetup) (func() iris.Script, error) {
	body, err := a.store.Body(setup.Digest)
	if err != nil {
		return nil, err
	}
	l, err := iris.DecodeLibrary(body)
	if err != nil {
		return nil, err
	}
	return setup.Identification.Identifiers(l)
}
