package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

// refuseFlags fails if any of the named flags was given beside the flag mode.
func refuseFlags(cmd *cobra.Command, mode, advice string, names ...string) error {
	if i := slices.IndexFunc(names, cmd.Flags().Changed); i >= 0 {
		return core.WithRemedy(fmt.Errorf("--%s cannot go with --%s", names[i], mode), advice)
	}
	return nil
}

// admitAll admits every configured server, and prints one table.
func (c *cli) admitAll(cmd *cobra.Command, req app.AdmitAllRequest) error {
	if err := refuseFlags(cmd, "all", "admit that server by itself: inspect admit NAME ENDPOINT",
		"header", "workspace-from", "tool", "allow", "probes", "learned"); err != nil {
		return err
	}
	a, err := c.app()
	if err != nil {
		return err
	}
	if !req.Each.Sandbox && !req.Each.CardsOnly && !req.Each.DryRun {
		c.notice("Without --sandbox the servers run unconfined, and only their read-only tools are probed.")
	}
	board := progressBoard{progressBar: c.progressBar()}
	req.Progress = board.show
	all, err := a.AdmitAll(cmd.Context(), req)
	if board.erase(); err != nil {
		if cmd.Context().Err() != nil {
			err = core.WithRemedy(err, "run it again: the servers that were admitted are kept")
		}
		return err
	}
	if c.json {
		err = c.admissionsJSON(all)
	} else {
		err = c.admissionsText(all)
	}
	switch {
	case err != nil || all.Count(app.EntryFailed)+len(all.Problems) == 0:
		return err
	case all.Count(app.EntryAdmitted)+all.Count(app.EntryKept) > 0 || all.Count(app.EntryFailed) == 0:
		return exitStatus(exitAbstained)
	}
	fmt.Fprintln(c.stderr, "inspect: no server could be admitted\nhint: mend what is reported, and run it again")
	return exitStatus(exitFailed)
}

func admissionsSummary(all app.Admissions) string {
	parts := []string{fmt.Sprintf("%d of %d servers admitted", all.Count(app.EntryAdmitted), len(all.Servers))}
	for _, state := range []app.AdmissionState{app.EntryKept, app.EntrySkipped, app.EntryFailed} {
		if n := all.Count(state); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	if len(all.Problems) > 0 {
		parts = append(parts, fmt.Sprintf("%d unreadable", len(all.Problems)))
	}
	return strings.Join(parts, ", ")
}

func (c *cli) admissionsJSON(all app.Admissions) error {
	type entry struct {
		serverJSON
		State    app.AdmissionState `json:"state"`
		Reason   string             `json:"reason"`
		Session  *string            `json:"session"`
		Calls    int                `json:"calls"`
		Seconds  float64            `json:"seconds"`
		Coverage core.Coverage      `json:"coverage"`
	}
	var entries []entry
	for _, s := range all.Servers {
		e := entry{serverJSON: serverDocument(s.Server), State: s.State, Reason: remedy.Reword(s.Reason)}
		if snap := s.Snapshot; snap != nil {
			e.Session, e.Calls, e.Seconds, e.Coverage = &snap.Session.ID, snap.Calls, s.Took.Seconds(), snap.Coverage()
		}
		entries = append(entries, e)
	}
	return report.WriteJSON(c.stdout, struct {
		Reason   string   `json:"reason"`
		Servers  []entry  `json:"servers"`
		Problems []string `json:"problems"`
	}{admissionsSummary(all), entries, problemTexts(all.Problems)})
}

func (c *cli) admissionsText(all app.Admissions) error {
	for _, problem := range all.Problems {
		c.warn(problem)
	}
	t := newTable(c.stdout, "SERVER", "RESULT", "EXERCISED", "CALLS", "TIME", "SESSION", "NOTE")
	for _, s := range all.Servers {
		var exercised, calls, took, session any = "", "", "", ""
		if snap := s.Snapshot; snap != nil {
			calls, took, session = snap.Calls, s.Took.Round(100*time.Millisecond), snap.Session.ID
			if coverage := snap.Coverage(); s.State == app.EntryAdmitted {
				exercised = fmt.Sprintf("%d of %d tools", coverage.Exercised, coverage.Tools)
			}
		}
		note := remedy.Reword(s.Reason)
		if s.Reference != "" && s.Reference != s.Endpoint.Name {
			note = strings.TrimSuffix("reference "+s.Reference+"; "+note, "; ")
		}
		t.row(s.Spelling, s.State, exercised, calls, took, session, note)
	}
	if err := t.flush(); err != nil {
		return err
	}
	if all.Count(app.EntryAdmitted) == 0 {
		return printLine(c.stdout, "%s.", admissionsSummary(all))
	}
	return printLine(c.stdout, "%s. Check them with `%s`.", admissionsSummary(all), remedy.Reword(all.Next))
}

// progressBoard redraws a line for each running admission, and only on a terminal.
type progressBoard struct {
	*progressBar
	lines int
}

func (p *progressBoard) show(servers []app.EntryAdmission) {
	if p.terminal == nil || time.Since(p.drawn) < barInterval {
		return
	}
	p.drawn = time.Now()
	width, height, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || width < 2 || height < 3 {
		width, height = 80, 24
	}
	all := app.Admissions{Servers: servers}
	left := all.Count(app.EntryWaiting) + all.Count(app.EntryRunning)
	lines := []string{fmt.Sprintf("%d of %d servers done", len(servers)-left, len(servers))}
	if left > 0 && all.Count(app.EntryRunning) == 0 {
		lines[0] += "; starting"
	}
	for _, s := range servers {
		if s.State != app.EntryRunning || len(lines) >= height-1 {
			continue
		}
		state := " starting"
		if s.Snapshot != nil {
			state = strings.TrimPrefix(progressLine(*s.Snapshot), string(core.KindAdmit))
		}
		lines = append(lines, fmt.Sprintf("%-16.16s%s", core.Visible(s.Spelling), state))
	}
	frame := p.erasure()
	for _, line := range lines {
		frame += ansi.Truncate(line, width-1, "…") + "\n"
	}
	p.lines = len(lines)
	fmt.Fprint(p.terminal, frame)
}

// erasure returns the codes that remove what was drawn.
func (p *progressBoard) erasure() string {
	if p.lines == 0 {
		return ""
	}
	return "\r" + ansi.CursorUp(p.lines) + ansi.EraseScreenBelow
}

func (p *progressBoard) erase() {
	if p.lines > 0 {
		fmt.Fprint(p.terminal, p.erasure())
	}
}
