package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) sessionsCommand() *cobra.Command {
	list := c.withApp(func(_ *cobra.Command, a *app.App, _ []string) error {
		all, err := a.Sessions()
		if err != nil {
			return err
		}
		return c.printSessions(all, "There are no sessions yet.")
	})
	cmd := &cobra.Command{
		Use:     "sessions",
		GroupID: groupStored,
		Short:   "List saved sessions; resume, name, remove or prune them",
		Long:    `List saved sessions, oldest first. A SESSION is an id, the start of one, a name, or "last".`,
		Example: `  inspect sessions
  inspect sessions resume last`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{
			Use:     "list",
			Short:   "List saved sessions",
			Example: "  inspect sessions list --json",
			Args:    argCount(0, 0),
			RunE:    list,
		},
		c.resumeCommand(),
		c.nameCommand(),
		c.removeSessionsCommand(),
		c.pruneCommand(),
	)
	return cmd
}

// withApp opens the store for a command.
func (c *cli) withApp(run func(*cobra.Command, *app.App, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a, err := c.app()
		if err != nil {
			return err
		}
		return run(cmd, a, args)
	}
}

func (c *cli) resumeCommand() *cobra.Command {
	var limits app.ModelLimits
	cmd := &cobra.Command{
		Use:   "resume SESSION",
		Short: "Carry on with a session that was interrupted",
		Long: `Carry on with a session that was interrupted. A limit that you give replaces the
session's own from now on. --budget and --max-cost count from the session's start,
or from when one of them last stopped it. An admission or a verification takes
only --rate and --timeout.`,
		Example: `  inspect sessions resume last
  inspect sessions resume last --rate 2 --max-cost 0.50 --price 2.5,10`,
		Args: argCount(1, 1),
		RunE: c.withApp(func(cmd *cobra.Command, a *app.App, args []string) error {
			live, err := a.OpenWithLimits(args[0], limits)
			if err != nil {
				return err
			}
			return c.runAndReport(cmd.Context(), live)
		}),
	}
	spendFlags(cmd, &limits)
	return cmd
}

func (c *cli) nameCommand() *cobra.Command {
	var note string
	cmd := &cobra.Command{
		Use:     "name SESSION NAME",
		Short:   "Name a session, which also keeps it from being pruned",
		Example: `  inspect sessions name last incident --note "move_file stopped overwriting"`,
		Args:    argCount(2, 2),
		RunE: c.withApp(func(cmd *cobra.Command, a *app.App, args []string) error {
			s, err := a.Session(args[0])
			if err != nil {
				return err
			}
			if s.Name = args[1]; cmd.Flags().Changed("note") {
				s.Note = note
			}
			if err := a.Label(s.ID, s.Name, s.Note); err != nil {
				return err
			}
			return c.printSessions([]core.Session{s}, "")
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "keep this `TEXT` with it")
	return cmd
}

func (c *cli) removeSessionsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove SESSION...",
		Aliases: []string{"rm"},
		Short:   "Remove sessions",
		Example: "  inspect sessions remove last",
		Args:    argCount(1, -1),
		RunE: c.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			var sessions []core.Session
			for i, word := range args {
				s, err := a.Session(word)
				if err != nil {
					return err
				}
				sessions, args[i] = append(sessions, s), s.ID
			}
			if err := a.RemoveSessions(args...); err != nil {
				return err
			}
			return c.printRemoved(sessions)
		}),
	}
}

func (c *cli) pruneCommand() *cobra.Command {
	req := app.PruneRequest{OlderThan: 30 * 24 * time.Hour}
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old sessions",
		Long: `Remove old sessions, but none that you gave a name or a note, and none that may
still be running. References, libraries and plans are not touched.`,
		Example: `  inspect sessions prune --older-than 90d --dry-run
  inspect sessions prune --keep 20`,
		Args: argCount(0, 0),
		RunE: c.withApp(func(cmd *cobra.Command, a *app.App, _ []string) error {
			if f := cmd.Flags(); f.Changed("keep") && !f.Changed("older-than") {
				req.OlderThan = 0
			}
			old, err := a.Prune(req)
			if err != nil {
				return err
			}
			if req.DryRun {
				return c.printSessions(old, "No session would be removed.")
			}
			return c.printRemoved(old)
		}),
	}
	longDurationFlag(cmd, &req.OlderThan, "older-than",
		"spare sessions younger than this `AGE` (default 30d, or none with --keep)")
	cmd.Flags().IntVar(&req.Keep, "keep", 0, "spare the last `N` of each kind and subject")
	cmd.Flags().BoolVar(&req.DryRun, "dry-run", false, "list them, and remove nothing")
	return cmd
}

func (c *cli) printRemoved(sessions []core.Session) error {
	if c.json {
		return c.printSessions(sessions, "")
	}
	if len(sessions) == 1 {
		return printLine(c.stdout, "Removed session %s.", sessions[0].ID)
	}
	return printLine(c.stdout, "Removed %d sessions.", len(sessions))
}

func (c *cli) printSessions(sessions []core.Session, none string) error {
	switch {
	case c.json:
		return report.WriteJSON(c.stdout, struct {
			Sessions []core.Session `json:"sessions"`
		}{rewordedSessions(sessions)})
	case len(sessions) == 0:
		return printLine(c.stdout, "%s", none)
	}
	return c.sessionTable(sessions)
}

// sessionTable prints sessions as a table.
func (c *cli) sessionTable(sessions []core.Session) error {
	t := newTable(c.stdout,
		"SESSION", "NAME", "KIND", "STARTED", "SUBJECT", "VERDICT", "EXERCISED", "CALLS", "ENDPOINTS")
	for _, s := range sessions {
		state := "unfinished"
		if s.Done {
			state = cmp.Or(string(s.Verdict), "done")
		}
		if s.Imported {
			state += " (imported)"
		}
		exercised := ""
		if s.Coverage.Tools > 0 {
			exercised = fmt.Sprintf("%d of %d", s.Coverage.Exercised, s.Coverage.Tools)
		}
		t.row(s.ID, s.Name, s.Kind, s.Started, s.Subject, state, exercised, s.Calls, strings.Join(s.Endpoints, ", "))
	}
	return t.flush()
}
