package endpoint

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
)

// readDesktopExtension reads the manifest of a Claude Desktop extension, with what the user has set for it.
func (r *configReader) readDesktopExtension(f *configFile, manifest object) {
	folder := filepath.Dir(f.path)
	settings := r.readSettings(folder, "..", "..", "Claude Extensions Settings", filepath.Base(folder)+".json")
	entry := manifest.object("server").object("mcp_config")
	name, _ := scalar(manifest["name"])
	if entry == nil {
		f.addEntry(name, "", nil)
		return
	}
	platform := strings.Replace(r.system, "windows", "win32", 1)
	maps.Copy(entry, entry.object("platform_overrides").object(platform))
	if settings.has("isEnabled") {
		entry["enabled"] = settings["isEnabled"]
	}
	maps.Copy(f.dialect.own, map[string]string{
		"DESKTOP": "${userHome}/Desktop", "DOCUMENTS": "${userHome}/Documents", "DOWNLOADS": "${userHome}/Downloads",
		"HOME": "${userHome}",
	})
	options := desktopOptions(manifest.object("user_config"), settings.object("userConfig"))
	for variable, values := range options {
		f.dialect.own[variable] = f.dialect.translate(place{}, strings.Join(values, ","))
	}
	// An option with several values becomes as many arguments.
	if written := entry.names("args"); written != nil {
		var args []string
		for _, arg := range written {
			values, isOption := options[strings.TrimSuffix(strings.TrimPrefix(arg, "${"), "}")]
			if !isOption {
				values = []string{arg}
			}
			args = append(args, values...)
		}
		entry["args"], _ = json.Marshal(args)
	}
	raw, _ := json.Marshal(entry) // its values are JSON already
	f.addEntry(cmp.Or(name, filepath.Base(folder)), "", raw)
}

// desktopOptions returns the values of an extension's options, by variable. It leaves out a sensitive one, which the
// client encrypts, and a required one that has no value.
func desktopOptions(declared, chosen object) map[string][]string {
	options := map[string][]string{}
	for name := range declared {
		option := declared.object(name)
		from, key := chosen, name
		if !chosen.has(name) {
			from, key = option, "default"
		}
		if from.has(key) && string(option["sensitive"]) == "true" ||
			!from.has(key) && string(option["required"]) == "true" {
			continue
		}
		values := from.names(key)
		if text, _ := scalar(from[key]); text != "" {
			values = []string{text}
		}
		options["user_config."+name] = values
	}
	return options
}
