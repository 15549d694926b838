package app

import (
	"bytes"
	"fmt"
	"os"

	"touchstone/core"
	"touchstone/core/report"
)

// SaveReport writes a snapshot's report to a file that does not exist yet, for
// the user alone to read. If that fails, it leaves no file.
func SaveReport(s core.Snapshot, format report.Format, path string) error {
	var text bytes.Buffer
	if err := report.Write(&text, format, s); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = writeAndClose(file, text.Bytes())
	}
	if err != nil {
		return core.WithRemedy(fmt.Errorf("write the report: %w", err),
			"choose a new name, in a folder that exists and is writable")
	}
	return nil
}
