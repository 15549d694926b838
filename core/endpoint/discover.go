package endpoint

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// discover reads the configs of every known MCP client, in the user's folders
// and in the project that the working folder belongs to.
func discover() Config {
	home, _ := os.UserHomeDir() // without one, the project's files remain
	dir, _ := os.Getwd()
	var all Config
	for _, path := range (machine{runtime.GOOS, home, dir, os.Getenv}).configFiles() {
		found, err := ReadConfig(path)
		if err != nil {
			all.Problems = append(all.Problems, err)
		}
		all.Endpoints = append(all.Endpoints, found.Endpoints...)
		all.Problems = append(all.Problems, found.Problems...)
	}
	return all
}

// machine holds the facts about this computer that decide where clients keep their files.
type machine struct {
	system, home, dir string
	getenv            func(string) string
}

// configFiles lists the config files that exist, the project's first.
func (m machine) configFiles() []string {
	var paths []string
	var seen []os.FileInfo
	add := func(folder string, patterns ...string) {
		if !filepath.IsAbs(folder) {
			return
		}
		for _, pattern := range patterns {
			for _, path := range globIn(folder, pattern) {
				info, err := os.Stat(path)
				if err == nil && info.Mode().IsRegular() &&
					!slices.ContainsFunc(seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
					paths, seen = append(paths, path), append(seen, info)
				}
			}
		}
	}
	continueBlocks := []string{
		".continue/mcpServers/*.yaml", ".continue/mcpServers/*.yml", ".continue/mcpServers/*.json",
	}
	for _, project := range m.projectFolders() {
		add(
			project, ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".vscode/settings.json",
			".gemini/settings.json", ".codex/config.toml", ".zed/settings.json", "opencode.json", "opencode.jsonc",
			".opencode/opencode.json", ".opencode/opencode.jsonc",
		)
		add(project, continueBlocks...)
	}

	xdg := cmp.Or(m.getenv("XDG_CONFIG_HOME"), filepath.Join(m.home, ".config"))
	apps := xdg
	switch m.system {
	case "darwin":
		apps = filepath.Join(m.home, "Library", "Application Support")
	case "windows":
		apps = cmp.Or(m.getenv("APPDATA"), filepath.Join(m.home, "AppData", "Roaming"))
		add(apps, "Zed/settings.json", "Block/goose/config/config.yaml")
		add(cmp.Or(m.getenv("LOCALAPPDATA"), filepath.Join(m.home, "AppData", "Local")),
			"Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json")
	}
	add(apps, "Claude/claude_desktop_config.json")
	for _, editor := range []string{"Code", "Code - Insiders", "VSCodium"} {
		add(apps, editor+"/User/mcp.json", editor+"/User/settings.json", editor+"/User/profiles/*/mcp.json")
	}
	add(cmp.Or(m.getenv("CLAUDE_CONFIG_DIR"), m.home), ".claude.json")
	add(cmp.Or(m.getenv("CODEX_HOME"), filepath.Join(m.home, ".codex")), "config.toml")
	add(
		m.home, ".cursor/mcp.json", ".codeium/windsurf/mcp_config.json", ".gemini/settings.json",
		".continue/config.yaml",
	)
	add(m.home, continueBlocks...)
	for _, folder := range []string{xdg, filepath.Join(m.home, ".config")} {
		add(folder, "zed/settings.json", "opencode/opencode.json", "opencode/opencode.jsonc", "goose/config.yaml")
	}
	if path := m.getenv("OPENCODE_CONFIG"); path != "" {
		add(filepath.Dir(path), filepath.Base(path))
	}
	return paths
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
