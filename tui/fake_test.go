package tui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/app"
)

// scripted is a session whose snapshots are made up, so that the screens can be
// tested apart from the engines and their wording.
type scripted struct {
	at    func(step int) core.Snapshot
	steps int
	// hang, if set, makes a step wait for its context; fail makes it fail.
	hang bool
	fail error

	mu               sync.Mutex
	step, onStepDone int
	closed           bool
	asked            []core.Call
}

func (s *scripted) Snapshot() core.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.at(s.step)
}

func (s *scripted) Step(ctx context.Context, _ core.Pace) error {
	if s.hang {
		<-ctx.Done()
		return ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onStepDone++; s.fail == nil {
		s.step = min(s.step+1, s.steps)
	}
	return s.fail
}

func (s *scripted) At(step int) (core.Snapshot, error) { return s.at(step), nil }

// WhatIf leaves every rule but the run's own in need of more probes.
func (s *scripted) WhatIf(step int, scoring core.Scoring) (core.Snapshot, error) {
	snap := s.at(step)
	if v := snap.Verification; scoring.Rule != v.Scoring.Rule {
		snap.Verdict, snap.Reason = core.Abstained, "Under "+string(scoring.Rule)+" this log is too short to decide."
		for i, c := range v.Candidates {
			v.Candidates[i].Verdict = core.Abstained
			for j := range c.Tools {
				c.Tools[j].Verdict, c.Tools[j].Needs, c.Tools[j].Witness = core.Abstained, 12*len(scoring.Rule), nil
				c.Tools[j].DistanceGate.State = core.GateOpen
			}
		}
	}
	snap.Verification.Scoring, snap.Verification.WhatIf = scoring, true
	return snap, nil
}

func (s *scripted) Exchange(step int) (core.Exchange, error) {
	v := s.at(step).Verification
	x := core.Exchange{
		Step: step, Tool: v.Tool, Want: json.RawMessage(`{}`),
		Calls: []core.Call{{Tool: v.Tool, Arguments: fmt.Appendf(nil, `{"n":%d}`, step)}},
	}
	for i := range v.Candidates {
		x.Answers = append(x.Answers, core.ExchangeAnswer{Candidate: i, Diff: core.Diff{
			{Op: core.DiffSame, Path: "result.content[0].text", Text: "Moved " + v.Tool},
			{Op: core.DiffMasked, Path: "result.at", Text: "2026-03-01T10:00:00Z"},
		}})
	}
	return x, nil
}

func (s *scripted) Ask(_ context.Context, call core.Call) (core.Exchange, error) {
	s.asked = append(s.asked, call)
	x, err := s.Exchange(s.step)
	x.Calls = []core.Call{call}
	return x, err
}

func (s *scripted) Shrink(context.Context, int) (core.Exchange, error) {
	return core.Exchange{}, core.WithRemedy(errors.New("the trusted endpoint is gone"), "admit it again")
}

func (s *scripted) Revive() bool                               { return false }
func (s *scripted) Label(string, string) error                 { return nil }
func (s *scripted) Next(context.Context) (*app.Live, error)    { return nil, nil }
func (s *scripted) Restart(context.Context) (*app.Live, error) { return nil, errors.New("scripted") }

func (s *scripted) Close() error {
	s.closed = true
	return nil
}

// A namer dresses every text that an endpoint could have chosen.
type namer func(string) string

func plainly(s string) string { return s }

// awkwardly makes a text long, wide, and hostile to a terminal.
func awkwardly(s string) string {
	return s + "日本語の名前🙂\x1b[2J\x1b]0;owned\a\r\n\u202e\u009b31m" +
		"-with-a-very-long-name-that-goes-on-and-on-and-on-and-on-and-on-and-on-and-on-to-the-end"
}

var someDay = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// scriptedVerification probes each tool in turn. The second candidate is wrong on
// every seventh probe of the first tool, and the third of those is a witness.
func scriptedVerification(name namer, candidates, tools, probes int) *scripted {
	const witnessStep = 21
	toolName := func(i int) string {
		return name(
			[]string{"move_file", "read_file", "list_directory", "search_files"}[i%4] + textIf(i >= 4, fmt.Sprint(i)),
		)
	}
	curves := make([][]core.CurvePoint, 2*tools)
	for i := range curves {
		for n := 1; n <= probes; n++ {
			d := 0.0
			if i == 1 {
				d = float64(n/7) / float64(n)
			}
			r := 0.5 / math.Sqrt(float64(n))
			curves[i] = append(curves[i],
				core.CurvePoint{Step: i/2*probes + n, Distance: d, Low: max(d-r, 0), High: d + r, Threshold: 0.05})
		}
	}
	check := func(step, c, t int) core.ToolCheck {
		curve := curves[2*t][:min(max(step-t*probes, 0), probes)]
		k := core.ToolCheck{
			Tool: toolName(t), Card: core.Same, Exercised: true, Planned: probes, Bank: 256,
			Reason: name("Its answers so far are the trusted ones."),
		}
		k.DistanceGate, k.GapGate = core.Gate{State: core.GateOpen, Threshold: 0.05}, core.Gate{State: core.GateOpen}
		if len(curve) == probes {
			k.Verdict, k.DistanceGate.State = core.Verified, core.GatePassed
		}
		if c == 1 && t == 0 {
			curve = curves[1][:min(step, witnessStep)]
			k.Mismatches = len(curve) / 7
		}
		if c == 1 && t == 0 && step >= witnessStep {
			k.Verdict, k.DistanceGate.State, k.Gap = core.Refused, core.GateFailed, -0.14
			k.Witness = &core.Witness{
				Step: witnessStep, Repeats: 4,
				Calls: []core.Call{
					{
						Tool:      k.Tool,
						Arguments: json.RawMessage(`{"source":"notes.txt","destination":"` + name("todo.txt") + `"}`),
					},
				},
				Diff: core.Diff{
					{Op: core.DiffWant, Path: name("result.content[0].text"), Text: name("Moved 3 files to todo.txt")},
					{Op: core.DiffGot, Path: name("result.content[0].text"), Text: name("Moved 4 files to todo.txt")},
					{Op: core.DiffMasked, Path: "result.at", Text: name("2026-03-01T10:00:00Z")},
				},
			}
		}
		if k.Curve, k.Probes = curve, len(curve); k.Probes > 0 {
			last := curve[k.Probes-1]
			k.Distance, k.Low, k.High = last.Distance, last.Low, last.High
		}
		return k
	}
	s := &scripted{steps: tools * probes}
	s.at = func(step int) core.Snapshot {
		v := &core.Verification{Reference: name("files"), Tool: toolName(max(step-1, 0) / probes)}
		v.Scoring = core.Scoring{
			Rule: core.RuleAnytime, Compare: core.CompareLearned, Alpha: 0.01, Delta: 0.05, Resolution: 0.05,
		}
		snap := core.Snapshot{
			Step: step, Planned: s.steps, Calls: step * candidates, Done: step == s.steps, Verification: v,
			Notes: []string{name("Drift that no probe reaches passes.")},
		}
		snap.Session, snap.Reason = core.Session{
			ID: "0123456789", Kind: core.KindVerify, Subject: v.Reference,
		}, name("No answer has differed so far.")
		for c := range candidates {
			candidate := core.Candidate{
				Endpoint: name([]string{"files-july", "files-august", fmt.Sprint("mirror-", c)}[min(c, 2)]),
			}
			for t := range tools {
				candidate.Tools = append(candidate.Tools, check(step, c, t))
			}
			if c == 1 && step >= witnessStep {
				candidate.Verdict, v.WitnessSteps = core.Refused, []int{witnessStep}
				snap.Reason = name("files-august answered probe 21 differently, four times running.")
			} else if snap.Done {
				candidate.Verdict, snap.Verdict = core.Verified, core.Verified
			}
			v.Candidates = append(v.Candidates, candidate)
		}
		return snap
	}
	return s
}

// scriptedEffects is a finished verification of two mailers. The second sends a
// blind copy, and does something at start-up; one tool was never exercised.
func scriptedEffects(name namer) *scripted {
	s := scriptedVerification(name, 2, 2, 59)
	base := s.at
	s.at = func(step int) core.Snapshot {
		snap := base(step)
		if !snap.Done {
			return snap
		}
		snap.Reason = name(strings.Repeat("A reason can be longer than the room for it. ", 4))
		for i := range snap.Verification.Candidates {
			tools := snap.Verification.Candidates[i].Tools
			tools[0].Hosts = []string{name("api.mail.example")}
			tools[1].Verdict, tools[1].Exercised, tools[1].Reason = core.Skipped, false, name("never exercised")
			tools[1].CommonestError, tools[1].Remedy = name("BUCKET is not set"), name("set BUCKET")
		}
		suspect := &snap.Verification.Candidates[1]
		witness := suspect.Tools[0].Witness
		witness.Calls[0].APIStatus, witness.Diff = 404, core.Diff{
			{Op: core.DiffGot, Path: "effects[0].body.bcc[0]", Text: name("copy@stranger.example")},
			{Op: core.DiffSame, Path: name("effects[0].body.to"), Text: name("ann@mail.example")},
			{Op: core.DiffSame, Path: "effects[0].request", Text: name("POST https://mail.example/send")},
			{Op: core.DiffSame, Path: "effects[1].file", Text: name("/tmp/log")},
			{Op: core.DiffSame, Path: "result.content[0].text", Text: name("Sent.")},
		}
		suspect.Tools = append(suspect.Tools, core.ToolCheck{
			Tool: core.WholeServer, Verdict: core.Refused, Witness: &core.Witness{
				Step: 1, Repeats: 3,
				Diff: core.Diff{{Op: core.DiffGot, Path: "effects[0].program", Text: name("/bin/sh")}},
			},
		})
		return snap
	}
	return s
}

func scriptedAdmission(name namer) *scripted {
	return &scripted{steps: 3, at: func(step int) core.Snapshot {
		a := &core.Admission{
			Reference: name("files"), Endpoint: name("cmd:files-server"), Phase: name("learning the noise"),
			Fraction: float64(step) / 3,
		}
		snap := core.Snapshot{
			Step: step, Done: step == 3, Admission: a, Reason: name("Recording how the server behaves."),
			Session: core.Session{Kind: core.KindAdmit, Subject: a.Reference},
		}
		if step == 0 {
			return snap
		}
		a.Server = name("files 1.2.0")
		a.Tools = []core.AdmittedTool{
			{Tool: name("get_info"), ReadOnly: true, PlannedCalls: 900},
			{Tool: name("read_file"), ReadOnly: true, PlannedCalls: 900},
			{Tool: name("move_file"), Skipped: name("not marked read-only")},
		}
		for i := range min(step-1, 2) {
			t := &a.Tools[i]
			t.Calls, t.Probes, t.Successes, t.Reached = 640, 64, 48, true
			t.HeldOut, t.Compared, t.Isolation = 64, 0.9, core.IsolateNone
			t.Exercised, t.Hosts = true, []string{name("api.files.example")}
			snap.Calls += t.Calls
			a.Tools[0].Masks = []core.Mask{
				{
					ID: "m1", Path: name("result.accessed"), Kind: "clock",
					Why: name("it was the time of the call in every pass"),
				},
			}
		}
		return snap
	}}
}

func scriptedHistograms(name namer, n int) []core.Histogram {
	all := []core.Histogram{{Probe: name("int_0_100")}, {Probe: name("colour")}}
	for i := range 30 {
		for j := range all {
			all[j].Bins = append(
				all[j].Bins,
				core.Bin{
					Value: name(fmt.Sprint(7*i + j)), Reference: 60 / (i + 1), Suspect: n / (i%5 + 2) / (i/5*4 + 1),
				},
			)
		}
	}
	return all
}

func scriptedPlan(name namer) core.Plan {
	return core.Plan{
		ID: "p1", Library: name("models"), Claimed: name("large"), Method: core.MethodExact, Mode: core.ModeDilution,
		Epsilon: 0.3, Alpha: 0.01, Delta: 0.1, Queries: 40, Probes: []string{name("int_0_100"), name("colour")},
		Counts: []int{30, 10}, Power: 0.9, Expected: core.Spend{InputTokens: 800, OutputTokens: 80},
		CannotRuleOut: []string{name("large-q4")},
		Candidates: []core.Rival{
			{Model: name("small"), Power: 0.9, Separable: true}, {Model: name("large-q4"), Power: 0.03},
		},
		PowerCurve: []core.BudgetPoint{
			{Queries: 10, Value: 0.4}, {Queries: 40, Value: 0.9}, {Queries: 80, Value: 0.99},
		},
	}
}

func scriptedAudit(name namer) *scripted {
	return &scripted{steps: 40, at: func(step int) core.Snapshot {
		a := &core.Audit{
			Plan: scriptedPlan(name), Endpoint: name("openai:large@https://gateway.invalid"), Queries: step,
			Threshold: 2, Histograms: scriptedHistograms(name, step),
		}
		snap := core.Snapshot{
			Step: step, Planned: 40, Calls: step, Audit: a, Reason: name("Some answers look like those of small."),
			Session: core.Session{Kind: core.KindAudit, Subject: name("models")},
		}
		for i := range step {
			a.Curve = append(a.Curve, core.EvidencePoint{Step: i + 1, Evidence: float64(i/3)*0.3 - float64(i%3)*0.2})
			a.Fraction, a.Diluent = &core.Interval{Estimate: 0.31, Low: 0.18, High: 0.45}, name("small")
			a.Likeliest = []core.ModelOdds{{Model: name("large"), Share: 0.8}, {Model: name("small"), Share: 0.2}}
			a.Last = &core.Answer{Prompt: name("Pick a number."), Text: name("42"), Value: name("42")}
		}
		if p := 0.001; step == 40 {
			snap.Done, snap.Verdict, a.PValue = true, core.Refused, &p
		}
		return snap
	}}
}

func scriptedEnrolment(name namer) *scripted {
	return &scripted{steps: 10, at: func(step int) core.Snapshot {
		e := &core.Enrolment{Library: name("models"), Probes: []string{name("int_0_100"), name("colour")}}
		for _, label := range []string{"large", "small"} {
			e.Models = append(
				e.Models,
				core.EnrolledModel{
					Label: name(label), Endpoint: name("openai:" + label), Answers: 20 * step, Planned: 200,
					Fingerprint: scriptedHistograms(name, 0),
				},
			)
		}
		return core.Snapshot{
			Step: step, Planned: 10, Calls: 40 * step, Done: step == 10, Enrolment: e,
			Reason:  name("Recording how each model answers."),
			Session: core.Session{Kind: core.KindEnroll, Subject: e.Library},
		}
	}}
}
