package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/remedy"
)

// DiffRequest asks what changed between two MCP servers.
type DiffRequest struct {
	// Old says how to admit the trusted one. Its reference is kept under
	// Old.Name if that is given, and otherwise only with the sessions.
	Old AdmitRequest
	// New spells the other, and how to judge it. Its Reference is not used, and
	// what is set for Old holds for it too: config, headers, sandbox, tools,
	// seed and limits.
	New VerifyRequest
}

// followingVerification is the verification that follows an admission.
type followingVerification struct {
	// Request holds no endpoints and no headers, since they may hold secrets.
	Request    VerifyRequest       `json:"request"`
	Candidates []endpoint.Endpoint `json:"suspects"`
	Control    *endpoint.Endpoint  `json:"control,omitempty"`
	// Unlisted keeps the reference out of the user's list.
	Unlisted bool `json:"unlisted,omitempty"`
}

// Diff starts the admission of the old server. Once that is done, [Live.Next]
// gives the verification of the new one. Call it until it gives nil: where the search of a tool ended at an early
// witness that the verification does not confirm, both are done again with whole searches.
func (a *App) Diff(_ context.Context, req DiffRequest) (*Live, error) {
	old, then := req.Old, followingVerification{Request: req.New, Unlisted: req.Old.Name == ""}
	if len(req.New.Endpoints) == 0 || old.DryRun {
		return nil, errors.New("a diff needs a new endpoint, and cannot be a dry run")
	}
	if then.Unlisted {
		old.Name = "old"
	}
	s, settings, err := a.planAdmission(old)
	if err != nil {
		return nil, err
	}

	// Whatever is wrong with the new side is said before the old one is probed.
	r := &then.Request
	r.Config, r.Sandbox, r.Tools, r.Allow = old.Config, old.Sandbox, old.Tools, old.Allow
	r.Seed, r.Limits = old.Seed, old.Limits
	r.AcceptChanged = true // it was named for that very reason
	ref := loadedReference{Reference: &reference.Reference{
		Endpoint: settings.Endpoint, Sandbox: old.Sandbox, Credentialed: settings.Credentialed,
		CardsOnly: old.CardsOnly,
	}}
	if then.Candidates, then.Control, err = r.findEndpoints(ref); err != nil {
		return nil, err
	}
	if err := then.shareFolders(old, ref); err != nil {
		return nil, err
	}
	if err := then.prepareEndpoints(settings.Endpoint, old.Headers); err != nil {
		return nil, err
	}
	check, err := a.planCandidates(ref, *r, then.Candidates, then.Control)
	if err != nil {
		return nil, err
	}
	settings.Then, settings.Suspect = &then, earlySuspect(settings.Setup, check, !then.Unlisted)
	return a.start(s, settings)
}

// shareFolders gives the candidates the copy that stands for the old entry's folders. One that names other folders
// is an error, since the copy would hide that difference.
func (q *followingVerification) shareFolders(old AdmitRequest, ref loadedReference) error {
	entry, err := old.findEndpoint()
	if err != nil || !old.Sandbox || entry.Source == "" {
		return err
	}
	_, folders := inScratchUnlessReadable(entry, old.Readable)
	if len(folders) == 0 {
		return nil
	}
	written, _, err := q.Request.findWrittenEndpoints(ref)
	for i, e := range written {
		if _, own := e.InScratchWorkspace(); len(own) > 0 && !slices.Equal(own, folders) {
			return core.WithRemedy(fmt.Errorf("%s names the folder %s and %s names %s, but both would get one copy",
				entry, strings.Join(folders, ", "), e, strings.Join(own, ", ")),
				fmt.Sprintf("name the same folder in both, or let each read its own with %s", remedy.SandboxRead))
		}
		q.Candidates[i] = e.InWorkspaceOf(ref.Endpoint)
	}
	return err
}

// prepareEndpoints gives the candidates and the control the old side's headers, checks that
// they can be reached, and takes their secrets out.
func (q *followingVerification) prepareEndpoints(old endpoint.Endpoint, headers []string) error {
	all := append([]endpoint.Endpoint{old}, q.Candidates...)
	if q.Control != nil {
		all = append(all, *q.Control)
	}
	all, err := endpoint.WithHeaders(all, headers)
	if err != nil {
		return err
	}
	for i, e := range all[1:] {
		if _, err := e.Resolve(); err != nil {
			return err
		}
		if i < len(q.Candidates) {
			q.Candidates[i] = e.Stored()
		} else {
			*q.Control = e.Stored()
		}
	}
	q.Request.Endpoints, q.Request.Headers, q.Request.Control = nil, nil, ""
	return nil
}

// startFollowingVerification verifies against the reference that an admission has just made.
func (a *App) startFollowingVerification(
	admission core.Session, ref *reference.Reference, then followingVerification,
) (*Live, error) {
	body, err := ref.Encode()
	if err != nil {
		return nil, err
	}
	digest, err := a.store.PutBody(body)
	if err != nil {
		return nil, fmt.Errorf("store the reference: %w", err)
	}
	name := ref.Name
	if then.Unlisted {
		name = ref.Endpoint.String()
	}
	if budget := then.Request.Budget; budget > 0 {
		then.Request.Budget = max(1, budget-admission.Calls)
	}
	setup, err := a.planCandidates(loadedReference{Reference: ref, name: name, digest: digest}, then.Request,
		then.Candidates, then.Control)
	if err != nil {
		return nil, err
	}
	return a.startVerification(core.Session{Demo: admission.Demo}, ref, setup)
}
