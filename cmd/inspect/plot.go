package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) plotCommand() *cobra.Command {
	var (
		req  app.PlotRequest
		file string
		at   int
	)
	cmd := &cobra.Command{
		Use:     "plot SESSION -o FILE",
		GroupID: groupStored,
		Short:   "Draw a saved session as PNG, SVG or PDF",
		Long: `Draw a saved session, with no new calls. FILE ends in .png, .svg or .pdf.

The kinds of plot, each session's default first:
  verify, diff     distances, curve, heatmap, drift
  admit            reach, drift
  review           hosts
  audit, compare   evidence, answers, fraction, power, decay, drift;
                   by the paper's method also tail and gallery
  enroll           gallery

In place of SESSION, a plan's id gives that plan's power and decay.`,
		Example: `  inspect plot last -o distances.png
  inspect plot last -o probe20.svg --kind curve --tool move_file --at 20
  inspect plot last -o slide.pdf --kind heatmap --slide`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if file == "" {
				return core.WithRemedy(errors.New("plot needs a file to write"), "add -o FILE.png, .svg or .pdf")
			}
			a, err := c.app()
			if err != nil {
				return err
			}
			var step *int
			if cmd.Flags().Changed("at") {
				step = &at
			}
			snap, err := a.Plottable(args[0], step)
			if err != nil {
				return err
			}
			if err := a.Plot(snap, req, file); err != nil {
				return err
			}
			kinds := app.PlotKinds(snap)
			doc := plotJSON{
				File:    file,
				Session: snap.Session.ID,
				Step:    snap.Step,
				Kind:    cmp.Or(req.Kind, kinds[0]),
				Kinds:   kinds,
			}
			if c.json {
				return report.WriteJSON(c.stdout, doc)
			}
			_, err = fmt.Fprintf(c.stdout, "wrote the plot %q to %s\n", doc.Kind, core.Visible(file))
			return err
		},
	}
	f := cmd.Flags()
	f.StringVarP(&file, "output", "o", "", "write to `FILE`")
	f.StringVar(&req.Kind, "kind", "", "the `KIND` of plot")
	f.StringVar(&req.Tool, "tool", "", "plot only this `TOOL`")
	f.IntVar(&at, "at", 0, "plot what was known after `STEP` (default: the last)")
	f.BoolVar(&req.Slide, "slide", false, "make it 16:9, with large type")
	return cmd
}

type plotJSON struct {
	File    string   `json:"file"`
	Session string   `json:"session"`
	Step    int      `json:"step"`
	Kind    string   `json:"kind"`
	Kinds   []string `json:"kinds"`
}
