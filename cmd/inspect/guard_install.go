package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

// installFlags are the flags of guard that edit clients' configs.
type installFlags struct{ install, uninstall, dryRun, yes bool }

func (o *installFlags) add(f *pflag.FlagSet) {
	f.BoolVar(&o.install, "install", false, "put a guard before each admitted server in your clients' configs")
	f.BoolVar(&o.uninstall, "uninstall", false, "take the installed guards out again")
	f.BoolVar(&o.dryRun, "dry-run", false, "show what --install or --uninstall would change, and write nothing")
	f.BoolVarP(&o.yes, "yes", "y", false, "write the change without asking")
}

// checkArguments accepts the arguments of guard. When configs are edited, they are the names of entries.
func (o *installFlags) checkArguments(cmd *cobra.Command, args []string) error {
	const advice = "leave one of them out"
	switch {
	case o.install:
		return refuseFlags(cmd, "install", advice, "uninstall", "entry", "client", "serve", "workspace", "header")
	case o.uninstall:
		return refuseFlags(cmd, "uninstall", advice, "entry", "client", "serve")
	case o.dryRun:
		return core.WithRemedy(errors.New("--dry-run goes with --install or --uninstall"),
			"to start nothing and print one entry, use --entry")
	}
	return argCount(1, -1)(cmd, args)
}

// guardProgram returns the path that a client should start this program by. One on the PATH is preferred, since it
// may be a link that outlasts an upgrade.
func guardProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath("inspect"); err == nil && filepath.IsAbs(found) {
		if target, err := filepath.EvalSymlinks(found); err == nil && target == self {
			return found, nil
		}
	}
	return self, nil
}

func (c *cli) planConfigEdits(
	cmd *cobra.Command, o installFlags, guard app.GuardRequest, names []string,
) (plan app.ConfigEdits, err error) {
	req := app.InstallRequest{Config: guard.Config, Only: names, Guard: guard}
	if o.uninstall {
		return app.PlanUninstall(req)
	}
	if req.Program, err = guardProgram(); err != nil {
		return plan, err
	}
	store, err := c.storePath()
	if err != nil {
		return plan, err
	}
	req.Flags = toolListFlags(guard.Tools)
	cmd.Flags().Visit(func(f *pflag.Flag) { req.Flags = append(req.Flags, entryFlag(f, guard)...) })
	req.Flags = append(req.Flags, "--store", absolutePath(store))
	a, err := c.app()
	if err != nil {
		return plan, err
	}
	return a.PlanInstall(req)
}

// editConfigs shows what installing or uninstalling guards changes, and then writes it.
func (c *cli) editConfigs(cmd *cobra.Command, o installFlags, guard app.GuardRequest, names []string) error {
	plan, err := c.planConfigEdits(cmd, o, guard, names)
	if err != nil {
		return err
	}
	changes := slices.ContainsFunc(plan.Files, (*app.ConfigEdit).Changed)
	ask, shown := changes && !o.dryRun && !o.yes && c.interactive(), c.stdout
	if c.json {
		if shown = io.Discard; ask {
			shown = c.stderr
		}
	}
	if err := c.printConfigEdits(shown, plan); err != nil {
		return err
	}
	if ask && !c.confirm(cmd.Context(), "Make this change?") {
		return core.WithRemedy(errors.New("nothing was changed"), "answer y, or add --yes")
	}
	backups := map[string]string{}
	for _, file := range plan.Files {
		if !file.Changed() || o.dryRun {
			continue
		}
		backup, failure := file.Write()
		if err = errors.Join(err, failure); failure == nil {
			backups[file.Path] = backup
			err = errors.Join(err, printLine(shown, "Wrote %s. The old file is kept as %s.", file.Path, backup))
		}
	}
	summary, status := summarizeConfigEdits(plan, o)
	switch {
	case err != nil:
		return err
	case c.json:
		return cmp.Or(c.configEditsJSON(plan, backups, summary), status)
	}
	return cmp.Or(printLine(c.stdout, "%s", summary), status)
}

// summarizeConfigEdits returns the last line of the report, and the exit status. It abstains if an entry could not be
// read or edited, or if an install leaves no server guarded.
func summarizeConfigEdits(plan app.ConfigEdits, o installFlags) (summary string, status error) {
	total, changed, settled, failed := 0, 0, 0, len(plan.Problems) > 0
	for _, file := range plan.Files {
		for _, e := range file.Entries {
			if total++; e.Changed() {
				changed++
			} else if e.Settled {
				settled++
			}
			failed = failed || e.Failed
		}
	}
	if failed || o.install && changed+settled == 0 {
		status = exitStatus(exitAbstained)
	}
	state := "guarded"
	if o.uninstall {
		state = "restored"
	}
	switch {
	case changed == 0:
		return "Nothing was changed.", status
	case o.dryRun:
		return fmt.Sprintf("%d of %d servers would be %s. Nothing was written.", changed, total, state), status
	}
	return fmt.Sprintf("%d of %d servers %s. Restart the client to use the change.", changed, total, state), status
}

func (c *cli) printConfigEdits(w io.Writer, plan app.ConfigEdits) (err error) {
	for _, problem := range plan.Problems {
		c.warn(problem)
	}
	say := func(format string, args ...any) { err = cmp.Or(err, printLine(w, format, args...)) }
	for _, file := range plan.Files {
		say("%s", file.Path)
		for _, e := range file.Entries {
			switch reason := remedy.Reword(e.Reason); {
			case !e.Changed():
				say("  %s is left as it is: %s", e.Name, reason)
			case reason != "":
				say("  %s: %s", e.Name, reason)
			default:
				say("  %s", e.Name)
			}
			for _, line := range e.Removed {
				say("    - %s", line)
			}
			for _, line := range e.Added {
				say("    + %s", line)
			}
		}
	}
	return err
}

func (c *cli) configEditsJSON(plan app.ConfigEdits, backups map[string]string, summary string) error {
	type entry struct {
		Name    string   `json:"name"`
		Changed bool     `json:"changed"`
		Reason  string   `json:"reason"`
		Removed []string `json:"removed"`
		Added   []string `json:"added"`
	}
	type file struct {
		Path    string  `json:"path"`
		Written bool    `json:"written"`
		Backup  *string `json:"backup"`
		Servers []entry `json:"servers"`
	}
	var files []file
	for _, edit := range plan.Files {
		f := file{Path: edit.Path, Written: backups[edit.Path] != "", Backup: nullable(backups[edit.Path])}
		for _, e := range edit.Entries {
			f.Servers = append(f.Servers,
				entry{e.Name, e.Changed(), remedy.Reword(e.Reason), emptyIfNil(e.Removed), emptyIfNil(e.Added)})
		}
		files = append(files, f)
	}
	return report.WriteJSON(c.stdout, struct {
		Reason   string   `json:"reason"`
		Files    []file   `json:"files"`
		Problems []string `json:"problems"`
	}{summary, files, problemTexts(plan.Problems)})
}
