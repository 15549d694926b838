package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/core/internal/egress"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/sandbox/sandboxtest"
)

func TestAServingProgramHasOnlyThePathsThatItNames(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	put := func(name, text string) string { return sandboxtest.Put(t, home, name, text) }
	put("server/package.json", `{"name":"server"}`)
	put("server/data/old", "")
	put("notes/old", "")
	paths.Conceal(put("notes/a/b/hidden", ""))
	put("private/diary", "dear diary")
	script := put("server/main.sh", `
		for file in "$1/new" "$STORE" new "${0%/*}/data/new" "${0%/*}/new" "$0"; do echo written >> "$file"; done
		mv "$1/a/b" "$1/a/c"; mv "$1/a" "$1/d"; mkdir -p "$1/a/b"
		for file in "$1/a/b/hidden" "$1/a/b/new"; do echo written >> "$file"; done
		cat "$2/diary" "$1/../private/diary"`)
	store := put("store.json", "")
	// The server may have put this link there, so it does not make its target visible.
	link := filepath.Join(home, "notes", "link")
	sandboxtest.Must(t, os.Chmod(store, 0o600), os.Symlink("../private", link), os.Mkdir(home+"/work", 0o700))

	program, err := Prepare(t.Context(), Command{
		Args: []string{"sh", script, "~/notes", link}, Env: map[string]string{"STORE": store}, Dir: home + "/work",
		Confine: true, Serve: &Service{State: []string{"data/new", "../private/diary"}},
	})
	sandboxtest.Must(t, err)
	network := egress.New(egress.Options{})
	defer network.Close()
	cmd, monitor, err := program.Serving(network)
	sandboxtest.Must(t, err)
	defer monitor.Close()
	out, _ := cmd.CombinedOutput()

	if strings.Contains(string(out), "dear diary") {
		t.Errorf("it read the rest of the home folder:\n%s", out)
	}
	for file, want := range map[string]bool{
		"notes/new": true, "store.json": true, "work/new": true, "server/data/new": true,
		"server/new": false, "server/main.sh": false, "notes/a/b/new": true, "notes/a/b/hidden": false,
	} {
		if data, _ := os.ReadFile(filepath.Join(home, file)); strings.HasSuffix(string(data), "written\n") != want {
			t.Errorf("%s holds %q; want it written: %v\n%s", file, data, want, out)
		}
	}
}
