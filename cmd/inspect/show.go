package main

import (
	"github.com/spf13/cobra"

	"touchstone/core/endpoint"
	"touchstone/core/report"
)

func (c *cli) showCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "show SESSION",
		GroupID: groupStored,
		Short:   "Print a saved session",
		Long: `Print a saved session, with no new calls. SESSION is an id, the start of one,
a name, or "last".`,
		Example: `  inspect show last
  inspect show last --format markdown > comment.md
  inspect show last --format html > incident.html`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := c.app()
			if err != nil {
				return err
			}
			live, err := a.Open(args[0])
			if err != nil {
				return err
			}
			defer live.Close()
			if c.json && !cmd.Flags().Changed("format") {
				format = string(report.JSON)
			}
			if e, ok := live.Entry(); ok && report.Format(format) == report.SARIF {
				snap := live.Snapshot()
				at := report.Finding{Name: e.Name, Source: e.Source, Line: new(endpoint.Lines).Of(e)}
				entries := []report.Entry{{Finding: at, Snapshot: &snap}}
				return report.WriteScan(c.stdout, report.SARIF, report.Scan{Entries: entries})
			}
			return report.WriteWhole(c.stdout, report.Format(format), live.Snapshot())
		},
	}
	cmd.Flags().StringVar(&format, "format", string(report.Text), "text, json, markdown, sarif, junit or html")
	return cmd
}
