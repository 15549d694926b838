// Inspect tells, from behaviour alone, whether an MCP tool or an LLM endpoint
// is still the thing that its operator trusted.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"touchstone/cmd/inspect/internal/hush"
	"touchstone/core/app"
)

const (
	// stopGrace is how long an interrupted command may take to end. A server that ignores SIGTERM takes a second.
	stopGrace = 3 * time.Second
	// reportGrace is the wait for a last message, whose reader may have stopped reading.
	reportGrace = 200 * time.Millisecond
)

func main() {
	hush.Restore()
	app.Launcher()
	os.Exit(run(os.Args[1:]))
}

// run executes the command line and returns the exit code.
func run(args []string) int {
	// The first interrupt gives the run stopGrace to stop its children and commit its log.
	// The second is left to the default handler, and kills.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)

	c := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	// Should the command not notice, the process ends without it. That is as safe as being killed: the store
	// keeps what was committed, and the servers end with this process.
	ended := make(chan int, 1)
	go func() { ended <- c.execute(ctx, args) }()
	select {
	case code := <-ended:
		return code
	case <-ctx.Done():
	}
	select {
	case code := <-ended:
		return code
	case <-time.After(stopGrace):
	}
	go func() {
		late := &cli{stdout: os.Stdout, stderr: os.Stderr, json: slices.Contains(args, "--json")}
		ended <- late.exitCode(&cobra.Command{Use: "inspect"}, context.Canceled)
	}()
	select {
	case <-ended:
	case <-time.After(reportGrace):
	}
	return exitFailed
}

// execute runs a command line, reports how it ended and returns the exit code.
func (c *cli) execute(ctx context.Context, args []string) int {
	root := c.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	// Bad usage ends the reading of flags, which may not have come to this one.
	c.json = c.json || slices.Contains(args, "--json")
	return c.exitCode(cmd, err)
}
