package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"touchstone/core"
	"touchstone/core/app"
)

func (c *cli) auditCommand() *cobra.Command {
	var req app.ReferenceAuditRequest
	var dryRun bool
	// planning holds the flags that only --reference can use.
	planning := &cobra.Command{}
	cmd := &cobra.Command{
		Use:     "audit PLAN ENDPOINT | audit ENDPOINT --reference TRUSTED",
		GroupID: groupModels,
		Short:   "Check that an LLM endpoint serves the model that it claims",
		Long: `Ask a suspect the queries of a plan, and test its answers against the enrolled
ones. It is verified only when they rule out a dilution by every candidate that
the plan can tell apart. With --reference, enroll and plan first.`,
		Example: `  inspect audit 3f9a1c07be openai:gpt-4o@https://gateway.example.invalid/v1,key=GATEWAY_KEY ` +
			`--sequential
  inspect audit openrouter:openai/gpt-4o --reference openai:gpt-4o --against openai:gpt-4o-mini`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if req.Reference != "" {
				if err := argCount(1, 1)(cmd, args); err != nil {
					return err
				}
				req.Endpoint = args[0]
				if dryRun {
					return c.previewAudit(func(a *app.App) (app.AuditQuote, error) { return a.QuoteAuditAgainst(req) })
				}
				return c.runModels(ctx, func(a *app.App) (*app.Live, error) { return a.AuditAgainst(ctx, req) })
			}
			if err := cmp.Or(argCount(2, 2)(cmd, args), checkFrozenFlags(planning.Flags())); err != nil {
				return err
			}
			req.Endpoint = args[1]
			planned := app.AuditRequest{Plan: args[0], Suspect: req.Suspect}
			if dryRun {
				return c.previewAudit(func(a *app.App) (app.AuditQuote, error) { return a.QuoteAudit(planned) })
			}
			return c.runModels(ctx, func(a *app.App) (*app.Live, error) { return a.Audit(ctx, planned) })
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Sequential, "sequential", false, "stop as soon as the evidence allows")
	f.StringVar(&req.Control, "control", "", "confirm a refusal against fresh answers of this `TRUSTED` endpoint")
	f.StringVar(&req.Reference, "reference", "", "enroll this `TRUSTED` endpoint of the claimed model, and plan, first")
	f.BoolVar(&dryRun, "dry-run", false, "show the most calls and their greatest cost, and make none")
	paperAuditFlags(cmd, &req.Paper)
	modelLimitFlags(cmd, &req.ModelLimits, &req.Headers)
	seedFlag(cmd, &req.Seed)

	planning.Flags().StringArrayVar(&req.Against, "against", nil,
		"enroll this `ENDPOINT` as a model that might stand in")
	planning.Flags().StringVar(&req.Library, "library", "",
		"keep the enrolled answers in this `LIBRARY` (default: a new one)")
	countFlag(planning, &req.Design.Queries, "queries", "ask the suspect exactly `N` queries")
	questionFlags(planning, &req.Questions, "100")
	designFlags(planning, &req.Design)
	planning.Flags().VisitAll(func(flag *pflag.Flag) { flag.Usage = "with --reference: " + flag.Usage })
	f.AddFlagSet(planning.Flags())
	return cmd
}

// checkFrozenFlags returns an error if a flag was given whose value a stored plan has fixed.
func checkFrozenFlags(planning *pflag.FlagSet) (err error) {
	planning.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			err = core.WithRemedy(fmt.Errorf("--%s is frozen in the plan", flag.Name),
				"give it to `inspect enroll` or `inspect plan`, or audit with --reference")
		}
	})
	return err
}
