package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"touchstone/core"
	"touchstone/core/app"
)

func (c *cli) auditCommand() *cobra.Command {
	var req app.ReferenceAuditRequest
	var dryRun bool
	var longPrompt int
	// planning holds the flags that only --reference can use.
	planning := &cobra.Command{}
	cmd := &cobra.Command{
		Use:     "audit PLAN ENDPOINT | audit ENDPOINT [--reference TRUSTED]",
		GroupID: groupModels,
		Short:   "Check that an LLM endpoint serves the model that it claims",
		Long: `Ask a suspect the queries of a plan, and test its answers against the enrolled
ones. It is verified only when they rule out a dilution by every candidate that
the plan can tell apart. With --reference, enroll and plan first.

With an endpoint alone, check what needs no reference: the bill, the names in
replies, caching, a long prompt, tool calls and streams. That can refuse, but
never verify.`,
		Example: `  inspect audit openrouter:openai/gpt-4o --price 2.5,10 --max-cost 1
  inspect audit 3f9a1c07be openai:gpt-4o@https://gateway.example.invalid/v1,key=GATEWAY_KEY ` +
			`--sequential
  inspect audit openrouter:openai/gpt-4o --reference openai:gpt-4o --against openai:gpt-4o-mini`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if req.Reference == "" && len(args) == 1 && isSpelledOut(args[0]) {
				if err := checkCheckupFlags(cmd.LocalFlags()); err != nil {
					return err
				}
				return c.checkup(ctx, app.CheckupRequest{
					Endpoint: args[0], Headers: req.Headers, Context: longPrompt, MaxTokens: req.MaxTokens,
					Reasoning: req.Reasoning, Seed: req.Seed, ModelLimits: req.ModelLimits,
				}, dryRun)
			}
			if longPrompt > 0 {
				return core.WithRemedy(errors.New("--context is for an audit with no plan and no reference"),
					"leave it out, or name the endpoint alone")
			}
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
	countFlag(cmd, &longPrompt, "context", fmt.Sprintf(
		"with an endpoint alone: test a prompt of about `N` tokens (default %d)", app.DefaultCheckupContext))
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
	planning.Flags().VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(checkupFlags, flag.Name) {
			flag.Usage = "with no plan: " + flag.Usage
		} else {
			flag.Usage = "with --reference: " + flag.Usage
		}
	})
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
