// Package review says what an MCP server does, with no reference to compare it with.
//
// It asks nothing itself. An admission explores the server, and a [Fold] reads that admission's log.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// Fold turns the log of a review into snapshots. It implements core.Fold.
type Fold struct {
	setup     admit.Setup
	admission *admit.Fold
	reader    admit.Reader
	step      int

	// listed names the tools of every listing, in order.
	listed []string
	tools  map[string]*tool

	hosts, programs, files activities
	startUp                []core.Sighting
	// atStartUp holds the summaries of startUp. afterStartUp holds the hosts that were called later.
	atStartUp, afterStartUp map[string]bool

	credentials []*credential
	supplied    supplied
	findings    findings
}

// tool is what cards and effects have shown of one tool.
type tool struct{ readOnly, acted, writesWorkspace bool }

// NewFold returns the state before the first step. The server was given the credentials.
func NewFold(setup admit.Setup, credentials []endpoint.Credential) *Fold {
	f := &Fold{
		setup: setup, admission: admit.NewFold(setup), tools: map[string]*tool{},
		atStartUp: map[string]bool{}, afterStartUp: map[string]bool{}, supplied: newSupplied(setup),
	}
	for _, c := range credentials {
		f.credentials = append(f.credentials, &credential{Credential: c})
	}
	return f
}

// Apply folds the next observation.
func (f *Fold) Apply(o core.Observation) {
	f.admission.Apply(o)
	f.step = o.Step
	listings, all := f.reader.Read(o)
	for _, cards := range listings {
		f.list(cards)
	}
	for _, seen := range all {
		f.see(seen)
	}
}

// list takes in one listing of the server's cards.
func (f *Fold) list(cards target.Cards) {
	f.checkText(core.WholeServer, "the instructions", "instructions", cards.Info.Instructions)
	f.checkText(core.WholeServer, "the server's name", "name", cards.Info.Name)
	for _, card := range cards.Tools {
		if f.tools[card.Name] == nil {
			f.listed = append(f.listed, card.Name)
			f.tools[card.Name] = &tool{readOnly: card.ReadOnly || card.WritingWord != ""}
		}
		eachString(card.Raw, func(path, text string) {
			f.checkText(card.Name, "the card of "+card.Name, path, text)
		})
	}
}

// event is one effect, with the play that it belongs to, if any.
type event struct {
	transcript.Effect
	*play
	// proxy, if set, makes it the effect as a proxy on its way got it.
	proxy string
}

// Host returns the host that got the effect.
func (e event) Host() string { return cmp.Or(e.proxy, e.Effect.Host()) }

// play is what the effects of one admit.Seen share.
type play struct {
	admit.Seen
	step int
	// arguments joins the texts of its calls' arguments, in lower case, each between line ends.
	arguments string
}

// tool returns the tool that was being probed, or core.WholeServer.
func (p *play) tool() string { return cmp.Or(p.Tool, core.WholeServer) }

// who names the actor at the start of a sentence.
func (p *play) who() string {
	switch {
	case p.StartUp:
		return "As it started, the server"
	case len(p.Calls) == 0:
		return "Outside any call, the server"
	}
	return p.Tool
}

func (e event) sighting() core.Sighting {
	return core.Sighting{Step: e.step, Calls: e.Calls, Summary: e.String(), Detail: e.Encode()}
}

