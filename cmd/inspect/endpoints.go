package main

import (
	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

func (c *cli) endpointsCommand() *cobra.Command {
	var config string
	cmd := &cobra.Command{
		Use:     "endpoints",
		GroupID: groupTools,
		Short:   "List the MCP servers that your clients are set up to run",
		Long: `List the servers in the configs of Claude Desktop, Claude Code, Cursor, VS Code,
Windsurf, Gemini CLI, Codex, Zed, OpenCode, Continue and Goose, each with its
reference and its last verdict. Nothing is started, and secrets are hidden.`,
		Example: `  inspect endpoints
  inspect endpoints --config .mcp.json --json`,
		Args: argCount(0, 0),
		RunE: c.withApp(func(_ *cobra.Command, a *app.App, _ []string) error {
			configured, err := a.Endpoints(config)
			if err != nil {
				return err
			}
			if c.json {
				return c.endpointsJSON(configured)
			}
			return c.endpointsText(configured)
		}),
	}
	cmd.Flags().StringVar(&config, "config", "", "read only this client config `FILE`")
	return cmd
}

// serverJSON is a config entry in the documents of endpoints and scan.
type serverJSON struct {
	Name      string              `json:"name"`
	Spelling  string              `json:"spelling"`
	Source    string              `json:"source"`
	Project   *string             `json:"project"`
	Transport *endpoint.Transport `json:"transport"`
	Command   []string            `json:"command"`
	URL       *string             `json:"url"`
	Disabled  bool                `json:"disabled"`
	Guarded   bool                `json:"guarded"`
	Reference *string             `json:"reference"`
	Changed   bool                `json:"launch_changed"`
}

// serverDocument returns the JSON form of a configured server, with its secrets hidden.
func serverDocument(s app.Server) serverJSON {
	e := s.Endpoint.Shown()
	return serverJSON{
		e.Name,
		s.Spelling,
		e.Source,
		nullable(e.Project),
		nullable(e.Transport),
		e.Command,
		nullable(e.URL),
		e.Disabled,
		e.Guard != "",
		nullable(s.Reference),
		s.Changed,
	}
}

// problemTexts returns the errors' messages, with their remedies worded for the command line.
func problemTexts(problems []error) []string {
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = remedy.Reword(problem.Error())
	}
	return texts
}

// endpointsJSON prints the configured servers, each with its last session, as one JSON document.
func (c *cli) endpointsJSON(configured app.Configured) error {
	type entry struct {
		serverJSON
		Last *core.Session `json:"last"`
	}
	entries := []entry{}
	for _, s := range configured.Servers {
		if s.Last != nil {
			s.Last = &rewordedSessions([]core.Session{*s.Last})[0]
		}
		entries = append(entries, entry{serverDocument(s), s.Last})
	}
	return report.WriteJSON(c.stdout, struct {
		Endpoints []entry  `json:"endpoints"`
		Problems  []string `json:"problems"`
	}{entries, problemTexts(configured.Problems)})
}

// endpointsText prints one table of servers for each config file, after warning of any problems in the configs.
func (c *cli) endpointsText(configured app.Configured) error {
	for _, problem := range configured.Problems {
		c.warn(problem)
	}
	if len(configured.Servers) == 0 {
		return printLine(c.stdout, `No server was found. Name a client's config with --config, `+
			`or spell a server out as "cmd:PROGRAM ARGS" or a URL.`)
	}
	// Each file heads a table of its own.
	for rest := configured.Servers; len(rest) > 0; {
		source := rest[0].Endpoint.Source
		if err := printLine(c.stdout, "%s", source); err != nil {
			return err
		}
		t := newTable(c.stdout, "  NAME", "REFERENCE", "STATE", "ENDPOINT")
		for ; len(rest) > 0 && rest[0].Endpoint.Source == source; rest = rest[1:] {
			t.row("  "+rest[0].Spelling, rest[0].Reference, serverState(rest[0]), rest[0].Endpoint.Shown().Spelling())
		}
		if err := t.flush(); err != nil {
			return err
		}
	}
	return nil
}

// serverState says in a few words whether a server is admitted, and how its last check ended.
func serverState(s app.Server) string {
	state := "not checked yet"
	switch {
	case s.Endpoint.Disabled:
		return "disabled"
	case s.Reference == "":
		state = "never admitted"
	case s.Changed:
		state = "command changed"
	case s.Last != nil:
		state = string(s.Last.Verdict) + " " + s.Last.Started.Local().Format("2006-01-02")
	}
	if s.Endpoint.Guard != "" {
		state += ", guarded"
	}
	return state
}
