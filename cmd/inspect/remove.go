package main

import (
	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) removeCommand() *cobra.Command {
	var kind core.ArtifactKind
	cmd := &cobra.Command{
		Use:     "remove NAME",
		GroupID: groupStored,
		Short:   "Remove a reference, a library or a plan, with all its versions",
		Long:    `Remove every version of a name. The sessions that used it can still be read.`,
		Example: `  inspect remove files`,
		Args:    argCount(1, 1),
		RunE: c.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			last, err := a.RemoveArtifact(kind, args[0])
			if err != nil {
				return err
			}
			if c.json {
				return report.WriteJSON(c.stdout, struct {
					Removed core.Artifact `json:"removed"`
				}{last})
			}
			return printLine(c.stdout, "Removed the %s %s.", last.Kind, last.Name)
		}),
	}
	kindFlag(cmd, &kind)
	return cmd
}
