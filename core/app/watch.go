package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

// WatchRequest asks for references and audit plans to be checked again and again.
type WatchRequest struct {
	// Targets are spelled REFERENCE, REFERENCE=ENDPOINT or PLAN=ENDPOINT. With
	// none, every reference that was admitted into this store is watched.
	Targets []string
	// Check holds the options of each verification; its headers, control and
	// seed serve audits too. It names no reference, no endpoint and no limits.
	Check VerifyRequest
	// ModelLimits bound each check, and Sequential lets each audit stop early.
	ModelLimits
	Sequential bool
	// Caution and Progress are as in a ScanRequest.
	Caution  func(string)
	Progress func(core.Snapshot)
	// Checked, if it is not nil, is called once a check is in the history.
	Checked func(Check)
	// Changed, if it is not nil, is told of each change of verdict, but not of an
	// audit that abstains by chance. When it fails, it is told again after the next check.
	Changed func(ctx context.Context, c Check) error
}

// Round is one check of everything that is watched.
type Round struct {
	Verdict core.Verdict
	Checks  []Check
}

// watchedTarget is one target of a watch.
type watchedTarget struct {
	// name is the target with its secrets hidden, under which its history is kept.
	name  string
	check func(context.Context) (watchOutcome, error)
}

// watchOutcome is the result of one check.
type watchOutcome struct {
	Outcome
	// byChance marks an abstention that an honest endpoint gets now and then.
	byChance bool
}

// Watch checks each target once, and adds the results to their histories. The
// targets are looked up afresh, so each round sees what was approved since.
// The evidence against an LLM endpoint is stored, and adds up from call to call.
func (a *App) Watch(ctx context.Context, req WatchRequest) (Round, error) {
	req.Check.Limits = req.Limits
	if err := cmp.Or(req.Check.check(), req.check()); err != nil {
		return Round{}, err
	}
	targets, err := a.watchTargets(req)
	if err != nil {
		return Round{}, err
	}
	var round Round
	var verdicts []core.Verdict
	for _, target := range targets {
		outcome, err := target.check(ctx)
		if err != nil {
			return round, err
		}
		check, err := a.recordCheck(target.name, outcome.Outcome)
		if err != nil {
			return round, err
		}
		if req.Checked != nil {
			req.Checked(check)
		}
		if req.Changed != nil {
			if err := a.reportChange(ctx, check, outcome.byChance, req.Changed); err != nil {
				return round, err
			}
		}
		round.Checks, verdicts = append(round.Checks, check), append(verdicts, check.Verdict)
	}
	round.Verdict = worstVerdict(verdicts)
	return round, nil
}

// watchTargets resolves the targets of a watch. With none named, it takes every reference that was not imported.
func (a *App) watchTargets(req WatchRequest) ([]watchedTarget, error) {
	spellings := req.Targets
	if len(spellings) == 0 {
		versions, err := a.store.Artifacts(core.ArtifactReference)
		if err != nil {
			return nil, err
		}
		for _, meta := range latestVersions(versions) {
			if !meta.Imported {
				spellings = append(spellings, meta.Name)
			}
		}
	}
	if len(spellings) == 0 {
		return nil, core.WithRemedy(errors.New("there is nothing to watch"),
			"admit a server first, or name a REFERENCE=ENDPOINT or a PLAN=ENDPOINT")
	}
	if (req.Check.Control != "" || len(req.Check.Headers) > 0) && len(spellings) > 1 {
		return nil, core.WithRemedy(fmt.Errorf("%s and %s belong to one target, and there are %d", remedy.Control,
			remedy.Header, len(spellings)), "run a watch for each")
	}
	targets := make([]watchedTarget, len(spellings))
	for i, spelling := range spellings {
		var err error
		if targets[i], err = a.watchTarget(spelling, req); err != nil {
			return nil, err
		}
	}
	return targets, nil
}

// watchTarget resolves REFERENCE, REFERENCE=ENDPOINT or PLAN=ENDPOINT to a target with the function that checks it.
func (a *App) watchTarget(spelling string, req WatchRequest) (watchedTarget, error) {
	if e, err := endpoint.Parse(spelling); err == nil {
		return watchedTarget{}, core.WithRemedy(fmt.Errorf("nothing says what %s is to be checked against", e),
			"write REFERENCE=ENDPOINT or PLAN=ENDPOINT")
	}
	subject, suspect := spelling, ""
	if _, err := a.store.Artifact(core.ArtifactReference, spelling); err != nil {
		subject, suspect, _ = strings.Cut(spelling, "=")
	}
	target := watchedTarget{name: subject}
	if suspect != "" {
		e, err := endpoint.Find(suspect, req.Check.Config)
		if err != nil {
			return target, err
		}
		if target.name += "=" + e.String(); e.IsLLM() {
			return a.watchPlan(target, subject, suspect, e, req)
		}
	}
	if _, err := a.store.Artifact(core.ArtifactPlan, subject); err == nil {
		return target, core.WithRemedy(fmt.Errorf("the plan %s needs an LLM endpoint to audit", subject),
			"write "+subject+"=VENDOR:MODEL[@URL]")
	}
	ref, err := a.loadReference(subject, storeOrFile)
	if err != nil {
		return target, err
	}
	verify := req.Check
	verify.Reference = subject
	if suspect != "" {
		verify.Endpoints = []string{suspect}
	} else if ref.foreign {
		return target, core.WithRemedy(
			fmt.Errorf("the reference %s came from a file, so the endpoint that it names is not started", subject),
			"write "+subject+"=ENDPOINT")
	}
	target.check = func(ctx context.Context) (watchOutcome, error) {
		o, err := runCheck(ctx, req.Caution, req.Progress, func() (*Live, error) {
			if suspect == "" {
				if err := checkLaunchUnchanged(ref.Endpoint); err != nil {
					return nil, err
				}
			}
			return a.Verify(ctx, verify)
		})
		return watchOutcome{Outcome: o}, err
	}
	return target, nil
}

// checkLaunchUnchanged fails if the config entry that an endpoint came from now launches something else. An entry that
// is gone passes.
func checkLaunchUnchanged(admitted endpoint.Endpoint) error {
	if admitted.Source == "" {
		return nil
	}
	config, _ := endpoint.ReadConfig(admitted.Source) // an entry that is gone has not changed
	for _, e := range config.Endpoints {
		if e.Name == admitted.Name && e.Project == admitted.Project &&
			!e.Guarding(admitted).InWorkspaceOf(admitted).SameLaunch(admitted) {
			return core.WithRemedy(fmt.Errorf("%w, to %s", ErrLaunchChanged, e.Spelling()),
				fmt.Sprintf("look into it with `%s`", remedy.Scan))
		}
	}
	return nil
}

// watchPlan sets the target's check to an audit of suspect under the stored plan.
func (a *App) watchPlan(
	target watchedTarget, plan, suspect string, e endpoint.Endpoint, req WatchRequest,
) (watchedTarget, error) {
	meta, err := a.findPlan(plan)
	if err != nil {
		return target, err
	}
	target.check = planWatch{App: a, req: req, plan: meta, endpoint: e, suspect: Suspect{
		Endpoint: suspect, Headers: req.Check.Headers, Control: req.Check.Control,
		Sequential: req.Sequential, Seed: req.Check.Seed, ModelLimits: req.ModelLimits,
	}}.check
	return target, nil
}
