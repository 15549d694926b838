package main

import (
	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) importCommand() *cobra.Command {
	var req app.ImportRequest
	cmd := &cobra.Command{
		Use:     "import FILE",
		GroupID: groupStored,
		Short:   "Store what an exported file holds",
		Long: `Check an exported file and store what it holds. The endpoints that the file
names are never started: an imported reference needs an endpoint from you, and
an imported session can be read but not resumed.`,
		Example: `  inspect import files.touchstone
  inspect import files.touchstone --as team-files`,
		Args: argCount(1, 1),
		RunE: c.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			req.Path = args[0]
			got, err := a.Import(req)
			switch {
			case err != nil:
				return err
			case c.json:
				return report.WriteJSON(c.stdout, got)
			case got.Known:
				return printLine(c.stdout, "The %s %s is already stored.", got.Kind, got.Name)
			case got.Plan != "":
				return printLine(c.stdout,
					"Imported the session %s with its plan. Run it again with `inspect audit %s ENDPOINT`.",
					got.Name, got.Plan)
			case got.Kind == string(core.ArtifactReference):
				return printLine(c.stdout,
					"Imported the reference %s. Check a server with `inspect verify %[1]s ENDPOINT`.", got.Name)
			}
			return printLine(c.stdout, "Imported the %s %s.", got.Kind, got.Name)
		}),
	}
	cmd.Flags().StringVar(&req.Name, "as", "", "store a reference or a library under this `NAME`")
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "make it the next version of a name that is taken")
	return cmd
}
