package main

import (
	"github.com/spf13/cobra"

	"touchstone/core"
)

// paperPlanFlags adds the variants of a plan by the published method.
func paperPlanFlags(cmd *cobra.Command, o *core.PaperOptions) {
	f := cmd.Flags()
	f.BoolVar(&o.FullFeatures, "full-features", false,
		"for --method paper: let the forest see length and formatting too")
	f.BoolVar(&o.PointRates, "point-rates", false,
		"for --method paper: take tell rates as measured, with no confidence bounds")
}

// paperAuditFlags adds the variants of an audit by the published method.
func paperAuditFlags(cmd *cobra.Command, o *core.PaperAuditOptions) {
	cmd.Flags().BoolVar(&o.SPRT, "sprt", false,
		"for --method paper, with --sequential: use Wald's test in place of betting")
	countFlag(cmd, &o.Block, "block",
		"for --method paper: allow for sticky routing, by a bootstrap in blocks of `N` answers")
}
