package main

import (
	"github.com/spf13/cobra"

	"touchstone/core/app"
)

func (c *cli) compareCommand() *cobra.Command {
	var req app.CompareRequest
	cmd := &cobra.Command{
		Use:     "compare ENDPOINT ENDPOINT",
		GroupID: groupModels,
		Short:   "Test whether two LLM endpoints answer alike, trusting neither",
		Long: `Ask two endpoints the same questions in turn. If their answers differ, the result
is refused. Otherwise it is abstained, with a bound on how different they can be.`,
		Example: `  inspect compare openrouter:openai/gpt-4o,provider=OpenAI openrouter:openai/gpt-4o,provider=Azure`,
		Args:    argCount(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.First, req.Second = args[0], args[1]
			return c.runModels(cmd.Context(),
				func(a *app.App) (*app.Live, error) { return a.Compare(cmd.Context(), req) })
		},
	}
	questionFlags(cmd, &req.Questions, "50")
	methodFlags(cmd, &req.Method, &req.Alpha, &req.Delta)
	modelLimitFlags(cmd, &req.ModelLimits, &req.Headers)
	seedFlag(cmd, &req.Seed)
	return cmd
}
