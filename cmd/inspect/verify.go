package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
)

func (c *cli) verifyCommand() *cobra.Command {
	var req app.VerifyRequest
	cmd := &cobra.Command{
		Use:     "verify NAME|FILE [ENDPOINT]...",
		GroupID: groupTools,
		Short:   "Check that MCP servers behave as the admitted one did",
		Long: `Send secret probes from a reference to each endpoint, and compare the replies
and the tool cards with those recorded at admission. With no endpoint, the
admitted one is checked. Among several, one is selected only if it is verified
and all the others are refused.`,
		Example: `  inspect verify files
  inspect verify files "cmd:node old/index.js {workspace}" "cmd:node new/index.js {workspace}"
  inspect verify files --tool read_file --resolution 0.2 --json`,
		Args: argCount(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Reference, req.Endpoints = args[0], args[1:]
			live, err := c.startVerification(cmd.Context(), req)
			if err != nil {
				return err
			}
			return c.runAndReport(cmd.Context(), live)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Config, "config", "", "look names up in this client config `FILE`")
	f.StringArrayVar(&req.Headers, "header", nil, "send `'Name: ${VAR}'` to a remote server")
	f.BoolVar(&req.Sandbox, "sandbox", false, "confine the endpoints, although the admission did not")
	f.StringArrayVar(&req.Readable, "sandbox-read", nil, "let a confined server read this `PATH` too")
	f.BoolVar(&req.AcceptChanged, "accept-changed", false, "start a config entry whose command changed since admission")
	f.StringArrayVar(&req.Tools, "tool", nil, "check only this `TOOL`")
	f.StringArrayVar(&req.Allow, "allow", nil, "call this `TOOL` outside the sandbox, although it is not read-only")
	judgingFlags(cmd, &req)
	limitFlags(cmd, &req.Limits)
	seedFlag(cmd, &req.Seed)
	return cmd
}

// startVerification starts a verification. If the server's command has changed since admission, it asks the user before
// starting it.
func (c *cli) startVerification(ctx context.Context, req app.VerifyRequest) (*app.Live, error) {
	a, err := c.app()
	if err != nil {
		return nil, err
	}
	live, err := a.Verify(ctx, req)
	if c.confirmChangedCommand(ctx, err) {
		req.AcceptChanged = true
		return a.Verify(ctx, req)
	}
	return live, err
}

// confirmChangedCommand reports whether err is a changed launch command that the
// person at the terminal, shown the change, agrees to start.
func (c *cli) confirmChangedCommand(ctx context.Context, err error) bool {
	if !errors.Is(err, app.ErrLaunchChanged) || !c.interactive() {
		return false
	}
	for line := range strings.Lines(err.Error()) {
		c.notice("%s", strings.TrimSpace(line))
	}
	return c.confirm(ctx, "Start it anyway?")
}

// judgingFlags adds the flags that say how replies and cards are judged.
func judgingFlags(cmd *cobra.Command, req *app.VerifyRequest) {
	f := cmd.Flags()
	f.Func("map", "pair a renamed tool, as `OLD=NEW`", func(s string) error {
		old, renamed, _ := strings.Cut(s, "=")
		if old == "" || renamed == "" {
			return errors.New("write it as OLD=NEW")
		}
		if req.Map == nil {
			req.Map = map[string]string{}
		}
		req.Map[old] = renamed
		return nil
	})
	f.StringVar(&req.Control, "control", "",
		"ask this `TRUSTED` endpoint about each mismatch, and abstain if it has moved too")
	f.BoolVar(&req.BehaviourOnly, "behaviour-only", false, "report changed cards without refusing on them")
	f.BoolVar(&req.FailOnSkipped, "fail-on-skipped", false, "abstain if any tool was skipped")
	f.BoolVar(&req.KeepProbing, "keep-probing", false,
		"go on after a tool is refused, to measure how much of it differs")
	f.IntVar(&req.Draws, "draws", 0, "draw `N` probes a tool, under a rule with a fixed sample")
	scoringFlags(cmd, &req.Scoring)
}

// scoringFlags adds the flags that set how a verification decides: its error rates, rule and way of comparing.
func scoringFlags(cmd *cobra.Command, s *core.Scoring) {
	shareFlag(cmd, &s.Resolution, "resolution",
		"rule out that more than this `SHARE` of a tool's probes differ (default 0.05, or the whole bank in a sandbox)")
	shareFlag(cmd, &s.Alpha, "alpha", "the `CHANCE` of refusing an unchanged server (default 0.01)")
	shareFlag(cmd, &s.Delta, "delta",
		"the `CHANCE` of verifying a tool that differs by more than the resolution (default 0.05)")
	choiceFlag(cmd, &s.Rule, "rule", "decide by this `RULE`", core.Rules())
	choiceFlag(cmd, &s.Compare, "compare", "compare replies in this `WAY`", core.Comparisons())
}
