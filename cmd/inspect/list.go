package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) listCommand() *cobra.Command {
	var kind core.ArtifactKind
	cmd := &cobra.Command{
		Use:     "list [NAME]",
		GroupID: groupStored,
		Short:   "List references, libraries and plans, or the history of one",
		Example: `  inspect list
  inspect list files`,
		Args: argCount(0, 1),
		RunE: c.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			if len(args) == 0 {
				return c.listLatest(a, kind)
			}
			return c.listHistory(a, kind, args[0])
		}),
	}
	kindFlag(cmd, &kind)
	return cmd
}

// listLatest prints the newest version of each stored reference, library and plan, or only of those of one kind.
func (c *cli) listLatest(a *app.App, kind core.ArtifactKind) error {
	all, err := a.Latest()
	all = slices.DeleteFunc(all, func(v core.Artifact) bool { return kind != "" && v.Kind != kind })
	switch {
	case err != nil:
		return err
	case c.json:
		return report.WriteJSON(c.stdout, struct {
			Artifacts []core.Artifact `json:"artifacts"`
		}{emptyIfNil(all)})
	case len(all) == 0:
		return printLine(c.stdout, "Nothing is stored yet. Start with `inspect admit` or `inspect enroll`.")
	}
	return c.artifactTable(all)
}

// listHistory prints the stored versions of a name, and then its sessions.
func (c *cli) listHistory(a *app.App, kind core.ArtifactKind, name string) error {
	h, err := a.History(kind, name)
	if err != nil {
		return err
	}
	if c.json {
		return report.WriteJSON(c.stdout, struct {
			Versions []core.Artifact `json:"versions"`
			Sessions []core.Session  `json:"sessions"`
		}{h.Versions, rewordedSessions(h.Sessions)})
	}
	if err := c.artifactTable(h.Versions); err != nil || len(h.Sessions) == 0 {
		return err
	}
	fmt.Fprintln(c.stdout)
	return c.sessionTable(h.Sessions)
}

// artifactTable prints stored versions of references, libraries and plans as a table.
func (c *cli) artifactTable(versions []core.Artifact) error {
	t := newTable(c.stdout, "KIND", "NAME", "VERSION", "CREATED", "HOLDS", "NOTE", "FROM")
	for _, v := range versions {
		t.row(v.Kind, v.Name, v.Version, v.Created, v.Summary, v.Note, v.Endpoint)
	}
	return t.flush()
}
