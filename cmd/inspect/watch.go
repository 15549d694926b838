package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

func (c *cli) watchCommand() *cobra.Command {
	var req app.WatchRequest
	var once, history bool
	var hook string
	every := time.Hour
	cmd := &cobra.Command{
		Use:     "watch [REFERENCE[=ENDPOINT] | PLAN=ENDPOINT]...",
		GroupID: groupTools,
		Short:   "Verify references and audit LLM endpoints again and again",
		Long: `Check each target at an interval, keep a history, and run a command when a
verdict changes. With no target, every admitted server is watched. An LLM
endpoint costs money to audit, so it is watched only when you name it. Its
answers add up over rounds, also after a restart, and an audit that abstains by
chance is no change.

The command is run by the shell, with INSPECT_TARGET, INSPECT_VERDICT,
INSPECT_PREVIOUS, INSPECT_REASON, INSPECT_SESSION and INSPECT_STORE set.`,
		Example: `  inspect watch --every 6h --on-change 'notify-send "$INSPECT_TARGET: $INSPECT_VERDICT"'
  inspect watch files --once
  inspect watch --history`,
		RunE: c.withApp(func(cmd *cobra.Command, a *app.App, args []string) error {
			if history {
				return c.watchHistory(a, args)
			}
			if every == 0 {
				return core.WithRemedy(errors.New("--every is zero"),
					"give an interval such as --every 10m, or use --once")
			}
			req.Targets = args
			if hook != "" {
				req.Changed = func(ctx context.Context, check app.Check) error { return c.runHook(ctx, hook, check) }
			}
			return c.watch(cmd.Context(), a, req, every, once)
		}),
	}
	f := cmd.Flags()
	longDurationFlag(cmd, &every, "every", "start a round at this `INTERVAL` (default 1h)")
	f.BoolVar(&once, "once", false, "make one round, and exit with its verdict")
	f.BoolVar(&history, "history", false, "print earlier checks, and call nothing")
	f.StringVar(&hook, "on-change", "", "run this shell `COMMAND` when a verdict changes")
	f.StringVar(&req.Check.Config, "config", "", "look names up in this client config `FILE`")
	f.StringVar(&req.Check.Control, "control", "", "confirm a refusal against this `TRUSTED` endpoint")
	f.BoolVar(&req.Sequential, "sequential", false, "stop each audit as soon as the evidence allows")
	batchVerifyFlags(cmd, &req.Check)
	modelLimitFlags(cmd, &req.ModelLimits, &req.Check.Headers)
	cmd.MarkFlagsMutuallyExclusive("once", "every", "history")
	return cmd
}

// watch checks the targets at each interval until it is interrupted, or a single time if once is set. Under --json it
// prints the last complete round at the end.
func (c *cli) watch(ctx context.Context, a *app.App, req app.WatchRequest, every time.Duration, once bool) error {
	bar := c.progressBar()
	defer bar.clear()
	req.Caution, req.Progress = c.noticeOnce(bar), bar.show
	req.Checked = func(check app.Check) {
		if bar.clear(); !c.json {
			// The watch goes on when nobody reads its output.
			_ = printLine(c.stdout, "%s  %s  %s  %s  %s", check.At.Local().Format(time.DateTime), check.Target,
				verdictChange(check), check.Session, remedy.Reword(check.Reason))
		}
	}
	ticks := time.NewTicker(every)
	defer ticks.Stop()
	var last app.Round
	for ctx.Err() == nil {
		round, err := a.Watch(ctx, req)
		switch {
		case err == nil:
			last = round
		case once || errors.Is(err, core.ErrDamaged) || last.Checks == nil && ctx.Err() == nil:
			return err
		case ctx.Err() == nil:
			c.warn(err) // it worked before, and may again
		}
		if once {
			return errors.Join(c.printRound(last), verdictStatus(last.Verdict))
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
		}
	}
	if once {
		return ctx.Err()
	}
	return c.printRound(last)
}

// printRound prints one round of a watch under --json, and nothing otherwise.
func (c *cli) printRound(round app.Round) error {
	if !c.json {
		return nil
	}
	return report.WriteJSON(c.stdout, struct {
		Verdict core.Verdict `json:"verdict"`
		Checks  []app.Check  `json:"checks"`
	}{round.Verdict, emptyIfNil(rewordedChecks(round.Checks))})
}

// verdictChange returns the verdict of a check, with the previous one if that differs.
func verdictChange(check app.Check) string {
	if check.Previous == core.Undecided || check.Previous == check.Verdict {
		return string(check.Verdict)
	}
	return fmt.Sprintf("%s (was %s)", check.Verdict, check.Previous)
}

// watchHistory prints the earlier checks of the named watch targets.
func (c *cli) watchHistory(a *app.App, names []string) error {
	checks, err := a.WatchHistory(names...)
	switch {
	case err != nil:
		return err
	case c.json:
		return report.WriteJSON(c.stdout, struct {
			Checks []app.Check `json:"checks"`
		}{rewordedChecks(checks)})
	case len(checks) == 0:
		return printLine(c.stdout, "No check has been made yet.")
	}
	t := newTable(c.stdout, "TIME", "TARGET", "VERDICT", "DRIFT", "SESSION", "WHY")
	for _, check := range checks {
		t.row(check.At, check.Target, verdictChange(check), fmt.Sprintf("%.3f", check.Drift), check.Session,
			remedy.Reword(check.Reason))
	}
	return t.flush()
}

// hookTimeout keeps a command that hangs from stopping the watch.
const hookTimeout = time.Minute

// runHook runs the user's command. What an endpoint said reaches it only through
// the environment, never as part of the command.
func (c *cli) runHook(ctx context.Context, command string, check app.Check) error {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/C"
	}
	store, err := c.storePath()
	if err != nil {
		return err
	}
	hook := exec.CommandContext(ctx, shell, flag, command)
	hook.Stdout, hook.Stderr, hook.WaitDelay = c.stderr, c.stderr, time.Second
	hook.Env = append(os.Environ(), "INSPECT_TARGET="+core.Visible(check.Target),
		"INSPECT_VERDICT="+string(check.Verdict), "INSPECT_PREVIOUS="+string(check.Previous),
		"INSPECT_REASON="+core.Visible(remedy.Reword(check.Reason)), "INSPECT_SESSION="+check.Session,
		"INSPECT_STORE="+store)
	if err = hook.Run(); err != nil {
		c.warn(fmt.Errorf("the --on-change command failed, and will be run again after the next check: %w", err))
	}
	return err
}
