package endpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Each of these configures the same two servers, in one client's words.
var clientConfigs = map[string]string{
	"claude_desktop_config.json": `{"mcpServers": {
		"notes": {"command": "uvx", "args": ["notes", "Café 1", 1.10], "env": {"LEVEL": "${DEPTH}"}},
		"wiki": {"url": "https://wiki.invalid/mcp", "headers": {"Authorization": "Bearer ${WIKI}"}}}}`,
	".claude.json": `{"projects": {"/a": {"history": [1], "mcpServers": {
		"wiki": {"type": "http", "url": "${WIKI_URL_:-https://wiki.invalid}/mcp",
			"headers": {"Authorization": "Bearer ${WIKI}"}}}}},
		"mcpServers": {"notes": {"type": "stdio", "command": "uvx", "args": ["notes", "Café 1", "1.10"],
			"env": {"LEVEL": "${DEPTH}"}}}}`,
	".cursor/mcp.json": `{"mcpServers": {
		"notes": {"command": "uvx notes 'Café 1' 1.10", "env": {"LEVEL": "${env:DEPTH}"}},
		"wiki": {"url": "https://wiki.invalid/mcp", "headers": {"Authorization": "Bearer ${env:WIKI}"}}}}`,
	".vscode/settings.json": `// mine
		{"editor.tabSize": 2, "mcp": {"inputs": [], "servers": {
		"notes": {"command": "uvx", "args": ["notes", "Café 1", "1.10",], "env": {"LEVEL": 3, "GONE": null}}, /* , */
		"wiki": {"type": "http", "url": "https://wiki.invalid/mcp",
			"headers": {"Authorization": "Bearer ${input:wiki}"}}}}} // end`,
	"mcp_config.json": `{"mcpServers": {
		"notes": {"command": "uvx", "args": ["notes", "Café 1", "1.10"], "env": {"LEVEL": "3"}, "disabled": false},
		"wiki": {"serverUrl": "https://wiki.invalid/mcp", "headers": {"Authorization": "Bearer ${env:WIKI}"}}}}`,
	".gemini/settings.json": `{"mcp": {"excluded": ["other"]}, "mcpServers": {
		"notes": {"command": "uvx", "args": ["notes", "Café 1", "1.10"], "env": {"LEVEL": "$DEPTH"}},
		"wiki": {"httpUrl": "https://wiki.invalid/mcp", "headers": {"Authorization": "Bearer $WIKI"}}}}`,
	"config.toml": `
		[mcp_servers.notes]
		command = 'uvx' # from PATH
		args = ["notes", "Café 1", "1.10"]
		env_vars = ["LEVEL", "UNSET_"]
		[mcp_servers."wiki"]
		url = "https://wiki.invalid/mcp"
		bearer_token_env_var = "WIKI"`,
	"zed/settings.json": `{"context_servers": {"from-extension": {"source": "extension", "settings": {}},
		"notes": {"command": {"path": "uvx", "args": ["notes", "Café 1", "1.10"], "env": {"LEVEL": "3"}},
			"settings": {}},
		"wiki": {"url": "https://wiki.invalid/mcp", "headers": {"Authorization": "Bearer wiki-credential"}}}}`,
	"opencode.jsonc": `{"mcp": {"inherited": {"enabled": true},
		"notes": {"type": "local", "command": ["uvx", "notes", "Café 1", "1.10"],
			"environment": {"LEVEL": "{env:DEPTH}"}},
		"wiki": {"type": "remote", "url": "https://wiki.invalid/mcp",
			"oauth": false, "headers": {"Authorization": "Bearer {env:WIKI}"}}}}`,
	".continue/config.yaml": `
base: &base {command: uvx}
mcpServers:
  - uses: someone/block
  - <<: *base
    name: notes
    args: [notes, Café 1, 1.10]
    env:
      LEVEL: ${{ secrets.DEPTH }}
  - name: wiki
    type: streamable-http
    url: https://wiki.invalid/mcp
    requestOptions:
      headers:
        Authorization: Bearer ${{ secrets.WIKI }}`,
	"goose/config.yaml": `
extensions:
  memory: {type: builtin, name: memory}
  notes: {type: stdio, enabled: true, cmd: uvx, args: [notes, Café 1, 1.10], envs: {}, env_keys: [LEVEL]}
  wiki: {type: streamable_http, uri: "https://wiki.invalid/mcp", headers: {Authorization: "Bearer ${WIKI}"}}`,
}

