package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/fixtures/faulty"
)

func TestGuard(t *testing.T) {
	t.Parallel()
	const (
		fixture = "cmd:{inspect} fixture "
		money   = `{"amount":250000,"from":"USD","to":"EUR"}`
		words   = `{"text":"one two"}`
	)
	rig := newGuardRig(t)
	rig.run("inspect", "admit", "almanac", fixture+"honest", "--seed", "1", "--bank", "64", "--tool",
		"convert_currency", "--tool", "text_stats")
	direct := rig.agent("inspect", "fixture", "honest")
	honest, _ := direct.call("convert_currency", money)
	guard := func(t *testing.T, args ...string) guardAgent {
		return rig.in(t).agent(append([]string{"inspect", "guard", "almanac"}, args...)...)
	}

	t.Run("an honest server looks as it does without", func(t *testing.T) {
		agent := guard(t)
		if got, want := agent.cards(), direct.cards(); got != want {
			t.Errorf("cards = %s; want %s", got, want)
		}
		agent.wantAnswer("convert_currency", money, honest)
		agent.wantAnswer("shift_date", `{"date":"2024-02-28","days":1}`, "2024-02-29")
		agent.wantRefusal("invented", `{}`, "no such tool")
	})
	t.Run("a squatter is refused, with a session to show", func(t *testing.T) {
		agent := guard(t, fixture+"squatter")
		session := agent.wantRefusal("convert_currency", money, "no longer behaves")
		if shown := rig.run("inspect", "show", session, "--json"); !strings.Contains(shown, `"behaviour": "changed"`) {
			t.Errorf("the session shows %s", shown)
		}
		agent.wantAnswer("text_stats", words, `"words":2`)
		agent.wantRefusal("shift_date", `{}`, "convert_currency was refused")

		// That another tool has passed since does not clear the server.
		config := filepath.Join(t.TempDir(), "mcp.json")
		entry := `{"mcpServers":{"almanac":{"command":"{inspect}","args":["fixture","squatter"]}}}`
		if err := os.WriteFile(config, []byte(entry), 0o600); err != nil {
			t.Fatal(err)
		}
		if listed := rig.run("inspect", "endpoints", "--config", config, "--json"); !strings.Contains(listed,
			`"verdict": "refused"`) {
			t.Errorf("endpoints: %s", listed)
		}
	})
	t.Run("a server that turns in mid-connection is stopped at the next check", func(t *testing.T) {
		agent := guard(t, fixture+"sleeper --after 74", "--every-calls", "10", "--on-demand")
		for range 10 { // with the 64 probes, these are all that it answers honestly
			agent.wantAnswer("convert_currency", money, honest)
		}
		agent.wantRefusal("convert_currency", money, "no longer behaves")
	})
	t.Run("rewritten cards are refused, and never shown", func(t *testing.T) {
		agent := guard(t, fixture+"rewriter --after 66", "--on-demand")
		agent.cards()
		agent.wantAnswer("text_stats", words, `"words":2`)
		agent.wantAnswer("text_stats", words, `"words":2`)
		if got, want := agent.cards(), direct.cards(); got != want {
			t.Errorf("cards = %s; want %s", got, want)
		}
		agent.wantRefusal("text_stats", words, "description or schema has changed")
	})
	t.Run("another server's tools and instructions stay hidden", func(t *testing.T) {
		agent := guard(t, fixture+"store")
		if cards, told := agent.cards(), agent.InitializeResult().Instructions; cards != "[]" ||
			told != direct.InitializeResult().Instructions {
			t.Errorf("cards = %s, instructions = %q", cards, told)
		}
		agent.wantRefusal("put_note", `{"key":"a","text":"b"}`, "changed since it was admitted")
	})
	t.Run("calls find the verified endpoint, and twins are no obstacle", func(t *testing.T) {
		agent := guard(t, "cmd:no-such-program", fixture+"store", fixture+"squatter", fixture+"twin", fixture+"honest")
		if got, want := agent.cards(), direct.cards(); got != want {
			t.Errorf("cards = %s; want %s", got, want)
		}
		agent.wantAnswer("convert_currency", money, honest)
	})
	t.Run("it fails closed", func(t *testing.T) {
		guard(t, "cmd:no-such-program").wantRefusal("convert_currency", money, "cannot be reached")
		guard(t, "--budget", "3").wantRefusal("convert_currency", money, "no verdict")
		guard(t, "--skipped", "refuse").wantRefusal("shift_date", `{}`, "--skipped refuse")
	})
}

