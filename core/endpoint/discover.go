package endpoint

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// discover reads the configs of every known MCP client, in the user's folders
// and in the project that the working folder belongs to.
func discover() Config {
	r := newConfigReader()
	var all Config
	for _, path := range r.configFiles() {
		found, err := r.read(path)
		if err != nil {
			all.Problems = append(all.Problems, fileError{err, path})
		}
		all.Endpoints = append(all.Endpoints, found.Endpoints...)
		for _, problem := range found.Problems {
			all.Problems = append(all.Problems, fileError{problem, path})
		}
	}
	for _, problem := range r.problems {
		if !slices.ContainsFunc(all.Problems, func(p error) bool { return p.Error() == problem.Error() }) {
			all.Problems = append(all.Problems, problem)
		}
	}
	return all
}

// fileError is a problem with one of the discovered files.
type fileError struct {
	error
	path string
}

func (e fileError) Unwrap() error { return e.error }

// Within returns what the discovered files in a folder, or below it, say.
func (c Config) Within(folder string) Config {
	outside := func(file string) bool { return !paths.Within(paths.Real(file), paths.Real(folder)) }
	return Config{
		Endpoints: slices.DeleteFunc(slices.Clone(c.Endpoints), func(e Endpoint) bool { return outside(e.Source) }),
		Problems: slices.DeleteFunc(slices.Clone(c.Problems), func(problem error) bool {
			var file fileError
			return errors.As(problem, &file) && outside(file.path)
		}),
	}
}

// machine holds the facts about this computer that decide where clients keep their files.
type machine struct {
	system, home, dir string
	getenv            func(string) string
}

func (m machine) claudeFolder() string {
	return cmp.Or(m.getenv("CLAUDE_CONFIG_DIR"), filepath.Join(m.home, ".claude"))
}

func (m machine) codexFolder() string {
	return cmp.Or(m.getenv("CODEX_HOME"), filepath.Join(m.home, ".codex"))
}

func (m machine) copilotFolder() string {
	return cmp.Or(m.getenv("COPILOT_HOME"), filepath.Join(m.home, ".copilot"))
}

func (m machine) geminiFolder() string {
	return filepath.Join(cmp.Or(m.getenv("GEMINI_CLI_HOME"), m.home), ".gemini")
}

// fileList gathers files that exist, each once.
type fileList struct {
	paths []string
	seen  []os.FileInfo
}

// add adds the files below folder that the patterns name.
func (l *fileList) add(folder string, patterns ...string) {
	if !filepath.IsAbs(folder) {
		return
	}
	for _, pattern := range patterns {
		for _, path := range globIn(folder, pattern) {
			info, err := os.Stat(path)
			if err == nil && info.Mode().IsRegular() &&
				!slices.ContainsFunc(l.seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
				l.paths, l.seen = append(l.paths, path), append(l.seen, info)
			}
		}
	}
}

var continueBlocks = []string{
	".continue/mcpServers/*.yaml", ".continue/mcpServers/*.yml", ".continue/mcpServers/*.json",
}

// configFiles lists the config files that exist: the project's, the user's, the plugins' and the system's.
func (r *configReader) configFiles() []string {
	var l fileList
	for _, project := range r.projectFolders() {
		l.add(
			project, ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".vscode/settings.json", "*.code-workspace",
			".gemini/settings.json", ".gemini/extensions/*/gemini-extension.json", ".codex/config.toml",
			".zed/settings.json", "opencode.json", "opencode.jsonc", ".opencode/opencode.json",
			".opencode/opencode.jsonc", ".github/mcp.json", ".roo/mcp.json", ".kiro/settings/mcp.json",
		)
		l.add(project, continueBlocks...)
	}
	r.addUserFiles(&l)
	for _, plugin := range r.pluginFolders() {
		r.addPluginFiles(&l, plugin)
	}
	r.addSystemFiles(&l)
	return l.paths
}

