package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) exportCommand() *cobra.Command {
	var kind core.ArtifactKind
	var path string
	cmd := &cobra.Command{
		Use:     "export NAME -o FILE",
		GroupID: groupStored,
		Short:   "Write a reference, a library, a plan or a session to a file",
		Long: `Write something stored to one checksummed file, with all that it needs and no
secret. Whoever reads a reference learns its probes, so keep the file from the
authors of the server that it checks.`,
		Example: `  inspect export files -o files.touchstone
  inspect export last -o incident.touchstone`,
		Args: argCount(1, 1),
		RunE: c.withApp(func(cmd *cobra.Command, a *app.App, args []string) error {
			export, err := a.Export(kind, args[0])
			if err != nil {
				return err
			}
			if export.Warning != "" {
				if c.warn(export.Warning); c.interactive() && !c.confirm(cmd.Context(), "Export them?") {
					return core.WithRemedy(errors.New("nothing was exported"),
						"a reference admitted with --cards-only holds no replies")
				}
			}
			size, err := export.Save(path)
			if err != nil {
				return err
			}
			if c.json {
				return report.WriteJSON(c.stdout, struct {
					Kind    string  `json:"kind"`
					Name    string  `json:"name"`
					File    string  `json:"file"`
					Bytes   int     `json:"bytes"`
					Warning *string `json:"warning"`
				}{export.Kind, export.Name, path, size, nullable(export.Warning)})
			}
			return printLine(c.stdout, "Exported the %s %s to %s (%d bytes).", export.Kind, export.Name, path, size)
		}),
	}
	outputFlag(cmd, &path, "write this `FILE`")
	kindFlag(cmd, &kind, app.KindSession)
	return cmd
}

// outputFlag adds a -o that must be given.
func outputFlag(cmd *cobra.Command, path *string, usage string) {
	cmd.Flags().StringVarP(path, "output", "o", "", usage)
	_ = cmd.MarkFlagRequired("output") // the flag exists
}

// kindFlag adds --kind, for a name that stands for several things.
func kindFlag(cmd *cobra.Command, kind *core.ArtifactKind, more ...core.ArtifactKind) {
	kinds := append([]core.ArtifactKind{core.ArtifactReference, core.ArtifactLibrary, core.ArtifactPlan}, more...)
	words := strings.Trim(fmt.Sprint(kinds), "[]")
	cmd.Flags().Func("kind", "take the name as of this `KIND`: "+words, func(s string) error {
		if *kind = core.ArtifactKind(s); !slices.Contains(kinds, *kind) {
			return errors.New("it must be one of: " + words)
		}
		return nil
	})
}
