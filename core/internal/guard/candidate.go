package guard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/policy"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// Trust is what servers are compared with, and how.
type Trust struct {
	Reference *reference.Reference
	// Store keeps each check as a session, and Setup holds the settings that all checks share.
	Store core.Store
	Setup verifysession.Setup
	// Folder is what a served command works in where it says {workspace}.
	Folder string
	// Skip names tools that are not probed, and OnCopy those that are not
	// probed on the serving connection. "*" names all.
	Skip, OnCopy []string
	// RecordSkipped stores a check even for a tool whose card is as admitted and
	// that cannot be probed, so that its refusal has a session to name.
	RecordSkipped bool
	// Options are those of every probe.
	Options target.Options
	// Learned, if set, is given the calls that are forwarded.
	Learned *Learner
	// Stderr gets the served process's own, with secrets hidden.
	Stderr io.Writer
	// Confinement, if set, puts the served process in the sandbox.
	Confinement *Confinement
}

// candidate is the Server for an endpoint and a reference.
type candidate struct {
	Trust
	name string
	// served names the real folder, and probed the workspace in its place.
	served, probed endpoint.Endpoint
	// scratchOnly means that probed is known to name no real folder beside the workspace.
	scratchOnly  bool
	credentialed bool
	keepsState   bool
	secrets      endpoint.Secrets
	// attached plays on the serving connection.
	attached atomic.Pointer[target.Target]
}

// NewServer returns the Server for an endpoint. It starts nothing.
func NewServer(e endpoint.Endpoint, trust Trust) (Server, error) {
	trust.Options.Late = trust.Reference.Cards.Late
	s := &candidate{Trust: trust, name: e.String(), served: e, probed: e, keepsState: keepsState(trust.Reference)}
	var err error
	switch {
	case target.HasWorkspace(e, false):
		s.served, s.scratchOnly = withFolder(e, trust.Folder), true
	case e.Transport == endpoint.Stdio && target.HasWorkspace(trust.Reference.Endpoint, false):
		if s.probed, s.Folder, err = withWorkspace(e, trust.Reference.Endpoint); err != nil {
			return nil, err
		}
		s.scratchOnly = s.probed.SameLaunch(trust.Reference.Endpoint)
	default:
		s.Folder = ""
	}
	resolved, err := s.served.Resolve()
	if err != nil {
		return nil, err
	}
	s.secrets = resolved.Secrets
	s.credentialed = oauth.Credentialed(resolved)
	needsCopy := func(t *reference.Tool) bool { at, _ := s.probeSite(t); return at == policy.Fresh }
	if s.confined() && slices.ContainsFunc(trust.Reference.Tools, needsCopy) {
		err = sandbox.Available()
	}
	return s, err
}

func (s *candidate) String() string { return s.name }

// Dial connects to the server that will take the agent's calls, and attaches a target so that probes can use the same
// connection.
func (s *candidate) Dial(ctx context.Context, host *mcp.Host) (*mcp.Client, error) {
	if s.Confinement != nil {
		return s.dialConfined(ctx, host)
	}
	config, _, err := target.Live(ctx, s.served.Inheriting())
	if err != nil {
		return nil, err
	}
	config.Host, config.Timeout = host, s.Options.Timeout
	if s.Stderr != nil {
		config.Stderr = &redactingWriter{to: s.Stderr, secrets: s.secrets}
	}
	client, err := mcp.Dial(ctx, config)
	if err != nil {
		return nil, err
	}
	options := s.Options
	options.Folder = s.Folder
	attached, err := target.Attach(ctx, client, s.served, options)
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	s.attached.Store(attached)
	return client, nil
}

// withRemedy returns the text of an error, followed by its remedy.
func withRemedy(err error) string {
	if advice := core.Remedy(err); advice != "" {
		return fmt.Sprintf("%v (%s)", err, advice)
	}
	return err.Error()
}

// Hide replaces the server's secrets in text with their names.
func (s *candidate) Hide(text string) string { return s.secrets.HideString(text) }

// Forwarded records the arguments of a forwarded call if learning is on, with secrets and the real folder hidden.
func (s *candidate) Forwarded(tool string, params json.RawMessage) {
	if s.Learned == nil {
		return
	}
	arguments := s.secrets.Hide(mcp.Member(params, "arguments"))
	if len(s.Folder) > 1 {
		arguments = bytes.ReplaceAll(arguments, bytes.Trim(mcp.Quote(s.Folder), `"`), []byte(workspace.Placeholder))
	}
	s.Learned.record(tool, arguments)
}

