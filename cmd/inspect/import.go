package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

func (c *cli) importCommand() *cobra.Command {
	var req app.ImportRequest
	cmd := &cobra.Command{
		Use:     "import FILE...",
		GroupID: groupStored,
		Short:   "Store what exported files hold",
		Long: `Check an exported file and store what it holds. The endpoints that the file
names are never started: an imported reference needs an endpoint from you, and
an imported session can be read but not resumed.`,
		Example: `  inspect import files.touchstone
  inspect import files.touchstone --as team-files
  inspect import references/*.touchstone`,
		Args: argCount(1, -1),
		RunE: c.withApp(func(_ *cobra.Command, a *app.App, args []string) error {
			if len(args) > 1 {
				return c.importMany(a, req, args)
			}
			req.Path = args[0]
			got, err := a.Import(req)
			switch {
			case err != nil:
				return err
			case c.json:
				return report.WriteJSON(c.stdout, got)
			}
			return c.printImported(got)
		}),
	}
	cmd.Flags().StringVar(&req.Name, "as", "", "store a reference or a library under this `NAME`")
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "make it the next version of a name that is taken")
	return cmd
}

// importMany imports each file. One that cannot be imported is named, and does not stop the others.
func (c *cli) importMany(a *app.App, req app.ImportRequest, files []string) (status error) {
	if req.Name != "" {
		return core.WithRemedy(errors.New("--as gives one name, and there are several files"),
			"import that file by itself")
	}
	type result struct {
		File string `json:"file"`
		*app.Imported
		Error *string `json:"error"`
	}
	var results []result
	for _, req.Path = range files {
		got, err := a.Import(req)
		if err != nil {
			cause := remedy.Reword(err.Error())
			if !strings.Contains(cause, req.Path) {
				cause = req.Path + ": " + cause
			}
			results, status = append(results, result{File: req.Path, Error: &cause}), exitStatus(exitFailed)
			fmt.Fprintf(c.stderr, "inspect: %s\nhint: %s\n", core.Visible(cause),
				core.Visible(cmp.Or(remedy.Reword(core.Remedy(err)), "export it again")))
			continue
		}
		if results = append(results, result{File: req.Path, Imported: &got}); !c.json {
			status = cmp.Or(status, c.printImported(got))
		}
	}
	if !c.json {
		return status
	}
	return cmp.Or(report.WriteJSON(c.stdout, struct {
		Imported []result `json:"imported"`
	}{results}), status)
}

func (c *cli) printImported(got app.Imported) error {
	switch {
	case got.Known:
		return printLine(c.stdout, "The %s %s is already stored.", got.Kind, got.Name)
	case got.Plan != "":
		return printLine(c.stdout,
			"Imported the session %s with its plan. Run it again with `inspect audit %s ENDPOINT`.", got.Name, got.Plan)
	case got.Kind == string(core.ArtifactReference):
		return printLine(c.stdout,
			"Imported the reference %s. Check a server with `inspect verify %[1]s ENDPOINT`.", got.Name)
	}
	return printLine(c.stdout, "Imported the %s %s.", got.Kind, got.Name)
}
