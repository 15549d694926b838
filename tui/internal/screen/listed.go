package screen

import (
	"slices"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// refusedByListing reports whether a change to a candidate's prompts or resources refuses it.
func refusedByListing(c core.Candidate) bool {
	return slices.ContainsFunc(c.Listed, func(change core.ListedChange) bool { return change.Refuses })
}

// listedLines draws the first changes to a candidate's prompts, resources and capabilities.
func listedLines(c core.Candidate, s draw.Size) draw.Block {
	const shown = 20
	var parts []draw.Block
	for _, change := range c.Listed[:min(len(c.Listed), shown)] {
		parts = append(parts, section(change.String(), diffLines(change.Diff, s)))
	}
	return paragraphs(parts...)
}
