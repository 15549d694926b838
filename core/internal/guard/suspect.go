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
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// Trust is what servers are compared with, and how.
type Trust struct {
	Reference *reference.Reference
	// Foreign marks a reference that someone else made.
	Foreign bool
	// Folder is what a served command works in where it says {workspace}.
	Folder string
	// Skip names tools that are not probed, and OnCopy those that are not
	// probed on the serving connection. "*" names all.
	Skip, OnCopy []string
	// RecordSkipped runs a trial even for a tool whose card is as admitted and
	// that cannot be probed, so that its refusal has a session to name.
	RecordSkipped bool
	// Options are those of every probe.
	Options target.Options
	// Verify runs a trial as a stored session.
	Verify func(context.Context, Trial) (core.Snapshot, error)
	// Learned, if set, is given the calls that are forwarded.
	Learned *Learner
	// Stderr gets the served process's own, with secrets hidden.
	Stderr io.Writer
}

// Trial is one verification that a guard needs.
type Trial struct {
	// Name is the served endpoint. Endpoint and Sandbox say how to repeat the
	// trial once the guard's connection is gone.
	Name     string
	Endpoint endpoint.Endpoint
	Sandbox  bool
	// Tool is the one in question, or "" for the cards of all.
	Tool string
	// Skip, if set, is why nothing is probed.
	Skip string
	// Serving says that the probes go to the connection that serves the agent.
	Serving bool
	Connect verify.Connect
}

// suspect is the Server for an endpoint and a reference.
type suspect struct {
	Trust
	name string
	// served names the real folder, and probed the workspace in its place.
	served, probed endpoint.Endpoint
	// scratchOnly means that probed is known to name no real folder beside it.
	scratchOnly  bool
	credentialed bool
	keepsState   bool
	secrets      endpoint.Secrets
	// attached plays on the serving connection.
	attached atomic.Pointer[target.Target]
}

// NewServer returns the Server for an endpoint. It starts nothing.
func NewServer(e endpoint.Endpoint, trust Trust) (Server, error) {
	s := &suspect{Trust: trust, name: e.String(), served: e, probed: e, keepsState: keepsState(trust.Reference)}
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
	needsCopy := func(t *reference.Tool) bool { at, _ := s.place(t); return at == onCopy }
	if s.confined() && slices.ContainsFunc(trust.Reference.Tools, needsCopy) {
		err = sandbox.Available()
	}
	return s, err
}

func (s *suspect) String() string { return s.name }

