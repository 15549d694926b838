package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Sessions is the screen of saved runs, and of each subject's history.
type Sessions struct {
	// Sessions are oldest first. Loaded is false until they have been read.
	Sessions []core.Session
	Loaded   bool
	// Versions are those of every reference and library.
	Versions []core.Artifact
	// Cursor is the id of the selected session.
	Cursor, Filter string
	Zone           *time.Location
}

// Rows returns the sessions that pass the filter, newest first.
func (p Sessions) Rows() []core.Session {
	var rows []core.Session
	for _, s := range slices.Backward(p.Sessions) {
		if p.Filter == "" ||
			Matches(
				p.Filter, s.ID, s.Name, s.Note, s.Subject, s.Demo, string(s.Kind), state(s).String(),
				strings.Join(s.Endpoints, " "),
			) {
			rows = append(rows, s)
		}
	}
	return rows
}

// Selected returns the session under the cursor.
func (p Sessions) Selected() (core.Session, bool) {
	rows := p.Rows()
	if len(rows) == 0 {
		return core.Session{}, false
	}
	return rows[p.cursor(rows)], true
}

// cursor returns the index of the selected session, or 0 if it is not listed.
func (p Sessions) cursor(rows []core.Session) int {
	return max(slices.IndexFunc(rows, func(s core.Session) bool { return s.ID == p.Cursor }), 0)
}

// state returns the text of a session's verdict column.
func state(s core.Session) draw.Line {
	switch {
	case !s.Done:
		return draw.Text(draw.Accent, "… unfinished")
	case s.Verdict == core.Undecided && s.Kind == core.KindIdentify:
		return plain("◆ identified")
	case s.Verdict == core.Undecided && s.Kind == core.KindReview:
		return plain("◇ reviewed")
	case s.Verdict == core.Undecided:
		return plain("◆ recorded")
	}
	return verdictLabel(s.Verdict)
}

// Draw returns the screen.
func (p Sessions) Draw(s draw.Size) draw.Block {
	rows, box := p.Rows(), draw.Box{Title: plain("Sessions"), Active: true}
	switch {
	case !p.Loaded:
		return box.Draw(s, waiting("Reading the store", s.Inner()))
	case len(p.Sessions) == 0:
		return box.Draw(
			s,
			emptyMessage("No sessions yet.",
				"Every run is saved here as it goes. Press 3 for a demo, or 1 to choose an endpoint.", s.Inner()),
		)
	case len(rows) == 0:
		return box.Draw(s, emptyMessage("No session fits the filter.", "Esc clears it.", s.Inner()))
	}
	b, selected := draw.Blank(s), rows[p.cursor(rows)]
	list, detail := listLayout(s, len(rows), 9)
	b.Put(list, p.table(rows).In(box, list.Size))
	b.Put(detail, p.history(selected, detail.Size))
	return b
}

// table lays out the list of sessions.
func (p Sessions) table(rows []core.Session) draw.Table {
	return draw.Table{
		Columns: []draw.Column{
			{Title: "started", Width: 16},
			{Title: "kind", Width: 7},
			{Title: "name", Width: 11, Grow: 1, Max: 32},
			{Title: "endpoints", Width: 9, Grow: 2},
			{Title: "calls", Width: 7, Right: true, DropOrder: 1},
			{Title: "verdict", Width: 12},
			{Title: "exercised", Width: 9, Right: true},
		},
		Rows: len(rows), Cursor: p.cursor(rows),
		Row: func(i int, widths []int) []draw.Line {
			s := rows[i]
			return []draw.Line{
				dim(date(s.Started.In(p.Zone))), plain(string(s.Kind)), sessionName(s),
				fitEndpoint(endpointList(s), widths[3]).In(draw.Dim), plain(withCommas(s.Calls)),
				state(s), exercised(s.Coverage),
			}
		},
	}
}

// exercised formats how many tools were exercised out of how many, or nothing for a session without tools.
func exercised(c core.Coverage) draw.Line {
	if c.Tools == 0 {
		return nil
	}
	return plain(outOf(c.Exercised, c.Tools))
}

// sessionName returns the session's own name, or else its demo or subject.
func sessionName(s core.Session) draw.Line {
	switch {
	case s.Name != "":
		return bold(s.Name)
	case s.Demo != "":
		return draw.Concat(dim("demo "), plain(s.Demo))
	case s.Kind == core.KindReview && s.Subject == "":
		return plain(endpointList(s))
	case s.Kind == core.KindAudit:
		return draw.Concat(dim("plan "), plain(s.Subject))
	}
	return plain(s.Subject)
}