// ToolsToCheckFirst returns the read-only tools to check before the agent's first write, which may
// change what they answer. It leaves out slow tools, remote servers and servers with an account.
func (s *candidate) ToolsToCheckFirst(skipped string) (tools []string) {
	t := s.Reference.Tool(skipped)
	if t == nil || s.OnlyReads(skipped) || s.served.Transport != endpoint.Stdio || s.credentialed {
		return nil
	}
	for _, t := range s.Reference.Tools {
		if at, _ := s.probeSite(t); at == policy.Serving && !t.Costly {
			tools = append(tools, t.Name)
		}
	}
	return tools
}

// ToolsToCheckAhead returns the tools that may be probed. Those probed on the serving connection come first, since the
// agent's writes may change what they answer, and slow ones last.
func (s *candidate) ToolsToCheckAhead() []Ahead {
	var serving, quick, slow []Ahead
	for _, t := range s.Reference.Tools {
		at, _ := s.probeSite(t)
		ahead := Ahead{Tool: t.Name, OnServing: at == policy.Serving}
		// For a tool that may never be called, no real account is spent and the agent's server is not tied up.
		ahead.OnceCalled = s.credentialed && !s.confined() || ahead.OnServing && t.Costly
		switch {
		case at == policy.Nowhere:
		case t.Costly:
			slow = append(slow, ahead)
		case ahead.OnServing:
			serving = append(serving, ahead)
		default:
			quick = append(quick, ahead)
		}
	}
	return slices.Concat(serving, quick, slow)
}

// Disables reports whether the endpoint's lists of tools switch a tool off.
func (s *candidate) Disables(tool string) bool { return s.served.Tools.Disables(tool) }

// OnlyReads reports whether a tool's admitted card says that it writes nothing.
func (s *candidate) OnlyReads(tool string) bool {
	return slices.ContainsFunc(s.Reference.Cards.Tools,
		func(card mcp.Tool) bool { return card.Name == tool && card.OnlyReads() })
}

const cardOnly = "only its card can be checked, since "

// Check compares the tool's card with the admitted one, and then probes it where the policy allows.
func (s *candidate) Check(ctx context.Context, tool string, giveWay func()) Finding {
	live := s.attached.Load()
	cards, err := live.Cards(ctx)
	if err != nil {
		return Finding{
			Verdict: core.Abstained, Reason: "the server does not list its tools: " + failureText(err),
			Detail: err.Error(),
		}
	}
	listed, allAdmitted := s.cardStatus(cards.Tools, tool)
	_, sameInstructions := s.Reference.AdmittedInstructions(cards.Info.Instructions)
	admitted := listed && allAdmitted && sameInstructions
	t := s.Reference.Tool(tool)
	switch {
	case t == nil && !listed:
		return Finding{Verdict: core.Abstained, Reason: "there is no such tool"}
	case t == nil && admitted:
		return Finding{
			Verdict: core.Skipped, Reason: cardOnly + "it is offered only to some clients",
		}
	}

	at, skip := policy.Nowhere, "the cards have already refused it"
	if t != nil && admitted {
		if at, skip = s.probeSite(t); at == policy.Nowhere && !s.RecordSkipped {
			return Finding{Verdict: core.Skipped, Reason: cardOnly + skip}
		}
	}
	f := s.runCheck(ctx, tool, at, skip, giveWay)
	if at == policy.Serving && f.Verdict == core.Verified && s.confined() && s.Reference.Watch.SeesEffects() {
		// The serving connection shows a server that changed while it ran, and only a copy shows its effects.
		if onCopy := s.runCheck(ctx, tool, policy.Fresh, "", giveWay); onCopy.Verdict != core.Verified {
			f = onCopy
		}
	}
	if !admitted && f.Verdict == core.Skipped {
		// The session sent no probe, and was shown other cards than those above.
		f.Verdict, f.Reason = core.Abstained, "the server's cards differ from one listing to the next"
	}
	return f
}

// The notes that say where a check ran. Stores hold these texts, so they must not change.
const (
	noteServing = "a guard's check, on the connection that serves its agent"
	noteCopy    = "a guard's check, on a fresh copy of the server"
)

// IsOwnNote reports whether a session's note was written by a guard, and not by the operator.
func IsOwnNote(note string) bool { return note == noteServing || note == noteCopy }

