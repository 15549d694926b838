package endpoint

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// pluginManifests are the places of a plugin's manifest, for each client.
var pluginManifests = []string{
	".claude-plugin/plugin.json", ".codex-plugin/plugin.json", ".cursor-plugin/plugin.json", ".plugin/plugin.json",
	"plugin.json",
}

// claudePlugin is one installation in Claude Code's list of plugins.
type claudePlugin struct {
	// id is NAME@MARKETPLACE.
	id      string
	Folder  string `json:"installPath"`
	Project string `json:"projectPath"`
}

// claudePlugins returns the installed plugins. Claude Code's cache also holds old versions, which it never starts.
func (r *configReader) claudePlugins() (all []claudePlugin) {
	listed := r.readSettings(r.claudeFolder(), "plugins", "installed_plugins.json").object("plugins")
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		// The first format of the list has one installation for each plugin, and the second has several.
		installs := make([]claudePlugin, 1)
		if json.Unmarshal(listed[id], &installs[0]) != nil && json.Unmarshal(listed[id], &installs) != nil {
			continue
		}
		for _, install := range installs {
			install.id, install.Folder = id, filepath.Clean(install.Folder)
			all = append(all, install)
		}
	}
	return all
}

// pluginFolders lists the folders of every client's installed plugins.
func (r *configReader) pluginFolders() (folders []string) {
	for _, plugin := range r.claudePlugins() {
		folders = append(folders, plugin.Folder)
	}
	return slices.Concat(
		folders, globIn(r.codexFolder(), "plugins/cache/*/*/*"), globIn(r.home, ".cursor/plugins/cache/*/*/*"),
		globIn(r.copilotFolder(), "installed-plugins/*/*"),
	)
}

// addPluginFiles adds the files in which a plugin may define servers.
func (r *configReader) addPluginFiles(l *fileList, folder string) {
	l.add(folder, ".mcp.json", "mcp.json")
	l.add(folder, pluginManifests...)
	for _, manifest := range pluginManifests {
		for _, file := range serverFiles(r.readSettings(folder, manifest)) {
			l.add(folder, strings.TrimPrefix(file, "${CLAUDE_PLUGIN_ROOT}/"))
		}
	}
}

// serverFiles returns the files that a plugin's manifest names in the place of its servers.
func serverFiles(manifest object) []string {
	if file, _ := scalar(manifest["mcpServers"]); file != "" {
		return []string{file}
	}
	return manifest.names("mcpServers")
}

// pluginRoot returns the folder of the plugin that a file belongs to. Without a manifest, that is the file's own.
func pluginRoot(path string) string {
	const maxDepth = 3
	folder := filepath.Dir(path)
	for range maxDepth {
		hasManifest := func(name string) bool { _, err := os.Stat(filepath.Join(folder, name)); return err == nil }
		holdsOnlyManifest := slices.Contains(pluginManifests, filepath.Base(folder)+"/plugin.json")
		if !holdsOnlyManifest && slices.ContainsFunc(pluginManifests, hasManifest) {
			return folder
		}
		folder = filepath.Dir(folder)
	}
	return filepath.Dir(path)
}

// pluginVariables returns the variables by which a plugin's or an extension's file names its own folders.
func (r *configReader) pluginVariables(path string) map[string]string {
	root := pluginRoot(path)
	variables := map[string]string{"extensionPath": filepath.Dir(path), "__dirname": filepath.Dir(path)}
	for _, client := range []string{"", "CLAUDE_", "CODEX_", "COPILOT_", "CURSOR_"} {
		variables[client+"PLUGIN_ROOT"] = root
	}
	for _, plugin := range r.installsOf(path) {
		id := regexp.MustCompile(`[^\w-]`).ReplaceAllString(plugin.id, "-")
		variables["CLAUDE_PLUGIN_DATA"] = filepath.Join(r.claudeFolder(), "plugins", "data", id)
	}
	return variables
}

// installsOf returns the installations of the Claude Code plugin that a file belongs to.
func (r *configReader) installsOf(path string) []claudePlugin {
	if !isInstalledPlugin(path) {
		return nil
	}
	root := pluginRoot(path)
	return slices.DeleteFunc(r.claudePlugins(), func(p claudePlugin) bool { return p.Folder != root })
}
