package main

import (
	"github.com/spf13/cobra"

	"touchstone/core/app"
)

func (c *cli) reviewCommand() *cobra.Command {
	var req app.ReviewRequest
	cmd := &cobra.Command{
		Use:     "review ENDPOINT",
		GroupID: groupTools,
		Short:   "See what an MCP server does, with no reference",
		Long: `Run a server in the sandbox, try every tool, and show what it does: the hosts that
it calls, the credentials that go there, the programs that it starts and the files
that it writes. Nothing leaves the machine, so made-up keys will do.

It exits with 1 if the server takes a decoy credential, leaks its own, or hides
text in its cards, and with 3 if no tool could be exercised.`,
		Example: `  inspect review "cmd:TAVILY_API_KEY=made-up-key-0123456789 npx -y tavily-mcp"
  inspect review tracker --save tracker`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Endpoint = args[0]
			a, err := c.app()
			if err != nil {
				return err
			}
			live, err := a.Review(cmd.Context(), req)
			if err != nil {
				return err
			}
			return c.runAndReport(cmd.Context(), live)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Save, "save", "", "keep the run as the reference `NAME`, unless it is refused")
	f.IntVar(&req.Bank, "bank", 0, "search for up to `N` probes a tool (default 256)")
	f.StringVar(&req.Config, "config", "", "look endpoint names up in this client config `FILE`")
	f.StringArrayVar(&req.Readable, "sandbox-read", nil, "let the server also read `PATH`")
	f.StringVar(&req.WorkspaceFrom, "workspace-from", "",
		"fill the workspace with a copy of `DIR`, not the built-in files")
	f.StringArrayVar(&req.Tools, "tool", nil, "probe only this `TOOL`")
	f.StringVar(&req.ProbesFile, "probes", "", "add your own probes from `FILE`")
	f.StringVar(&req.AnswersFile, "answers", "", "answer the server's requests from this HAR `FILE`")
	f.DurationVar(&req.Time, "time", app.DefaultAdmissionTime, "end within this `DURATION`, and report what was seen")
	f.Bool("sandbox", true, "a review always runs in the sandbox")
	f.Lookup("sandbox").Hidden = true // for those who pass it from habit
	limitFlags(cmd, &req.Limits)
	seedFlag(cmd, &req.Seed)
	return cmd
}
