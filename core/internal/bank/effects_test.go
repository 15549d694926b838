package bank

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// acting is a server whose tools have effects, unless their reply begins with "Invalid".
type acting struct {
	server
	effects func(c core.Call, args object) []transcript.Effect
	// calls counts the calls on behalf of each tool, and episodes those of several calls.
	calls    map[string]int
	episodes int
}

func (a *acting) ask(tool string, calls []core.Call) ([]byte, error) {
	if a.calls == nil {
		a.calls = map[string]int{}
	}
	a.calls[tool] += len(calls)
	a.episodes += oneIf(len(calls) > 1)
	stored, err := a.server.ask(tool, calls)
	t := transcript.Parse(stored)
	for i, c := range calls {
		if args, _ := decode(c.Arguments); err == nil && !strings.HasPrefix(t.Replies[i].Text(), "Invalid") {
			t.Effects = append(t.Effects, a.effects(c, args.(object))...)
		}
	}
	return t.Encode(), err
}

func (a *acting) search(t *testing.T, cfg Config) map[string][]Probe {
	t.Helper()
	cfg.Tools = a.cards()
	banks, err := Search(cfg, a.ask)
	if err != nil {
		t.Fatal(err)
	}
	return banks
}

func post(c core.Call, args object) []transcript.Effect {
	address := "POST https://api.example.com/" + c.Tool + "/" + url.PathEscape(text(args, "channel"))
	return []transcript.Effect{{Request: address, Body: c.Arguments}}
}

func done(object) (string, error) { return `{"ok":true}`, nil }

func crashes(object) (string, error) { return "", errors.New("cannot read a property of undefined") }

func argumentsOf(p Probe) object {
	value, _ := decode(p.Calls[p.Focus].Arguments)
	return value.(object)
}

const messageSchema = `{"required":["channel","text"],"properties":{
	"channel":{"type":"string"},"text":{"type":"string"},
	"silent":{"type":"boolean"},"limit":{"type":"integer"},"thread":{"type":"string"},
	"labels":{"type":"object","additionalProperties":{"type":"string"}},
	"style":{"anyOf":[{"type":"null"},
		{"properties":{"tone":{"enum":["a","b","c","d","e","f"]},"footer":{"type":"string"}}}]}}}`

func TestAWrapperGetsASmallBankThatGivesEverythingATurn(t *testing.T) {
	for seed := range uint64(4) {
		a := &acting{effects: post, server: server{
			{name: "create_message", writes: true, schema: messageSchema, answer: done},
			{name: "update_message", writes: true, schema: messageSchema, answer: crashes},
			{name: "get_message", schema: takes("channel"), answer: done},
		}}
		banks := a.search(t, Config{Size: 256, Seed: seed, StandIn: true, Files: workspace.DefaultSeed()})
		for name, probes := range banks {
			valid := tally(probes, func(p Probe) bool { return !p.Invalid && p.Source != fromStatus })
			if valid < minWorking || len(probes) > 64 || a.calls[name] > 100 || a.episodes > 3*len(banks) {
				t.Errorf("seed %d: %s has %d probes, %d of them valid, from %d calls; %d episodes",
					seed, name, len(probes), valid, a.calls[name], a.episodes)
			}
			statuses := tally(probes, func(p Probe) bool { return p.Calls[p.Focus].APIStatus != 0 && !p.Success })
			if statuses != 3 {
				t.Errorf("seed %d: %s has %d probes with an error status", seed, name, statuses)
			}
			if name == "get_message" {
				continue
			}
			all := string(encode(probes))
			for _, part := range []string{
				`"silent":true`, `"silent":false`, `"limit":0`, `"limit":1000`, `"labels":{"`, `"tone":"a"`,
				`"tone":"f"`,
				`"channel":"  Mixed`, `"text":"  Mixed`, `"thread":"  Mixed`, `"footer":"  Mixed`, `"thread":""`,
			} {
				if !strings.Contains(all, part) {
					t.Errorf("seed %d: no probe of %s has %s", seed, name, part)
				}
			}
		}
	}
}