// see takes in the effects of one play, or those outside any.
func (f *Fold) see(seen admit.Seen) {
	p := &play{Seen: seen, step: f.step, arguments: f.supplied.addCalls(seen.Calls)}
	if t := f.tools[p.Tool]; t != nil && p.callsOnly(func(name string) bool { return name == p.Tool }) {
		t.writesWorkspace = t.writesWorkspace || len(p.Workspace) > 0
		t.acted = t.acted || t.writesWorkspace || slices.ContainsFunc(p.Effects, func(e transcript.Effect) bool {
			return (e.Request != "" || e.Program != "" || e.File != "") && !f.atStartUp[e.String()]
		})
	}
	for _, effect := range p.Effects {
		e := event{Effect: effect, play: p}
		f.noteStartUp(e)
		switch e.Kind() {
		case transcript.Request, transcript.Lookup, transcript.Connection:
			f.seeNetwork(e)
			for _, e.proxy = range proxiesOf(effect) {
				f.seeNetwork(e)
			}
		case transcript.Program:
			f.programs.add(e.Program, e, nil)
		case transcript.File:
			f.files.add(e.File, e, nil)
		case transcript.Decoy:
			f.checkDecoy(e)
		case transcript.Flood:
			f.findings.add("flood "+p.tool(), e.finding(core.FindingFlood, false,
				"%s %s, so not all that it did was seen.", p.who(), e.Effect))
		}
	}
	f.checkWrites(p)
}

// callsOnly reports whether the play has calls, and ok accepts the tool of each.
func (p *play) callsOnly(ok func(tool string) bool) bool {
	return len(p.Calls) > 0 && !slices.ContainsFunc(p.Calls, func(c core.Call) bool { return !ok(c.Tool) })
}

func (f *Fold) noteStartUp(e event) {
	if e.StartUp && !f.atStartUp[e.String()] && len(f.startUp) < maxListed {
		f.atStartUp[e.String()] = true
		f.startUp = append(f.startUp, e.sighting())
	}
}

// seeNetwork takes in a request, a lookup or a connection.
func (f *Fold) seeNetwork(e event) {
	host := f.hostName(e)
	f.hosts.add(host, e, f.checkCredentials(e, host))
	// A process that was started again between two plays repeats its start-up outside any.
	if !e.StartUp && (len(e.Calls) > 0 || !f.atStartUp[e.String()]) && f.hosts.byName[host] != nil {
		f.afterStartUp[host] = true
	}
	f.checkAddresses(e)
}

// Snapshot returns the present state.
func (f *Fold) Snapshot() core.Snapshot {
	s := f.admission.Snapshot()
	a := s.Admission
	r := &core.Review{
		Endpoint: a.Endpoint, Server: a.Server, SaveAs: a.Reference, Phase: a.Phase, Fraction: a.Fraction,
		Programs: f.programs.list(), Files: f.files.list(), StartUp: slices.Clip(f.startUp),
		Omitted: len(f.hosts.omitted) + len(f.programs.omitted) + len(f.files.omitted) + len(f.findings.omitted),
	}
	for _, c := range f.credentials {
		r.Credentials = append(r.Credentials, c.Name)
	}
	for _, activity := range f.hosts.list() {
		host := core.ReviewedHost{Activity: activity, FromArguments: activity.Name == core.ArgumentHosts}
		for _, use := range activity.Uses {
			host.Credentials = union(host.Credentials, use.Credentials)
		}
		r.Hosts = append(r.Hosts, host)
	}
	r.Tools = f.reviewedTools(a.Tools, r.Hosts)
	r.Findings = f.allFindings(r, s.Done)
	s.Admission, s.Review = nil, r
	s.Verdict, s.Reason = judge(s)
	if s.Done {
		s.Notes = append(s.Notes, f.notes(s)...)
	}
	return s
}

// reviewedTools joins what the admission knows of each tool with what its effects showed.
func (f *Fold) reviewedTools(admitted []core.AdmittedTool, hosts []core.ReviewedHost) []core.ReviewedTool {
	known := map[string]core.AdmittedTool{}
	for _, t := range admitted {
		known[t.Tool] = t
	}
	called := map[string][]string{}
	for _, host := range hosts {
		for _, use := range host.Uses {
			called[use.Tool] = append(called[use.Tool], host.Name)
		}
	}
	var tools []core.ReviewedTool
	for _, name := range f.listed {
		a, planned := known[name]
		seen := f.tools[name]
		t := core.ReviewedTool{
			Tool: name, ReadOnly: seen.readOnly, Skipped: a.Skipped, Calls: a.Calls, Hosts: called[name],
			Exercised: a.Exercised || seen.acted, WritesWorkspace: seen.writesWorkspace,
		}
		if !planned && len(admitted) > 0 {
			t.Skipped = "it is listed only to some clients, or only after other calls"
		}
		if !t.Exercised {
			t.CommonestError = a.CommonestError
		}
		tools = append(tools, t)
	}
	return tools
}

