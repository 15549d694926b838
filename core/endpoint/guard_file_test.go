package endpoint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const madeUpKey = "made-up-key-0123456789"

var editSamples = map[string]string{
	"plain.json": `{"theme": "é", "mcpServers": {
	"a": {
		"command": "npx",
		"env": {"API_KEY": "made-up-key-0123456789"},
		"args": [
			// pinned
			"-y",
			"server@1", "--token", "made-up-key-0123456789"
		],
	},
	"bare": {"command": "/opt/my server"}, /* no list */
	"empty": {"args": [ ], "command": "uvx server --flag"},
	"r": {
		"url": "https://r.invalid/${input:team}", // ours
		"timeout": 5,
		"headers": {"Authorization": "Bearer made-up-key-0123456789"},
		"type": "sse",
		"autoApprove": []
	}
}, "projects": {"/p": {"mcpServers": {"a": {"command": "other", "args": ["--", "x"]}}}}} // end`,
	"lists.jsonc": `{"mcp": {"a": {"type": "local", "command": ["npx", "x"]},
  "r": {"type": "remote", "enabled": true, "url": "https://r.invalid", "headers": {"K": "{env:K}"}}},
 "context_servers": {"z": {"command": {"path": "zs", "args": ["1"]}, "settings": {}}}}
`,
	"config.toml": `note = """
[mcp_servers.fake]
""" # no server
when = 2020-01-01 10:00:00Z
[[other]]
x = [[1, 2], {y = 'z]'}]
[mcp_servers]
inline = {url = "https://i.invalid", required = true}
dotted.command = "d"
dotted.args = []
[mcp_servers."a.b"]
  command = 'C:\bin\server' # ours
  args = [
    "-y", # yes
  ]
[mcp_servers."a.b".env]
LEVEL = "1"
[mcp_servers.bare]
command = "s" # no list
[mcp_servers.r]
url = "https://r.invalid"
tool_timeout_sec = 9
bearer_token_env_var = "R_TOKEN"

[mcp_servers.r.http_headers]
X-Api-Key = "made-up-key-0123456789"
[mcp_servers.r.tools.x]
approval_mode = "auto"
`,
	"goose.yaml": `# settings
extensions:
  é: {type: stdio, cmd: s, args: [-y, my folder]}
  a:
    args:
    - -y   # yes
    - 'it''s'
    cmd: npx
    description: |
      long
  r:
    enabled: true
    type: streamable_http
    name: r
    description:
    uri: https://r.invalid
    envs: {}
    env_keys: []
    headers:
      Authorization: Bearer made-up-key-0123456789
    timeout: 300
`,
	"continue.yaml": `mcpServers:
  - command: s
    name: bare
  - url: https://r.invalid
    name: r
    apiKey: ${{ secrets.R_KEY }}`,
}

func openWritten(t *testing.T, path, text string) *ConfigFile {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := OpenConfig(path)
	if err != nil || len(f.config.Problems) > 0 || len(f.config.Endpoints) == 0 {
		t.Fatalf("%v, %+v in:\n%s", err, f, text)
	}
	return f
}

func guardAll(t *testing.T, path, text string) string {
	t.Helper()
	f := openWritten(t, path, text)
	for _, e := range f.config.Endpoints {
		change, err := f.Guard(e, "/bin/inspect", "ref", []string{"--store", "/s"})
		if shown := strings.Join(append(change.Removed, change.Added...), "\n"); err != nil ||
			strings.Contains(shown, madeUpKey) || !strings.Contains(shown, "/bin/inspect") {
			t.Fatalf("%s in %s: %v\n%s", e.Name, path, err, shown)
		}
	}
	return string(f.Bytes())
}

func unguardAll(t *testing.T, path, text string) string {
	t.Helper()
	f := openWritten(t, path, text)
	for _, e := range f.config.Endpoints {
		if _, err := f.Unguard(e); err != nil || e.Guard != "ref" || e.Transport == "" {
			t.Fatalf("%+v: %v in:\n%s", e, err, text)
		}
	}
	return string(f.Bytes())
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for name, sample := range editSamples {
		windows := strings.ReplaceAll(sample, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for _, text := range []string{sample, "\ufeff" + windows, wide} {
			path := filepath.Join(t.TempDir(), name)
			guarded := guardAll(t, path, text)
			if strings.Count(guarded, madeUpKey) != strings.Count(text, madeUpKey) || guarded[:2] != text[:2] ||
				strings.Contains(text, "\r") && strings.Count(guarded, "\r") != strings.Count(guarded, "\n") {
				t.Errorf("%s has other secrets, another mark or other line ends:\n%s", name, guarded)
			}
			if got := unguardAll(t, path, guarded); got != text {
				t.Errorf("%s became:\n%s", name, got)
			}
		}
	}
}

func TestUninstallKeepsLaterEdits(t *testing.T) {
	edit := strings.NewReplacer(`"server@1"`, `"server@2"`, `"timeout": 5`, `"timeout": 50`, `"é"`, `"dark", "n": 1`,
		`"autoApprove": []`, `"autoApprove": [], "disabled": true`, "= 9", "= 90",
		"name: r\n    description", "name: r # mine\n    description")
	for name, sample := range editSamples {
		path := filepath.Join(t.TempDir(), name)
		if got := unguardAll(t, path, edit.Replace(guardAll(t, path, sample))); got != edit.Replace(sample) {
			t.Errorf("%s became:\n%s", name, got)
		}
	}
}

func TestSharedYAMLIsNotEdited(t *testing.T) {
	const text = "mcpServers:\n  a: &base {command: s, args: [x]}\n  b: *base\n"
	f := openWritten(t, filepath.Join(t.TempDir(), "c.yaml"), text)
	for _, e := range f.config.Endpoints {
		if _, err := f.Guard(e, "inspect", "ref", nil); err == nil || string(f.Bytes()) != text {
			t.Errorf("%s was edited:\n%s", e.Name, f.Bytes())
		}
	}
}

func TestEachClientsEntryIsReadBack(t *testing.T) {
	files := map[Client]string{"codex": ".toml", "goose": ".yaml", "continue": ".yaml"}
	for _, client := range Clients() {
		path := filepath.Join(t.TempDir(), "config"+files[client])
		if client == "cursor" || client == "windsurf" || client == "gemini" { // only their place tells these
			path += string(client)
		}
		text := client.Entry("my files", []string{"inspect", "guard", "ref"}, []string{"API_KEY"})
		e := openWritten(t, path, text).config.Endpoints[0]
		if e.Name != "my files" || e.Guard != "ref" || ClientOf(path) != client || !strings.Contains(text, "API_KEY") {
			t.Errorf("%s is read as %s, %+v:\n%s", client, ClientOf(path), e, text)
		}
	}
}
