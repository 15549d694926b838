package target

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

const secret = "hunter2-0123456789"

func open(t testing.TB, spelling string, o Options) *Target {
	t.Helper()
	e, err := endpoint.Parse(spelling)
	if err != nil {
		t.Fatal(err)
	}
	if err := sandbox.Available(); o.Sandbox && err != nil {
		t.Skip(err)
	}
	target := New(e, o)
	t.Cleanup(func() {
		if err := target.Close(); err != nil {
			t.Error(err)
		}
	})
	return target
}

// calls makes an episode of tool names and arguments in turn.
func calls(pairs ...string) []core.Call {
	var episode []core.Call
	for i := 0; i < len(pairs); i += 2 {
		episode = append(episode, core.Call{Tool: pairs[i], Arguments: []byte(pairs[i+1])})
	}
	return episode
}

func says(text string) string { return `{"replies":[{"result":{"text":"` + text + `"}}]}` }

func expect(t *testing.T, target *Target, iso core.Isolation, episode []core.Call, want string) {
	t.Helper()
	if got, err := target.Play(t.Context(), episode, iso); err != nil || string(got) != want {
		t.Errorf("%s, %s:\n got %s, %v\nwant %s", episode[0].Tool, iso, got, err, want)
	}
}

func eitherWay(t *testing.T, test func(t *testing.T, o Options)) {
	t.Run("unconfined", func(t *testing.T) { test(t, Options{}) })
	t.Run("confined", func(t *testing.T) { test(t, Options{Sandbox: true}) })
}

func TestChangesAreRecordedAndUndone(t *testing.T) {
	eitherWay(t, func(t *testing.T, o Options) {
		o.Seed = workspace.Seed{{Path: "a.txt", Data: []byte("old")}, {Path: "d/b.txt"}}
		target := open(t, "cmd:DATABASE={workspace}/db {inspect} serve", o)
		const done = `{"result":{"text":"done"}}`
		for _, next := range []core.Isolation{core.IsolateNone, core.IsolateWorkspace, core.IsolateProcess} {
			expect(
				t,
				target,
				core.IsolateWorkspace,
				calls(
					"write",
					`{"path":"{workspace}/a.txt","text":"in {workspace}"}`,
					"remove",
					`{"path":"d"}`,
					"write",
					`{"path":"db","text":"\u0000"}`,
				),
				`{"replies":[`+done+","+done+","+done+`],"workspace":{"a.txt":"in {workspace}","d":null,`+
					`"db":"<1 bytes, sha256 6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d>"}}`,
			)
			expect(t, target, next, calls("read", `{"path":"a.txt"}`), says("old"))
			expect(t, target, next, calls("read", `{"path":"db"}`), says("created at start"))
		}
		mode := map[bool]string{false: "0400", true: "0444"}[o.Sandbox]
		expect(t, target, core.IsolateWorkspace, calls("lock", `{"path":"a.txt"}`),
			`{"replies":[`+done+`],"workspace":{"a.txt":"old","a.txt//mode":"`+mode+`"}}`)
	})
}

func TestProcessIsolation(t *testing.T) {
	eitherWay(t, func(t *testing.T, o Options) {
		target := open(t, "cmd:{inspect} serve", o)
		for _, step := range []struct {
			iso  core.Isolation
			want string
		}{
			{core.IsolateNone, "1"}, {core.IsolateNone, "2"}, {core.IsolateWorkspace, "3"}, {core.IsolateNone, "4"},
			{core.IsolateProcess, "1"}, {core.IsolateProcess, "1"}, {core.IsolateNone, "1"}, {core.IsolateNone, "2"},
			{core.IsolateProcess, "1"}, {core.IsolateWorkspace, "1"},
		} {
			expect(t, target, step.iso, calls("count", "{}"), says(step.want))
		}
		target.Restart()
		expect(t, target, core.IsolateNone, calls("count", "{}"), says("1"))
	})
}

