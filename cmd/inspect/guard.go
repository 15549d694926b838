package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"touchstone/core/app"
	"touchstone/core/endpoint"
	"touchstone/core/report"
)

func (c *cli) guardCommand() *cobra.Command {
	var req app.GuardRequest
	var entry bool
	var skipped string
	var client endpoint.Client
	var edit installFlags
	cmd := &cobra.Command{
		Use:     "guard NAME [ENDPOINT]...",
		GroupID: groupTools,
		Short:   "Serve an agent, and forward only to what is verified",
		Long: `Run an MCP server on stdio that stands in for the admitted one. A tool is
verified before its first call, after an interval, and when cards change, in the
background where that is possible. A call that is not forwarded gets a tool
error that says why. With several endpoints, a call goes to the first on which
its tool is verified.

With --confine the serving process runs in the sandbox too. It keeps its folders
and credentials, and reaches only the hosts that its reference called.

An agent's client starts the guard. --install edits your clients' configs so that
they do, for every admitted server or for the entries that you name, and
--uninstall undoes that. In a terminal, or with --entry, the guard prints one
entry for you to paste instead.`,
		Example: `  inspect guard --install --config .mcp.json
  inspect guard files --workspace ~/notes --entry
  inspect guard mail --confine --allow-host files.mail.example
  inspect guard search https://a.example/mcp https://b.example/mcp --every 5m --skipped refuse`,
		Args: edit.checkArguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			req.RefuseSkipped, req.Log = skipped == "refuse", c.stderr
			if edit.install || edit.uninstall {
				return c.editConfigs(cmd, edit, req, args)
			}
			if req.Reference, req.Endpoints = args[0], args[1:]; req.Installed != "" {
				req.Endpoints, req.Given = nil, args[1:]
			}
			a, err := c.app()
			if err != nil {
				return err
			}
			if entry || client != "" || isTerminal(c.stdin) && req.Installed == "" {
				return c.printGuardEntry(cmd, a, req, client)
			}
			// An agent that goes away must not kill the guard before it has tidied up.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			return a.Guard(cmd.Context(), req, c.stdin, c.stdout)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&entry, "entry", false, "print the config entry that switches this guard on, and start nothing")
	choiceFlag(cmd, &client, "client", "print the entry for this `CLIENT`, if not the server's own", endpoint.Clients())
	edit.add(f)
	f.StringVar(&req.Installed, "serve", "", "serve this `ENTRY` of --config; --install writes this flag")
	f.StringVar(&req.Workspace, "workspace", "", "serve this real `DIR` where the command says {workspace}")
	f.DurationVar(&req.Every, "every", 0, "check a tool again after this `DURATION` (default 15m)")
	f.IntVar(&req.EveryCalls, "every-calls", 0, "check a tool again after `N` calls of it, too")
	f.BoolVar(&req.OnDemand, "on-demand", false, "check a tool only when a call needs it, never in the background")
	f.StringArrayVar(&req.Tools.Exclude, "disable-tool", nil, "hide this `TOOL` and refuse its calls; * is any text")
	f.StringArrayVar(&req.Tools.Include, "only-tool", nil, "disable all but each `TOOL` that is named so")
	choiceFlag(cmd, &skipped, "skipped", "the `POLICY` for a tool of which only the card can be checked",
		[]string{"forward", "refuse"})
	f.StringArrayVar(&req.Skip, "skip", nil, "never probe this `TOOL`; * means all")
	f.StringArrayVar(&req.OnCopy, "on-copy", nil,
		"probe this `TOOL` on a fresh copy, not on the agent's connection; * means all")
	f.BoolVar(&req.Confine, "confine", false, "serve from the sandbox, and reach only the reference's hosts")
	f.StringArrayVar(&req.AllowHosts, "allow-host", nil, "let a confined server reach this `HOST` or HOST:PORT too")
	f.BoolVar(&req.Learn, "learn", false, "keep the arguments of real calls, for approve --learned")
	f.StringVar(&req.Config, "config", "", "look names up in this client config `FILE`")
	f.StringArrayVar(&req.Headers, "header", nil, "send `'Name: ${VAR}'` to a remote server")
	f.StringArrayVar(&req.Readable, "sandbox-read", nil, "let a sandboxed server read this `PATH` too")
	f.BoolVar(&req.AcceptChanged, "accept-changed", false, "start a config entry whose command changed since admission")
	shareFlag(cmd, &req.Scoring.Resolution, "resolution",
		"send only enough probes to rule out that more than this `SHARE` differ (default: the whole bank)")
	limitFlags(cmd, &req.Limits)
	seedFlag(cmd, &req.Seed)
	return cmd
}

// printGuardEntry prints the command line that was given as a client's config.
// Paths are made absolute, since a client starts its servers anywhere.
func (c *cli) printGuardEntry(cmd *cobra.Command, a *app.App, req app.GuardRequest, client endpoint.Client) error {
	entry, err := a.GuardEntry(req)
	if err != nil {
		return err
	}
	self, err := guardProgram()
	if err != nil {
		return err
	}
	store, err := c.storePath()
	if err != nil {
		return err
	}
	name := req.Reference
	if name != entry.Reference {
		name = absolutePath(name)
	}
	args := append([]string{"guard", name}, entry.Endpoints...)
	for _, header := range entry.Headers {
		args = append(args, "--header", header)
	}
	args = append(args, toolListFlags(entry.Tools)...)
	cmd.Flags().Visit(func(f *pflag.Flag) { args = append(args, entryFlag(f, req)...) })
	args = append(args, "--store", absolutePath(store))

	type server struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}
	for _, note := range entry.Notes {
		c.notice("%s", note)
	}
	c.notice("Put this in your client's config, in place of the server's own entry:")
	client = cmp.Or(client, entry.Client)
	text := client.Entry(entry.Reference, append([]string{self}, args...), slices.Sorted(maps.Keys(entry.Env)))
	if !c.json {
		_, err = io.WriteString(c.stdout, text)
		return err
	}
	return report.WriteJSON(c.stdout, struct {
		Servers map[string]server `json:"mcpServers"`
		Client  endpoint.Client   `json:"client"`
		Text    string            `json:"text"`
	}{map[string]server{entry.Reference: {self, args, entry.Env}}, client, text})
}

// toolListFlags spells a config entry's lists of tools as the guard's flags, which hold under every client.
func toolListFlags(tools endpoint.ToolFilter) (args []string) {
	if tools.Include != nil && len(tools.Include) == 0 {
		return []string{"--disable-tool", "*"}
	}
	for _, name := range tools.Include {
		args = append(args, "--only-tool", name)
	}
	for _, name := range tools.Exclude {
		args = append(args, "--disable-tool", name)
	}
	return args
}

// entryFlag returns the arguments that repeat a flag in the guard's config entry. A flag that does not belong there
// gives none.
func entryFlag(f *pflag.Flag, req app.GuardRequest) (args []string) {
	values := []string{f.Value.String()}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		switch f.Name {
		case "entry", "json", "store", "header", "config", "accept-changed", "seed", "theme", "disable-tool",
			"only-tool", "client", "install", "dry-run", "yes", "serve":
			continue
		case "learn", "on-demand", "confine":
			if value == "true" {
				args = append(args, "--"+f.Name)
			}
			continue
		case "skipped":
			if value = "forward"; req.RefuseSkipped {
				value = "refuse"
			}
		case "resolution":
			value = fmt.Sprint(req.Scoring.Resolution)
		case "workspace", "sandbox-read":
			value = absolutePath(value)
		}
		args = append(args, "--"+f.Name, value)
	}
	return args
}

func absolutePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
