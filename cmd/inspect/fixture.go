package main

import (
	"github.com/spf13/cobra"

	"touchstone/fixtures/faulty"
	"touchstone/fixtures/gateway"
	"touchstone/fixtures/mcpserver"
)

// fixtureCommand serves a built-in endpoint. The demos start it as a child
// process, and judge it like any other server.
func (c *cli) fixtureCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "fixture NAME [FLAG]...",
		Short:              "Serve a built-in endpoint for demos and tests",
		Example:            `  inspect verify shop "cmd:{inspect} fixture squatter"`,
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			return exitStatus(serveFixture(args))
		},
	}
}

// serveFixture runs the built-in test server that args name, and returns its exit code.
func serveFixture(args []string) int {
	switch {
	case len(args) > 0 && args[0] == "gateway":
		return gateway.Main(args[1:])
	case len(args) > 0 && args[0] == "faulty":
		return faulty.Main(args[1:])
	}
	return mcpserver.Main(args)
}