func (s *suspect) Dial(ctx context.Context, host *mcp.Host) (*mcp.Client, error) {
	config, _, err := target.Live(ctx, s.served)
	if err != nil {
		return nil, err
	}
	config.Host, config.Timeout = host, s.Options.Timeout
	if s.Stderr != nil {
		config.Stderr = &hiddenLines{to: s.Stderr, secrets: s.secrets}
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

func withRemedy(err error) string {
	if advice := core.Remedy(err); advice != "" {
		return fmt.Sprintf("%v (%s)", err, advice)
	}
	return err.Error()
}

func (s *suspect) Hide(text string) string { return s.secrets.HideString(text) }

func (s *suspect) Forwarded(tool string, params json.RawMessage) {
	if s.Learned == nil {
		return
	}
	arguments := s.secrets.Hide(mcp.Member(params, "arguments"))
	if len(s.Folder) > 1 {
		arguments = bytes.ReplaceAll(arguments, bytes.Trim(mcp.Quote(s.Folder), `"`), []byte(workspace.Placeholder))
	}
	s.Learned.note(tool, arguments)
}

// Vouchers are checked before the agent's first write, which may change what
// they answer. They are left out where probes cost more than a moment.
func (s *suspect) Vouchers(skipped string) (tools []string) {
	if t := s.Reference.Tool(skipped); t == nil || s.readOnly(skipped) || s.served.Transport != endpoint.Stdio || s.credentialed {
		return nil
	}
	for _, t := range s.Reference.Tools {
		if at, _ := s.place(t); at == serving && !t.Costly {
			tools = append(tools, t.Name)
		}
	}
	return tools
}

func (s *suspect) readOnly(tool string) bool {
	return slices.ContainsFunc(s.Reference.Cards.Tools, func(card mcp.Tool) bool { return card.Name == tool && card.ReadOnly })
}

const cardOnly = "only its card can be checked, since "

func (s *suspect) Check(ctx context.Context, tool string) Finding {
	live := s.attached.Load()
	cards, err := live.Cards(ctx)
	if err != nil {
		return Finding{Verdict: core.Abstained, Reason: "the server does not list its tools: " + failureText(err), Detail: err.Error()}
	}
	listed, pinned := s.standing(cards.Tools, tool)
	admitted := listed && pinned && cards.Info.Instructions == s.Reference.Cards.Info.Instructions
	t := s.Reference.Tool(tool)
	switch {
	case t == nil && !listed:
		return Finding{Verdict: core.Abstained, Reason: "there is no such tool"}
	case t == nil && admitted:
		return Finding{Verdict: core.Skipped, Reason: cardOnly + "it is offered only to clients that take requests for input"}
	}

	trial, at := Trial{Name: s.name, Endpoint: s.probed, Sandbox: s.confined(), Skip: "the cards have already refused it"}, nowhere
	if t != nil {
		trial.Tool = tool
		if admitted {
			if at, trial.Skip = s.place(t); at == nowhere && !s.RecordSkipped {
				return Finding{Verdict: core.Skipped, Reason: cardOnly + trial.Skip}
			}
		}
	}
	f := s.run(ctx, tool, trial, at)
	if at == serving && f.Verdict == core.Verified && s.confined() && s.Reference.Watch.SeesEffects() {
		// The serving connection shows a server that has turned, and only a copy shows its effects.
		if onCopy := s.run(ctx, tool, trial, onCopy); onCopy.Verdict != core.Verified {
			f = onCopy
		}
	}
	if !admitted && f.Verdict == core.Skipped {
		// The trial sent no probe, and was shown other cards than those above.
		f.Verdict, f.Reason = core.Abstained, "the server's cards differ from one listing to the next"
	}
	return f
}

// run carries out a trial of a tool at one site.
func (s *suspect) run(ctx context.Context, tool string, trial Trial, at site) Finding {
	live := s.attached.Load()
	trial.Serving = at == serving
	trial.Connect = func(int, bool) verify.Server {
		if at != onCopy {
			return stage{s, live, nil}
		}
		options := s.Options
		options.Sandbox, options.Seed, options.Watch = s.confined(), s.Reference.Seed, s.Reference.Watch
		return stage{s, live, target.New(s.probed, options)}
	}
	snap, err := s.Verify(ctx, trial)
	if err != nil {
		return Finding{Verdict: core.Abstained, Reason: "the check could not be run", Detail: withRemedy(err)}
	}
	return conclude(snap, tool, trial)
}

// conclude reads a tool's finding from the session of its trial.
func conclude(snap core.Snapshot, tool string, trial Trial) Finding {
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
		if trial.Serving {
			f.Detail = fmt.Sprintf("if its answers depend on live data, admit the server with %s and {workspace}, or pass %s or %s", remedy.Sandbox, remedy.OnCopy, remedy.Skip)
		}
	case whole.Verdict != core.Undecided:
		// What the server chose to do, such as a URL, is for the operator and not for the agent.
		f.Verdict, f.Reason, f.Detail = whole.Verdict, "the server does something that it did not do when it was admitted", whole.Reason
	case server.Failure == "" && check.Verdict == core.Skipped && check.Probes > 0:
		f.Verdict, f.Reason = core.Skipped, "it was never exercised, so only its card and its errors can be checked"
	case server.Failure == "" && check.Verdict == core.Verified:
		f.Verdict, f.Reason = core.Verified, check.Reason
		if !trial.Serving {
			f.Reason += ", on a fresh copy"
		}
	case server.Failure == "" && check.Verdict == core.Skipped && trial.Skip != "":
		f.Verdict, f.Reason = core.Skipped, cardOnly+trial.Skip
	default:
		f.Verdict, f.Reason, f.Detail = core.Abstained, "the check reached no verdict", cmp.Or(server.Failure, check.Reason)
	}
	return f
}

// stage is what a trial questions. The cards are always the serving
// connection's; probes go to the copy, if there is one.
type stage struct {
	suspect    *suspect
	live, copy *target.Target
}

func (s stage) Cards(ctx context.Context) (target.Cards, error) {
	cards, err := s.live.Cards(ctx)
	cards.Tools = s.suspect.withoutHosted(cards.Tools)
	return cards, err
}

func (s stage) Play(ctx context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	return cmp.Or(s.copy, s.live).Play(ctx, calls, iso)
}

func (s stage) Start(ctx context.Context) error { return cmp.Or(s.copy, s.live).Start(ctx) }

// Outside has nothing to tell of the serving process, which is not watched.
func (s stage) Outside(ctx context.Context, quiet time.Duration) (target.Outside, error) {
	if s.copy == nil {
		return target.Outside{}, nil
	}
	return s.copy.Outside(ctx, quiet)
}

// Restart leaves the serving connection alone, so a witness is confirmed
// there: a server that has turned would be innocent again on a fresh one.
func (s stage) Restart() {
	if s.copy != nil {
		s.copy.Restart()
	}
}

func (s stage) Close() error {
	if s.copy == nil {
		return nil
	}
	return s.copy.Close()
}
