package endpoint

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// applySwitches marks the servers and tools that a client switches off outside their own entries.
func (r *configReader) applySwitches(f *configFile, top object) {
	if len(f.Endpoints) == 0 {
		return
	}
	f.applyGeminiLists(top.object("mcp"))
	f.applyOpenCodeTools(top)
	switch name := filepath.Base(f.path); {
	case r.isGeminis(f.path):
		r.applyGeminiSwitches(f, top)
	case strings.HasPrefix(f.path, filepath.Join(r.codexFolder(), "plugins", "cache")):
		plugin := filepath.Dir(pluginRoot(f.path)) // MARKETPLACE/NAME, above the version
		id := filepath.Base(plugin) + "@" + filepath.Base(filepath.Dir(plugin))
		f.disableAllIf(r.readSettings(r.codexFolder(), "config.toml").object("plugins").object(id).isFalse("enabled"))
	case name == ".mcp.json" || name == ".claude.json" || len(r.installsOf(f.path)) > 0:
		r.applyClaudeSwitches(f)
	}
}

func (o object) isFalse(key string) bool { return string(o[key]) == "false" }

func (f *configFile) disableAllIf(off bool) {
	for i, e := range f.Endpoints {
		f.Endpoints[i].Disabled = e.Disabled || off
	}
}

// applyClaudeSwitches applies Claude Code's settings for the user and for each server's project.
func (r *configReader) applyClaudeSwitches(f *configFile) {
	installs := r.installsOf(f.path)
	projects := r.readSettings(cmp.Or(r.getenv("CLAUDE_CONFIG_DIR"), r.home), ".claude.json").object("projects")
	for i := range f.Endpoints {
		e := &f.Endpoints[i]
		folders := r.projectFolders()
		project := cmp.Or(e.ownProject(), folders[len(folders)-1])
		// Later settings override earlier ones.
		settings := []object{
			r.readSettings(r.claudeFolder(), "settings.json"), projects.object(filepath.ToSlash(project)),
			r.readSettings(project, ".claude", "settings.json"),
			r.readSettings(project, ".claude", "settings.local.json"),
		}
		name := e.Name
		if len(installs) > 0 {
			plugin, _, _ := strings.Cut(installs[0].id, "@")
			name = "plugin:" + plugin + ":" + name
			e.Disabled = e.Disabled || !pluginIsOn(installs, settings)
		}
		for _, s := range settings {
			e.Disabled = e.Disabled || slices.Contains(s.names("disabledMcpServers"), name) ||
				filepath.Base(f.path) == ".mcp.json" && slices.Contains(s.names("disabledMcpjsonServers"), name)
			e.Tools.Exclude = append(e.Tools.Exclude, deniedTools(s.object("permissions").names("deny"), name)...)
		}
	}
}

// pluginIsOn reports whether a Claude Code plugin is installed for this folder, and is not switched off.
func pluginIsOn(installs []claudePlugin, settings []object) bool {
	for _, s := range slices.Backward(settings) {
		if plugins := s.object("enabledPlugins"); plugins.has(installs[0].id) {
			return !plugins.isFalse(installs[0].id)
		}
	}
	return slices.ContainsFunc(installs, func(p claudePlugin) bool { return p.Project == "" || inProject(p.Project) })
}

// deniedTools returns the tools of a server that Claude Code's rules name, as mcp__SERVER or mcp__SERVER__TOOL.
func deniedTools(rules []string, server string) (tools []string) {
	prefix := "mcp__" + strings.NewReplacer(":", "_", ".", "_", " ", "_").Replace(server)
	for _, rule := range rules {
		if tool, ok := strings.CutPrefix(rule, prefix+"__"); ok {
			tools = append(tools, tool)
		} else if matchesName(rule, prefix) {
			tools = append(tools, "*")
		}
	}
	return tools
}