func TestEveryClientsConfigHoweverItIsSaved(t *testing.T) {
	for name, value := range map[string]string{
		"DEPTH": "3", "LEVEL": "3", "WIKI": "wiki-credential", "INSPECT_INPUT_WIKI": "wiki-credential",
	} {
		t.Setenv(name, value)
	}
	want := []Endpoint{
		{
			Name: "notes", Transport: Stdio, Command: []string{"uvx", "notes", "Café 1", "1.10"},
			Env: map[string]string{"LEVEL": "3"},
		},
		{
			Name: "wiki", Transport: HTTP, URL: "https://wiki.invalid/mcp",
			Headers: map[string]string{"Authorization": "Bearer wiki-credential"},
		},
	}
	for name, text := range clientConfigs {
		for way, saved := range map[string]string{
			"plain":        text,
			"BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"CR":           strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16LE":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
			"UTF-16BE":     must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
			"renamed":      text,
		} {
			t.Run(name+"/"+way, func(t *testing.T) {
				path := name
				if way == "renamed" {
					path = "copy.txt"
				}
				config := must(ReadConfig(write(t, path, saved)))
				var got []Endpoint
				for _, e := range config.Endpoints {
					e = must(e.Resolve()).Endpoint
					e.Source, e.Project = "", ""
					got = append(got, e)
				}
				same(t, want, got)
				same(t, "[]", fmt.Sprint(config.Problems))
			})
		}
	}
}

func TestAnEncodingIsNotGuessed(t *testing.T) {
	for name, text := range clientConfigs {
		for _, saved := range []string{
			must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text)),
			must(charmap.Windows1252.NewEncoder().String(text)),
		} {
			path := write(t, name, saved)
			_, err := ReadConfig(path)
			wantError(t, err, path+": not UTF-8 text; save the file as UTF-8")
		}
	}
}

func TestWaysToSwitchAServerOff(t *testing.T) {
	for name, text := range map[string]string{
		"a.json": `{"mcpServers": {"off": {"command": "x", "disabled": true}, "on": {"command": "x"}}}`,
		"b.json": `{"mcp": {"allowed": ["on"]}, "mcpServers": {"off": {"command": "x"}, "on": {"command": "x"}}}`,
		"c.json": `{"projects": {"/a": {"disabledMcpServers": ["off"], "mcpServers": {"off": {"command": ` +
			`"x"}, "on": {"command": "x"}}}}}`,
		"d.toml": "[mcp_servers]\noff = {command = 'x', enabled = false}\non.command = 'x'",
		"e.yaml": "extensions: {off: {cmd: x, enabled: False}, on: {cmd: x}}",
	} {
		got := must(ReadConfig(write(t, name, text))).Endpoints
		if len(got) != 2 || !got[0].Disabled || got[1].Disabled {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAnUnreadableFileIsNamedWithLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\"mcpServers\": {\n\"a\": {} \"b\": {}}}", "a.json: line 3, column 9: invalid character"},
		{"a.json", "{\n\"x\": \"C:\\Users\\" + planted + "\"}", "line 2, column 6: a string holds a lone backslash"},
		{"a.json", "{\"KEY\":\n" + planted + "}", "line 2, column 1: a value is not in straight double quotes"},
		{"a.yaml", "```yaml\na: 1\n```", "line 1: the file starts with a Markdown code fence"},
		{"a.json", "[1]", "not an object"},
		{"a.json", strings.Repeat("[", 1<<20), "limit"},
		{"a.toml", "[mcp_servers.a]\nkey = \"" + planted + "\\q\"", "a.toml: line 2: "},
		{"a.yaml", "a: 1\nb: c: d", "a.yaml: line 2: mapping values"},
		{"a.yaml", "a: &a [*a]", "expands to more than"},
	} {
		_, err := ReadConfig(write(t, c[0], c[1]))
		if wantError(t, err, c[2]); strings.Contains(fmt.Sprint(err), planted) {
			t.Errorf("leaks: %v", err)
		}
	}
	for _, name := range []string{"a.json", "a.toml", "a.yaml"} {
		same(t, Config{}, must(ReadConfig(write(t, name, "\n"))))
	}
}

