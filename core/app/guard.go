package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/activity"
	"touchstone/core/internal/guard"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// defaultGuardInterval is how long a guard's check stands.
const defaultGuardInterval = 15 * time.Minute

// GuardRequest asks for an MCP server that forwards only to what it has verified.
type GuardRequest struct {
	// Reference, Endpoints, Config, Headers, Readable and AcceptChanged are as
	// in a VerifyRequest. The endpoints are tried in order.
	Reference     string
	Endpoints     []string
	Config        string
	Headers       []string
	Readable      []string
	AcceptChanged bool
	// Installed, in place of Endpoints, names the entry of Config that an install has put this guard into. Given is
	// that entry's own command, as its client passed it on.
	Installed string
	Given     []string
	// Workspace is the real folder that a served command gets for {workspace}.
	// Without it, it gets a scratch folder that ends with the guard.
	Workspace string
	// A tool is checked again after Every, by default 15 minutes, and after
	// EveryCalls calls of it unless that is zero.
	Every      time.Duration
	EveryCalls int
	// OnDemand checks a tool only when a call needs it, and never in the background.
	OnDemand bool
	// Tools switches tools off, beside the lists of the endpoints' config entries. Its Include replaces theirs.
	Tools endpoint.ToolFilter
	// RefuseSkipped refuses the tools that cannot be probed. Otherwise they are
	// forwarded while their cards are as admitted and no other tool is refused.
	RefuseSkipped bool
	// Skip names tools that are never probed, and OnCopy tools that are probed
	// only on a fresh copy of the server. "*" names all.
	Skip, OnCopy []string
	// Confine runs the serving process in the sandbox, where it reaches only the hosts that its reference called, and
	// AllowHosts. Each of those is "HOST", for HTTPS and HTTP, or "HOST:PORT".
	Confine    bool
	AllowHosts []string
	// Learn keeps the arguments of forwarded calls; see App.Learned.
	Learn bool
	// Scoring without a resolution sends a tool's whole bank.
	Scoring core.Scoring
	Seed    *uint64
	// Limits apply to each check, and not to the agent's calls.
	Limits
	// Log, if set, gets a line for each check, and the servers' stderr.
	Log io.Writer
}

// Guard serves an agent over in and out until in or ctx ends. Each check is a
// stored verification.
func (a *App) Guard(ctx context.Context, req GuardRequest, in io.Reader, out io.Writer) error {
	ref, endpoints, err := a.resolveGuardRequest(&req)
	if err != nil {
		return err
	}
	confined, err := confinementOf(req, ref, endpoints)
	if err != nil {
		return err
	}
	log := guard.Logger(req.Log)
	if req.Workspace == "" && slices.ContainsFunc(endpoints, namesWorkspace) {
		seed := ref.Seed
		if seed == nil {
			seed = workspace.DefaultSeed()
		}
		scratch, err := workspace.NewWorkspace(seed)
		if err != nil {
			return err
		}
		defer scratch.Close()
		req.Workspace = scratch.Path()
		log("{workspace} is a scratch folder, which is deleted when the guard ends; name a real one with " +
			remedy.Workspace.With("DIR"))
	}
	record := activity.NewRecorder(a.store, ref.name, log)
	defer record.Flush()
	trust := a.guardTrust(ref, req)
	if req.Confine {
		concealConfigs(req, endpoints)
		trust.Confinement = guard.NewConfinement(confined.hosts, log, record)
	}
	if req.Learn {
		trust.Learned = guard.NewLearner(a.store, ref.name, log)
		defer trust.Learned.Flush()
	}
	cfg := guard.Config{
		Reference: ref.name, Every: cmp.Or(req.Every, defaultGuardInterval), EveryCalls: req.EveryCalls,
		RefuseSkipped: req.RefuseSkipped, Log: log, Activity: record, Background: !req.OnDemand,
		Confinement: trust.Confinement,
	}
	for _, e := range endpoints {
		server, err := guard.NewServer(e, trust)
		if err != nil {
			return err
		}
		cfg.Servers = append(cfg.Servers, server)
	}
	policy := "forwarded while their cards are as admitted and no other tool is refused"
	if req.RefuseSkipped {
		policy = "refused"
	}
	log(fmt.Sprintf("%s (%s); a check stands for %v; tools that cannot be probed are %s", ref.name, ref.Summary(),
		cfg.Every, policy))
	for _, warning := range append(confined.notes, privateDataWarnings(ref.Reference, endpoints)...) {
		log(warning)
	}
	return guard.Serve(ctx, cfg, in, out)
}

func namesWorkspace(e endpoint.Endpoint) bool { return target.HasWorkspace(e, false) }

