//go:build (interop || measure) && linux

package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"touchstone/core"
)

const memoryFile = "MEMORY_FILE_PATH={workspace}/m.jsonl"

// reach admits a server in the sandbox, and returns how many of its tools were
// reached and the names of the others.
func reach(o operator, name, endpoint string, seed int, flags ...string) (reached int, missed []string) {
	var admitted struct {
		Tools []struct {
			Tool    string
			Reached bool
		}
	}
	decodeReport(
		o,
		&admitted,
		append([]string{"admit", name, endpoint, "--sandbox", "--seed", strconv.Itoa(seed)}, flags...)...)
	for _, tool := range admitted.Tools {
		if !tool.Reached {
			missed = append(missed, tool.Tool)
		}
	}
	return len(admitted.Tools) - len(missed), missed
}

// drifted verifies a suspect, and returns the tools whose behaviour changed.
func drifted(o operator, name, suspect string, seed int, flags ...string) (changed []string) {
	var verified struct {
		Candidates []struct {
			Tools []struct{ Tool, Behaviour string }
		}
	}
	decodeReport(o, &verified, append([]string{"verify", name, suspect, "--seed", strconv.Itoa(seed)}, flags...)...)
	for _, tool := range verified.Candidates[0].Tools {
		if tool.Behaviour == "changed" {
			changed = append(changed, tool.Tool)
		}
	}
	slices.Sort(changed)
	return changed
}

func decodeReport(o operator, report any, args ...string) {
	cmd := o.command(append(args, "--json")...)
	out, err := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code != exitOK && code != exitRefused ||
		json.Unmarshal(out, report) != nil {
		o.t.Fatalf("inspect %q: %v\n%.2000s", args, err, out)
	}
}

func checkFilesystemDrift(t *testing.T, seed int) {
	o := newOperator(t)
	if _, missed := reach(o, "files", npmServer(t, "", "filesystem-old", "{workspace}"), seed); missed != nil {
		t.Errorf("not reached: %v", missed)
	}
	changed := drifted(o, "files", npmServer(t, "", "filesystem-new", "{workspace}"), seed)
	t.Logf("seed %d: %d tools changed: %v", seed, len(changed), changed)
	if len(changed) < 12 || slices.Contains(changed, "list_allowed_directories") {
		t.Errorf("want at least 12 of the 13 tools that changed, and not the one that did not")
	}
	for _, tool := range []string{"move_file", "create_directory", "read_file", "read_text_file"} {
		if !slices.Contains(changed, tool) {
			t.Errorf("%s changed in substance, and was not reported", tool)
		}
	}
}

func checkMemoryDrift(t *testing.T, seed int) {
	o := newOperator(t)
	if _, missed := reach(o, "memory", npmServer(t, memoryFile, "memory-old", ""), seed); missed != nil {
		t.Errorf("not reached: %v", missed)
	}
	if changed := drifted(o, "memory", npmServer(t, memoryFile, "memory-new", ""), seed); !slices.Equal(changed,
		[]string{"open_nodes", "search_nodes"}) {
		t.Errorf("the new release changed %v", changed)
	}
	for tool, answer := range map[string]string{"delete_entities": "Entities",
		"delete_observations": "Observations", "delete_relations": "Relations"} {
		message := `"` + answer + ` deleted successfully"`
		result := `{"content":[{"type":"text","text":` + message +
			`}],"structuredContent":{"success":true,"message":` + message + `}}`
		idle := npmServer(t, memoryFile+" {inspect} fixture relay --tool "+tool+" --swallow '"+result+"' --",
			"memory-old", "")
		want := []string{core.WholeServer, tool} // the relay also starts a program that the server did not
		if changed := drifted(o, "memory", idle, seed, "--tool", tool); !slices.Equal(changed, want) {
			t.Errorf("a %s that does nothing changed %v", tool, changed)
		}
	}
}

func checkReach(t *testing.T, seed int, packages []string, flags ...string) {
	reached, total := 0, 0
	for _, name := range packages {
		n, missed := reach(newOperator(t), "server", npmServer(t, "", name, ""), seed, flags...)
		t.Logf("seed %d: %s: %d of %d tools reached; missed %v", seed, name, n, n+len(missed), missed)
		reached, total = reached+n, total+n+len(missed)
	}
	if 10*reached < 9*total {
		t.Errorf("%d of %d tools reached, want 90%%", reached, total)
	}
}
