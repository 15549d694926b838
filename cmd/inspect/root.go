package main

import (
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"touchstone/core/app"
	"touchstone/storage"
)

// version is set by a release build.
var version string

// cli is what every command shares: its streams and the global flags.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	store string
	json  bool
}

// The groups under which help lists commands.
const (
	groupTools  = "tools"
	groupModels = "models"
	groupStored = "stored"
)

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "inspect",
		Short: "Is this endpoint still the thing you trusted?",
		Long: `Touchstone tells from behaviour alone whether an MCP tool is the implementation
that you admitted, and whether an LLM gateway serves the model that it claims.
With no command, it opens the terminal UI.

Exit codes: 0 verified or done, 1 refused, 2 could not run, 3 abstained.`,
		Example: `  inspect demo
  inspect admit files "cmd:npx -y @modelcontextprotocol/server-filesystem {workspace}" --sandbox
  inspect verify files`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(c.stdin)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.PersistentFlags().StringVar(&c.store,
		"store", "", "the store `FILE` (default $INSPECT_STORE, or one in your data folder)")
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print one JSON document")
	root.InitDefaultVersionFlag() // before parsing, or it would take the next word as its value
	root.AddGroup(
		&cobra.Group{ID: groupTools, Title: "MCP tools:"},
		&cobra.Group{ID: groupModels, Title: "LLM endpoints:"},
		&cobra.Group{ID: groupStored, Title: "What is stored:"},
	)

	root.AddCommand(
		c.admitCommand(),
		c.reviewCommand(),
		c.demoCommand(),
		c.verifyCommand(),
		c.diffCommand(),
		c.approveCommand(),
		c.masksCommand(),
		c.enrollCommand(),
		c.planCommand(),
		c.auditCommand(),
		c.compareCommand(),
		c.identifyCommand(),
		c.endpointsCommand(),
		c.scanCommand(),
		c.lockCommand(),
		c.watchCommand(),
		c.listCommand(),
		c.removeCommand(),
		c.sessionsCommand(),
		c.guardCommand(),
		c.learnedCommand(),
		c.loginCommand(),
		c.showCommand(),
		c.exportCommand(),
		c.importCommand(),
		c.salvageCommand(),
		c.plotCommand(),
		c.fixtureCommand(),
	)
	c.setUIAsDefault(root)
	return root
}

// storePath is the file that --store, INSPECT_STORE or the default names.
func (c *cli) storePath() (string, error) {
	if c.store != "" {
		return c.store, nil
	}
	return storage.DefaultPath()
}

// app opens the store.
func (c *cli) app() (*app.App, error) {
	path, err := c.storePath()
	if err != nil {
		return nil, err
	}
	store, err := storage.Open(path)
	if err != nil {
		return nil, err
	}
	return app.New(store), nil
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
