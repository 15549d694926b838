package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
)

// limitFlags adds the flags of every command that calls endpoints.
func limitFlags(cmd *cobra.Command, l *app.Limits) {
	f := cmd.Flags()
	f.DurationVar(&l.Timeout, "timeout", 0, "give up on a call after this `DURATION`")
	f.Float64Var(&l.Rate, "rate", 0, "make at most `N` calls a second")
	f.IntVar(&l.Budget, "budget", 0, "make at most `N` calls in all")
}

// seedFlag adds --seed, which leaves *seed nil unless it is given.
func seedFlag(cmd *cobra.Command, seed **uint64) {
	cmd.Flags().Func("seed", "make draws repeatable from seed `N` (default: secret and fresh)", func(s string) error {
		n, err := strconv.ParseUint(s, 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 up", s)
		}
		*seed = &n
		return nil
	})
}

// shareFlag adds a flag for a number between 0 and 1. Zero is refused, since
// below the command line it stands for the default.
func shareFlag(cmd *cobra.Command, value *float64, name, usage string) {
	cmd.Flags().Func(name, usage, func(s string) (err error) {
		if *value, err = strconv.ParseFloat(s, 64); err != nil || !(*value > 0 && *value < 1) {
			return errors.New("it must be a number above 0 and below 1")
		}
		return nil
	})
}

// choiceFlag adds a flag whose default is the first of its choices.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, choices []T) {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	usage = fmt.Sprintf("%s: %s (default), %s", usage, words[0], strings.Join(words[1:], ", "))
	cmd.Flags().Func(name, usage, func(s string) error {
		if *value = T(s); !slices.Contains(choices, *value) {
			return errors.New("it must be one of " + strings.Join(words, ", "))
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name,
		cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// argCount accepts from least to most arguments; a negative most is no bound.
func argCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := "usage: " + strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) < least:
			return core.WithRemedy(fmt.Errorf("%s needs more arguments: got %d of %d", cmd.Name(), len(args), least),
				usage)
		case most >= 0 && len(args) > most:
			return core.WithRemedy(
				fmt.Errorf("%s got too many arguments: %d, and takes %d", cmd.Name(), len(args), most),
				usage+` (put a command endpoint in quotes: "cmd:PROGRAM ARGS")`)
		}
		return nil
	}
}
