package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

// The exit codes.
const (
	exitOK        = 0
	exitRefused   = 1
	exitFailed    = 2
	exitAbstained = 3
)

// exitStatus is the error of a command that has printed its result and needs only an exit code.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// verdictStatus returns an error that carries the exit code of a refusal or an abstention, and nil for any other
// verdict.
func verdictStatus(v core.Verdict) error {
	switch v {
	case core.Refused:
		return exitStatus(exitRefused)
	case core.Abstained:
		return exitStatus(exitAbstained)
	}
	return nil
}

// exitCode reports how a command ended: one line for the cause, one for the
// remedy, and then any detail, such as a server's last lines of stderr.
func (c *cli) exitCode(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	var status exitStatus
	if errors.As(err, &status) {
		return int(status)
	}

	cause, detail, _ := strings.Cut(strings.TrimSpace(remedy.Reword(err.Error())), "\n")
	if errors.Is(err, context.Canceled) {
		cause, detail = "interrupted", ""
	}
	hint := remedy.Reword(core.Remedy(err))
	if hint == "" {
		hint = fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	}
	fmt.Fprintf(c.stderr, "inspect: %s\nhint: %s\n", core.Visible(cause), core.Visible(hint))
	for line := range strings.Lines(detail) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintf(c.stderr, "  %s\n", core.Visible(line))
		}
	}
	if c.json {
		_ = report.WriteJSON(c.stdout, struct { // the exit code already says that it failed
			Error  string `json:"error"`
			Remedy string `json:"remedy"`
		}{cause, hint})
	}
	if errors.Is(err, app.ErrSpent) {
		return exitAbstained
	}
	return exitFailed
}
