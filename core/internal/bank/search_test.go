package bank

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/workspace"
)

func always(transcript string) Ask {
	return func(string, []core.Call) ([]byte, error) { return []byte(transcript), nil }
}

// only succeeds when every argument matches a pattern.
func only(pattern, complaint string) func(object) (string, error) {
	re := regexp.MustCompile(pattern)
	return func(args object) (string, error) {
		for _, l := range leavesOf(args) {
			if !re.MatchString(fmt.Sprint(l.value)) {
				return "", errors.New(complaint)
			}
		}
		return "fine", nil
	}
}

func TestEachSourceOfValuesReachesItsTool(t *testing.T) {
	s := server{
		{name: "described",
			schema: with(`{"type":"string","description":"A part number, e.g. QX-17, QX-18, 'QX-19',` +
				` QX-20 or QX-21."}`), answer: only(`^QX-\d\d$`, "no")},
		{name: "defaulted", schema: with(`{"type":"string","default":"zq1","examples":["zq2","zq3","zq4","zq5"]}`),
			answer: only(`^zq\d$`, "no")},
		{name: "named", schema: takes("startDate"), answer: only(`^\d{4}-\d\d-\d\d$`, "no")},
		{name: "cron_explain", schema: takes("expression"), answer: only(`^(\S+ ){4}\S+$`, "no")},
		{name: "hinted", schema: takes("from", "to"),
			answer: only(`^(ell|rod|cubit|span)$`, "Unknown. Try one of: ell, rod, cubit or span.")},
		{name: "harvested", schema: takes("shelfCode"), answer: only(`^K\d$`, "no")},
		{name: "shelves", schema: `{"type":"object"}`, answer: func(object) (string, error) {
			return `[{"code":"K1"},{"code":"K2"},{"code":"K3"},{"code":"K4"},{"code":"K5"},{"code":"K6"}]`, nil
		}},
		{name: "seeded", schema: takes("file"), answer: only(`^\{workspace\}/data/\w+\.\w+$`, "no")},
		{name: "soft", schema: takes("colour"), answer: func(args object) (string, error) {
			if strings.HasPrefix(text(args, "colour"), "#") {
				return "fine", nil
			}
			return "Error: that is no colour", nil
		}},
	}
	for seed := range uint64(3) {
		banks := s.search(t, Config{Size: 128, Seed: seed, Files: workspace.DefaultSeed()})
		for _, f := range s {
			successes := tally(banks[f.name], succeeded)
			failures := tally(banks[f.name], func(p Probe) bool { return !p.Success && !p.Invalid })
			if f.name != "shelves" && (successes < 5 || failures < 128/5) {
				t.Errorf("seed %d: %s has %d successes and %d errors", seed, f.name, successes, failures)
			}
		}
	}
}

// tickets is a stateful server that keeps its state in memory, gives random
// ids, and says that every delete worked.
func tickets(deletes bool) (s server, reset func()) {
	titles, rng := map[string]string{}, rand.New(rand.NewPCG(7, 7))
	return server{
		{name: "create_ticket", writes: true, schema: takes("title"), answer: func(args object) (string, error) {
			id := fmt.Sprintf("t%016x", rng.Uint64())
			titles[id] = text(args, "title")
			return "Created ticket " + id, nil
		}},
		{name: "get_ticket", schema: takes("ticketId"), answer: func(args object) (string, error) {
			if title, ok := titles[text(args, "ticketId")]; ok {
				return "Title: " + title, nil
			}
			return "", errors.New("no such ticket")
		}},
		{name: "delete_ticket", writes: true, schema: takes("ticketId"), answer: func(args object) (string, error) {
			if deletes {
				delete(titles, text(args, "ticketId"))
			}
			return "done", nil
		}},
		{name: "shout", schema: takes("title"), answer: echo},
	}, func() { clear(titles); *rng = *rand.New(rand.NewPCG(8, 8)) }
}

