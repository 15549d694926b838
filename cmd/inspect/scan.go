package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

func (c *cli) scanCommand() *cobra.Command {
	var req app.LockScanRequest
	var latest bool
	var format report.Format
	var files []reportFile
	cmd := &cobra.Command{
		Use:     "scan",
		GroupID: groupTools,
		Short:   "Verify every configured server, and name those never admitted",
		Long: `Verify each server in your clients' configs against its reference. A server that
was never admitted is named and not started; nor, without your consent, is one
whose command changed. A scan that could check nothing abstains.

With --lock it needs no store: each server is held to the lock file, and
compared with the locked release in the sandbox. With --latest it compares each
npx or uvx server with its newest release, in the sandbox.`,
		Example: `  inspect scan
  inspect scan --lock touchstone.lock
  inspect scan --lock touchstone.lock --format markdown --report sarif=touchstone.sarif
  inspect scan --latest
  inspect scan --config .mcp.json --fail-on-skipped --format sarif > touchstone.sarif`,
		Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("lock") && req.Lock == "" {
				return core.WithRemedy(errors.New("--lock names no file"), "name the lock file, or drop the flag")
			}
			bar := c.progressBar()
			req.Caution, req.Progress = c.noticeOnce(bar), bar.show
			req.Accept = func(s app.Server) bool {
				if req.Check.AcceptChanged || !c.interactive() {
					return req.Check.AcceptChanged
				}
				bar.clear()
				c.notice("%s was: %s", s.Spelling, s.Admitted)
				c.notice("%s now: %s", s.Spelling, s.Endpoint.Spelling())
				return c.confirm(cmd.Context(), "Its command changed since admission. Start it anyway?")
			}
			scan, err := c.scanFor(cmd.Context(), req, latest)
			if bar.clear(); err != nil {
				return err
			}
			if c.json && (format == "" || format == report.Text) {
				format = report.JSON
			}
			if (req.Lock != "" || latest) && (format == "" || format == report.Text) {
				if err := c.printChanges(scan); err != nil {
					return err
				}
			}
			store, _ := c.storePath() // a scan against a lock file needs none
			err = errors.Join(c.printScan(scan, format), writeReports(scan, files, req.Lock, req.Config, store))
			if err != nil {
				return err
			}
			return verdictStatus(scan.Verdict)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Config, "config", "", "read only this client config `FILE`")
	f.StringVar(&req.Lock, "lock", "", "hold the servers to this lock `FILE`, and use no store")
	f.BoolVar(&latest, "latest", false, "tell what updating each npx or uvx server would change")
	f.IntVar(&req.Bank, "bank", 0, "with --lock or --latest, keep at most `N` probes a tool")
	f.BoolVar(&req.Check.AcceptChanged, "accept-changed", false, "start entries whose command changed since admission")
	choiceFlag(cmd, &format, "format", "print in this `FORMAT`",
		[]report.Format{report.Text, report.JSON, report.Markdown, report.SARIF, report.JUnit})
	reportFlag(cmd, &files)
	batchVerifyFlags(cmd, &req.Check)
	limitFlags(cmd, &req.Check.Limits)
	return cmd
}

// batchVerifyFlags adds the options that apply to each of many verifications.
func batchVerifyFlags(cmd *cobra.Command, req *app.VerifyRequest) {
	f := cmd.Flags()
	f.BoolVar(&req.Sandbox, "sandbox", false, "confine every server, although its admission did not")
	f.StringArrayVar(&req.Readable, "sandbox-read", nil, "let a confined server read this `PATH` too")
	f.BoolVar(&req.BehaviourOnly, "behaviour-only", false, "report changed cards without refusing on them")
	f.BoolVar(&req.FailOnSkipped, "fail-on-skipped", false, "abstain if any tool or server went unchecked")
	scoringFlags(cmd, &req.Scoring)
	seedFlag(cmd, &req.Seed)
}

func (c *cli) printScan(scan app.Scan, format report.Format) error {
	scan.Reason = remedy.Reword(scan.Reason)
	switch format {
	case report.Markdown, report.SARIF, report.JUnit:
		return report.WriteScan(c.stdout, format, scanReport(scan))
	case report.JSON:
		return c.scanJSON(scan)
	}
	return c.scanText(scan)
}

func sessionOf(o app.Outcome) string {
	if o.Snapshot == nil {
		return ""
	}
	return o.Snapshot.Session.ID
}

// scanJSON prints the result of a scan as one JSON document.
func (c *cli) scanJSON(scan app.Scan) error {
	type entry struct {
		serverJSON
		Verdict core.Verdict `json:"verdict"`
		Reason  string       `json:"reason"`
		Session *string      `json:"session"`
		// Report is that of a check which no session holds.
		Report json.RawMessage `json:"report,omitempty"`
	}
	entries := []entry{}
	for _, s := range scan.Servers {
		var whole bytes.Buffer
		if s.Snapshot != nil && sessionOf(s.Outcome) == "" {
			if err := report.Write(&whole, report.JSON, *s.Snapshot); err != nil {
				return err
			}
		}
		entries = append(entries, entry{
			serverDocument(s.Server), s.Verdict, remedy.Reword(s.Reason), nullable(sessionOf(s.Outcome)), whole.Bytes(),
		})
	}
	return report.WriteJSON(c.stdout, struct {
		Verdict  core.Verdict `json:"verdict"`
		Reason   string       `json:"reason"`
		Servers  []entry      `json:"servers"`
		Problems []string     `json:"problems"`
		Next     *string      `json:"next"`
	}{scan.Verdict, scan.Reason, entries, problemTexts(scan.Problems), nullable(remedy.Reword(scan.Next))})
}

// scanText prints a table of the scanned servers, and then the overall verdict.
func (c *cli) scanText(scan app.Scan) error {
	for _, problem := range scan.Problems {
		c.warn(problem)
	}
	if len(scan.Servers) > 0 {
		t := newTable(c.stdout, "SERVER", "REFERENCE", "VERDICT", "SESSION", "WHY")
		for _, s := range scan.Servers {
			t.row(s.Spelling, s.Reference, s.Verdict, sessionOf(s.Outcome), remedy.Reword(s.Reason))
		}
		if err := t.flush(); err != nil {
			return err
		}
	}
	if scan.Next != "" {
		next := remedy.Reword(scan.Next)
		if err := printLine(c.stdout, "To admit what was never admitted, run `%s`.", next); err != nil {
			return err
		}
	}
	return printLine(c.stdout, "%s: %s", strings.ToUpper(string(scan.Verdict)), scan.Reason)
}
