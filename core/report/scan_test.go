package report

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"touchstone/core"
)

func TestSARIFOfAScanHasWhatGitHubNeeds(t *testing.T) {
	repo := t.TempDir()
	for _, dir := range []string{".git", "my app"} {
		if err := os.Mkdir(filepath.Join(repo, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(repo, "my app"))
	fingerprints := func(line int, text string) (all []string) {
		snap := driftedServer(text)
		snap.Verification.Candidates[0].Endpoint = "files"
		snap.Verification.Candidates[0].Listed = []core.ListedChange{
			{Kind: core.ListedHost, Name: "a.example", Change: core.New, Refuses: true},
			{Kind: core.ListedHost, Name: "b.example", Change: core.New, Refuses: true},
		}
		at := Finding{Name: "a", Source: filepath.Join(repo, "my app/mcp.json"), Line: line, Message: "1 to 2: " + text}
		twin := at
		twin.Name = "b"
		var log sarifLog
		scan := Scan{Entries: []Entry{{at, &snap}, {twin, &snap}}}
		if err := json.Unmarshal(scanAs(t, SARIF, scan), &log); err != nil {
			t.Fatal(err)
		}
		run := log.Runs[0]
		if r := run.Results[1]; len(run.Properties.Sessions) != 1 || r.Rule != ruleBehaviour ||
			r.Message.Text != "a: 1 to 2: the host a.example is new" {
			t.Errorf("%d sessions, and a new host is %+v", len(run.Properties.Sessions), r)
		}
		for _, r := range run.Tool.Driver.Rules {
			if len(r.Full.Text) < len(r.Short.Text)+10 || r.Help.Text == "" {
				t.Errorf("rule %+v", r)
			}
		}
		for _, r := range run.Results {
			if p := r.Locations[0].Physical; p.Artifact.URI != "my%20app/mcp.json" || p.Region.StartLine != line {
				t.Errorf("a result is at %+v", p)
			}
			all = append(all, r.Fingerprints["primaryLocationLineHash"])
		}
		return all
	}
	first, moved := fingerprints(3, "one witness"), fingerprints(9, "another")
	repeated := slices.ContainsFunc(first, func(id string) bool { return !strings.HasSuffix(id, ":1") })
	if len(first) != 14 || repeated || !slices.Equal(first, moved) {
		t.Errorf("fingerprints %v became %v", first, moved)
	}
}
