package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
)

func (c *cli) admitCommand() *cobra.Command {
	var req app.AdmitRequest
	var all bool
	var jobs int
	cmd := &cobra.Command{
		Use:     "admit NAME ENDPOINT",
		GroupID: groupTools,
		Short:   "Record an MCP server that you trust",
		Long: `Record how an MCP server behaves, as the reference NAME.

Admission calls the server's tools. Without --sandbox it calls only those that
are marked read-only and those named by --allow; --dry-run shows which, and how
often. ENDPOINT is "cmd:PROGRAM ARGS", a URL, or an entry of a client's config.

With --all, every configured server that has no reference is admitted under its
entry's name, several at once. A folder among a server's arguments is copied,
and only the copy is probed.`,
		Example: `  inspect admit files "cmd:npx -y @modelcontextprotocol/server-filesystem {workspace}" --sandbox
  inspect admit docs https://mcp.example.com/mcp --dry-run
  inspect admit tracker tracker --cards-only
  inspect admit --all --config .mcp.json --sandbox`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case !all:
				return argCount(2, 2)(cmd, args)
			case len(args) > 0:
				return core.WithRemedy(errors.New("--all takes no name and no endpoint"),
					"usage: inspect admit --all [--config FILE]")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if all {
				return c.admitAll(cmd, app.AdmitAllRequest{Each: req, Jobs: jobs})
			}
			req.Name, req.Endpoint = args[0], args[1]
			a, err := c.app()
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			live, err := a.Admit(ctx, req)
			if errors.Is(err, app.ErrCredentialed) && c.interactive() {
				live, err = c.askToolsAndAdmit(ctx, a, req, err)
			}
			if err != nil {
				return err
			}
			snap, err := c.runAdmission(ctx, live)
			if err != nil {
				return err
			}
			return c.print(snap)
		},
	}
	admitFlags(cmd, &req)
	cmd.Flags().BoolVar(&all, "all", false, "admit every configured server, each under its entry's name")
	cmd.Flags().IntVar(&jobs, "jobs", 0, "with --all, admit `N` servers at once (default: one more than the cores)")
	cmd.Flags().BoolVar(&req.CardsOnly, "cards-only", false, "pin the tool cards and call no tool")
	cmd.Flags().BoolVar(&req.Learned, "learned", false,
		"add the calls that guard --learn has kept for NAME to the bank")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "say what would be called and how often, and call nothing")
	return cmd
}

// admitFlags adds the flags of every command that admits a server.
func admitFlags(cmd *cobra.Command, req *app.AdmitRequest) {
	f := cmd.Flags()
	f.StringVar(&req.Config, "config", "", "look endpoint names up in this client config `FILE`")
	f.StringArrayVar(&req.Headers, "header", nil, "send `'Name: ${VAR}'` to a remote server")
	f.BoolVar(&req.Sandbox, "sandbox", false,
		"confine the server to a scratch folder and a stand-in network, and probe every tool")
	f.StringArrayVar(&req.Readable, "sandbox-read", nil, "let the confined server also read `PATH`")
	f.StringVar(&req.WorkspaceFrom, "workspace-from", "",
		"fill the workspace with a copy of `DIR`, not the built-in files")
	f.StringArrayVar(&req.Tools, "tool", nil, "probe only this `TOOL`")
	f.StringArrayVar(&req.Allow, "allow", nil, "probe this `TOOL` although it is not marked read-only")
	f.IntVar(&req.Bank, "bank", 0, "keep up to `N` probes a tool (default 256 in a sandbox, else 64)")
	f.StringVar(&req.ProbesFile, "probes", "", "add your own probes from `FILE`")
	f.StringVar(&req.AnswersFile, "answers", "", "answer the confined server's requests from this HAR `FILE`")
	f.DurationVar(&req.Time, "time", app.DefaultAdmissionTime,
		"end the admission within this `DURATION`, and keep what it has")
	limitFlags(cmd, &req.Limits)
	seedFlag(cmd, &req.Seed)
}

// runAdmission runs an admission to its end. After the first step, which only lists the tools, it says what will be
// called.
func (c *cli) runAdmission(ctx context.Context, live *app.Live) (core.Snapshot, error) {
	if err := live.Step(ctx, core.Running); err != nil {
		return live.Snapshot(), errors.Join(err, live.Close())
	}
	if snap := live.Snapshot(); !snap.Done {
		c.notice("%s", snap.Reason)
		names := toolNames(snap, func(t core.AdmittedTool) bool { return t.Skipped == "" })
		if names != "" && !snap.Admission.Sandbox {
			c.notice("They are: %s", names)
		}
	}
	return c.runToEnd(ctx, live)
}

// toolNames lists, with spaces between them, the tools of an admission that keep accepts.
func toolNames(snap core.Snapshot, keep func(core.AdmittedTool) bool) string {
	var names []string
	for _, t := range snap.Admission.Tools {
		if keep(t) {
			names = append(names, t.Tool)
		}
	}
	return strings.Join(names, " ")
}

// askToolsAndAdmit lists the tools of a server that has credentials, asks the user which may be probed, and starts the
// admission. With none named, it records only the cards.
func (c *cli) askToolsAndAdmit(ctx context.Context, a *app.App, req app.AdmitRequest, why error) (*app.Live, error) {
	preview := req
	preview.DryRun = true
	live, err := a.Admit(ctx, preview)
	if err != nil {
		return nil, err
	}
	snap, err := c.runToEnd(ctx, live)
	if err != nil {
		return nil, err
	}
	c.notice("%s.", why)
	c.notice("Marked read-only: %s", toolNames(snap, func(t core.AdmittedTool) bool { return t.ReadOnly }))
	fmt.Fprint(c.stderr, "Tools to probe, or Enter to pin the cards alone: ")
	line, err := c.readLine(ctx)
	if err != nil {
		return nil, err
	}
	req.Tools = strings.Fields(strings.ReplaceAll(line, ",", " "))
	req.CardsOnly = len(req.Tools) == 0
	return a.Admit(ctx, req)
}
