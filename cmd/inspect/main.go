// Inspect tells, from behaviour alone, whether an MCP tool or an LLM endpoint
// is still the thing that its operator trusted.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"touchstone/cmd/inspect/internal/hush"
	"touchstone/core/app"
)

func main() {
	hush.Restore()
	app.Launcher()
	os.Exit(run(os.Args[1:]))
}

// run executes the command line and returns the exit code.
func run(args []string) int {
	// The first interrupt lets the run stop its children and commit its log.
	// The second is left to the default handler, and kills.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)

	c := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := c.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	// Bad usage ends the reading of flags, which may not have come to this one.
	c.json = c.json || slices.Contains(args, "--json")
	return c.exitCode(cmd, err)
}
