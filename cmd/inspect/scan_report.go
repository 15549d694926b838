package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/endpoint"
	"touchstone/core/report"
)

// reportFile is a further report of a scan.
type reportFile struct {
	format report.Format
	path   string
}

// reportFlag adds --report. It checks the folder at once, since the scan may take minutes.
func reportFlag(cmd *cobra.Command, files *[]reportFile) {
	const usage = "also write `FORMAT=FILE`, in markdown, sarif or junit"
	cmd.Flags().Func("report", usage, func(s string) error {
		format, path, _ := strings.Cut(s, "=")
		file := reportFile{report.Format(format), path}
		if path == "" || !slices.Contains([]report.Format{report.Markdown, report.SARIF, report.JUnit}, file.format) {
			return errors.New("it must be markdown=FILE, sarif=FILE or junit=FILE")
		}
		if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
			return fmt.Errorf("there is no folder %s", filepath.Dir(path))
		}
		*files = append(*files, file)
		return nil
	})
}

// writeReports writes a scan to each file, for the user alone to read. It replaces no config, and none of inputs.
func writeReports(scan app.Scan, files []reportFile, inputs ...string) error {
	if len(files) == 0 {
		return nil
	}
	findings := scanReport(scan)
	for _, entry := range findings.Entries {
		inputs = append(inputs, entry.Source)
	}
	for _, file := range files {
		if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(file.path, input) }) {
			return core.WithRemedy(fmt.Errorf("the scan reads %s, and the report would replace it", file.path),
				"name another file")
		}
		var text bytes.Buffer
		if err := report.WriteScan(&text, file.format, findings); err != nil {
			return err
		}
		if err := os.WriteFile(file.path, text.Bytes(), 0o600); err != nil {
			return core.WithRemedy(fmt.Errorf("write the report: %w", err), "name a file that can be written")
		}
	}
	return nil
}

// sameFile reports whether two paths lead to one file that exists.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// scanReport places each server of a scan, and each entry that could not be read, in its config.
func scanReport(scan app.Scan) report.Scan {
	out := report.Scan{Verdict: scan.Verdict, Reason: scan.Reason}
	var lines endpoint.Lines
	for _, s := range scan.Servers {
		out.Entries = append(out.Entries, report.Entry{Snapshot: s.Snapshot, Finding: report.Finding{
			Name: s.Endpoint.Name, Source: s.Endpoint.Source, Line: lines.Of(s.Endpoint),
			Message: s.Reason, Verdict: s.Verdict,
		}})
	}
	for _, problem := range scan.Problems {
		f := report.Finding{Name: "config", Message: problem.Error(), Verdict: core.Skipped}
		f.Source, f.Line = endpoint.PlaceOf(problem)
		out.Entries = append(out.Entries, report.Entry{Finding: f})
	}
	return out
}