func endpointList(s core.Session) string {
	if len(s.Endpoints) > 2 {
		return Count(len(s.Endpoints), "endpoint")
	}
	return strings.Join(s.Endpoints, ", ")
}

// event is one row of a history.
type event struct {
	at      time.Time
	session core.Session
	version *core.Artifact
}

// events returns what happened to the selected session's subject, newest first.
func (p Sessions) events(of core.Session) (events []event, drift []float64) {
	if of.Kind == core.KindReview {
		return p.reviewsLike(of), nil
	}
	for _, s := range p.Sessions {
		if s.Subject == of.Subject && s.Demo == of.Demo && s.Verdict != core.Undecided && s.Kind != core.KindReview {
			events, drift = append(events, event{at: s.Started, session: s}), append(drift, s.Drift)
		}
	}
	for i, v := range p.Versions {
		if v.Name == of.Subject && of.Demo == "" {
			events = append(events, event{at: v.Created, version: &p.Versions[i]})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.at.Compare(a.at) })
	return events, drift
}

// reviewsLike returns the finished reviews of the same endpoint, newest first. They have no drift, for want of a
// reference.
func (p Sessions) reviewsLike(of core.Session) (events []event) {
	for _, s := range p.Sessions {
		if s.Kind == core.KindReview && s.Done && s.Demo == of.Demo && slices.Equal(s.Endpoints, of.Endpoints) {
			events = append(events, event{at: s.Started, session: s})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.at.Compare(a.at) })
	return events
}

// history draws the checks and versions of a session's subject over time, with a chart of its drift if there is room.
func (p Sessions) history(of core.Session, s draw.Size) draw.Block {
	in := s.Inner()
	box := draw.Box{Title: joinDots(plain("History"), plain(of.Subject)), Note: dim("session " + of.ID)}
	events, drift := p.events(of)
	body := fact("note", plain(of.Note), in.W).Head(draw.Size{W: in.W, H: 2})
	if len(events) == 0 {
		return box.Draw(
			s,
			append(
				body,
				emptyMessage("", "Nothing has been decided about this yet.",
					draw.Size{W: in.W, H: in.H - len(body)})...),
		)
	}
	top := roundUp(slices.Max(append(drift, 0)))
	if rows := min(in.H/2, 14); len(drift) > 1 && rows >= 6 {
		curve := draw.Curve{
			Len: len(drift), At: func(i int) float64 { return drift[i] }, Style: draw.Accent, Stroke: draw.Thick,
		}
		chart := draw.Chart{
			Curves: []draw.Curve{curve}, Span: len(drift), Top: top,
			Label: func(v float64) string { return fmt.Sprintf("%.2f", v) },
		}
		body = slices.Concat(body, draw.Block{dim("drift, check by check")}, chart.Draw(draw.Size{W: in.W, H: rows}))
	}
	table := draw.Table{
		NoTitles: true, Rows: len(events),
		Cursor: max(slices.IndexFunc(events, func(e event) bool {
			return e.session.ID == of.ID || e.version != nil && e.version.Session == of.ID
		}), -1),
		Columns: []draw.Column{{Width: 16}, {Width: 12}, {Width: 20, Grow: 1}},
		Row: func(i int, widths []int) []draw.Line {
			e := events[i]
			when := dim(date(e.at.In(p.Zone)))
			if v := e.version; v != nil {
				return []draw.Line{
					when, draw.Textf(draw.Accent, "◆ version %d", v.Version), plain(cmp.Or(v.Note, v.Summary)),
				}
			}
			if e.session.Kind == core.KindReview {
				return []draw.Line{when, state(e.session), plain(e.session.Reason)}
			}
			_, style := verdictSymbol(e.session.Verdict)
			bar := draw.Meter(style, e.session.Drift/top, min(widths[2]-12, 24))
			return []draw.Line{
				when, verdictLabel(e.session.Verdict),
				draw.Concat(dim("drift "), draw.Textf(draw.Plain, "%.3f ", e.session.Drift), bar),
			}
		},
	}
	return box.Draw(s, append(body, table.Draw(draw.Size{W: in.W, H: in.H - len(body)})...))
}
