package main

import (
	"errors"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui"
)

// setUIAsDefault makes the bare command open the terminal UI. It leaves Args unset,
// so that a mistyped command is still an error that suggests the right one.
func (c *cli) setUIAsDefault(root *cobra.Command) {
	root.PersistentFlags().String("theme", "auto", "the UI's colours: `auto`, dark or light")
	root.Flags().String("config", "", "list the servers of this client config `FILE` (default: those discovered)")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if c.json {
			return core.WithRemedy(errors.New("the UI prints no JSON"), "name a command from `inspect --help`")
		}
		a, err := c.app()
		if err != nil {
			return err
		}
		return openUI(cmd, a, nil)
	}
}

// openUI runs the terminal UI until the user quits. If live is not nil, the UI starts on that session, paused, and
// closes it at the end.
func openUI(cmd *cobra.Command, a *app.App, live *app.Live) error {
	theme, _ := cmd.Flags().GetString("theme")
	config, _ := cmd.Flags().GetString("config") // not every command has one
	return tui.Run(cmd.Context(), a, tui.Options{Live: live, Config: config, Theme: theme})
}
