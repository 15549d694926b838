package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core/app"
)

func (c *cli) demoCommand() *cobra.Command {
	var headless bool
	var seed *uint64
	var names []string
	var menu strings.Builder
	for _, s := range app.Scenarios() {
		names = append(names, s.Name)
		fmt.Fprintf(&menu, "\n  %-13s %s", s.Name, s.Title)
	}
	cmd := &cobra.Command{
		Use:   "demo [SCENARIO]",
		Short: "Watch the real engines judge built-in endpoints",
		Long: "Open a built-in scenario on the run screen, paused. It needs no network, and\n" +
			"its seed is fixed. The scenarios, the default first:\n" + menu.String(),
		Example: `  inspect demo
  inspect demo rugpull --headless`,
		Args:      argCount(0, 1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := c.app()
			if err != nil {
				return err
			}
			live, err := a.Demo(cmd.Context(), strings.Join(args, ""), seed)
			if err != nil {
				return err
			}
			if headless || c.json {
				return c.runAndReport(cmd.Context(), live)
			}
			return openUI(cmd, a, live)
		},
	}
	cmd.Flags().BoolVar(&headless, "headless", false, "run it to the end, and print the report")
	seedFlag(cmd, &seed)
	return cmd
}
