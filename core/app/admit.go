package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/answers"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// AdmitRequest asks to record an MCP server as trusted.
type AdmitRequest struct {
	// Name is what the reference is stored under, as its next version.
	Name string
	// Endpoint is a spelling, or the name of an entry of Config or of a
	// discovered config. Headers are "Name: value" lines for a remote one.
	Endpoint, Config string
	Headers          []string
	// Sandbox confines the server, which may then also read Readable.
	Sandbox  bool
	Readable []string
	// WorkspaceFrom is a folder to copy into the workspace, in place of the built-in files.
	WorkspaceFrom string
	// Tools limits the tools that are probed. Allow names those that may be
	// called outside a sandbox although they are not marked read-only.
	Tools, Allow []string
	// CardsOnly calls no tool. DryRun only plans the calls, and stores no reference.
	CardsOnly, DryRun bool
	// Bank is the most probes that a tool gets; zero means the default.
	Bank int
	// ProbesFile and Probes add the caller's own probes. Each of Probes is an
	// episode that tests its last call.
	ProbesFile string
	Probes     [][]core.Call
	// AnswersFile names a HAR file, whose responses the stand-in network gives.
	AnswersFile string
	// Time bounds the whole admission, which then keeps what it has. Zero means DefaultAdmissionTime.
	Time time.Duration
	// Learned adds the calls that guards of the same name have kept.
	Learned bool
	Seed    *uint64
	Limits
}

// DefaultAdmissionTime is how long an admission may take, unless its request says otherwise.
const DefaultAdmissionTime = admit.DefaultTime

// ErrCredentialed means that probing would use a real account, and that the
// request must name its Tools or be CardsOnly.
var ErrCredentialed = errors.New("probing it would spend a real account's quota and record private data")

// maxBank bounds the probes of one tool, and maxNameLength a reference's name.
const (
	maxBank       = 100_000
	maxNameLength = 200
)

// admitSettings is what a session of admission stores.
type admitSettings struct {
	admit.Setup
	// Note says why the version that it makes exists.
	Note string `json:"note,omitempty"`
	// Then is the verification that follows it, in a diff or a demo.
	Then *followingVerification `json:"then,omitempty"`
	// Credentials are those that a review follows.
	Credentials []endpoint.Credential `json:"credentials,omitempty"`
}

// Admit starts an admission. Its first step lists the server's tools and plans
// the calls without making any.
func (a *App) Admit(_ context.Context, req AdmitRequest) (*Live, error) {
	s, settings, err := a.planAdmission(req)
	if err != nil {
		return nil, err
	}
	return a.start(s, settings)
}

// planAdmission checks a request, and reads the files that it names.
func (a *App) planAdmission(req AdmitRequest) (core.Session, admitSettings, error) {
	if err := req.check(); err != nil {
		return core.Session{}, admitSettings{}, err
	}
	e, err := req.findEndpoint()
	if err != nil {
		return core.Session{}, admitSettings{}, err
	}
	if req.Sandbox && e.Source != "" {
		return a.planOnCopy(e, req)
	}
	return a.planAdmissionOf(e, req)
}

// planAdmissionOf is planAdmission for a checked request whose endpoint is already found.
func (a *App) planAdmissionOf(e endpoint.Endpoint, req AdmitRequest) (_ core.Session, _ admitSettings, err error) {
	setup := admit.Setup{
		Name: req.Name, Sandbox: req.Sandbox, Only: req.Tools, Allow: req.Allow, CardsOnly: req.CardsOnly,
		DryRun: req.DryRun,
		Bank:   req.Bank, Seed: drawSeed(req.Seed), Timeout: req.Timeout, Rate: req.Rate, Budget: req.Budget,
		Time: req.Time, OwnFiles: req.WorkspaceFrom != "",
	}
	if err := errors.Join(req.readFiles(&setup, e), setAdmissionEndpoint(&setup, e)); err != nil {
		return core.Session{}, admitSettings{}, err
	}
	if req.AnswersFile != "" && setup.Watch != nil {
		if setup.Watch.Answers, err = readAnswersFile(req.AnswersFile); err != nil {
			return core.Session{}, admitSettings{}, err
		}
	}
	if req.Learned {
		err = a.addLearnedProbes(&setup)
	}
	return admitSession(setup), admitSettings{Setup: setup}, err
}

func admitSession(setup admit.Setup) core.Session {
	return core.Session{Kind: core.KindAdmit, Subject: setup.Name, Endpoints: []string{setup.Endpoint.String()}}
}

