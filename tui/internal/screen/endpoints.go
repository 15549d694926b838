package screen

import (
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Endpoint is one row of the endpoints screen.
type Endpoint struct {
	// ID tells it from the other rows, and is what the app is given for it.
	ID string
	// Name is its config entry, its reference or its spelling. Spelling has
	// its secrets hidden, and Source says how it came to be listed.
	Name, Spelling, Source, Transport string
	LLM, Disabled                     bool
	// Trusted names the reference or the library that records it.
	Trusted string
	// Changed means that its command is no longer the one that was admitted.
	Changed bool
	// Last is its latest check, and Verdict what that found of this endpoint.
	Last    *core.Session
	Verdict core.Verdict
	// Version, Coverage and Hosts are what is on record of it.
	Version  string
	Coverage core.Coverage
	Hosts    []string
}

// Endpoints is the screen that the UI opens on.
type Endpoints struct {
	Endpoints []Endpoint
	// Loaded is false until the configs have been read. Problems says which could not be.
	Loaded   bool
	Problems []string
	// StoreIsEmpty means that the store is empty.
	StoreIsEmpty bool
	// Cursor and Marked hold ids; Marked is in the order of marking.
	Cursor, Filter string
	Marked         []string
	Zone           *time.Location
	// Newer holds, by spelling, the newer releases that were found.
	Newer map[string]string
}

// Rows returns the endpoints that pass the filter.
func (p Endpoints) Rows() []Endpoint {
	return slices.DeleteFunc(slices.Clone(p.Endpoints), func(e Endpoint) bool {
		return !Matches(p.Filter, e.Name, e.Spelling, e.Source, e.Transport, e.state().String(), e.Version,
			strings.Join(e.Hosts, " "))
	})
}

// Selected returns the endpoint under the cursor.
func (p Endpoints) Selected() (Endpoint, bool) {
	rows := p.Rows()
	if len(rows) == 0 {
		return Endpoint{}, false
	}
	return rows[p.cursor(rows)], true
}

// cursor returns the index of the selected endpoint, or 0 if it is not listed.
func (p Endpoints) cursor(rows []Endpoint) int {
	return max(slices.IndexFunc(rows, func(e Endpoint) bool { return e.ID == p.Cursor }), 0)
}

// state returns the text of an endpoint's last column: its verdict, or else how far it has been recorded.
func (e Endpoint) state() draw.Line {
	switch {
	case e.Changed:
		return draw.Text(draw.Warn, "! new command")
	case e.Verdict != core.Undecided:
		return verdictLabel(e.Verdict)
	case e.Trusted != "" && e.LLM:
		return plain("◆ enrolled")
	case e.Trusted != "":
		return plain("◆ admitted")
	case e.Last != nil && e.Last.Kind == core.KindReview:
		return plain("◇ reviewed")
	case e.Disabled:
		return dim("– disabled")
	}
	return dim("○ unchecked")
}

// Draw returns the screen.
func (p Endpoints) Draw(s draw.Size) draw.Block {
	rows, box := p.Rows(), draw.Box{Title: plain("Endpoints"), Active: true}
	switch {
	case !p.Loaded:
		return box.Draw(s, waiting("Reading your MCP clients' configs", s.Inner()))
	case len(p.Endpoints) == 0:
		return draw.Box{Title: plain("Welcome")}.Draw(s, p.welcome(s.Inner()))
	case len(rows) == 0:
		return box.Draw(s, emptyMessage("No endpoint fits the filter.", "Esc clears it.", s.Inner()))
	}
	if len(p.Marked) > 0 {
		box.Note = draw.Textf(draw.Accent, "%d marked", len(p.Marked))
	}
	b, selected := draw.Blank(s), rows[p.cursor(rows)]
	list, detail := listLayout(s, len(rows), 9)
	b.Put(list, p.table(rows).In(box, list.Size))
	in := detail.Inner()
	if p.StoreIsEmpty && p.Cursor == "" && len(p.Marked) == 0 {
		b.Put(detail, draw.Box{Title: plain("Welcome")}.Draw(detail.Size, p.welcome(in)))
	} else {
		b.Put(
			detail,
			draw.Box{
				Title: plain(selected.Name).ClipMiddle(in.W - 4),
			}.Draw(detail.Size, paragraphs(p.facts(selected, in.W), p.problems(in.W)).Head(in)),
		)
	}
	return b
}

// problems draws the warnings about client configs.
func (p Endpoints) problems(w int) draw.Block {
	var b draw.Block
	for _, problem := range p.Problems {
		b = append(b, draw.WrapBeside(draw.Text(draw.Warn, "! "), draw.Text(draw.Warn, problem), w)...)
	}
	return b
}

// welcome draws the introduction for a new user, with the first keys to try.
func (p Endpoints) welcome(s draw.Size) draw.Block {
	w := min(s.W, 68)
	way := func(key, does string) draw.Block {
		return draw.WrapBeside(draw.Text(draw.Accent|draw.Bold, key).Fit(4), plain(does), w)
	}
	ways := way("d", "Watch a demo catch an impostor. It needs no network and no key.")
	var found draw.Block
	if len(p.Endpoints) > 0 {
		ways = append(ways, way("R", "Review the selected server: see what it does, in a sandbox.")...)
		ways = append(ways, way("a", "Admit the selected server: record how it behaves today.")...)
	} else {
		found = wrapText(draw.Dim, "No MCP client's config lists a server here. Name one with --config.", w)
	}
	ways = append(ways, way("+", "Add an MCP server or an LLM endpoint of your own.")...)
	pitch := append(
		draw.Block{bold("Is this endpoint still the thing you trusted?")},
		wrapText(
			draw.Dim,
			"Names and descriptions can be copied, so Touchstone judges by behaviour: it records "+
				"what you trust, then questions a suspect.",
			w,
		)...)
	body := paragraphs(pitch, ways, found, p.problems(w))
	return body.Fit(draw.Size{W: w, H: len(body)}).Centre(s)
}

// table lays out the list of endpoints.
func (p Endpoints) table(rows []Endpoint) draw.Table {
	name := max(widest(len(rows), func(i int) string { return rows[i].Name }), 8)
	recorded := 0 // the columns of what is on record have no width until something is
	if slices.ContainsFunc(p.Endpoints, func(e Endpoint) bool { return e.Coverage.Tools > 0 }) {
		recorded = 1
	}
	newer := widest(len(rows), func(i int) string { return p.Newer[rows[i].Spelling] })
	if newer > 0 {
		newer += 2
	}
	return draw.Table{
		Columns: []draw.Column{
			{Width: 1},
			{Title: "endpoint", Width: min(name, 15), Grow: 4, Max: name},
			{Title: "kind", Width: 10, DropOrder: 1},
			{Title: "from", Width: 10, Grow: 1, Middle: true, DropOrder: 1},
			{Title: "version", Width: recorded * 9},
			{Title: "new", Width: newer},
			{Title: "exercised", Width: recorded * 9},
			{Title: "hosts", Width: recorded * 14, Grow: 4, Max: 48},
			{Title: "checked", Width: 16, DropOrder: 2},
			{Title: "last verdict", Width: 13},
		},
		Rows: len(rows), Cursor: p.cursor(rows),
		Row: func(i int, widths []int) []draw.Line {
			e := rows[i]
			var marked, when, exercised, release draw.Line
			if slices.Contains(p.Marked, e.ID) {
				marked = draw.Text(draw.Accent, "●")
			}
			if version := p.Newer[e.Spelling]; version != "" {
				release = draw.Text(draw.Warn, "↑ "+version)
			}
			if e.Last != nil {
				when = dim(date(e.Last.Started.In(p.Zone)))
			}
			if e.Coverage.Tools > 0 {
				exercised = plain(outOf(e.Coverage.Exercised, e.Coverage.Tools))
			}
			return []draw.Line{
				marked, fitEndpoint(e.Name, widths[1]), dim(e.Transport), dim(e.Source), plain(e.Version), release,
				exercised, firstAndCount(e.Hosts, widths[7]), when, e.state(),
			}
		},
	}
}

// firstAndCount lists names in w cells: all of them, or else the first and how many more there are.
func firstAndCount(names []string, w int) draw.Line {
	if all := plain(strings.Join(names, ", ")); len(names) < 2 || all.Width() <= w {
		return all
	}
	more := draw.Textf(draw.Dim, " +%d", len(names)-1)
	return draw.Concat(plain(names[0]).Clip(w-more.Width()), more)
}

// facts draws the details of the selected endpoint.
func (p Endpoints) facts(e Endpoint, w int) draw.Block {
	b := slices.Concat(fact("endpoint", plain(e.Spelling).ClipMiddle(3*(w-24)), w),
		fact("from", joinDots(plain(e.Source), dim(e.Transport)), w), fact("trusted as", bold(e.Trusted), w),
		fact("on record", joinDots(plain(e.Version), plain(e.Coverage.String())), w),
		fact("hosts", plain(strings.Join(e.Hosts, ", ")), w).Head(draw.Size{W: w, H: 2}))
	if version := p.Newer[e.Spelling]; version != "" {
		b = append(b, fact("newer release", draw.Text(draw.Warn, version), w)...)
	}
	if e.Changed {
		b = append(
			b,
			fact("changed",
				draw.Text(draw.Warn, "This is not the command that was admitted. It is started only if you say so."),
				w)...)
	}
	if e.Last != nil {
		b = append(
			b,
			fact("last check",
				joinDots(e.state(), dim(date(e.Last.Started.In(p.Zone))), plain(e.Last.Reason)), w)...)
	}
	return b
}

// Finding is what a scan found of one server.
type Finding struct {
	Name, Reason string
	Verdict      core.Verdict
}

// Scan is the verdict on every configured server, as a page.
func Scan(all core.Verdict, reason string, findings []Finding, w int) draw.Block {
	var rows draw.Block
	name := min(widest(len(findings), func(i int) string { return findings[i].Name }), w/4)
	for _, f := range findings {
		rows = append(
			rows,
			draw.WrapBeside(draw.Concat(verdictLabel(f.Verdict).Fit(13), bold(f.Name).Fit(name), draw.Space(2)),
				plain(f.Reason), w)...)
	}
	return paragraphs(joinDots(verdictLabel(all), plain(reason)).Wrap(w), rows)
}