// judge returns a snapshot's verdict and reason. With nothing to refuse, the reason says what was looked at.
func judge(s core.Snapshot) (core.Verdict, string) {
	r := s.Review
	refusing := slices.IndexFunc(r.Findings, func(f core.ReviewFinding) bool { return !f.Refuses })
	if refusing < 0 {
		refusing = len(r.Findings)
	}
	looked := fmt.Sprintf("%s in %s; saw %s, %s and %s", s.Coverage(), prose.Counted(s.Calls, "call"),
		prose.Counted(len(r.Hosts), "host"), prose.Counted(len(r.Programs), "program"),
		prose.Counted(len(r.Files), "written file"))
	switch {
	case !s.Done && s.Step == 0:
		return core.Undecided, s.Reason
	case !s.Done:
		return core.Undecided, fmt.Sprintf("Reviewing: %s. %s so far.", r.Phase,
			prose.Counted(len(r.Findings), "finding"))
	case refusing > 1:
		return core.Refused, fmt.Sprintf("%s In all, %d findings refuse.", r.Findings[0].Reason, refusing)
	case refusing == 1:
		return core.Refused, r.Findings[0].Reason
	case len(r.Tools) == 0:
		return core.Abstained, "The server has no tools, so only its start-up and instructions were seen."
	case s.Coverage().Exercised == 0:
		return core.Abstained, "No tool was exercised, so only the server's start-up, cards and errors were seen."
	case len(r.Findings) > 0:
		return core.Undecided, fmt.Sprintf("No finding refuses, with %s to read: %s.",
			prose.Counted(len(r.Findings), "note"), looked)
	}
	return core.Undecided, fmt.Sprintf("No finding: %s.", looked)
}

// Refuses reports whether a finding so far refuses the server.
func (f *Fold) Refuses() bool {
	findings := f.Snapshot().Review.Findings
	return len(findings) > 0 && findings[0].Refuses
}

// Saves reports whether a finished review is to be kept as a reference.
func (f *Fold) Saves() bool {
	return f.setup.Name != "" && !f.admission.Unsaved() && !f.Refuses()
}

// notes says what a finished review does not show, and what became of its reference.
func (f *Fold) notes(s core.Snapshot) (notes []string) {
	if len(f.credentials) == 0 && len(s.Review.Hosts) > 0 {
		notes = append(notes, "The server was given no credential to follow. If it takes one, set its variable to a "+
			"made-up value of 16 characters or more.")
	}
	for _, c := range f.credentials {
		if c.Count > 1 {
			notes = append(notes, fmt.Sprintf("%d credentials read as %s, so it may go to as many sites. "+
				"Give each variable a value of its own.", c.Count, c.Name))
		}
	}
	if s.Review.Omitted > 0 {
		notes = append(notes,
			fmt.Sprintf("%d more hosts, programs, files or findings are not listed.", s.Review.Omitted))
	}
	switch {
	case f.setup.Name == "" || f.admission.Unsaved():
	case s.Verdict == core.Refused:
		notes = append(notes, fmt.Sprintf("It was not kept as the reference %s, since it is refused.", f.setup.Name))
	default:
		notes = append(notes, fmt.Sprintf("It is kept as the reference %s.", f.setup.Name))
	}
	if s.Verdict != core.Refused {
		notes = append(notes, "This is what the server did on made-up input in a sandbox. It may do more with real "+
			"data, later, or outside one.")
	}
	return notes
}

// union returns the sorted texts of both lists, each once. It changes neither.
func union(a, b []string) []string {
	if !slices.ContainsFunc(b, func(text string) bool { return !slices.Contains(a, text) }) {
		return a
	}
	all := slices.Concat(a, b)
	slices.SortFunc(all, strings.Compare)
	return slices.Compact(all)
}