func TestABadEntryHidesNoOther(t *testing.T) {
	path := write(t, "mcp.json", `{"servers": {
		"a": {"command": "x", "args": "-y"},
		"b": {"comand": "x"},
		"c": {"command": "real", "COMMAND": "decoy"},
		"d": {"url": "wiki.invalid"},
		"e": 7, "_comment": "a note"}}`)
	config := must(ReadConfig(path))
	same(t, []Endpoint{{Name: "c", Source: path, Transport: Stdio, Command: []string{"real"}}}, config.Endpoints)
	causes := []string{
		`line 2: "a": "args" is not a list`, `line 3: "b": it has neither`,
		`line 5: "d": "wiki.invalid" is not an HTTP URL`, `line 6: "e"`,
	}
	same(t, len(causes), len(config.Problems))
	for i, problem := range config.Problems {
		wantError(t, problem, causes[i])
	}
	_, err := Find("a", path)
	wantError(t, err, causes[0])
}

func TestPathsStartFromTheProject(t *testing.T) {
	project := t.TempDir()
	write(t, filepath.Join(project, ".env"), "# keys\nexport A_KEY=\"from the file\" # quoted\nB=overridden\n")
	e := must(Find("a", write(
		t, filepath.Join(project, ".vscode", "mcp.json"),
		`{"servers": {"a": {"command": "x", "args": ["${workspaceFolder}"], "cwd": "sub", "envFile": `+
			`".env", "env": {"B": "own"}}}}`,
	)))
	r := must(e.Resolve())
	same(
		t,
		[]any{
			project, filepath.Join(project, "sub"), map[string]string{"A_KEY": "from the file", "B": "own"},
			"${A_KEY}",
		},
		[]any{r.Command[1], r.Dir, r.Env, r.Secrets.HideString("from the file")},
	)
}

func TestAStoredSecretIsReadFromItsEntryWhileThatIsUnchanged(t *testing.T) {
	entry := func(host, key string) string {
		return fmt.Sprintf(`{"mcpServers": {"a": {"url": "https://%s", "headers": {"X-Key": %q}}}}`, host, key)
	}
	path := write(t, "mcp.json", entry("a.invalid", planted))
	stored := elsewhere(must(Find("a", path)))
	write(t, path, entry("a.invalid", "rotated"))
	same(t, "rotated", must(stored.Resolve()).Headers["X-Key"])
	write(t, path, entry("b.invalid", "for-another-host"))
	_, err := stored.Resolve()
	wantError(t, err, "was not stored")
}

func TestAGuardedEntryShowsTheServerBehindIt(t *testing.T) {
	admitted := elsewhere(must(Parse("cmd:API_KEY=" + planted + " notes 'a b'")))
	path := write(t, "mcp.json", `{"mcpServers": {
		"bare": {"command": "/bin/inspect", "args": ["--store", "s.db", "guard", "--learn", "notes"],
			"env": {"API_KEY": "in-the-entry"}},
		"spelled": {"command": "C:\\bin\\inspect.exe", "env": {"INSPECT_SECRET_API_KEY": "in-the-entry"},
			"args": ["guard", "notes", "--every", "5m", "cmd:API_KEY=${secret:API_KEY} notes 'a b'"]}}}`)
	bare, spelled := must(Find("bare", path)), must(Find("spelled", path))
	same(
		t, []any{"notes", Transport(""), "notes", true},
		[]any{bare.Guard, bare.Transport, spelled.Guard, spelled.SameLaunch(admitted)},
	)
	same(t, spelled, spelled.Guarding(stdio("another")))
	for _, e := range []Endpoint{bare.Guarding(admitted), spelled} {
		for _, form := range []Endpoint{e, e.Stored(), elsewhere(e)} {
			same(t, map[string]string{"API_KEY": "in-the-entry"}, must(form.Resolve()).Env)
		}
		if strings.Contains(fmt.Sprintf("%#v", e.Stored()), "in-the-entry") {
			t.Errorf("leaks: %#v", e.Stored())
		}
	}
}

