package iris

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// checkedEndpoint answers as an honest and able model does, and then lets a test change the reply.
type checkedEndpoint struct {
	change func(llm.Request, *llm.Reply) error
	calls  int
}

var plantedWord = regexp.MustCompile(`code word is (\w+)`)

func (e *checkedEndpoint) Ask(_ context.Context, r llm.Request) (llm.Reply, error) {
	e.calls++
	reply := llm.Reply{
		Text: fmt.Sprint(e.calls), Model: "m", Sent: r.Shape,
		Usage: llm.Usage{Input: 20 + r.PromptBytes()/5, Output: 3},
	}
	for _, m := range plantedWord.FindAllStringSubmatch(r.Prompt, -1) {
		reply.Text += " " + m[1]
	}
	if r.CallTool {
		reply.Call = llm.ToolCall{Name: llm.OrderTool, Arguments: `{"order_id": "1"}`}
	}
	if err := e.change(r, &reply); err != nil {
		return llm.Reply{}, err
	}
	return reply, nil
}

func (*checkedEndpoint) Close() {}

// forget takes the word at a place out of the answers to long prompts.
func forget(place int) func(llm.Request, *llm.Reply) error {
	return func(r llm.Request, reply *llm.Reply) error {
		if strings.HasPrefix(r.Probe, "long") {
			reply.Text = strings.ReplaceAll(reply.Text, strings.Fields(reply.Text)[1+place], "")
		}
		return nil
	}
}

func reject(prefix string, cause llm.Cause) func(llm.Request, *llm.Reply) error {
	return func(r llm.Request, _ *llm.Reply) error {
		if strings.HasPrefix(r.Probe, prefix) {
			return &llm.Failure{Cause: cause, Detail: "no"}
		}
		return nil
	}
}

// weakWithCounts is a model that can neither repeat a word nor call a tool, whose prompts are counted by count.
func weakWithCounts(count func(llm.Request) int) func(llm.Request, *llm.Reply) error {
	return func(r llm.Request, reply *llm.Reply) error {
		reply.Text, reply.Call, reply.Input = strings.Fields(reply.Text)[0], llm.ToolCall{}, count(r)
		return nil
	}
}

func TestACheckupBlamesOnlyTheEndpoint(t *testing.T) {
	honest := func(r llm.Request) int { return 200 + r.PromptBytes()/5 }
	for _, c := range []struct {
		name   string
		change func(llm.Request, *llm.Reply) error
		kind   core.FindingKind
		want   core.CheckState
	}{
		{"a weak model", weakWithCounts(honest), core.FindingContext, core.CheckNotMade},
		{"a weak model with tools", weakWithCounts(honest), core.FindingTools, core.CheckNoted},
		{"a weak model with made-up counts", weakWithCounts(func(llm.Request) int { return 10 }),
			core.FindingBilling, core.CheckNotMade},
		{"a vocabulary of bytes",
			weakWithCounts(func(r llm.Request) int { return r.PromptBytes() + 2*strings.Count(r.Prompt, " ") }),
			core.FindingBilling, core.CheckNoted},
		{"a weak model behind a cut", weakWithCounts(func(r llm.Request) int { return min(honest(r), 2048) }),
			core.FindingContext, core.CheckFailed},
		{"a model that loses the middle", forget(atMiddle), core.FindingContext, core.CheckNoted},
		{"a lost start, billed in full", forget(atStart), core.FindingContext, core.CheckFailed},
		{"a lost end, billed in full", forget(atEnd), core.FindingContext, core.CheckFailed},
		{"a small window", reject("long", llm.CauseRejected), core.FindingContext, core.CheckNotMade},
		{"no host for tools", reject("tools", llm.CauseModel), core.FindingTools, core.CheckNoted},
		{"one garbled stream", reject("stream-2", llm.CauseMalformed), core.FindingStream, core.CheckNoted},
		{"garbled streams", reject("stream", llm.CauseMalformed), core.FindingStream, core.CheckFailed},
	} {
		t.Run(c.name, func(t *testing.T) {
			newScript, err := Checkup{Name: "e", Claimed: "m", Context: minContext, MaxTokens: 100, Seed: 1}.Scripts()
			if err != nil {
				t.Fatal(err)
			}
			open := func(int, map[string]int) (llm.Client, error) { return &checkedEndpoint{change: c.change}, nil }
			run := Resume(newScript(), Access{Names: []string{"e"}, Open: open}, nil)
			for !run.Done() {
				if _, err := run.Step(t.Context(), core.Stepping); err != nil {
					t.Fatal(err)
				}
			}
			s, verdict := run.Snapshot(), core.Abstained
			if c.want == core.CheckFailed {
				verdict = core.Refused
			}
			if s.Verdict != verdict {
				t.Errorf("%s, want %s: %s", s.Verdict, verdict, s.Reason)
			}
			for _, check := range s.Audit.Checkup.Checks {
				if check.Kind == c.kind && check.State != c.want {
					t.Errorf("%s is %s, want %s: %s", c.kind, check.State, c.want, check.Reason)
				}
			}
		})
	}
}