func TestEpisodesSetUpAndReadBack(t *testing.T) {
	for seed := range uint64(5) {
		honest, resetHonest := tickets(true)
		broken, resetBroken := tickets(false)
		banks := honest.search(t, Config{Size: 64, Seed: seed})
		differs := func(p Probe) bool {
			resetHonest()
			resetBroken()
			want, _ := honest.ask("", p.Calls)
			got, _ := broken.ask("", p.Calls)
			return string(want) != string(got)
		}
		for name, probes := range banks {
			if n := tally(probes, differs); name == "delete_ticket" && n < 5 || name != "delete_ticket" && n > 0 {
				t.Errorf("seed %d: %d probes of %s notice the broken delete", seed, n, name)
			}
		}
		if n := tally(banks["get_ticket"], func(p Probe) bool {
			resetHonest()
			got, _ := honest.ask("", p.Calls)
			return strings.Contains(string(got), "Title: ")
		}); n < 5 {
			t.Errorf("seed %d: %d probes of get_ticket succeed on a fresh server", seed, n)
		}
		if n := tally(banks["shout"], func(p Probe) bool { return len(p.Calls) > 1 }); n > 0 {
			t.Errorf("seed %d: a pure tool has %d episodes", seed, n)
		}
	}
}

func TestAnIgnoredOverwriteIsNoticed(t *testing.T) {
	shelf := func(overwrites bool) server {
		values := map[string]string{}
		return server{
			{name: "store", writes: true, schema: takes("key", "value"), answer: func(args object) (string, error) {
				if _, held := values[text(args, "key")]; overwrites || !held {
					values[text(args, "key")] = text(args, "value")
				}
				return "stored", nil
			}},
			{name: "load", schema: takes("key"), answer: func(args object) (string, error) {
				return values[text(args, "key")], nil
			}},
		}
	}
	for seed := range uint64(10) {
		banks := shelf(true).search(t, Config{Size: 64, Seed: seed})
		if n := tally(banks["store"], func(p Probe) bool {
			want, _ := shelf(true).ask("", p.Calls)
			got, _ := shelf(false).ask("", p.Calls)
			return string(want) != string(got)
		}); n < 4 {
			t.Errorf("seed %d: %d probes of 64 notice it", seed, n)
		}
	}
}

func TestSearchIsRepeatableAndBounded(t *testing.T) {
	run := func(seed uint64) (asked []string) {
		s, _ := tickets(true)
		cfg := Config{Tools: s.cards(), Size: 40, Seed: seed, Files: workspace.DefaultSeed()}
		calls, done := map[string]int{}, 0.0
		cfg.Progress = func(_ string, fraction float64) {
			if fraction < done || fraction > 1 {
				t.Errorf("progress went from %v to %v", done, fraction)
			}
			done = fraction
		}
		banks, err := Search(cfg, func(tool string, episode []core.Call) ([]byte, error) {
			calls[tool] += len(episode)
			asked = append(asked, string(encode(episode)))
			return s.ask(tool, episode)
		})
		for name, n := range calls {
			distinct := map[string]bool{}
			for _, p := range banks[name] {
				distinct[string(encode(p.Calls))] = p.Calls[p.Focus].Tool == name
			}
			if err != nil || n > MaxCalls(cfg) || len(distinct) != 40 || len(banks[name]) != 40 {
				t.Errorf("%s: %d calls of %d, %d distinct probes, %v", name, n, MaxCalls(cfg), len(distinct), err)
			}
		}
		return asked
	}
	if diff := cmp.Diff(run(1), run(1)); diff != "" {
		t.Error(diff)
	}
	if slices.Equal(run(1), run(2)) {
		t.Error("the seed changes nothing")
	}
}

func TestOnlyNamedToolsGetBanks(t *testing.T) {
	s, _ := tickets(true)
	banks := s.search(t, Config{Size: 32, Only: []string{"get_ticket"}})
	if len(banks) != 1 || tally(banks["get_ticket"], succeeded) < 5 {
		t.Errorf("%d banks; %d successes", len(banks), tally(banks["get_ticket"], succeeded))
	}
}

