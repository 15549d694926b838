package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"touchstone/core"
	"touchstone/core/remedy"
)

// table prints rows in columns, with every cell made safe for a terminal.
type table struct {
	w   *tabwriter.Writer
	out *bufio.Writer
}

func newTable(w io.Writer, heads ...any) table {
	out := bufio.NewWriter(w)
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), out}
	t.row(heads...)
	return t
}

// row writes one row of the table. Times are shown in the local zone, and an empty cell as "-".
func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if at, ok := cell.(time.Time); ok {
			cell = at.Local().Format("2006-01-02 15:04:05")
		}
		if texts[i] = core.Visible(fmt.Sprint(cell)); texts[i] == "" {
			texts[i] = "-"
		}
	}
	fmt.Fprintln(t.w, strings.Join(texts, "\t"))
}

func (t table) flush() error { return errors.Join(t.w.Flush(), t.out.Flush()) }

// printLine prints one line that is safe for a terminal.
func printLine(w io.Writer, format string, args ...any) error {
	_, err := fmt.Fprintln(w, core.Visible(fmt.Sprintf(format, args...)))
	return err
}

// warn tells of something that went wrong without stopping the command.
func (c *cli) warn(what any) {
	_ = printLine(c.stderr, "warning: %s", remedy.Reword(fmt.Sprint(what))) // there is nowhere left to report to
}

// nullable makes the zero value null in JSON.
func nullable[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// emptyIfNil makes a nil slice [] in JSON.
func emptyIfNil[T any](items []T) []T { return append([]T{}, items...) }
