package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/remedy"
)

// Design says what an audit should be able to tell. A zero field means the default.
type Design struct {
	Method core.Method `json:"method,omitempty"`
	Mode   core.Mode   `json:"mode,omitempty"`
	// Epsilon is the smallest dilution to catch, Alpha the chance of refusing an
	// honest endpoint, and Delta that of verifying a diluted one.
	Epsilon float64 `json:"epsilon,omitempty"`
	Alpha   float64 `json:"alpha,omitempty"`
	Delta   float64 `json:"delta,omitempty"`
	// Queries fixes the size of the audit, which is otherwise the smallest that will do.
	Queries int               `json:"queries,omitempty"`
	Paper   core.PaperOptions `json:"paper"`
}

// options converts the design to the planner's options.
func (d Design) options() iris.PlanOptions {
	return iris.PlanOptions{
		Method: d.Method, Mode: d.Mode, Epsilon: d.Epsilon, Alpha: d.Alpha, Delta: d.Delta, Queries: d.Queries,
		Paper: d.Paper,
	}
}

// PlanRequest asks for an audit of the claim that an endpoint serves Claimed.
type PlanRequest struct {
	Library, Claimed string
	// Against names the candidates, and Probes the probes to choose from. Each
	// defaults to all that are enrolled.
	Against, Probes []string
	Design
	Price Price
	Seed  *uint64
}

// Plan designs an audit from a library and stores it under its ID. It calls nothing.
func (a *App) Plan(req PlanRequest) (core.Plan, error) {
	l, err := a.loadLibrary(req.Library)
	if err != nil {
		return core.Plan{}, err
	}
	if req.Claimed == "" {
		return core.Plan{}, core.WithRemedy(errors.New("no model is claimed"),
			fmt.Sprintf("add %s with one of %s", remedy.Claimed, strings.Join(l.Labels(), ", ")))
	}
	o := req.options()
	o.Claimed, o.Against, o.Probes = req.Claimed, req.Against, req.Probes
	o.Price, o.Seed = iris.Price(req.Price), drawSeed(req.Seed)
	p, err := iris.NewPlan(req.Library, l, o)
	if err != nil {
		return core.Plan{}, err
	}
	_, err = a.storePlan(p)
	return p.Plan, err
}

// storePlan stores a plan under its id, unless an identical one is already there.
func (a *App) storePlan(p *iris.Plan) (core.Artifact, error) {
	body, err := p.Encode()
	if err != nil {
		return core.Artifact{}, err
	}
	if same, err := a.store.Artifact(core.ArtifactPlan, p.ID); err == nil && same.Digest == core.Digest(body) {
		return same, nil
	}
	return a.store.PutArtifact(planArtifact(p), body)
}

// planArtifact describes a plan for the list of what is stored.
func planArtifact(p *iris.Plan) core.Artifact {
	return core.Artifact{
		Kind: core.ArtifactPlan, Name: p.ID, Created: time.Now().UTC(),
		Summary: fmt.Sprintf("%s of %s from %s, %d queries", p.Mode, p.Claimed, p.Library, p.Queries),
	}
}

// storedPlan returns a plan by its id or a prefix of it.
func (a *App) storedPlan(id string) (core.Plan, error) {
	meta, err := a.findPlan(id)
	if err != nil {
		return core.Plan{}, err
	}
	p, err := a.planBody(meta.Digest)
	if err != nil {
		return core.Plan{}, err
	}
	return p.Plan, nil
}

// findPlan returns the stored plan with this id, or the only one whose id starts with it.
func (a *App) findPlan(id string) (core.Artifact, error) {
	meta, err := a.store.Artifact(core.ArtifactPlan, id)
	if !errors.Is(err, core.ErrNotFound) {
		return meta, err
	}
	all, err := a.store.Artifacts(core.ArtifactPlan)
	if err != nil {
		return meta, err
	}
	all = slices.DeleteFunc(all, func(p core.Artifact) bool { return id == "" || !strings.HasPrefix(p.Name, id) })
	if len(all) == 0 || all[0].Name != all[len(all)-1].Name {
		return meta, a.unknownArtifact(core.ArtifactPlan, id)
	}
	return all[len(all)-1], nil
}

// planBody loads and decodes the plan that is stored under a digest.
func (a *App) planBody(digest string) (*iris.Plan, error) {
	body, err := a.store.Body(digest)
	if err != nil {
		return nil, err
	}
	return iris.DecodePlan(body)
}