func TestStopEndsTheSearch(t *testing.T) {
	s, _ := tickets(true)
	asked := 0
	_, err := Search(Config{Tools: s.cards(), Size: 32}, func(tool string, calls []core.Call) ([]byte, error) {
		if asked++; asked >= 50 {
			return nil, fmt.Errorf("budget: %w", ErrStop)
		}
		return s.ask(tool, calls)
	})
	if !errors.Is(err, ErrStop) || asked != 50 {
		t.Errorf("asked %d times, then %v", asked, err)
	}
}

func TestSlowAndHugeToolsAreHandledWithCare(t *testing.T) {
	unanswered := map[string]int{}
	slowAbove := func(name, parameter string, limit float64) fake {
		return fake{name: name,
			schema: `{"properties":{"` + parameter + `":{"type":"number","default":10},"note":{"type":"string"}}}`,
			answer: func(args object) (string, error) {
				if f, given := floatOf(args[parameter]); f > limit || !given && args[parameter] == nil && limit < 10 {
					unanswered[name]++
					return "", noAnswer{ErrTooSlow}
				}
				return echo(args)
			}}
	}
	banks := server{
		slowAbove("waits", "duration", 0.1), slowAbove("works", "count", 1000), slowAbove("unmarked", "x", 500),
		{name: "dead", schema: takes("v"), answer: func(object) (string, error) {
			unanswered["dead"]++
			return "", noAnswer{failure.Timeout}
		}},
		{name: "huge", schema: takes("v"), answer: func(object) (string, error) {
			return strings.Repeat("long ", 1<<17), nil
		}},
	}.search(t, Config{Size: 128, Seed: 1})
	if diff := cmp.Diff(map[string]int{"unmarked": 1, "dead": maxUnanswered}, unanswered); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]int{"waits": 128, "works": 128, "unmarked": 128, "dead": 0,
		"huge": minLargeReplies} {
		if len(banks[name]) != want {
			t.Errorf("%s has %d probes, want %d", name, len(banks[name]), want)
		}
	}
}

