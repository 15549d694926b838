package app

import (
	"context"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/probeid/reference"
)

// ApproveRequest asks to trust the present behaviour of an admitted server.
type ApproveRequest struct {
	Name string
	// Endpoint is as in an AdmitRequest. When empty, it is the admitted one.
	Endpoint, Config string
	Headers          []string
	// AcceptChanged is as in a VerifyRequest.
	AcceptChanged bool
	// Probes join the new bank, such as the witnesses of what changed.
	Probes [][]core.Call
	// Learned adds the calls that its guards have kept.
	Learned bool
	Seed    *uint64
	Limits
}

// Verification returns the request that shows what an approval would trust.
func (r ApproveRequest) Verification() VerifyRequest {
	v := VerifyRequest{
		Reference: r.Name, Config: r.Config, Headers: r.Headers, AcceptChanged: r.AcceptChanged, Seed: r.Seed,
		Limits: r.Limits,
	}
	if r.Endpoint != "" {
		v.Endpoints = []string{r.Endpoint}
	}
	return v
}

// After returns r updated with the result of its Verification. The probes that differed are added to the new bank, so
// that a return to the old behaviour is noticed, and the calls made are taken off the budget.
func (r ApproveRequest) After(changes core.Snapshot) ApproveRequest {
	r.Probes = slices.Clone(r.Probes)
	for _, t := range changes.Verification.Candidates[0].Tools {
		if t.Witness != nil {
			r.Probes = append(r.Probes, t.Witness.Calls)
		}
	}
	if r.Budget > 0 {
		r.Budget = max(1, r.Budget-changes.Calls)
	}
	return r
}

// Approve starts an admission that makes the next version of a reference, with
// a fresh bank. It keeps the settings, the workspace, the operator's probes and
// the operator's masks of the present version, which stays in the store.
func (a *App) Approve(_ context.Context, req ApproveRequest) (*Live, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	old, err := a.loadReference(req.Name, storeOnly)
	if err != nil {
		return nil, err
	}
	// The server is the one that the request's verification checks.
	shown := req.Verification()
	candidates, _, err := shown.findEndpoints(old)
	if err != nil {
		return nil, err
	}
	setup := admit.Setup{
		Name: req.Name, Sandbox: old.Sandbox, Files: old.Seed, Only: old.Only, CardsOnly: old.CardsOnly, Bank: old.Bank,
		OwnFiles: old.OwnFiles, Time: old.Time, CardMasks: old.CardNoise.Manual(),
		Carried: episodeProbes(req.Probes), Edits: map[string]admit.Edits{}, Renewal: true,
		Seed: drawSeed(req.Seed), Timeout: req.Timeout, Rate: req.Rate, Budget: req.Budget,
	}
	if !old.foreign {
		// What a file asks for is not what the operator allowed.
		setup.Allow, setup.Readable = old.Allow, old.Readable
	}
	for _, t := range old.Tools {
		if add, remove := t.ManualMasks(); len(add)+len(remove) > 0 {
			setup.Edits[t.Name] = admit.Edits{Add: add, Remove: remove}
		}
		setup.Carried = append(setup.Carried, suppliedProbes(t)...)
	}
	if req.Learned {
		if err := a.addLearnedProbes(&setup); err != nil {
			return nil, err
		}
	}
	if err := setAdmissionEndpoint(&setup, candidates[0]); err != nil {
		return nil, err
	}
	if old.Watch != nil && setup.Watch != nil {
		setup.Watch.Answers.Recorded, setup.Watch.State = old.Watch.Answers.Recorded, old.Watch.State
	}
	return a.start(admitSession(setup),
		admitSettings{Setup: setup, Note: fmt.Sprintf("approved in place of version %d", old.version)})
}

// suppliedProbes returns the probes of a tool that the operator supplied.
func suppliedProbes(t *reference.Tool) []bank.Probe {
	var probes []bank.Probe
	for _, p := range t.Probes {
		for focus := len(p.Calls) - 1; p.Supplied && focus >= 0; focus-- {
			if p.Calls[focus].Tool == t.Name {
				probes = append(probes, bank.Probe{Calls: p.Calls, Focus: focus})
				break
			}
		}
	}
	return probes
}
