package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/policy"
	"touchstone/core/remedy"
)

// trustedSamples is how often the trusted endpoint is asked a probe that is
// not in the bank, to learn that probe's noise.
const trustedSamples = 3

// Inquiry sends probes of the operator's choosing, on connections of its own.
// Nothing that it finds enters the log or moves a gate.
type Inquiry struct {
	q       *Question
	servers servers
	// trusted says that the endpoint after the candidates can be asked.
	trusted bool
}

// Inquire returns an Inquiry, which the caller must close.
func (q *Question) Inquire(connect Connect, trusted bool) *Inquiry {
	return &Inquiry{q: q, servers: servers{connect: connect}, trusted: trusted}
}

// Close stops the inquiry's servers.
func (in *Inquiry) Close() error { return in.servers.close() }

// Ask sends one call to every candidate, and to the trusted endpoint if there is one.
func (in *Inquiry) Ask(ctx context.Context, call core.Call) (core.Exchange, error) {
	for old, name := range in.q.set.Map {
		if call.Tool == name {
			call.Tool = old
		}
	}
	t := in.q.ref.Tool(call.Tool)
	if t == nil {
		return core.Exchange{}, fmt.Errorf("the reference has no tool %q", call.Tool)
	}
	// The operator chose these arguments, so the call counts as a write: outside
	// the sandbox it is allowed only for a tool that this run probes.
	set := in.q.set
	probed := t.Skipped == "" && set.Skip[t.Name] == "" && (len(set.Tools) == 0 || slices.Contains(set.Tools, t.Name))
	facts := policy.Facts{Server: policy.Server{Sandbox: set.Confined}, Operator: policy.Operator{Allowed: probed}}
	facts.Tool.Disabled = slices.Contains(set.Disabled, t.Name)
	if site, reason := policy.Decide(facts); reason == policy.Disabled {
		return core.Exchange{}, fmt.Errorf("the config entry disables %s", t.Name)
	} else if site == policy.Nowhere {
		return core.Exchange{}, core.WithRemedy(fmt.Errorf("%s was not cleared for calls outside the sandbox", t.Name),
			fmt.Sprintf("admit the server with %s, or with %s", remedy.Sandbox, remedy.Allow.With(t.Name)))
	}
	return in.exchange(ctx, t.Name, []core.Call{call})
}

// Shrink finds the smallest input on which a candidate still answers a logged
// probe differently from the trusted endpoint.
func (in *Inquiry) Shrink(ctx context.Context, log []core.Observation, step int) (core.Exchange, error) {
	if !in.trusted {
		return core.Exchange{}, core.WithRemedy(
			errors.New("there is no trusted endpoint to ask about smaller inputs"),
			"verify with "+remedy.Control.With("TRUSTED"),
		)
	}
	at := slices.IndexFunc(log, func(o core.Observation) bool {
		return o.Step == step && o.Role == roleProbe && o.Failure == "" && o.Score > 0
	})
	if at < 0 {
		return core.Exchange{}, fmt.Errorf("no candidate answered differently at step %d", step)
	}
	o := log[at]
	t := in.q.ref.Tool(o.Subject)
	if t == nil || o.Probe < 0 || o.Probe >= len(t.Probes) {
		return core.Exchange{}, fmt.Errorf("step %d names a probe that the reference lacks", step)
	}
	calls := t.Probes[o.Probe].Calls

	now, err := in.servers.main(len(in.q.set.Candidates)).Play(ctx, calls, in.isolation(t.Name))
	if err != nil {
		return core.Exchange{}, fmt.Errorf("ask the trusted endpoint: %w", err)
	}
	if !t.Match(o.Probe, now, time.Now()) {
		return core.Exchange{}, core.WithRemedy(
			errors.New("the trusted endpoint no longer gives the admitted answer, so it cannot judge smaller inputs"),
			fmt.Sprintf("verify with %s and a copy of the admitted version", remedy.Control),
		)
	}
	smallest, err := bank.Shrink(in.q.ref.Cards.Tools, calls, func(smaller []core.Call) (bool, error) {
		template, _, err := in.expected(ctx, t.Name, smaller)
		if err != nil {
			return false, ctx.Err() // an input that the trusted endpoint cannot answer is no witness
		}
		return in.answer(ctx, o.Endpoint, t.Name, smaller, template).Distance > 0, ctx.Err()
	})
	if err != nil {
		return core.Exchange{}, err
	}
	return in.exchange(ctx, t.Name, smallest)
}

// exchange sends the calls to every candidate at once, and compares the replies with the trusted one if that can be
// had.
func (in *Inquiry) exchange(ctx context.Context, tool string, calls []core.Call) (core.Exchange, error) {
	x := core.Exchange{
		Tool:    tool,
		Calls:   in.q.calls(calls),
		Answers: make([]core.ExchangeAnswer, len(in.q.set.Candidates)),
	}
	var template *canon.Template
	if in.trusted {
		// The candidates' answers are worth seeing without it.
		template, x.Want, _ = in.expected(ctx, tool, calls)
	}
	inParallel(len(x.Answers), func(i int) { x.Answers[i] = in.answer(ctx, i, tool, calls, template) })
	return x, ctx.Err()
}

// expected plays the calls several times on the trusted endpoint. It returns a template with the varying parts masked,
// and a typical reply.
func (in *Inquiry) expected(ctx context.Context, tool string, calls []core.Call) (*canon.Template, []byte, error) {
	var request []byte
	for _, c := range calls {
		request = append(request, c.Arguments...)
	}
	var samples []canon.Sample
	for range trustedSamples {
		reply, err := in.servers.main(len(in.q.set.Candidates)).Play(ctx, calls, in.isolation(tool))
		if err != nil {
			return nil, nil, err
		}
		samples = append(samples, canon.Sample{Request: request, Reply: reply, At: time.Now()})
	}
	noise := canon.Learn([][]canon.Sample{samples})
	want := samples[noise.Wants[0]]
	return canon.NewTemplate(want, 0, noise.Masks), want.Reply, nil
}

// answer plays the calls on one candidate, and compares its reply with want unless that is nil.
func (in *Inquiry) answer(
	ctx context.Context,
	candidate int,
	tool string,
	calls []core.Call,
	want *canon.Template,
) core.ExchangeAnswer {
	a := core.ExchangeAnswer{Candidate: candidate}
	got, err := in.servers.main(candidate).Play(ctx, in.q.calls(calls), in.isolation(tool))
	now := time.Now()
	switch {
	case err != nil:
		a.Failure = describeFailure(err)
	case want == nil:
		a.Got, a.Diff = got, canon.DiffJSON(got, got)
	default:
		a.Got, a.Diff = got, want.Diff(got, now)
		if !want.Match(got, now) {
			a.Distance = 1
		}
	}
	return a
}

// isolation returns the isolation that admission chose for a tool, or a reset workspace if the tool was skipped.
func (in *Inquiry) isolation(tool string) core.Isolation {
	if t := in.q.ref.Tool(tool); t.Skipped == "" {
		return t.Isolation
	}
	return core.IsolateWorkspace
}
