package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"touchstone/core/app"
)

func (c *cli) identifyCommand() *cobra.Command {
	var req app.IdentifyRequest
	cmd := &cobra.Command{
		Use:     "identify ENDPOINT --library LIBRARY",
		GroupID: groupModels,
		Short:   "Say which enrolled model an endpoint serves, if any",
		Long: `Ask a few short questions, each chosen for what its answer should tell, and name
the model of the library that answers alike. It exits with 0 if it names one, with
any twins, and with 3 for "none of these" and when the answers do not settle it.

The library can be a published data set, so no trusted key is needed.`,
		Example: `  inspect enroll public --from distributions.json --prompts prompts.json
  inspect identify openai:gpt-4o@https://gateway.example/v1,key=GATEWAY_KEY --library public`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Endpoint = args[0]
			return c.runModels(cmd.Context(),
				func(a *app.App) (*app.Live, error) { return a.Identify(cmd.Context(), req) })
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Library, "library", "", "choose among the models of this `LIBRARY`")
	countFlag(cmd, &req.Queries, "queries", fmt.Sprintf("ask `N` questions (default %d)", app.DefaultIdentifyQueries))
	countFlag(cmd, &req.MaxTokens, "max-tokens", "cap each answer at `N` tokens, in place of the enrolled cap")
	f.StringVar(&req.Reasoning, "reasoning", "", "ask for this `EFFORT` of reasoning, in place of the enrolled one")
	modelLimitFlags(cmd, &req.ModelLimits, &req.Headers)
	seedFlag(cmd, new(*uint64))
	f.Lookup("seed").Hidden = true        // an identification draws nothing, but scripts pass it to every command
	f.Lookup("concurrency").Hidden = true // each question depends on the last answer
	return cmd
}