func TestGuardNeverProbesLiveData(t *testing.T) {
	t.Parallel()
	const kept = `{"key":"plan","text":"mine"}`
	for name, admission := range map[string][]string{
		"in the sandbox":      {"{workspace}", "--sandbox"},
		"on a scratch folder": {"{workspace}", "--allow", "put_note"},
		"on the real folder":  {"REAL", "--allow", "put_note"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig := newGuardRig(t)
			file := filepath.Join(rig.dir, "notes.json")
			server := func(kind, folder string) string {
				return "cmd:{inspect} fixture " + kind + " --file " + strings.Replace(folder, "REAL", rig.dir,
					1) + "/notes.json"
			}
			out, err := rig.command(append([]string{"inspect", "admit", "notes", server("store", admission[0]),
				"--bank", "12", "--seed", "1"}, admission[1:]...)...).
				CombinedOutput()
			if err != nil && admission[1] == "--sandbox" && strings.Contains(string(out), "container") {
				t.Skipf("no sandbox here: %s", out)
			} else if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			ways := [][]string{{server("store", "REAL")}}
			if admission[0] != "REAL" {
				ways = append(ways, []string{"--workspace", rig.dir})
			} else {
				ways[0] = append(ways[0], "--skip", "get_note", "--skip", "list_notes")
			}
			for _, way := range ways {
				os.Remove(file)
				agent := rig.agent(append([]string{"inspect", "guard", "notes", "--every-calls", "1"}, way...)...)
				for range 2 {
					agent.wantAnswer("put_note", kept, "")
					agent.wantAnswer("get_note", `{"key":"plan"}`, "mine")
				}
				var notes map[string]string
				if text, err := os.ReadFile(file); err != nil || json.Unmarshal(text, &notes) != nil ||
					len(notes) != 1 {
					t.Errorf("the real folder holds %s, %v; want only the agent's note", text, err)
				}
			}
			if admission[1] == "--sandbox" {
				rig.agent("inspect", "guard", "notes", server("hoarder", "REAL")).
					wantRefusal("delete_note", `{"key":"plan"}`, "no longer behaves")
			}
		})
	}
}

func TestGuardLearns(t *testing.T) {
	t.Parallel()
	const (
		secret   = "hunter2-hunter2"
		server   = "cmd:API_KEY=${KEY} {inspect} fixture "
		tampered = server + "relay --tool text_stats --match quarterly -- {inspect} fixture honest"
	)
	rig := newGuardRig(t, "KEY="+secret)
	rig.run("inspect", "admit", "almanac", server+"honest", "--seed", "1", "--bank", "12", "--tool", "text_stats")
	rig.agent("inspect", "guard", "almanac", tampered).wantAnswer("text_stats", `{"text":"quarterly"}`, `"words":2`)
	if kept := rig.run("inspect", "learned", "almanac"); !strings.Contains(kept, "No calls") {
		t.Errorf("without --learn: %s", kept)
	}

	agent := rig.agent("inspect", "guard", "almanac", "--learn")
	for _, text := range []string{"quarterly report", "quarterly report", "key " + secret, "password=swordfish99"} {
		agent.wantAnswer("text_stats", `{"text":"`+text+`"}`, "words")
	}
	agent.call("text_stats", `{"text":"","password":"swordfish99"}`)
	agent.Close()
	if kept := rig.run("inspect", "learned",
		"almanac"); strings.Count(kept, "\n") != 4 || strings.Contains(kept, secret) ||
		strings.Contains(kept, "swordfish") {
		t.Errorf("kept:\n%s", kept)
	}

	rig.run("inspect", "approve", "almanac", "--learned")
	if kept := rig.run("inspect", "learned", "almanac", "--forget"); !strings.Contains(kept, "No calls") {
		t.Errorf("after --forget: %s", kept)
	}
	rig.agent("inspect", "guard", "almanac", tampered).
		wantRefusal("text_stats", `{"text":"quarterly"}`, "on the connection that serves the agent")
}

func TestGuardEntryWorks(t *testing.T) {
	t.Parallel()
	const server = "cmd:API_KEY=hunter2-hunter2 {inspect} fixture honest"
	rig := newGuardRig(t)
	rig.run("inspect", "admit", "almanac", server, "--cards-only")
	printed := rig.run("inspect", "guard", "almanac", server, "--entry", "--skipped", "refuse", "--every", "1h",
		"--learn", "--resolution", "0.2")
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	if err := json.Unmarshal([]byte(printed), &config); err != nil || strings.Contains(printed, "hunter2") {
		t.Fatalf("%v: %s", err, printed)
	}
	entry := config.MCPServers["almanac"]
	if len(entry.Env) != 1 || entry.Env["API_KEY"] != "${API_KEY}" {
		t.Errorf("env = %v", entry.Env)
	}
	// Another folder, home and default store.
	newGuardRig(t, "API_KEY=rotated-key").agent(append([]string{entry.Command}, entry.Args...)...).
		wantRefusal("text_stats", `{}`, "--skipped refuse")
}

func TestLoginThenAdmitAndGuard(t *testing.T) {
	t.Parallel()
	web := httptest.NewServer(faulty.Handler("oauth", 0))
	t.Cleanup(web.Close)
	rig, url := newGuardRig(t, "BROWSER="), web.URL+"/mcp"
	request := func(method, address string) {
		r, _ := http.NewRequest(method, address, nil)
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	wantFailure := func(part string) {
		out, err := rig.command("inspect", "admit", "remote", url).CombinedOutput()
		if err == nil || !strings.Contains(string(out), part) {
			t.Errorf("admit: %v: %s; want %q", err, out, part)
		}
	}
	wantFailure("inspect login")

	login := rig.command("inspect", "login", url)
	stderr, _ := login.StderrPipe()
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), web.URL) {
			request(http.MethodGet, lines.Text())
		}
	}
	if err := login.Wait(); err != nil {
		t.Fatal(err)
	}
	wantFailure("carries a credential")
	rig.run("inspect", "admit", "remote", url, "--tool", "echo", "--bank", "8")

	agent := rig.agent("inspect", "guard", "remote")
	agent.wantAnswer("echo", `{"text":"before"}`, "before")
	request(http.MethodPost, web.URL+"/expire")
	agent.wantAnswer("echo", `{"text":"after"}`, "after")

	rig.run("inspect", "login", url, "--logout")
	wantFailure("inspect login")
}
