package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// longDurationFlag adds a duration that may also be given in days or weeks.
func longDurationFlag(cmd *cobra.Command, d *time.Duration, name, usage string) {
	cmd.Flags().Func(name, usage, func(s string) (err error) {
		*d, err = time.ParseDuration(s)
		for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
			number, found := strings.CutSuffix(s, suffix)
			if n, bad := strconv.ParseFloat(number, 64); found && bad == nil &&
				math.Abs(n*float64(unit)) < math.MaxInt64 {
				*d, err = time.Duration(n*float64(unit)), nil
			}
		}
		if err != nil || *d < 0 {
			return errors.New("write a duration such as 90s, 6h, 30d or 2w")
		}
		return nil
	})
}