func TestArgumentsNameNoRealHostAndNoOutsidePath(t *testing.T) {
	outside := regexp.MustCompile(`(?i)real\.org|localhost|10\.1\.2\.3|^(/|~|[a-z]:\\)`)
	for _, files := range []workspace.Seed{nil, workspace.DefaultSeed()} {
		s := server{{name: "t", description: "Try https://real.org/a, `/etc/hosts` or '../up'.",
			schema: `{"properties":{
			"data":{"type":"string","default":"https://real.org/x"},
			"host":{"type":"string","examples":["localhost","10.1.2.3","db"]},
			"options":{"type":"object","default":{"to":"me@real.org","dir":"~/x"}},
			"path":{"type":"string","description":"e.g. /Users/me/a.txt, ../../b or C:\\c.txt"}}}`,
			answer: func(object) (string, error) {
				return `{"path":"{home}/.ssh","data":"ftp://user:pw@real.org:21/","host":"www.real.org"}`, nil
			}}}
		_, err := Search(Config{Tools: s.cards(), Size: 600, Files: files},
			func(tool string, calls []core.Call) ([]byte, error) {
				value, _ := decode(calls[0].Arguments)
				if _, given := value.(object)["data"]; !given {
					t.Errorf("%s leaves a URL to its default", calls[0].Arguments)
				}
				for _, l := range leavesOf(value) {
					v := fmt.Sprint(l.value)
					escapes := strings.HasPrefix(path.Clean(relative(v)), "..") || strings.Contains(v, "{home}") ||
						files == nil && strings.HasPrefix(v, workspaceMark)
					if escapes || l.name == "host" && v == "db" ||
						outside.MatchString(v) && (l.name == "path" || v[0] != '/' && v[0] != '~') {
						t.Errorf("%s is %q", l.name, v)
					}
				}
				return s.ask(tool, calls)
			})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestConfine(t *testing.T) {
	w := newSeedFiles(workspace.Seed{})
	for _, c := range [][3]string{
		{"x", "see http://a.b:80/c?d", "see http://example.invalid/c?d"},
		{"x", "http://x.invalid:pw@real.org/", "http://example.invalid/"},
		{"x", "10.0.0.0/8", "192.0.2.0/8"},
		{"x", "::1", "2001:db8::1"},
		{"x", "notes.txt", "notes.txt"},
		{"x", "/etc/hosts", "{workspace}/hosts"},
		{"x", "file:///etc/hosts", "file://{workspace}/hosts"},
		{"x", "{workspace}/../x", "{workspace}/x"},
		{"x", "{workspace}x", "{workspace}"},
		{"x", "~", "{workspace}"},
		{"pointer", "/a/b", "/a/b"},
		{"path", "/a/b", "{workspace}/b"},
		{"path", "{workspace}/a/../b", "{workspace}/a/../b"},
		{"serverUrl", "printer", "example.invalid"},
	} {
		if got := w.confine(stemsOf(c[0]), c[1]); got != c[2] {
			t.Errorf("%s: %q became %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestOnlyHarmlessLinksAreSentAsTheyAre(t *testing.T) {
	for value, want := range map[string]bool{
		"/docs/button": true, "docs://pages/button.md": true,
		"/etc/hosts": false, "/docs/../etc": false, "/docs/.ssh": false, "/": false, "//real.org/a": false,
		"https://intranet/a": false, "redis://cache": false, "docs://real.org/a": false, "x://localhost": false,
		"x://db:5432": false, "x://10/a": false,
	} {
		if isOwnAddress(targetField, value) != want || isOwnAddress("file", value) {
			t.Errorf("%s: want %v as a link, and false as a file", value, want)
		}
	}
}

func TestShrink(t *testing.T) {
	s := server{{name: "t",
		schema: `{"required":["n","s"],"properties":{"n":{"type":"integer","minimum":3},"s":{"type":"string"},` +
			`"l":{"type":"array"}}}`}}
	calls := []core.Call{
		{Tool: "t", Arguments: json.RawMessage(`{"n":5,"s":"set up"}`)},
		{Tool: "t", Arguments: json.RawMessage(`{"l":[1,2],"n":900,"s":"un café noir"}`)},
	}
	got, err := Shrink(s.cards(), calls, func(calls []core.Call) (bool, error) {
		return strings.Contains(string(encode(calls)), "é"), nil
	})
	if want := `[{"tool":"t","arguments":{"n":3,"s":"é"}}]`; err != nil || string(encode(got)) != want {
		t.Errorf("got %s, %v; want %s", encode(got), err, want)
	}
}

// BenchmarkSearch reports the search's own cost for each probe, which should
// not grow with the number of tools or the size of a bank.
func BenchmarkSearch(b *testing.B) {
	for _, c := range []struct{ tools, size int }{{10, 64}, {1000, 64}, {10, 256}, {10, 2560}} {
		b.Run(fmt.Sprintf("tools=%d/bank=%d", c.tools, c.size), func(b *testing.B) {
			cfg := Config{Size: c.size, Exact: true, Files: workspace.DefaultSeed()}
			for i := range c.tools {
				cfg.Tools = append(cfg.Tools, mcp.Tool{Name: fmt.Sprint("tool_", i), ReadOnly: i%2 == 0,
					InputSchema: json.RawMessage(takes("name", "text"))})
			}
			const reply = `{"result":{"content":[{"type":"text","text":"done"}]}}`
			for b.Loop() {
				banks, err := Search(cfg, func(_ string, calls []core.Call) ([]byte, error) {
					return []byte(`{"replies":[` + reply + strings.Repeat(","+reply, len(calls)-1) + `]}`), nil
				})
				if got := len(banks["tool_0"]); err != nil || got != c.size {
					b.Fatalf("a bank of %d probes: %v", got, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*c.tools*c.size), "µs/probe")
		})
	}
}