// resolveGuardRequest checks a request, makes its paths absolute, and finds what it names.
func (a *App) resolveGuardRequest(req *GuardRequest) (ref loadedReference, endpoints []endpoint.Endpoint, err error) {
	if req.Every < 0 || req.EveryCalls < 0 {
		return ref, nil, core.WithRemedy(errors.New("the interval between checks is negative"),
			fmt.Sprintf("give one such as %s or %s", remedy.Every.With("15m"), remedy.EveryCalls.With("100")))
	}
	if err := req.check(); err != nil {
		return ref, nil, err
	}
	if ref, err = a.loadReference(req.Reference, storeOrFile); err != nil {
		return ref, nil, err
	}
	named := slices.DeleteFunc(slices.Concat(req.Skip, req.OnCopy), func(name string) bool { return name == "*" })
	settings := verify.Settings{Reference: ref.name, Scoring: req.Scoring, Tools: named}
	if _, err := verify.NewQuestion(ref.Reference, settings); err != nil {
		return ref, nil, err
	}
	if endpoints, err = req.findServed(ref); err != nil {
		return ref, nil, err
	}
	for i := range endpoints {
		endpoints[i].Tools = endpoints[i].Tools.With(req.Tools)
	}
	if req.Readable, err = absolutePaths(req.Readable); err != nil || req.Workspace == "" {
		return ref, endpoints, err
	}
	if !slices.ContainsFunc(endpoints, namesWorkspace) {
		return ref, nil, core.WithRemedy(fmt.Errorf("%s is given, but no endpoint says {workspace}", remedy.Workspace),
			"leave it out")
	}
	if info, err := os.Stat(req.Workspace); err != nil || !info.IsDir() {
		return ref, nil, core.WithRemedy(fmt.Errorf("the workspace %s is not a folder", req.Workspace),
			"make it, or name another")
	}
	req.Workspace, err = filepath.Abs(req.Workspace)
	return ref, endpoints, err
}

// findServed finds the endpoints that a guard serves, with the real folders that their config entries name.
func (req GuardRequest) findServed(ref loadedReference) ([]endpoint.Endpoint, error) {
	if req.Installed != "" {
		e, err := endpoint.FindInstalled(req.Installed, req.Config, req.Given)
		return []endpoint.Endpoint{e}, err
	}
	find := VerifyRequest{
		Reference: req.Reference, Endpoints: req.Endpoints, Config: req.Config, Headers: req.Headers,
		AcceptChanged: req.AcceptChanged,
	}
	endpoints, _, err := find.findWrittenEndpoints(ref)
	if err == nil && len(req.Endpoints) == 0 && req.Workspace == "" {
		endpoints[0] = endpoints[0].WithConfiguredFolders()
	}
	return endpoints, err
}

// guardTrust returns what a guard needs to run and store its own checks.
func (a *App) guardTrust(ref loadedReference, req GuardRequest) guard.Trust {
	if !ref.foreign {
		req.Readable = slices.Concat(req.Readable, ref.Readable)
	}
	return guard.Trust{
		Reference: ref.Reference, Store: a.store, Folder: req.Workspace, Skip: req.Skip, OnCopy: req.OnCopy,
		RecordSkipped: req.RefuseSkipped, Stderr: req.Log,
		Options: target.Options{Readable: req.Readable, Timeout: req.Timeout, Limiter: req.limiter()},
		Setup: verifysession.Setup{
			Digest: ref.digest, Foreign: ref.foreign, Readable: req.Readable,
			Limits: verifysession.Limits(req.Limits), SeedChosen: req.Seed != nil,
			Settings: verify.Settings{
				Reference: ref.name, Scoring: req.Scoring, Seed: drawSeed(req.Seed), Budget: req.Budget,
			},
		},
	}
}

// isPartialCheck reports whether a session is a guard's check of one tool that did not refuse, and so says nothing
// about the whole server.
func isPartialCheck(s core.Session) bool { return s.Guard && s.Verdict != core.Refused }

// Learned returns the calls that guards of a reference have kept, with secrets
// hidden and the served folder spelled {workspace}.
func (a *App) Learned(reference string) ([]core.Call, error) {
	return guard.Learned(a.store, reference)
}

// addLearnedProbes adds the learned calls to an admission, which plays those whose
// tools it may call.
func (a *App) addLearnedProbes(setup *admit.Setup) error {
	calls, err := a.Learned(setup.Name)
	if err == nil && len(calls) == 0 {
		err = core.WithRemedy(fmt.Errorf("no guard of %s has kept any calls", setup.Name),
			fmt.Sprintf("run `%s` with %s first", remedy.Guard, remedy.Learn))
	}
	for _, call := range calls {
		setup.Carried = append(setup.Carried, episodeProbes([][]core.Call{{call}})...)
	}
	return err
}

// ForgetLearned deletes the calls that guards have kept. Those that have become probes stay in their reference.
func (a *App) ForgetLearned(reference string) error {
	return guard.ForgetLearned(a.store, reference)
}
