package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
	"touchstone/storage"
)

func (c *cli) lockCommand() *cobra.Command {
	var req app.LockRequest
	cmd := &cobra.Command{
		Use:     "lock",
		GroupID: groupTools,
		Short:   "Write a lock file that lists what every configured server is",
		Long: `Start each configured server in the sandbox, and write one text file to commit:
its launch and version, cards, instructions, prompts, resources, capabilities,
hosts and programs. It holds no secret and no probe, and needs no store.`,
		Example: `  inspect lock --config .mcp.json
  inspect scan --config .mcp.json --lock touchstone.lock`,
		Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.concealStore()
			bar := c.progressBar()
			req.Progress = bar.show
			locked, err := app.Lock(cmd.Context(), req)
			if bar.clear(); err != nil {
				return err
			}
			return c.printLocked(req.File, locked)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Config, "config", "", "read only this client config `FILE`")
	f.StringVarP(&req.File, "output", "o", app.DefaultLockFile, "write this `FILE`")
	f.StringArrayVar(&req.Skip, "skip", nil, "list only the launch of the server called `NAME`")
	f.StringArrayVar(&req.Readable, "sandbox-read", nil, "let a confined server read this `PATH` too")
	return cmd
}

func (c *cli) printLocked(file string, locked app.Locked) error {
	if c.json {
		return report.WriteJSON(c.stdout, struct {
			File    string             `json:"file"`
			Changed bool               `json:"changed"`
			Servers []app.LockedServer `json:"servers"`
		}{file, locked.Changed, locked.Servers})
	}
	t := newTable(c.stdout, "SERVER", "RELEASE", "TOOLS", "PROMPTS", "RESOURCES", "HOSTS", "PROGRAMS", "NOTE")
	for _, s := range locked.Servers {
		t.row(s.Name, s.Release, s.Tools, s.Prompts, s.Resources, strings.Join(s.Hosts, ", "),
			strings.Join(s.Programs, ", "), s.Note)
	}
	if err := t.flush(); err != nil {
		return err
	}
	if !locked.Changed {
		return printLine(c.stdout, "%s is up to date.", file)
	}
	return printLine(c.stdout, "Wrote %s. Commit it, and check against it with `inspect scan --lock %[1]s`.", file)
}

// printChanges prints the report of each scanned server that was not verified, or whose lock is out of date.
func (c *cli) printChanges(scan app.Scan) error {
	for _, s := range scan.Servers {
		snap, write := s.Snapshot, report.Write
		if snap == nil || s.Verdict == core.Verified && len(snap.Verification.Candidates[0].Listed) == 0 {
			continue
		}
		if snap.Session.ID == "" {
			write = report.WriteWhole // no later command can show the rest
		}
		if err := errors.Join(write(c.stdout, report.Text, *snap), printLine(c.stdout, "")); err != nil {
			return err
		}
	}
	return nil
}

// concealStore hides the user's store from sandboxed servers, for a command that does not open it.
func (c *cli) concealStore() {
	if path, err := c.storePath(); err == nil {
		app.Conceal(path)
	}
}

// scanFor runs the scan that the flags ask for.
func (c *cli) scanFor(ctx context.Context, req app.LockScanRequest, latest bool) (app.Scan, error) {
	if req.Lock != "" && !latest {
		return c.scanLock(ctx, req)
	}
	a, err := c.app()
	switch {
	case err != nil:
		return app.Scan{}, err
	case latest:
		return a.ScanLatest(ctx, req)
	}
	return a.Scan(ctx, req.ScanRequest)
}

// scanLock scans against a lock file, in a store that is thrown away with its probes.
func (c *cli) scanLock(ctx context.Context, req app.LockScanRequest) (app.Scan, error) {
	c.concealStore()
	dir, err := os.MkdirTemp("", "touchstone-scan-")
	if err != nil {
		return app.Scan{}, err
	}
	defer os.RemoveAll(dir)
	store, err := storage.Open(filepath.Join(dir, "store.db"))
	if err != nil {
		return app.Scan{}, err
	}
	return app.New(store).ScanLock(ctx, req)
}