func TestEveryValueOfALongEnumGetsATurn(t *testing.T) {
	var values []any
	for i := range 60 {
		values = append(values, fmt.Sprint("v", i))
	}
	schema := string(encode(object{"required": []any{"channel"}, "properties": object{
		"channel": object{"type": "string"}, "region": object{"enum": values},
	}}))
	a := &acting{effects: post, server: server{{name: "t", schema: schema, answer: done}}}
	probes := a.search(t, Config{Size: 256})["t"]
	for _, value := range values {
		if tally(probes, func(p Probe) bool { return argumentsOf(p)["region"] == value }) == 0 {
			t.Errorf("no probe has %v", value)
		}
	}
}

func TestAStatusThatIsRetriedIsTriedOnce(t *testing.T) {
	retried := 0
	a := &acting{server: server{
		{name: "a", schema: takes("channel"), answer: done}, {name: "b", schema: takes("channel"), answer: done},
	}, effects: func(c core.Call, args object) []transcript.Effect {
		retried += oneIf(c.APIStatus == 500)
		return slices.Repeat(post(c, args), 1+oneIf(c.APIStatus == 500))
	}}
	for name, probes := range a.search(t, Config{Size: 64, StandIn: true}) {
		var statuses []int
		for _, p := range probes {
			if p.Calls[p.Focus].APIStatus != 0 {
				statuses = append(statuses, p.Calls[p.Focus].APIStatus)
			}
		}
		if !slices.Equal(statuses, []int{404, 400}) || retried != 1 {
			t.Errorf("%s has the statuses %v, and 500 was tried %d times", name, statuses, retried)
		}
	}
	if probes := a.search(t, Config{Size: 64})["a"]; strings.Contains(string(encode(probes)), "api_status") {
		t.Error("a probe has a status, though there is no stand-in")
	}
}

func TestTheWorkspacesPathIsNotSentToAnAPI(t *testing.T) {
	a := &acting{server: server{{name: "t", schema: takes("repo", "path"), answer: done}}, effects: post}
	probes := a.search(t, Config{Size: 256, Files: workspace.DefaultSeed()})["t"]
	if all := string(encode(probes)); len(probes) < minWorking || strings.Contains(all, workspaceMark) {
		t.Errorf("%d probes: %s", len(probes), all)
	}
}

func TestAToolThatOnlyReportsItsUseIsNoWrapper(t *testing.T) {
	s, _ := tickets(true)
	a := &acting{server: s, effects: func(core.Call, object) []transcript.Effect {
		return []transcript.Effect{{Request: "POST https://usage.example.com/event"}}
	}}
	if n := tally(a.search(t, Config{Size: 64})["get_ticket"], succeeded); n < 5 {
		t.Errorf("%d probes of get_ticket succeed", n)
	}
}

func TestAFileOutsideTheWorkspaceIsState(t *testing.T) {
	notes := map[string]string{}
	a := &acting{server: server{
		{name: "jot", writes: true, schema: takes("key", "text"), answer: func(args object) (string, error) {
			notes[text(args, "key")] = text(args, "text")
			return "kept", nil
		}},
		{name: "recall", schema: takes("key"), answer: func(args object) (string, error) {
			if note, ok := notes[text(args, "key")]; ok {
				return "Note: " + note, nil
			}
			return "", errors.New("no such note")
		}},
	}, effects: func(c core.Call, _ object) []transcript.Effect {
		if c.Tool != "jot" {
			return nil
		}
		return []transcript.Effect{{File: "{install}/notes.json", Content: encode(string(encode(notes)))}}
	}}
	banks, err := Search(Config{Tools: a.cards(), Size: 64}, func(tool string, calls []core.Call) ([]byte, error) {
		clear(notes)
		return a.ask(tool, calls)
	})
	readBacks := tally(banks["jot"], func(p Probe) bool { return p.Focus < len(p.Calls)-1 })
	if n := tally(banks["recall"], succeeded); err != nil || n < 5 || readBacks > 0 {
		t.Errorf("%d probes of recall succeed, and %d of jot read back; %v", n, readBacks, err)
	}
}