func (m machine) addUserFiles(l *fileList) {
	xdg := cmp.Or(m.getenv("XDG_CONFIG_HOME"), filepath.Join(m.home, ".config"))
	apps := xdg
	desktop := []string{"Claude/claude_desktop_config.json", "Claude/Claude Extensions/*/manifest.json"}
	switch m.system {
	case "darwin":
		apps = filepath.Join(m.home, "Library", "Application Support")
	case "windows":
		apps = cmp.Or(m.getenv("APPDATA"), filepath.Join(m.home, "AppData", "Roaming"))
		l.add(apps, "Zed/settings.json", "Block/goose/config/config.yaml")
		local := cmp.Or(m.getenv("LOCALAPPDATA"), filepath.Join(m.home, "AppData", "Local"))
		for _, store := range globIn(local, "Packages/Claude_*/LocalCache/Roaming") {
			l.add(store, desktop...)
		}
	}
	l.add(apps, desktop...)
	for _, editor := range []string{
		filepath.Join(apps, "Code"), filepath.Join(apps, "Code - Insiders"), filepath.Join(apps, "VSCodium"),
		filepath.Join(m.home, ".vscode-server", "data"), filepath.Join(m.home, ".vscode-server-insiders", "data"),
	} {
		// Cline and Roo Code keep their servers in the editor's global storage.
		l.add(editor, "User/mcp.json", "User/settings.json", "User/profiles/*/mcp.json", "Machine/mcp.json",
			"Machine/settings.json", "User/globalStorage/*/settings/*mcp_settings.json")
	}
	l.add(cmp.Or(m.getenv("CLAUDE_CONFIG_DIR"), m.home), ".claude.json")
	l.add(m.codexFolder(), "config.toml")
	l.add(m.copilotFolder(), "mcp-config.json")
	l.add(m.geminiFolder(), "settings.json", "extensions/*/gemini-extension.json", "antigravity/mcp_config.json")
	l.add(
		m.home, ".cursor/mcp.json", ".codeium/windsurf/mcp_config.json", ".continue/config.yaml",
		".kiro/settings/mcp.json",
	)
	l.add(m.home, continueBlocks...)
	for _, folder := range []string{xdg, filepath.Join(m.home, ".config")} {
		l.add(folder, "zed/settings.json", "opencode/opencode.json", "opencode/opencode.jsonc", "goose/config.yaml")
	}
	l.add(m.getenv("OPENCODE_CONFIG_DIR"), "opencode.json", "opencode.jsonc")
	l.add(filepath.Split(m.getenv("OPENCODE_CONFIG")))
}

// addSystemFiles adds what an administrator has set up for every user.
func (m machine) addSystemFiles(l *fileList) {
	claude, gemini := "/etc/claude-code", "/etc/gemini-cli"
	switch m.system {
	case "darwin":
		claude, gemini = "/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli"
	case "windows":
		claude = filepath.Join(m.getenv("ProgramFiles"), "ClaudeCode")
		gemini = filepath.Join(m.getenv("ProgramData"), "gemini-cli")
	}
	l.add(claude, "managed-mcp.json")
	l.add("/etc/codex", "config.toml", "managed_config.toml")
	l.add(filepath.Split(cmp.Or(m.getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(gemini, "settings.json"))))
	l.add(filepath.Split(
		cmp.Or(m.getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(gemini, "system-defaults.json")),
	))
}

// globIn returns the paths below folder that a pattern names. Special characters in folder itself are taken literally.
func globIn(folder, pattern string) []string {
	first, rest, more := strings.Cut(pattern, "/")
	names := []string{first}
	if strings.Contains(first, "*") {
		names = nil
		entries, _ := os.ReadDir(folder) // most folders are absent
		for _, entry := range entries {
			if ok, _ := filepath.Match(first, entry.Name()); ok {
				names = append(names, entry.Name())
			}
		}
	}
	var paths []string
	for _, name := range names {
		if path := filepath.Join(folder, name); more {
			paths = append(paths, globIn(path, rest)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

// projectFolders lists the working folder and those above it, up to the root of
// its Git repository. Outside a repository there is only the working folder.
func (m machine) projectFolders() []string {
	var folders []string
	for dir := m.dir; ; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return folders
		}
		if dir == filepath.Dir(dir) {
			return folders[:1]
		}
	}
}
