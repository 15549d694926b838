package main

import (
	"github.com/spf13/cobra"

	"touchstone/core/report"
	"touchstone/storage"
)

func (c *cli) salvageCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:     "salvage -o NEW",
		GroupID: groupStored,
		Short:   "Copy what is whole in a damaged store into a new one",
		Long: `Search a damaged store for records that pass their checksums, and build a new
store of them. The old file is left as it is. This also makes a compact copy of
a sound store.`,
		Example: `  inspect salvage --store damaged.db -o rescued.db`,
		Args:    argCount(0, 0),
		RunE: func(*cobra.Command, []string) error {
			from, err := c.storePath()
			if err != nil {
				return err
			}
			saved, err := storage.Salvage(from, to)
			if err != nil {
				return err
			}
			if c.json {
				return report.WriteJSON(c.stdout, saved)
			}
			for _, lost := range saved.Lost {
				c.warn("lost " + lost)
			}
			if saved.IndexLost {
				c.warn(
					"the index was damaged: more may be missing, and things that you removed may be back; look over " +
						"`inspect list`")
			}
			return printLine(c.stdout,
				"Saved to %s: sessions %d, versions of references, libraries and plans %d. Move it to %s to use it.",
				to, saved.Sessions, saved.Artifacts, from)
		},
	}
	outputFlag(cmd, &to, "make the new store in this `FILE`")
	return cmd
}