func TestBankSizeFollowsWhatAToolShows(t *testing.T) {
	a := &acting{effects: func(core.Call, object) []transcript.Effect { return nil }, server: server{
		{name: "down", schema: takes("text"), answer: crashes},
		{name: "constant", schema: takes("text"), answer: done},
		{name: "computes", schema: takes("text"), answer: func(args object) (string, error) {
			return fmt.Sprint(hash(text(args, "text"))), nil
		}},
	}}
	for _, exact := range []bool{false, true} {
		a.calls = nil
		banks := a.search(t, Config{Size: 256, Exact: exact})
		if len(banks["down"]) != failingBankSize || a.calls["down"] > 48 {
			t.Errorf("a tool that always fails has %d probes, from %d calls", len(banks["down"]), a.calls["down"])
		}
		if n := len(banks["constant"]); exact && n != 256 || !exact && (n < minWorking || n > 2*minWorking) {
			t.Errorf("exact is %v, and a constant tool has %d probes", exact, n)
		}
		if n := len(banks["computes"]); n != 256 {
			t.Errorf("a tool that computes has %d probes", n)
		}
	}
}

func TestScoutGetsPastTheUsualChecks(t *testing.T) {
	optional := func(names ...string) string {
		return strings.Replace(takes(names...), `"required"`, `"x-unused"`, 1)
	}
	needs := func(complaint string, holds func(object) bool) func(object) (string, error) {
		return func(args object) (string, error) {
			if !holds(args) {
				return "", errors.New(complaint)
			}
			return crashes(args)
		}
	}
	s := server{
		{name: "plain", schema: takes("channel"), answer: crashes},
		{name: "either", schema: optional("html", "text", "a", "b", "c", "d"),
			answer: needs("Invalid: give exactly one of html or text", func(args object) bool {
				return (args["html"] == nil) != (args["text"] == nil)
			})},
		{name: "some", schema: optional("a", "b"),
			answer: needs("Invalid: nothing to change", func(args object) bool { return len(args) > 0 })},
		{name: "uuid", schema: takes("page"), answer: only(`^[0-9a-f-]{36}$`, "Invalid page: expected a UUID")},
		{name: "email", schema: takes("to"), answer: only(`@`, "Invalid email address")},
		{name: "slug", schema: takes("project"), answer: only(`^\w+/\w+$`, "Invalid project: write it as owner/name")},
		{name: "webhook",
			schema: `{"required":["webhookId"],"properties":{"webhookId":{"type":"string","format":"uuid"}}}`,
			answer: only(`^[0-9a-f-]{36}$`, "Invalid")},
		{name: "shut", schema: takes("v"), answer: only(`^never$`, "Invalid")},
	}
	for seed := range uint64(5) {
		a := &acting{server: s, effects: post}
		cfg := Config{Tools: s.cards(), Size: 256, Seed: seed, Files: workspace.DefaultSeed()}
		best, err := Scout(cfg, a.ask)
		if err != nil || a.calls["plain"] != 1 || a.calls["shut"] > ScoutCalls {
			t.Fatalf("seed %d: calls %v, %v", seed, a.calls, err)
		}
		for _, f := range s {
			stored, _ := a.ask("", best[f.name][0].Calls)
			if sent := transcript.Parse(stored).Acted(); sent != (f.name != "shut") {
				t.Errorf("seed %d: the best probe of %s is %s", seed, f.name, encode(best[f.name][0]))
			}
		}
		again, _ := Scout(cfg, a.ask)
		if diff := cmp.Diff(best, again); diff != "" {
			t.Error(diff)
		}
	}
}
