package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) enrollCommand() *cobra.Command {
	var req app.EnrollRequest
	var list, dryRun bool
	cmd := &cobra.Command{
		Use:     "enroll LIBRARY [[LABEL=]ENDPOINT]...",
		GroupID: groupModels,
		Short:   "Record how trusted models answer",
		Long: `Ask each endpoint a few short questions many times, and keep the answers in a
library. Enroll the model that you pay for, and the cheaper ones that might stand
in for it. An endpoint is VENDOR:MODEL[@URL][,key=VARIABLE] or replay:FILE[#MODEL],
where VENDOR is openai, responses, anthropic, gemini, ollama or openrouter.`,
		Example: `  inspect enroll models openai:gpt-4o openai:gpt-4o-mini --max-cost 1 --price 2.5,10
  inspect enroll models small=ollama:llama3.2 --untruncated
  inspect enroll models --from answers.jsonl.gz
  inspect enroll public --from distributions.json --prompts prompts.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if list {
				return c.listProbes()
			}
			if err := argCount(1, -1)(cmd, args); err != nil {
				return err
			}
			req.Library, req.Endpoints = args[0], args[1:]
			if dryRun {
				return c.previewEnrolment(req)
			}
			return c.runModels(cmd.Context(),
				func(a *app.App) (*app.Live, error) { return a.Enroll(cmd.Context(), req) })
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&req.From, "from", nil, "enroll the recorded answers in this `FILE`")
	f.StringVar(&req.Prompts, "prompts", "", "the `FILE` of prompts that goes with a published distributions.json")
	f.BoolVar(&req.Extend, "extend", false,
		"keep the answers that the labels have, and ask only for those missing to --repeats")
	f.BoolVar(&list, "list-probes", false, "list the built-in probes")
	f.BoolVar(&dryRun, "dry-run", false, "show the calls and their greatest cost, and make none")
	questionFlags(cmd, &req.Questions, "100, or all that are recorded")
	modelLimitFlags(cmd, &req.ModelLimits, &req.Headers)
	seedFlag(cmd, new(*uint64))
	f.Lookup("seed").Hidden = true // an enrolment draws nothing, but scripts pass it to every command
	return cmd
}

// previewEnrolment prints how many calls an enrolment would make and what they could cost, and makes none.
func (c *cli) previewEnrolment(req app.EnrollRequest) error {
	a, err := c.app()
	if err != nil {
		return err
	}
	quote, err := a.QuoteEnrolment(req)
	if err != nil {
		return err
	}
	if c.json {
		return report.WriteJSON(c.stdout, quote)
	}
	_, err = fmt.Fprintln(c.stdout, quoteText(quote))
	return err
}

// listProbes prints the built-in questions for LLMs.
func (c *cli) listProbes() error {
	if c.json {
		return report.WriteJSON(c.stdout, struct {
			Probes []app.ModelProbe `json:"probes"`
		}{app.ModelProbes()})
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROBE\tDEFAULT\tPROMPT")
	for _, p := range app.ModelProbes() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", p.ID, map[bool]string{true: "yes"}[p.Default],
			strings.Join(strings.Fields(p.Prompt), " "))
	}
	return table.Flush()
}
