package endpoint

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// emptyHome makes a new folder the home and the working folder, with no variable pointing a client elsewhere.
func emptyHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{
		"XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "APPDATA",
		"LOCALAPPDATA", "COPILOT_HOME", "GEMINI_CLI_HOME", "CLAUDE_PROJECT_DIR",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(home)
	return home
}

// discovered writes files into an empty home, which ~ stands for, and describes each server and problem found there.
func discovered(t *testing.T, files map[string]string) (lines []string) {
	if runtime.GOOS != "linux" {
		t.Skip("the files are at their places on Linux")
	}
	home := emptyHome(t)
	t.Setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(home, "system.json"))
	for name, text := range files {
		write(t, filepath.Join(home, name), strings.ReplaceAll(text, "~", home))
	}
	config := discover()
	for _, e := range config.Endpoints {
		line := e.Name + ": " + strings.Join(e.Shown().Command, " ")
		if e.Disabled {
			line += " (off)"
		}
		if tools := enabledTools(e); tools != "abc" {
			line += " [" + tools + "]"
		}
		lines = append(lines, strings.ReplaceAll(line, home, "~"))
	}
	for _, problem := range config.Problems {
		lines = append(lines, strings.ReplaceAll(fmt.Sprint(problem), home, "~"))
	}
	return lines
}

func TestClaudeCodesPluginsAndSettings(t *testing.T) {
	const cache = ".claude/plugins/cache/m/"
	same(t, []string{
		"local: x (off)", "denied: x []",
		"flat: ~/" + cache + "one/2/run ~/.claude/plugins/data/one-m ~ [ac]",
		"inline: x (off)", "named: ~/" + cache + "two/1 (off)",
	}, discovered(t, map[string]string{
		".mcp.json":    `{"mcpServers": {"local": {"command": "x"}}}`,
		".claude.json": `{"mcpServers": {"denied": {"command": "x"}}}`,
		".claude/settings.json": `{"enabledPlugins": {"one@m": true, "two@m": true},
			"permissions": {"deny": ["mcp__plugin_one_flat__b", "mcp__denied", "Bash(rm *)"]}}`,
		".claude/settings.local.json": `{"enabledPlugins": {"two@m": false}, "disabledMcpjsonServers": ["local"]}`,
		".claude/plugins/installed_plugins.json": `{"plugins": {"one@m": [{"installPath": "~/` + cache + `one/2"}],
			"two@m": {"installPath": "~/` + cache + `two/1"},
			"three@m": [{"installPath": "~/` + cache + `three/1", "projectPath": "/elsewhere"}]}}`,
		cache + "one/1/.mcp.json": `{"old": {"command": "x"}}`,
		cache + "one/2/.mcp.json": `{"flat": {"command": "${CLAUDE_PLUGIN_ROOT}/run",
			"args": ["${CLAUDE_PLUGIN_DATA}", "${CLAUDE_PROJECT_DIR}"]}}`,
		cache + "two/1/.claude-plugin/plugin.json":   `{"mcpServers": "./conf/servers.json"}`,
		cache + "two/1/conf/servers.json":            `{"mcpServers": {"named": {"command": "${CLAUDE_PLUGIN_ROOT}"}}}`,
		cache + "three/1/.claude-plugin/plugin.json": `{"mcpServers": {"inline": {"command": "x"}}}`,
	}))
}

func TestGeminisExtensionsAndSystemSettings(t *testing.T) {
	same(t, []string{"off: x (off)", "on: ~/.gemini/extensions/two [bc]", "Wide: x a${V} (off)"},
		discovered(t, map[string]string{
			".gemini/extensions/one/gemini-extension.json": `{"name": "one", "mcpServers": {"off": {"command": "x"}}}`,
			".gemini/extensions/two/gemini-extension.json": `{"name": "two", "excludeTools": ["a"],
				"mcpServers": {"on": {"command": "${extensionPath}"}}}`,
			".gemini/extensions/extension-enablement.json": `{"one": {"overrides": ["!/*"]},
				"two": {"overrides": ["!/*", "~/*", "!/elsewhere/*"]}}`,
			".gemini/mcp-server-enablement.json": `{"wide": {"enabled": false}}`,
			"system.json":                        `{"mcpServers": {"Wide": {"command": "x", "args": ["a$V"]}}}`,
		}))
}

func TestClaudeDesktopsExtensions(t *testing.T) {
	const folder = ".config/Claude/Claude Extensions"
	same(t, []string{"files: node ~/" + folder + "/id/a.js /a /b --out=~/Desktop ${input:pin} (off)"},
		discovered(t, map[string]string{
			folder + "/id/manifest.json": `{"name": "files", "server": {"mcp_config": {"command": "node.exe",
				"platform_overrides": {"linux": {"command": "node"}}, "args": ["${__dirname}/a.js",
				"${user_config.dirs}", "--out=${user_config.out}", "${user_config.pin}", "${user_config.more}"]}},
				"user_config": {"dirs": {}, "out": {"default": "${DESKTOP}"}, "pin": {"sensitive": true}, "more": {}}}`,
			folder + " Settings/id.json": `{"isEnabled": false, "userConfig": {"dirs": ["/a", "/b"], "pin": "hidden"}}`,
		}))
}

func TestOtherShapesAndSwitches(t *testing.T) {
	same(t, []string{"w: x", "s: x [ac]", "t: x [c]", "single: x", "p: x (off)"}, discovered(t, map[string]string{
		"a.code-workspace": `{"settings": {"mcp": {"servers": {"w": {"command": "x"}}}}}`,
		"opencode.json": `{"mcp": {"s": {"command": ["x"]}, "t": {"command": ["x"]}},
			"tools": {"s_b": false, "t*": false}, "agent": {"one": {"tools": {"t_c": true}}}}`,
		".continue/mcpServers/single.json":     `{"command": "x"}`,
		".codex/config.toml":                   "[plugins.'p@m']\nenabled = false",
		".codex/plugins/cache/m/p/1/.mcp.json": `{"mcpServers": {"p": {"command": "x"}}}`,
	}))
}

func TestAFileThatIsNotUnderstoodIsReported(t *testing.T) {
	const cause = `: no known client keeps servers under this key; most use "mcpServers"`
	same(t, []string{
		`~/.cursor/mcp.json: line 1: "context"` + cause,
		`~/.gemini/settings.json: line 1: "mcpservers"` + cause,
		"~/.claude/plugins/installed_plugins.json: line 1: the file is not an object with servers in it",
	}, discovered(t, map[string]string{
		".cursor/mcp.json":                       `{"context": {"a": {"command": "x"}}}`,
		".gemini/settings.json":                  `{"mcpservers": {"a": {"command": "x"}}}`,
		".vscode/settings.json":                  `{"editor.tabSize": 2}`,
		".vscode/mcp.json":                       `{"inputs": [], "servers": {}}`,
		".claude/plugins/installed_plugins.json": `[]`,
	}))
}
