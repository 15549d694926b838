package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

// checkupFlags are the flags of audit that work with no plan and no reference, beside those of every command.
var checkupFlags = []string{
	"budget", "concurrency", "context", "dry-run", "header", "max-cost", "max-tokens", "price", "rate", "reasoning",
	"seed", "timeout",
}

// checkCheckupFlags returns an error if a flag was given that needs a plan or a reference.
func checkCheckupFlags(local *pflag.FlagSet) (err error) {
	local.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(checkupFlags, flag.Name) {
			err = core.WithRemedy(fmt.Errorf("--%s has no use in an audit with no plan and no reference", flag.Name),
				"leave it out, name a plan before the endpoint, or add --reference TRUSTED")
		}
	})
	return err
}

// checkup says what an audit with no reference may cost, and unless dryRun is set, runs it.
func (c *cli) checkup(ctx context.Context, req app.CheckupRequest, dryRun bool) error {
	preview, err := app.PreviewCheckup(req)
	if err != nil {
		return err
	}
	cost := report.ViewOf(preview).CheckupCost()
	switch plan := preview.Audit.Plan; {
	case c.json && dryRun:
		return report.WriteJSON(c.stdout, app.Quote{Calls: plan.Queries, Most: plan.Expected})
	case c.json:
		c.notice("planned: %s", cost)
	default:
		if _, err := fmt.Fprintln(c.stdout, "planned:", cost); err != nil || dryRun {
			return err
		}
	}
	a, err := c.app()
	if err != nil {
		return err
	}
	live, err := a.Checkup(ctx, req)
	if err != nil {
		return err
	}
	return c.runAndReport(ctx, live)
}

// isSpelledOut tells an endpoint from the id of a plan, whose endpoint was forgotten.
func isSpelledOut(arg string) bool { return strings.Contains(arg, ":") }
