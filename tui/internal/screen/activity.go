package screen

import (
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Activity is the live screen of what guards and watches have checked and blocked.
type Activity struct {
	// Events are newest first. Loaded is false until they have been read, and Problem says why the last read failed.
	Events  []core.Event
	Loaded  bool
	Problem string
	// Cursor is the selected event. While it is zero, the selection follows the newest.
	Cursor core.Event
	Filter string
	Zone   *time.Location
}

// Rows returns the events that pass the filter.
func (p Activity) Rows() []core.Event {
	return slices.DeleteFunc(slices.Clone(p.Events), func(e core.Event) bool {
		return p.Filter != "" &&
			!Matches(p.Filter, e.By, e.Reference, e.Tool, outcome(e).String(), e.Blocked, e.Reason, e.Session)
	})
}

// Index returns the place of the selected event among rows, or 0 if it is not listed.
func (p Activity) Index(rows []core.Event) int {
	return max(slices.IndexFunc(rows, p.Cursor.Repeats), 0)
}

// Selected returns the event under the cursor.
func (p Activity) Selected() (core.Event, bool) {
	rows := p.Rows()
	if len(rows) == 0 {
		return core.Event{}, false
	}
	return rows[p.Index(rows)], true
}

// Sentence sums the events up.
func (p Activity) Sentence() string {
	var checks, refused, blocked int
	for _, e := range p.Events {
		switch {
		case e.Blocked != "":
			blocked += e.Times
		case e.Verdict == core.Refused:
			refused += e.Times
			fallthrough
		default:
			checks += e.Times
		}
	}
	if checks+blocked == 0 {
		return "Guards and watches run as programs of their own. What they do with this store shows here as it happens."
	}
	sentence := "On record: " + Count(checks, "check") + ", of which "
	if refused == 0 {
		sentence += "none refused. "
	} else {
		sentence += withCommas(refused) + " refused. "
	}
	if blocked == 0 {
		return sentence + "Nothing was blocked."
	}
	return sentence + "A guard blocked " + Count(blocked, "attempt") + "."
}

// outcome returns the text of an event's result column.
func outcome(e core.Event) draw.Line {
	if e.Blocked != "" {
		return draw.Text(draw.Bad, "✗ blocked")
	}
	return verdictLabel(e.Verdict)
}

// Draw returns the screen.
func (p Activity) Draw(s draw.Size) draw.Block {
	rows := p.Rows()
	box := draw.Box{Title: plain("Guards and watches"), Note: draw.Text(draw.Accent, "● live"), Active: true}
	switch {
	case p.Problem != "":
		box.Note = draw.Text(draw.Bad, "✗ trying again")
		return box.Draw(s, emptyMessage("The store cannot be read.", p.Problem, s.Inner()))
	case !p.Loaded:
		return box.Draw(s, waiting("Reading the store", s.Inner()))
	case len(p.Events) == 0:
		return box.Draw(s, emptyMessage("Nothing has been checked or blocked yet.",
			"Put inspect guard NAME in your client's config, or run inspect watch.", s.Inner()))
	case len(rows) == 0:
		return box.Draw(s, emptyMessage("Nothing fits the filter.", "Esc clears it.", s.Inner()))
	}
	// The panes keep their places as rows arrive.
	b := draw.Blank(s)
	list, detail := listLayout(s, s.H, 8)
	b.Put(list, p.table(rows).In(box, list.Size))
	b.Put(detail, p.detail(rows[p.Index(rows)], detail.Size))
	return b
}

func (p Activity) table(rows []core.Event) draw.Table {
	return draw.Table{
		Columns: []draw.Column{
			{Title: "last", Width: 14},
			{Title: "by", Width: 5},
			{Title: "reference", Width: 10, Grow: 1, Max: 20},
			{Title: "tool or host", Width: 16, Grow: 3, Max: 48, Middle: true},
			{Title: "result", Width: 11},
			{Title: "times", Width: 5, Right: true},
			{Title: "why", Width: 24, Grow: 4, DropOrder: 1},
		},
		Rows: len(rows), Cursor: p.Index(rows),
		Row: func(i int, _ []int) []draw.Line {
			e := rows[i]
			what := plain(e.Tool)
			switch {
			case e.Tool != "":
			case e.Blocked != "":
				what = plain(e.Blocked[strings.LastIndexByte(e.Blocked, ' ')+1:]) // its target
			default:
				what = dim("everything")
			}
			return []draw.Line{
				dim(e.At.In(p.Zone).Format("01-02 15:04:05")), plain(e.By), plain(e.Reference), what, outcome(e),
				plain(withCommas(e.Times)), dim(e.Reason),
			}
		},
	}
}

// detail draws all that is known of an event.
func (p Activity) detail(e core.Event, s draw.Size) draw.Block {
	in := s.Inner()
	box := draw.Box{Title: joinDots(outcome(e), dim(e.At.In(p.Zone).Format(time.DateTime))), Note: dim("no session")}
	if e.Session != "" {
		box.Note = dim("session " + e.Session)
	}
	var body draw.Block
	for _, f := range [][2]string{{e.By, e.Reference}, {"tool", e.Tool}, {"blocked", e.Blocked}, {"why", e.Reason}} {
		if f[1] != "" {
			body = append(body, fact(f[0], plain(f[1]), in.W)...)
		}
	}
	return box.Draw(s, body.Head(in))
}
