package endpoint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// In each file, the line of the server "files" holds the word HERE, and other lines look like it.
func TestLinesFindsAnEntryInEveryShape(t *testing.T) {
	for name, text := range map[string]string{
		"crlf.json": "\ufeff{\"files\": 1,\r\n\"mcpServers\": {\r\n" +
			`"a": {"command": "a", "env": {"files": "x"}},` + "\r\n" + `"fil\u0065s": {"command": "HERE"}}}`,
		"settings.jsonc": `{/* "files": {
			} */ "mcp": {"servers": { // "files": {}
			"files": {"command": "HERE",
			}}},}`,
		"project.json": `{"projects": {"/a": {"mcpServers": {"a": {"command": "a"}}},
			"/b": {"mcpServers": {
			"files": {"command": "HERE"}}}}}`,
		"a.code-workspace": `{"settings": {"mcp": {"servers": {
			"files": {"command": "HERE"}}}}}`,
		"bare.mcp.json": `{"a": {"command": "a"},
			"files": {"command": "HERE"}}`,
		"list.json": `{"mcpServers": [{"name": "a", "command": "a"},
			{"name": "files", "command": "HERE"}]}`,
		"table.toml": "note = '''\n[mcp_servers.files]\n'''\n# [mcp_servers.files]\n[mcp_servers.a]\ncommand = 'a'\n" +
			"args = [\n'files',\n]\n[mcp_servers.\"files\"] # HERE\ncommand = 'b'\n[mcp_servers.files.env]\nA = 'b'",
		"inline.toml": "[mcp_servers]\na = {command = 'a', env = {files = 'x'}}\nfiles = {command = 'HERE'}",
		"dotted.toml": "mcp_servers.a.command = 'files'\nmcp_servers.files.command = 'HERE'",
		"list.toml": "[[mcp_servers]]\nname = 'a'\ncommand = 'a'\n" +
			"[[mcp_servers]]\nname = 'files' # HERE\ncommand = 'b'",
		"goose.yaml": "files: 1\nextensions:\n  a:\n    name: files\n    cmd: a\n  files: # HERE\n    cmd: b\n",
		"list.yaml":  "mcpServers:\n  - name: a\n    command: files\n  - name: files # HERE\n    command: b\n",
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := ReadConfig(path)
		if err != nil || len(config.Endpoints) == 0 {
			t.Fatalf("%s: %v, %v", name, config, err)
		}
		var lines Lines
		before, _, _ := strings.Cut(text, "HERE")
		e := config.Endpoints[len(config.Endpoints)-1]
		if got, want := lines.Of(e), strings.Count(before, "\n")+1; e.Name != "files" || got != want {
			t.Errorf("%s: %s is on line %d, want %d", name, e.Name, got, want)
		}
		if e.Name = "gone"; lines.Of(e) != 0 {
			t.Errorf("%s: a line for an entry that is not there", name)
		}
	}
}

func TestPlaceOfAProblem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mcp.json")
	if err := os.WriteFile(path, []byte("{\"mcpServers\": {\n\"files\": 1}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := ReadConfig(path)
	if err != nil || len(config.Problems) != 1 {
		t.Fatal(config, err)
	}
	if file, line := PlaceOf(config.Problems[0]); file != path || line != 2 {
		t.Errorf("%v is placed at %s:%d", config.Problems[0], file, line)
	}
}