func TestDiscoveryOnEachSystem(t *testing.T) {
	common := []string{
		"work/.mcp.json", "work/sub/.cursor/mcp.json", "work/.vscode/mcp.json", "work/.gemini/settings.json",
		"work/.codex/config.toml", "work/opencode.jsonc", "work/.continue/mcpServers/a.yaml", ".claude.json",
		".cursor/mcp.json", ".codeium/windsurf/mcp_config.json", ".gemini/settings.json", ".codex/config.toml",
		".continue/config.yaml", ".config/opencode/opencode.json", ".config/zed/settings.json",
		".config/goose/config.yaml", ".copilot/mcp-config.json", ".vscode-server/data/User/mcp.json",
		".gemini/extensions/a/gemini-extension.json", ".codex/plugins/cache/m/p/1/.mcp.json",
	}
	own := map[string][]string{
		"linux": {
			".config/Claude/claude_desktop_config.json", ".config/Code/User/mcp.json",
			".config/Code/User/profiles/p/mcp.json",
		},
		"darwin": {
			"Library/Application Support/Claude/claude_desktop_config.json",
			"Library/Application Support/Code/User/settings.json",
		},
		"windows": {
			"AppData/Roaming/Claude/claude_desktop_config.json", "AppData/Roaming/Code/User/mcp.json",
			"AppData/Roaming/Zed/settings.json", "AppData/Roaming/Block/goose/config/config.yaml",
			"AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json",
		},
	}
	home := filepath.Join(t.TempDir(), "me [*]")
	for _, name := range slices.Concat(common, own["linux"], own["darwin"], own["windows"], []string{
		"work/.git/HEAD", ".mcp.json",
	}) {
		write(t, filepath.Join(home, name), "")
	}
	for system, files := range own {
		var got []string
		for _, path := range (&configReader{machine: machine{system, home, filepath.Join(home, "work", "sub"),
			func(string) string { return "" }}}).configFiles() {
			if inHome, ok := strings.CutPrefix(path, home); ok {
				got = append(got, filepath.ToSlash(inHome[1:]))
			}
		}
		same(t, slices.Sorted(slices.Values(slices.Concat(common, files))), slices.Sorted(slices.Values(got)))
	}
}

func TestOneNameInSeveralFiles(t *testing.T) {
	home := emptyHome(t)
	write(t, filepath.Join(home, ".codex/config.toml"), "= broken")
	cursor := write(
		t, filepath.Join(home, ".cursor/mcp.json"),
		`{"mcpServers": {"agreed": {"command": "x"}, "split": {"command": "one"}, "old": {"command": "off", `+
			`"disabled": true}}}`,
	)
	write(
		t, filepath.Join(home, ".claude.json"),
		`{"mcpServers": {"agreed": {"command": "x"}, "split": {"command": "two"}, "old": {"command": "on"}},
		"projects": {"/elsewhere": {"mcpServers": {"agreed": {"command": "far"}}}}}`,
	)

	for spelling, want := range map[string]string{
		"agreed": "x", "old": "on", "split@" + cursor: "one", "split@.claude.json": "two", "agreed@/elsewhere": "far",
	} {
		same(t, []string{want}, must(Find(spelling, "")).Command)
	}
	config := discover()
	same(t, []int{7, 1}, []int{len(config.Endpoints), len(config.Problems)})
	for _, e := range config.Endpoints {
		same(t, e, must(Find(config.Spelling(e), "")))
	}
	for spelling, cause := range map[string]string{
		"split": "split@" + cursor, "absent": "config.toml: line 1", "npx -y x": `"cmd:npx -y x"`,
	} {
		_, err := Find(spelling, "")
		wantError(t, err, cause)
	}
}

func FuzzConfig(f *testing.F) {
	for name, text := range clientConfigs {
		f.Add(filepath.Ext(name), []byte(text))
	}
	f.Fuzz(func(t *testing.T, extension string, data []byte) {
		config, _ := newConfigReader().parse("/config"+extension, string(data))
		for _, e := range config.Endpoints {
			if e.Guard == "" && (e.Spelling() == "" || len(e.Command) == 0 && e.URL == "") {
				t.Errorf("nothing to reach in %#v", e)
			}
		}
	})
}

func TestAnEntrysFolderGivesWayToTheWorkspace(t *testing.T) {
	admitted := must(Parse("cmd:FILE={workspace}/m.json files --root={workspace} {workspace}"))
	for spelling, want := range map[string]bool{
		"cmd:FILE=/home/me/notes files --root=~/a '/srv/My Docs'": true,
		`cmd:FILE=./notes files '--root=C:\a' ${HOME}`:            true,
		"cmd:FILE=/notes files --root=/a --eval":                  false,
		"cmd:FILE=/notes files --other=/a /b":                     false,
		"cmd:FILE=/notes other --root=/a /b":                      false,
		"cmd:FILE=/notes MORE=/x files --root=/a /b":              false,
	} {
		if got := must(Parse(spelling)).InWorkspaceOf(admitted).SameLaunch(admitted); got != want {
			t.Errorf("%s: got %v", spelling, got)
		}
	}
}
