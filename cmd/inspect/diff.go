package main

import (
	"github.com/spf13/cobra"

	"touchstone/core/app"
)

func (c *cli) diffCommand() *cobra.Command {
	var req app.DiffRequest
	cmd := &cobra.Command{
		Use:     "diff OLD NEW",
		GroupID: groupTools,
		Short:   "Tell what an update changed",
		Long: `Admit the server OLD and verify the server NEW against it, in one command.
The flags of admit apply to both sides.`,
		Example: `  inspect diff --sandbox \
    "cmd:npx -y @modelcontextprotocol/server-filesystem@2026.7.10 {workspace}" \
    "cmd:npx -y @modelcontextprotocol/server-filesystem@2026.8.31 {workspace}"`,
		Args: argCount(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Old.Endpoint, req.New.Endpoints = args[0], args[1:]
			a, err := c.app()
			if err != nil {
				return err
			}
			live, err := a.Diff(cmd.Context(), req)
			if err != nil {
				return err
			}
			snap, err := c.runAdmission(cmd.Context(), live)
			if err != nil {
				return err
			}
			return c.printVerdict(snap)
		},
	}
	cmd.Flags().StringVar(&req.Old.Name, "save", "", "keep the reference of OLD under this `NAME`")
	cmd.Flags().BoolVar(&req.Old.CardsOnly, "cards-only", false, "compare the tool cards and call no tool")
	admitFlags(cmd, &req.Old)
	judgingFlags(cmd, &req.New)
	return cmd
}
