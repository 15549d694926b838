//go:build measure && linux

package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"touchstone/core/endpoint"
)

// teamConfig writes a client's config of ten real servers, and returns its path. The folder that one of them serves
// holds a few files.
func teamConfig(tb testing.TB) (path string, names []string) {
	dir := tb.TempDir()
	notes := filepath.Join(dir, "notes")
	servers := map[string]any{}
	for _, w := range append([]wrapper{
		{"files", "@modelcontextprotocol/server-filesystem@2026.8.31 " + notes, ""},
		{"memory", "@modelcontextprotocol/server-memory@2026.1.26", ""},
	}, wrappers...) {
		e, err := endpoint.Parse(w.String())
		if err != nil {
			tb.Fatal(err)
		}
		servers[w.name] = map[string]any{"command": e.Command[0], "args": e.Command[1:], "env": e.Env}
		names = append(names, w.name)
	}
	text, err := json.MarshalIndent(map[string]any{"mcpServers": servers}, "", "  ")
	path = filepath.Join(dir, "mcp.json")
	if err = cmp.Or(err, os.WriteFile(path, text, 0o600), os.MkdirAll(filepath.Join(notes, "done"), 0o700),
		os.WriteFile(filepath.Join(notes, "todo.md"), []byte("# To do\n\n- water the plants\n"), 0o600),
		os.WriteFile(filepath.Join(notes, "done/week.txt"), []byte("one\ntwo\nthree\n"), 0o600)); err != nil {
		tb.Fatal(err)
	}
	return path, names
}

// admitAllArguments admits a config in the sandbox, with the bank that TOUCHSTONE_BANK names or else the default one.
func admitAllArguments(config string, more ...string) []string {
	return append([]string{
		"admit", "--all", "--config", config, "--sandbox", "--seed", "1",
		"--bank", cmp.Or(os.Getenv("TOUCHSTONE_BANK"), "0"),
	}, more...)
}

func TestThreeCommandsSetUpATeam(t *testing.T) {
	config, names := teamConfig(t)
	f, lock := newFetching(t), filepath.Join(t.TempDir(), "touchstone.lock")
	f.expect(exitOK, "10 of 10 servers admitted", admitAllArguments(config)...)
	f.expect(exitOK, "", "lock", "--config", config, "-o", lock)
	f.expect(exitOK, "10 of 10 servers guarded", "guard", "--install", "--config", config)
	f.expect(exitOK, `(?s)(guarded +cmd:[^\n]*npx -y .*){10}`, "endpoints", "--config", config)
	locked, err := os.ReadFile(lock)
	for _, name := range names {
		if err != nil || !strings.Contains(string(locked), name) {
			t.Errorf("the lock file lacks %s: %v", name, err)
		}
	}
}

// BenchmarkAdmitAll makes the same ten admissions in turn and side by side. The packages are fetched beforehand.
func BenchmarkAdmitAll(b *testing.B) {
	config, _ := teamConfig(b)
	newFetching(b).expect(exitOK, "10 of 10 servers admitted", admitAllArguments(config, "--cards-only")...)
	timed := func(flags ...string) float64 {
		began := time.Now()
		out, code := newFetching(b).run(admitAllArguments(config, flags...)...)
		if b.Logf("%v\n%s", flags, out); code != exitOK {
			b.FailNow()
		}
		return time.Since(began).Seconds()
	}
	var inTurn, sideBySide float64
	for b.Loop() {
		sideBySide += timed("--jobs", cmp.Or(os.Getenv("TOUCHSTONE_JOBS"), "0"))
		inTurn += timed("--jobs", "1")
	}
	b.ReportMetric(inTurn/float64(b.N), "s-in-turn")
	b.ReportMetric(sideBySide/float64(b.N), "s-side-by-side")
	b.ReportMetric(sideBySide/inTurn, "ratio")
}

// TestKilledInstallLeavesAWholeFile installs and uninstalls guards in a copy of each client config in the folder that
// TOUCHSTONE_CONFIGS names. Each has the servers files and remote, which are never started.
func TestKilledInstallLeavesAWholeFile(t *testing.T) {
	samples, _ := filepath.Glob(filepath.Join(os.Getenv("TOUCHSTONE_CONFIGS"), "*.*[nlc]"))
	if os.Getenv("TOUCHSTONE_CONFIGS") == "" || len(samples) == 0 {
		t.Fatal("set TOUCHSTONE_CONFIGS to a folder of client configs")
	}
	for _, sample := range samples {
		dir := t.TempDir()
		in := installer{t, filepath.Join(dir, filepath.Base(sample)), filepath.Join(dir, "store.db")}
		original := in.read(sample)
		in.check(os.WriteFile(in.config, []byte(original), 0o600))
		for _, name := range []string{"files", "remote"} {
			in.run(exitOK, "admit", name, "cmd:inspect fixture honest", "--cards-only")
		}
		began := time.Now()
		in.run(exitOK, "guard", "--install")
		took, installed := time.Since(began), in.read(in.config)
		early := 0
		const kills = 40
		for i := range kills {
			before, cmd := in.read(in.config), in.command("guard", "--install")
			if before == installed {
				cmd = in.command("guard", "--uninstall")
			}
			in.check(cmd.Start())
			time.Sleep(took * time.Duration(i) * 3 / 2 / kills)
			_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended already
			now := in.read(in.config)
			if now != original && now != installed {
				t.Fatalf("a kill left %s as:\n%s", sample, now)
			}
			if now == before {
				early++
			}
		}
		if in.run(exitOK, "guard", "--uninstall"); in.read(in.config) != original || installed == original {
			t.Errorf("%s was not changed and restored", sample)
		}
		t.Logf("%s: %d of %d kills came before the change", filepath.Base(sample), early, kills)
	}
}
