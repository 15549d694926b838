package endpoint

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"touchstone/core/internal/configtext"
)

// Client names an MCP client's way of writing a server's entry.
type Client string

// Clients lists the shapes in which an entry can be written. The first is the commonest.
func Clients() []Client {
	return []Client{"claude", "cursor", "windsurf", "gemini", "vscode", "zed", "opencode", "codex", "goose", "continue"}
}

// ClientOf tells from a config file's place and keys which client it is for. It returns the first of [Clients] if
// nothing tells.
func ClientOf(path string) Client {
	text, _ := readText(expandHome(path), sizeLimit(path)) // its name may still tell
	top, _ := parseFile(path, text)
	switch format := formatOf(path, text); {
	case path == "":
	case format == configtext.TOML:
		return "codex"
	case format == configtext.YAML && top.has("mcpServers"):
		return "continue"
	case format == configtext.YAML && top.has("extensions"):
		return "goose"
	case top.has("context_servers"):
		return "zed"
	case top.has("servers", "mcp.servers") || top.object("mcp").has("servers"):
		return "vscode"
	case top.has("mcp") && !top.has("mcpServers"):
		return "opencode"
	}
	place := strings.ToLower(filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)))
	for _, client := range Clients() {
		if strings.Contains(place, string(client)) {
			return client
		}
	}
	return Clients()[0]
}

// Entry returns the text of a config that has one entry, which runs a command and passes it the named variables.
func (c Client) Entry(name string, command, variables []string) string {
	program, args := configtext.Quote(command[0]), configtext.ListOf(configtext.QuoteEach(command[1:]...))
	passed, key := configtext.ListOf(configtext.QuoteEach(variables...)), name
	if !regexp.MustCompile(`^[A-Za-z][\w-]*$`).MatchString(name) {
		key = configtext.Quote(name)
	}
	var lines []string
	switch c {
	case "codex":
		if lines = []string{"[mcp_servers." + key + "]", "command = " + program, "args = " + args}; len(variables) > 0 {
			lines = append(lines, "env_vars = "+passed)
		}
	case "goose":
		lines = []string{
			"extensions:", "  " + key + ":", "    name: " + configtext.Quote(name), "    type: stdio",
			"    enabled: true", "    cmd: " + program, "    args: " + args, "    env_keys: " + passed,
		}
	case "continue":
		lines = []string{
			"mcpServers:", "  - name: " + configtext.Quote(name), "    command: " + program, "    args: " + args,
		}
		if len(variables) > 0 {
			lines = append(lines, "    env:")
		}
		for _, variable := range variables {
			lines = append(lines, "      "+variable+": ${{ secrets."+variable+" }}")
		}
	default:
		return c.jsonEntry(name, command, variables)
	}
	return strings.Join(lines, "\n") + "\n"
}

func (c Client) jsonEntry(name string, command, variables []string) string {
	type entry struct {
		Type        string            `json:"type,omitempty"`
		Command     any               `json:"command"`
		Args        []string          `json:"args,omitempty"`
		Env         map[string]string `json:"env,omitempty"`
		Environment map[string]string `json:"environment,omitempty"`
	}
	spelled := func(opening string) map[string]string {
		env := map[string]string{}
		for _, variable := range variables {
			env[variable] = opening + variable + "}"
		}
		return env
	}
	section, e := "mcpServers", entry{Command: command[0], Args: command[1:], Env: spelled("${")}
	switch c {
	case "cursor", "windsurf":
		e.Env = spelled("${env:")
	case "vscode":
		section, e.Type, e.Env = "servers", "stdio", spelled("${env:")
	case "zed":
		section = "context_servers"
	case "opencode":
		section, e = "mcp", entry{Type: "local", Command: command, Environment: spelled("{env:")}
	}
	var b strings.Builder
	out := json.NewEncoder(&b)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	_ = out.Encode(map[string]map[string]entry{section: {name: e}}) // it holds only strings
	return b.String()
}
