package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) masksCommand() *cobra.Command {
	var req app.MaskRequest
	var remove string
	cmd := &cobra.Command{
		Use:     "masks NAME",
		GroupID: groupTools,
		Short:   "Show, add or remove what a reference treats as noise",
		Long: `Show each part of a tool's replies that is not compared exactly, and why.
Adding or removing a mask stores a new version of the reference, and calls nothing.`,
		Example: `  inspect masks files
  inspect masks quotes --tool price --add 'result.content[0].text.bid' --width 2%
  inspect masks quotes --tool price --add 'result.content[0].text' --pattern 'node-\d+'
  inspect masks notes --add instructions --pattern '\d+'
  inspect masks quotes --remove 3fa85f64`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := c.app()
			if err != nil {
				return err
			}
			if err := c.editMasks(a, args[0], req, remove); err != nil {
				return err
			}
			tools, err := a.Masks(args[0])
			if err != nil {
				return err
			}
			if req.Tool != "" {
				if tools = slices.DeleteFunc(tools, func(t core.AdmittedTool) bool { return t.Tool != req.Tool }); len(
					tools) == 0 {
					return core.WithRemedy(fmt.Errorf("reference %q has no tool %q", args[0], req.Tool),
						"leave out --tool to see them all")
				}
			}
			format := report.Text
			if c.json {
				format = report.JSON
			}
			return report.WriteMasks(c.stdout, format, args[0], tools)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Tool, "tool", "", "the `TOOL` to show, or to add a mask to")
	f.StringVar(&req.Path, "add", "", "add a mask at `PATH`, spelled as in a diff; [*] is every item of a list")
	f.StringVar(&req.Kind, "kind", "", "the `KIND` to add: field (the default), span, band, clock, order or keys")
	f.StringVar(&req.Pattern, "pattern", "", "mask only the text that matches `REGEXP`")
	f.StringVar(&req.Width, "width", "", "let numbers move by `X` or X%")
	f.StringVar(&req.Why, "why", "", "your `REASON`, kept with the mask")
	f.StringVar(&remove, "remove", "", "remove the mask with this `ID`")
	cmd.MarkFlagsMutuallyExclusive("add", "remove")
	return cmd
}

// editMasks adds or removes the mask that the flags describe. It does nothing if they ask for neither.
func (c *cli) editMasks(a *app.App, name string, add app.MaskRequest, remove string) (err error) {
	var mask core.Mask
	verb := "Added"
	switch {
	case add.Path != "" && add.Tool == "" && add.Path != app.InstructionsPath:
		return core.WithRemedy(errors.New("a mask belongs to one tool"), "name it with --tool")
	case add.Path != "":
		mask, err = a.AddMask(name, add)
	case add != app.MaskRequest{Tool: add.Tool}:
		return core.WithRemedy(errors.New("--kind, --pattern, --width and --why describe a new mask"),
			"give its path with --add")
	case remove != "":
		verb = "Removed"
		mask, err = a.RemoveMask(name, remove)
	default:
		return nil
	}
	if err == nil && !c.json {
		_, err = fmt.Fprintf(c.stdout, "%s mask %s, as a new version of %s.\n\n", verb, mask.ID, core.Visible(name))
	}
	return err
}
