package main

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
)

// modelLimitFlags adds the flags of every command that calls language models.
func modelLimitFlags(cmd *cobra.Command, l *app.ModelLimits, headers *[]string) {
	spendFlags(cmd, l)
	cmd.Flags().StringArrayVar(headers, "header", nil, "send `'Name: ${VAR}'` with each call")
}

// spendFlags adds the flags that limit the pace, the number and the cost of calls to language models.
func spendFlags(cmd *cobra.Command, l *app.ModelLimits) {
	limitFlags(cmd, &l.Limits)
	priceFlag(cmd, &l.Price)
	f := cmd.Flags()
	f.IntVar(&l.Concurrency, "concurrency", 0, "keep up to `N` calls in flight (default 4)")
	f.Func("max-cost", "stop before spending more than this `AMOUNT`, at --price", func(s string) (err error) {
		if l.MaxCost, err = strconv.ParseFloat(s, 64); err != nil || !(l.MaxCost > 0) {
			return errors.New("it must be a number above 0")
		}
		return nil
	})
}

// priceFlag adds --price IN,OUT to cmd.
func priceFlag(cmd *cobra.Command, p *app.Price) {
	cmd.Flags().Func("price", "what a million tokens cost, as `IN,OUT`", func(s string) error {
		in, out, _ := strings.Cut(s, ",")
		var inErr, outErr error
		p.Input, inErr = strconv.ParseFloat(strings.TrimSpace(in), 64)
		p.Output, outErr = strconv.ParseFloat(strings.TrimSpace(out), 64)
		if inErr != nil || outErr != nil {
			return errors.New("write two numbers, such as 2.5,10")
		}
		return nil
	})
}

// countFlag adds a flag for a whole number. Zero is refused, since below the
// command line it stands for the default.
func countFlag(cmd *cobra.Command, value *int, name, usage string) {
	cmd.Flags().Func(name, usage, func(s string) (err error) {
		if *value, err = strconv.Atoi(s); err != nil || *value < 1 {
			return errors.New("it must be a whole number above 0")
		}
		return nil
	})
}

// questionFlags adds the flags that say what models are asked, and how.
func questionFlags(cmd *cobra.Command, q *app.Questions, repeats string) {
	f := cmd.Flags()
	f.StringSliceVar(&q.Probes, "probe", nil, "ask this `PROBE` (see enroll --list-probes)")
	f.StringVar(&q.ProbesFile, "probes", "", "ask your own probes, from this `FILE`")
	countFlag(cmd, &q.Repeats, "repeats", "take `N` answers to each probe (default "+repeats+")")
	f.Func("temperature", "sample at this `TEMPERATURE` (default 1)", func(s string) error {
		t, err := strconv.ParseFloat(s, 64)
		if q.Temperature = &t; err != nil {
			return errors.New("it must be a number")
		}
		return nil
	})
	countFlag(cmd, &q.MaxTokens, "max-tokens", "cap each answer, reasoning included, at `N` tokens")
	f.StringVar(&q.System, "system", "", "send this system `PROMPT`")
	f.StringVar(&q.Reasoning, "reasoning", "", "ask for this `EFFORT` of reasoning, such as none, minimal or low")
	f.BoolVar(&q.Untruncated, "untruncated", false, "turn off the top-k, top-p and min-p cuts of llama.cpp and Ollama")
	f.StringSliceVar(&q.Shapes, "shape", nil, "also ask in these `SHAPES`, which cost more: long, tools or all; "+
		"none turns off the free stream, cap and client")
}

func methodFlags(cmd *cobra.Command, method *core.Method, alpha, delta *float64) {
	choiceFlag(cmd, method, "method", "judge by this `METHOD`", []core.Method{core.MethodExact, core.MethodPaper})
	shareFlag(cmd, alpha, "alpha", "the `CHANCE` of refusing an honest endpoint (default 0.01)")
	shareFlag(cmd, delta, "delta", "the `CHANCE` that what is ruled out is there after all (default 0.05)")
}

// designFlags adds the flags that say what an audit should be able to tell.
func designFlags(cmd *cobra.Command, d *app.Design) {
	methodFlags(cmd, &d.Method, &d.Alpha, &d.Delta)
	paperPlanFlags(cmd, &d.Paper)
	choiceFlag(cmd, &d.Mode, "mode", "size the audit for this `CHEAT`",
		[]core.Mode{core.ModeDilution, core.ModeSubstitution})
	cmd.Flags().Func("epsilon", "the smallest `SHARE` of another model's answers to catch (default 0.3)",
		func(s string) (err error) {
			if d.Epsilon, err = strconv.ParseFloat(s, 64); err != nil || !(d.Epsilon > 0 && d.Epsilon <= 1) {
				return errors.New("it must be a number above 0 and at most 1")
			}
			return nil
		})
}

// runModels starts a run that calls language models, says how many calls it will make, runs it and prints its report.
func (c *cli) runModels(ctx context.Context, start func(*app.App) (*app.Live, error)) error {
	a, err := c.app()
	if err != nil {
		return err
	}
	live, err := start(a)
	if err != nil {
		return err
	}
	if snap := live.Snapshot(); snap.Planned > 0 {
		c.notice("%s: up to %d calls, and any retries. Ctrl-C keeps the answers so far.", snap.Session.Kind,
			snap.Planned)
	}
	return c.runAndReport(ctx, live)
}