// isGeminis reports whether a file is one of Gemini CLI's settings or extensions.
func (m machine) isGeminis(path string) bool {
	return slices.Contains([]string{".gemini", "gemini-cli", "GeminiCli"}, filepath.Base(filepath.Dir(path))) ||
		filepath.Base(path) == "gemini-extension.json" ||
		path == m.getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH") || path == m.getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
}

// applyGeminiLists applies the lists of excluded and allowed servers in Gemini CLI's settings.
func (f *configFile) applyGeminiLists(mcp object) {
	f.disable(mcp.names("excluded"), "")
	if allowed := mcp.names("allowed"); allowed != nil {
		for i, e := range f.Endpoints {
			f.Endpoints[i].Disabled = e.Disabled || !slices.Contains(allowed, e.Name)
		}
	}
}

// applyGeminiSwitches applies what Gemini CLI's commands to disable a server or an extension have recorded.
func (r *configReader) applyGeminiSwitches(f *configFile, top object) {
	f.disable(r.readSettings(r.geminiFolder(), "settings.json").object("mcp").names("excluded"), "")
	servers := r.readSettings(r.geminiFolder(), "mcp-server-enablement.json")
	excluded := slices.Concat(top.names("excludeTools"), top.object("tools").names("exclude"))
	for i := range f.Endpoints {
		e := &f.Endpoints[i]
		e.Disabled = e.Disabled || servers.object(strings.ToLower(e.Name)).isFalse("enabled")
		for _, tool := range excluded {
			e.Tools.Exclude = append(e.Tools.Exclude, strings.TrimPrefix(tool, e.Name+"__"))
		}
	}
	if filepath.Base(f.path) != "gemini-extension.json" {
		return
	}
	// The last rule that fits the working folder decides, and one that starts with ! switches the extension off.
	name, _ := scalar(top["name"])
	extensions := r.readSettings(r.geminiFolder(), "extensions", "extension-enablement.json")
	here := "/" + strings.Trim(filepath.ToSlash(r.dir), "/") + "/"
	for _, rule := range slices.Backward(extensions.object(name).names("overrides")) {
		if pattern, off := strings.CutPrefix(rule, "!"); matchesName(pattern, here) {
			f.disableAllIf(off)
			return
		}
	}
}

// applyOpenCodeTools applies OpenCode's switches for tools, which it names SERVER_TOOL.
func (f *configFile) applyOpenCodeTools(top object) {
	if !top.has("mcp") {
		return
	}
	on, off := openCodeSwitches(top)
	agents := top.object("agent")
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		forAgent, _ := openCodeSwitches(agents.object(name))
		on = append(on, forAgent...)
	}
	for i := range f.Endpoints {
		e := &f.Endpoints[i]
		excluded := toolsOfServer(off, e.Name)
		if slices.Contains(excluded, "*") {
			e.Tools.Include = append([]string{}, toolsOfServer(on, e.Name)...)
		}
		excluded = slices.DeleteFunc(excluded, func(tool string) bool { return tool == "*" })
		e.Tools.Exclude = append(e.Tools.Exclude, excluded...)
	}
}

// openCodeSwitches returns the patterns of tools that settings switch on and off.
func openCodeSwitches(settings object) (on, off []string) {
	for _, key := range []string{"tools", "permission"} {
		rules := settings.object(key)
		for _, pattern := range slices.Sorted(maps.Keys(rules)) {
			switch value, _ := scalar(rules[pattern]); value {
			case "false", "deny":
				off = append(off, pattern)
			case "true", "allow", "ask":
				on = append(on, pattern)
			}
		}
	}
	return on, off
}

// toolsOfServer returns those of OpenCode's patterns that are about a server, without its name.
func toolsOfServer(patterns []string, server string) (tools []string) {
	for _, pattern := range patterns {
		if tool, ok := strings.CutPrefix(pattern, server+"_"); ok {
			tools = append(tools, tool)
		} else if matchesName(pattern, server+"_") {
			tools = append(tools, "*")
		}
	}
	return tools
}