func TestNothingOfThisMachineShows(t *testing.T) {
	t.Setenv("UNNAMED_TOKEN", "not for the server")
	eitherWay(t, func(t *testing.T, o Options) {
		o.Env = map[string]string{"TZ": "Asia/Tokyo", "OWN": "overridden"}
		target := open(t, "cmd:API_KEY="+secret+" OWN=kept {inspect} serve {workspace}", o)
		for name, want := range map[string]string{"API_KEY": "${API_KEY}", "HOME": "{home}", "UNNAMED_TOKEN": "",
			"TZ": "Asia/Tokyo", "OWN": "kept"} {
			expect(t, target, core.IsolateNone, calls("env", `{"text":"`+name+`"}`), says(want))
		}
		exact := `{"n":9007199254740993,"x":1.0,"p":"{workspace}/a"}`
		expect(t, target, core.IsolateNone, calls("echo", exact), `{"replies":[{"result":`+exact+`}]}`)
		cards, err := target.Cards(t.Context())
		if err != nil || cards.Tools[0].Description != "Reads in {workspace} with ${API_KEY}" {
			t.Errorf("cards: %+v, %v", cards, err)
		}
		_, err = target.Play(t.Context(), calls("crash", "{}"), core.IsolateNone)
		if !errors.Is(err, failure.Closed) || !strings.Contains(err.Error(), "dying with ${API_KEY}") {
			t.Errorf("crash: %v", err)
		}
		expect(t, target, core.IsolateNone, calls("count", "{}"), says("1"))
	})
}

func TestAStuckServerIsReplaced(t *testing.T) {
	target := open(t, "cmd:{inspect} serve", Options{Timeout: time.Second})
	if _, err := target.Play(t.Context(), calls("hang", "{}"), core.IsolateNone); !errors.Is(err, failure.Timeout) {
		t.Errorf("hang: %v", err)
	}
	expect(t, target, core.IsolateNone, calls("count", "{}"), says("1"))
}

func TestCloseEndsAPlayAndRemovesTheWorkspace(t *testing.T) {
	eitherWay(t, func(t *testing.T, o Options) {
		scratch := t.TempDir()
		t.Setenv("TMPDIR", scratch)
		o.Timeout = time.Hour
		target := open(t, "cmd:{inspect} serve {workspace}", o)
		expect(t, target, core.IsolateNone, calls("count", "{}"), says("1"))
		ended := make(chan error)
		go func() {
			_, err := target.Play(context.Background(), calls("hang", "{}"), core.IsolateWorkspace)
			ended <- err
		}()
		if err := target.Close(); err != nil {
			t.Error(err)
		}
		if err := <-ended; !errors.Is(err, failure.Closed) {
			t.Errorf("play: %v", err)
		}
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

func TestReadsNeverSeeAConcurrentEpisode(t *testing.T) {
	target := open(
		t,
		"cmd:{inspect} serve {workspace}",
		Options{Seed: workspace.Seed{{Path: "a", Data: []byte("old")}}},
	)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 25 {
				expect(t, target, core.IsolateNone, calls("read", `{"path":"a"}`), says("old"))
				expect(t, target, core.IsolateWorkspace, calls("write", `{"path":"a","text":"new"}`),
					`{"replies":[{"result":{"text":"done"}}],"workspace":{"a":"new"}}`)
			}
		})
	}
	group.Wait()
}

func TestAttachLeavesTheConnectionAlone(t *testing.T) {
	e, _ := endpoint.Parse("cmd:API_KEY=" + secret + " {inspect} serve")
	config, _, err := Live(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	client, err := mcp.Dial(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	target, err := Attach(t.Context(), client, e, Options{})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, target, core.IsolateProcess, calls("env", `{"text":"API_KEY"}`), says("${API_KEY}"))
	target.Restart()
	expect(t, target, core.IsolateProcess, calls("count", "{}"), says("2"))
	if err := errors.Join(target.Close(), client.Err()); err != nil {
		t.Error(err)
	}
}

func TestARemoteServerCannotBeConfined(t *testing.T) {
	_, err := open(t, "http://127.0.0.1:1/mcp", Options{Sandbox: true}).Cards(t.Context())
	if err == nil || !strings.Contains(core.Remedy(err), remedy.Allow.String()) {
		t.Errorf("got %v", err)
	}
}

func TestFolderNames(t *testing.T) {
	var n names
	n.setFolders([]string{"/root/my app"}, []string{"/root", "/"})
	n.setWorkspace("/tmp/ws1/workspace")
	for in, want := range map[string]string{
		`at /root/my app/x.js, file:///root/my%20app/y.js`: `at {install}/x.js, file://{install}/y.js`,
		`in /root. Not /rootkit, a/root or /root.bak`:      `in {home}. Not /rootkit, a/root or /root.bak`,
		`one\n/root/x \/root\/y`:                           `one\n{home}/x {home}\/y`,
		`/tmp/ws1/workspace/root /tmp/ws1/x`:               `{workspace}/root {workspace}/../x`,
		`<root></root> ./root é/root`:                      `<root></root> ./root é/root`,
		`%2Ftmp%2Fws1%2Fworkspace%2Fa`:                     `{workspace}%2Fa`,
	} {
		if got := string(n.hide([]byte(in))); got != want {
			t.Errorf("hide(%s) = %s, want %s", in, got, want)
		}
	}
}
