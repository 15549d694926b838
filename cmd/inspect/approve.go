package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) approveCommand() *cobra.Command {
	var req app.ApproveRequest
	var yes bool
	cmd := &cobra.Command{
		Use:     "approve NAME [ENDPOINT]",
		GroupID: groupTools,
		Short:   "Trust a server's present behaviour",
		Long: `Show what changed since NAME was admitted, and then record the server again as
the next version of NAME, with a fresh bank. The settings, your probes and your
masks carry over, and earlier versions are kept. On a terminal it asks first.`,
		Example: `  inspect approve files
  inspect approve files "cmd:npx -y @modelcontextprotocol/server-filesystem@2026.8.31 {workspace}"`,
		Args: argCount(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.Name = args[0]; len(args) > 1 {
				req.Endpoint = args[1]
			}
			return c.approve(cmd.Context(), req, yes)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Config, "config", "", "look names up in this client config `FILE`")
	f.StringArrayVar(&req.Headers, "header", nil, "send `'Name: ${VAR}'` to a remote server")
	f.BoolVar(&req.AcceptChanged, "accept-changed", false, "start a config entry whose command changed since admission")
	f.BoolVar(&req.Learned, "learned", false, "add the calls that guard --learn has kept to the bank")
	f.BoolVarP(&yes, "yes", "y", false, "do not ask before trusting what changed")
	limitFlags(cmd, &req.Limits)
	seedFlag(cmd, &req.Seed)
	return cmd
}

// approve shows what changed since admission, asks on a terminal unless yes is set, and admits the server again.
func (c *cli) approve(ctx context.Context, req app.ApproveRequest, yes bool) error {
	a, err := c.app()
	if err != nil {
		return err
	}
	changes, err := c.changesToApprove(ctx, a, &req)
	if err != nil {
		return err
	}
	ask := !yes && c.interactive()
	switch {
	case !c.json:
		err = report.Write(c.stdout, report.Text, changes)
	case ask:
		err = report.Write(c.stderr, report.Text, changes)
	}
	if err != nil {
		return err
	}
	if ask && !c.confirm(ctx, "Trust this as the new "+req.Name+"?") {
		return core.WithRemedy(errors.New("not approved"), "nothing changed: the reference is as it was")
	}
	live, err := a.Approve(ctx, req.After(changes))
	if err != nil {
		return err
	}
	admitted, err := c.runAdmission(ctx, live)
	if err != nil {
		return err
	}
	if c.json {
		return report.WriteApprovalJSON(c.stdout, changes, admitted)
	}
	return c.print(admitted)
}

// changesToApprove verifies the server against its reference, to show what has changed. If the user agrees to start a
// changed command, it sets req.AcceptChanged.
func (c *cli) changesToApprove(ctx context.Context, a *app.App, req *app.ApproveRequest) (core.Snapshot, error) {
	live, err := a.Verify(ctx, req.Verification())
	if c.confirmChangedCommand(ctx, err) {
		req.AcceptChanged = true
		live, err = a.Verify(ctx, req.Verification())
	}
	if err != nil {
		return core.Snapshot{}, err
	}
	return c.runToEnd(ctx, live)
}
