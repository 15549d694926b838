package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

// runToEnd runs a session to its end, and then each one that follows from it,
// with progress on a terminal. It closes them all, and returns the last snapshot.
func (c *cli) runToEnd(ctx context.Context, live *app.Live) (core.Snapshot, error) {
	for {
		for _, caution := range live.Cautions() {
			c.notice("%s", caution)
		}
		bar := c.progressBar()
		snap, err := live.Finish(ctx, bar.show)
		bar.clear()
		if err = errors.Join(err, live.Close()); err != nil {
			if errors.Is(err, context.Canceled) {
				err = core.WithRemedy(err, "carry on with `inspect sessions resume "+snap.Session.ID+"`")
			}
			return snap, err
		}
		if live, err = live.Next(ctx); live == nil || err != nil {
			return snap, err
		}
	}
}

// runAndReport runs a session to its end, prints its report and returns its exit status.
func (c *cli) runAndReport(ctx context.Context, live *app.Live) error {
	snap, err := c.runToEnd(ctx, live)
	if err != nil {
		return err
	}
	return c.printVerdict(snap)
}

// printVerdict prints a finished session's report, and returns its exit status.
func (c *cli) printVerdict(snap core.Snapshot) error {
	if err := c.print(snap); err != nil {
		return err
	}
	return verdictStatus(snap.Verdict)
}

// print writes a snapshot as text, or as JSON under --json.
func (c *cli) print(snap core.Snapshot) error {
	if c.json {
		return report.Write(c.stdout, report.JSON, snap)
	}
	return report.Write(c.stdout, report.Text, snap)
}

// notice tells the person at a terminal something before a run. Scripts are
// told nothing: what matters afterwards is in the report.
func (c *cli) notice(format string, args ...any) {
	if isTerminal(c.stderr) {
		fmt.Fprintln(c.stderr, core.Visible(remedy.Reword(fmt.Sprintf(format, args...))))
	}
}

// noticeOnce returns a function that clears the bar and gives a notice, unless it has given that one already.
func (c *cli) noticeOnce(bar *progressBar) func(string) {
	said := map[string]bool{}
	return func(caution string) {
		if !said[caution] {
			said[caution] = true
			bar.clear()
			c.notice("%s", caution)
		}
	}
}

// interactive reports whether there is someone to ask.
func (c *cli) interactive() bool {
	return isTerminal(c.stdin) && isTerminal(c.stderr)
}

// confirm asks a question whose default answer is no. Check interactive first.
func (c *cli) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(c.stderr, "%s [y/N] ", core.Visible(question))
	line, _ := c.readLine(ctx) // an interrupt is a no
	word := strings.ToLower(strings.TrimSpace(line))
	return word == "y" || word == "yes"
}

// readLine waits for an answer, which is empty at the end of input. It fails
// only when ctx ends first.
func (c *cli) readLine(ctx context.Context) (string, error) {
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.stdin).ReadString('\n') // what was read is the answer
		answer <- line
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