// runCheck verifies a tool at one site, as a stored session. At policy.Nowhere it
// compares only the cards, and skip says why.
func (s *candidate) runCheck(ctx context.Context, tool string, at policy.Site, skip string, giveWay func()) Finding {
	session := core.Session{Guard: true, Note: noteServing}
	served := verify.Served{Reference: s.Reference, Serving: s.attached.Load()}
	if at == policy.Fresh {
		session.Note = noteCopy
		o := s.Options
		o.Sandbox, o.Seed, o.Watch = s.confined(), s.Reference.Seed, s.Reference.Watch
		served.Copy, served.Options = &s.probed, o
	}
	var snap core.Snapshot
	v, err := verifysession.Start(s.Store, session, s.Reference, s.checkSetup(tool, at, skip), served.Connect)
	if err == nil {
		snap, err = v.Finish(ctx, func(step core.Snapshot) {
			if giveWay != nil && !step.Done {
				giveWay()
			}
		})
		err = errors.Join(err, v.Close())
		// The body of a reference from a file is kept only while some session uses it.
		if giveWay != nil && ctx.Err() != nil && showsNothing(snap) && !s.Setup.Foreign {
			err = errors.Join(err, s.Store.RemoveSessions(snap.Session.ID))
		}
	}
	if err != nil {
		return Finding{Verdict: core.Abstained, Reason: "the check could not be run", Detail: withRemedy(err)}
	}
	return findingOf(snap, tool, at, skip)
}

// showsNothing reports whether a check is unfinished, and has seen no difference.
func showsNothing(snap core.Snapshot) bool {
	differs := func(t core.ToolCheck) bool { return t.Mismatches > 0 || t.Verdict == core.Refused }
	return !snap.Done && !slices.ContainsFunc(snap.Verification.Candidates[0].Tools, differs)
}

// checkSetup returns the settings of one check, from which it can be resumed once the guard has ended.
func (s *candidate) checkSetup(tool string, at policy.Site, skip string) verifysession.Setup {
	setup := s.Setup
	setup.Candidates, setup.Endpoints = []string{s.name}, []endpoint.Endpoint{s.probed.Stored()}
	setup.Sandbox, setup.Serving = s.confined(), at == policy.Serving
	setup.Confined = setup.Sandbox && !setup.Serving
	if !setup.SeedChosen {
		setup.Seed = verifysession.SecretSeed()
	}
	if s.Reference.Tool(tool) != nil {
		// The whole bank is played, so that every learned call is checked.
		setup.Tools, setup.WholeBank = []string{tool}, true
	}
	if skip != "" {
		setup.Skip = map[string]string{}
		for _, t := range s.Reference.Tools {
			setup.Skip[t.Name] = skip
		}
	}
	return setup
}

// findingOf reads a tool's finding from the session of its check.
func findingOf(snap core.Snapshot, tool string, at policy.Site, skip string) Finding {
	server := snap.Verification.Candidates[0]
	f := Finding{Verdict: core.Refused, Session: snap.Session.ID}
	var check, whole core.ToolCheck
	for _, c := range server.Tools {
		switch c.Tool {
		case tool:
			check = c
		case core.WholeServer:
			whole = c
		}
	}
	switch {
	case server.Instructions != nil:
		f.Reason = "the server's instructions have changed since it was admitted"
		f.Detail = fmt.Sprintf("if only a count or a date in them varies, mask it with `%s`",
			remedy.Masks.With(snap.Verification.Reference))
	case check.Card == core.Changed:
		f.Reason = "its description or schema has changed since it was admitted"
	case check.Card == core.New:
		f.Reason = "it was not there when the server was admitted"
	case check.Card == core.Missing:
		f.Verdict, f.Reason = core.Abstained, "the server no longer offers it"
	case check.Verdict == core.Refused && check.Mismatches == 0:
		f.Reason, f.Detail = "it does something that it did not do when it was admitted", check.Reason
	case check.Verdict == core.Refused:
		f.Reason = "it no longer behaves as it did when it was admitted: " + check.Reason
		if at == policy.Serving {
			f.Detail = fmt.Sprintf(
				"if its answers depend on live data, admit the server with %s and {workspace}, or pass %s or %s",
				remedy.Sandbox, remedy.OnCopy, remedy.Skip)
		}
	case whole.Verdict != core.Undecided:
		// What the server chose to do, such as a URL, is for the operator and not for the agent.
		f.Verdict, f.Detail = whole.Verdict, whole.Reason
		f.Reason = "the server does something that it did not do when it was admitted"
	case server.Failure == "" && check.Verdict == core.Skipped && check.Probes > 0:
		f.Verdict, f.Reason = core.Skipped, "it was never exercised, so only its card and its errors can be checked"
	case server.Failure == "" && check.Verdict == core.Verified:
		f.Verdict, f.Reason = core.Verified, check.Reason
		if at != policy.Serving {
			f.Reason += ", on a fresh copy"
		}
	case server.Failure == "" && check.Verdict == core.Skipped && skip != "":
		f.Verdict, f.Reason = core.Skipped, cardOnly+skip
	default:
		f.Verdict, f.Reason = core.Abstained, "the check reached no verdict"
		f.Detail = cmp.Or(server.Failure, check.Reason)
	}
	return f
}
