package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/lockfile"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/remedy"
)

// A survey's probes come from a fixed seed, so that it finds the same hosts and programs each time. They are never used
// to compare replies.
const (
	surveySeed = 1
	surveyBank = 24
)

// survey finds what a lock file lists of a server. Locking and scanning do it alike, so that they agree.
type survey struct {
	readable []string
	timeout  time.Duration
	progress func(core.Snapshot)
}

// surveyed is what a survey found, and the calls by which it did.
type surveyed struct {
	lockfile.Server
	tools []core.AdmittedTool
	calls int
}

// exercised reports whether any tool was.
func (s surveyed) exercised() bool {
	return slices.ContainsFunc(s.tools, func(t core.AdmittedTool) bool { return t.Exercised })
}

// server surveys a config entry, in which {workspace} stands for its folders, and whose launch is spelled l.
func (v survey) server(ctx context.Context, entry endpoint.Endpoint, l lockfile.Launch) (s surveyed, err error) {
	s.Launch = l
	setup, err := v.plan(entry)
	if err != nil {
		return s, err
	}
	// The lists are read before any probe, since a search adds files and answers of its own.
	server := serverToList(setup, v.timeout)
	cards, err := server.Cards(ctx)
	if err == nil {
		cards.Offers = server.SteadyOffers(ctx, cards.Info)
	}
	if err := errors.Join(err, server.Close()); err != nil {
		return s, err
	}
	if err := listOffers(&s.Server, cards, setup.Sandbox); err != nil {
		return s, err
	}
	ref := &reference.Reference{Cards: cards}
	if len(cards.Tools) > 0 {
		if ref, s.calls, err = v.admit(ctx, setup); err != nil {
			return s, err
		}
	}
	listReference(&s.Server, ref)
	for _, t := range ref.Tools {
		s.tools = append(s.tools, t.Describe())
	}
	if _, named := launch.ReleaseOf(setup.Endpoint.Command); named && len(cards.Packages) > 0 {
		s.Package, s.Version = cards.Packages[0].Name, cards.Packages[0].Version
	}
	s.Server, err = s.AsRead()
	return s, err
}

// serverToList returns the server of a planned admission, to read its lists before the admission runs.
func serverToList(setup admit.Setup, timeout time.Duration) *target.Target {
	return target.New(setup.Endpoint, target.Options{
		Sandbox: setup.Sandbox, Readable: setup.Readable, Seed: setup.Files, Watch: setup.Watch, Timeout: timeout,
	})
}

// plan returns the admission of a survey: in the sandbox, or for a remote server of its cards alone.
func (v survey) plan(e endpoint.Endpoint) (setup admit.Setup, err error) {
	if e.Transport == "" {
		return setup, core.WithRemedy(errors.New("the entry runs a guard and names no server"),
			"spell out the server behind it")
	}
	setup = admit.Setup{Name: e.Name, Bank: surveyBank, Seed: surveySeed, Timeout: v.timeout}
	if setup.Sandbox = e.Transport == endpoint.Stdio; !setup.Sandbox {
		setup.CardsOnly = true
	} else if e, err = forSandbox(e); err != nil {
		return setup, err
	}
	if setup.Readable, err = absolutePaths(v.readable); err != nil {
		return setup, err
	}
	return setup, setAdmissionEndpoint(&setup, e)
}

// admit runs an admission that is not stored, and counts its calls.
func (v survey) admit(ctx context.Context, setup admit.Setup) (*reference.Reference, int, error) {
	run := admit.Resume(setup, nil, nil)
	defer run.Close()
	for !run.Done() {
		if _, err := run.Step(ctx, core.Running); err != nil {
			return nil, 0, err
		}
		snap := run.Snapshot()
		snap.Session = admitSession(setup)
		v.progress(snap)
	}
	ref, err := run.Reference()
	return ref, run.Snapshot().Calls, err
}

// forSandbox returns a local server with made-up secrets, in a form that runs nothing of its own outside the sandbox.
func forSandbox(e endpoint.Endpoint) (endpoint.Endpoint, error) {
	e, err := e.WithMadeUpSecrets()
	if err == nil {
		e.Command, e.Env, err = launch.WithOwnManager(e.Command, e.Env)
	}
	return e, err
}

// launchOf returns how a lock file spells an entry's launch. scratch is the entry with {workspace} for its folders.
func launchOf(entry, scratch endpoint.Endpoint) lockfile.Launch {
	e, written := scratch.Portable(), entry.Portable().Command
	l := lockfile.Launch{
		Command: e.Command, Env: e.Env, Dir: e.Dir, URL: e.URL, Headers: e.Headers,
		PassEnv: slices.Sorted(slices.Values(e.PassEnv)), EnvFile: e.EnvFile,
	}
	portable := func(word string) string {
		if word == "" {
			return ""
		}
		entry.Command = []string{word}
		return entry.Portable().Command[0]
	}
	l.Path = portable(cmp.Or(entry.Env["PATH"], entry.GuardEnv["PATH"])) // Portable leaves it out of the variables
	l.Guard = portable(entry.DoubtfulGuard())
	if oauth, err := json.Marshal(e.OAuth); err == nil && string(oauth) != "{}" {
		l.OAuth = oauth
	}
	if command, _, err := launch.WithOwnManager(e.Command, nil); err == nil {
		l.Command = command
	}
	for i, word := range e.Command {
		if word != written[i] {
			l.Folders = append(l.Folders, written[i])
		} else if word != l.Command[i] {
			l.Runner = append(l.Runner, word)
		}
	}
	return l
}

// listOffers lists the prompts and the resources that are not live data.
func listOffers(s *lockfile.Server, cards target.Cards, confined bool) error {
	for _, list := range []struct {
		kind    core.ListedKind
		entries *[]lockfile.JSON
	}{{core.ListedPrompt, &s.Prompts}, {core.ListedTemplate, &s.Templates}, {core.ListedResource, &s.Resources}} {
		if why := cards.Offers[list.kind].Failure; why != "" && list.kind != core.ListedResource {
			return core.WithRemedy(fmt.Errorf("its %ss could not be listed: %s", list.kind, why),
				fmt.Sprintf("`%s` shows what it does", remedy.Admit.With(remedy.Sandbox)))
		}
		for _, entry := range cards.Offers.Fixed(list.kind, confined) {
			*list.entries = append(*list.entries, lockfile.JSON(entry))
		}
	}
	return nil
}

// listReference lists what an admission found, without the noise of its cards.
func listReference(s *lockfile.Server, ref *reference.Reference) {
	steadyCards := func(cards []mcp.Tool) (all []lockfile.JSON) {
		for _, card := range cards {
			all = append(all, ref.CardNoise[card.Name].Steady(card.Raw))
		}
		return all
	}
	steadyText := func(text string) string { return mcp.Text(ref.CardNoise[""].Steady(mcp.Quote(text))) }
	info := ref.Cards.Info
	s.CallsItself, s.Instructions = strings.TrimSpace(info.Name+" "+info.Version), steadyText(info.Instructions)
	s.Tools, s.AgentTools = steadyCards(ref.Cards.Tools), steadyCards(ref.Hosted)
	for _, text := range ref.HostedInstructions {
		s.AgentInstructions = append(s.AgentInstructions, steadyText(text))
	}
	if len(info.Capabilities) > 0 {
		s.Capabilities = canon.SortedCard(info.Capabilities)
	}
	hosts, programs := ref.Footprint()
	s.Hosts, s.Programs = map[string]lockfile.Host{}, programs
	for host, headers := range hosts {
		s.Hosts[host] = lockfile.Host{Headers: headers}
	}
}