// check returns an error if a setting is out of range or conflicts with another.
func (r AdmitRequest) check() error {
	switch {
	case strings.TrimSpace(r.Name) == "" || len(r.Name) > maxNameLength || core.Visible(r.Name) != r.Name:
		return core.WithRemedy(fmt.Errorf("%.40q cannot name a reference", r.Name),
			fmt.Sprintf("choose a printable name of up to %d bytes", maxNameLength))
	case r.Bank < 0 || r.Bank > maxBank:
		return core.WithRemedy(fmt.Errorf("a bank of %d probes is out of range", r.Bank),
			fmt.Sprintf("give %s a number from 1 to %d", remedy.Bank, maxBank))
	case r.CardsOnly && (len(r.Tools)+len(r.Allow) > 0 || r.ProbesFile != ""):
		return core.WithRemedy(fmt.Errorf("%s calls no tool, so it cannot go with %s, %s or %s", remedy.CardsOnly,
			remedy.Tool, remedy.Allow, remedy.Probes), "drop one or the other")
	case r.Time < 0:
		return core.WithRemedy(fmt.Errorf("a time limit of %v is negative", r.Time),
			"give one such as "+remedy.Time.With("10m"))
	case r.AnswersFile != "" && !r.Sandbox:
		return core.WithRemedy(fmt.Errorf("%s is for the stand-in network, which only the sandbox has",
			remedy.Answers), fmt.Sprintf("add %s", remedy.Sandbox))
	case len(r.Readable) > 0 && !r.Sandbox:
		return core.WithRemedy(fmt.Errorf("%s means nothing without a sandbox", remedy.SandboxRead),
			fmt.Sprintf("add %s", remedy.Sandbox))
	}
	return r.Limits.check()
}

// findEndpoint returns the MCP server that the request names, with the request's headers.
func (r AdmitRequest) findEndpoint() (endpoint.Endpoint, error) {
	e, err := findServer(r.Endpoint, r.Config)
	if err != nil {
		return e, err
	}
	all, err := endpoint.WithHeaders([]endpoint.Endpoint{e}, r.Headers)
	switch {
	case err != nil:
		return e, err
	case e.Transport == "":
		return e, core.WithRemedy(fmt.Errorf("the entry %s runs a guard and names no server", e),
			"spell out the server behind it")
	}
	return all[0], nil
}

// setAdmissionEndpoint sets the server to admit, with its workspace and the effects to record. It fails if
// the server has a credential and no tool is named, or if it needs a sandbox and there is none.
func setAdmissionEndpoint(setup *admit.Setup, e endpoint.Endpoint) error {
	resolved, err := e.Resolve()
	if err != nil {
		return err
	}
	hasWorkspace := target.HasWorkspace(e, setup.Sandbox)
	setup.Endpoint = withAbsolutePaths(e, hasWorkspace).Stored()
	setup.Credentialed = !setup.Sandbox && oauth.Credentialed(resolved)
	switch {
	case !hasWorkspace:
		setup.Files = nil
	case setup.Files == nil:
		setup.Files = workspace.DefaultSeed()
	}
	if hasWorkspace {
		setup.Watch = target.NewWatch(setup.Sandbox, setup.Seed)
	}
	if setup.Credentialed && len(setup.Only)+len(setup.Allow) == 0 && !setup.CardsOnly && !setup.DryRun {
		return core.WithRemedy(fmt.Errorf("%s carries a credential: %w", e, ErrCredentialed),
			fmt.Sprintf("name the tools to probe with %s (%s lists them), or pin the cards alone with %s", remedy.Tool,
				remedy.DryRun, remedy.CardsOnly))
	}
	if setup.Sandbox && e.Transport == endpoint.Stdio {
		return sandbox.Available()
	}
	return nil
}

// readFiles puts the request's readable paths, workspace files and probes into setup.
func (r AdmitRequest) readFiles(setup *admit.Setup, e endpoint.Endpoint) (err error) {
	for _, path := range r.Readable {
		if _, err := os.Stat(path); err != nil {
			return core.WithRemedy(fmt.Errorf("%s: %w", remedy.SandboxRead, err), "give a file or folder that exists")
		}
	}
	if setup.Readable, err = absolutePaths(r.Readable); err != nil {
		return err
	}
	if r.WorkspaceFrom != "" {
		if !target.HasWorkspace(e, r.Sandbox) {
			return core.WithRemedy(fmt.Errorf("%s has no workspace to fill from %s", e, r.WorkspaceFrom),
				fmt.Sprintf("put {workspace} in its command, or add %s", remedy.Sandbox))
		}
		if setup.Files, err = workspace.SeedFrom(r.WorkspaceFrom); err != nil {
			return err
		}
		if len(setup.Files) == 0 {
			return core.WithRemedy(fmt.Errorf("the folder %s is empty", r.WorkspaceFrom),
				"put in it some files that the server works on")
		}
	}
	if r.ProbesFile != "" {
		if setup.Probes, err = readProbesFile(r.ProbesFile); err != nil {
			return err
		}
	}
	setup.Probes = append(setup.Probes, episodeProbes(r.Probes)...)
	return nil
}

func readProbesFile(path string) ([]bank.Probe, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("read probes: %w", err),
			fmt.Sprintf("check the path given to %s", remedy.Probes))
	}
	defer f.Close()
	probes, err := bank.ReadProbes(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return probes, nil
}

func readAnswersFile(path string) (answers.Set, error) {
	f, err := os.Open(path)
	if err != nil {
		return answers.Set{}, core.WithRemedy(fmt.Errorf("read answers: %w", err),
			fmt.Sprintf("check the path given to %s", remedy.Answers))
	}
	defer f.Close()
	set, err := answers.ReadHAR(f)
	if err != nil {
		return set, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

// episodeProbes turns each sequence of calls into a probe that tests its last call.
func episodeProbes(episodes [][]core.Call) []bank.Probe {
	var probes []bank.Probe
	for _, calls := range episodes {
		if len(calls) > 0 {
			probes = append(probes, bank.Probe{Calls: calls, Focus: len(calls) - 1})
		}
	}
	return probes
}
