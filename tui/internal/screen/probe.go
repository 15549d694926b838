package screen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// ProbeStep returns the step whose exchange the probe pane needs, or zero when
// the snapshot holds all that it shows.
func (r Run) ProbeStep() int {
	if t := r.Check(); t.Witness == nil && len(t.Curve) > 0 {
		return t.Curve[len(t.Curve)-1].Step
	}
	return 0
}

// ProbeCalls returns the calls that the probe pane shows.
func (r Run) ProbeCalls() []core.Call {
	if w := r.Check().Witness; w != nil {
		return w.Calls
	}
	if r.Exchange != nil && r.Exchange.Tool == r.Tool {
		return r.Exchange.Calls
	}
	return nil
}

// ProbeScroll returns how far the probe pane can be scrolled, up to r.Scroll.
func (r Run) ProbeScroll(s draw.Size) int {
	in := r.Layout(s).Probe.Inner()
	_, body := r.evidence(draw.Size{W: in.W, H: r.Scroll + in.H})
	return max(min(r.Scroll, len(body)-in.H), 0)
}

// probe draws the pane that shows the evidence on the selected tool, scrolled.
func (r Run) probe(s draw.Size) draw.Block {
	in := s.Inner()
	box, body := r.evidence(draw.Size{W: in.W, H: r.Scroll + in.H + 1})
	return scrolledBox(box, body, r.Scroll, s)
}

// evidence returns the frame and body of the probe pane, in about s.H rows or fewer. It shows the first of these that
// exists: a witness, a changed card, changed instructions, a failure or the latest probe.
func (r Run) evidence(s draw.Size) (draw.Box, draw.Block) {
	c, t := r.candidate(), r.Check()
	remedy := factList(report.ViewOf(r.Snapshot).RemedyFacts(t), s.W)
	title := func(what string) draw.Line { return joinDots(plain(what), plain(r.Tool)) }
	switch {
	case t.Witness != nil:
		w := t.Witness
		box := draw.Box{
			Title: title(fmt.Sprintf("Witness #%d", w.Step)),
			Note:  draw.Textf(draw.Bad, "✗ differed %d×", w.Repeats), Foot: diffLegend(w.Diff),
		}
		return box, paragraphs(callLines(w.Calls, s), transcriptLines(w.Diff, w.Want, s))
	case len(t.CardDiff) > 0:
		return draw.Box{
			Title: title("Card"), Note: draw.Textf(draw.Bad, "✗ %s", t.Card), Foot: diffLegend(t.CardDiff),
		}, diffLines(t.CardDiff, s)
	case len(c.Instructions) > 0:
		return draw.Box{
			Title: plain("Server instructions"), Note: draw.Text(draw.Bad, "✗ changed"),
			Foot: diffLegend(c.Instructions),
		}, diffLines(c.Instructions, s)
	case refusedByListing(c):
		box := draw.Box{Title: plain("Prompts and resources"), Note: draw.Text(draw.Bad, "✗ changed")}
		return box, listedLines(c, s)
	case c.Failure != "":
		return draw.Box{Title: plain("No answer")}, Failure(c.Failure, "", draw.Size{W: s.W, H: s.H - 1})
	case t.Tool == core.WholeServer:
		return draw.Box{Title: plain("Outside any call")}, wrapText(draw.Plain, t.Reason, s.W)
	case r.Snapshot.Step == 0 && t.Verdict == core.Undecided:
		return draw.Box{Title: plain("What will be called")}, r.plannedCalls(s.W)
	case len(t.Curve) == 0:
		return draw.Box{Title: title("Probe")}, paragraphs(wrapText(draw.Plain, "This tool has not been probed.", s.W),
			wrapText(draw.Dim, t.Reason, s.W), remedy)
	case r.Exchange == nil || r.Exchange.Tool != r.Tool:
		return draw.Box{Title: title("Probe")}, wrapText(draw.Accent, Spinner(0)+" Reading the log…", s.W)
	}
	x := r.Exchange
	box := draw.Box{Title: title(fmt.Sprintf("Probe #%d", x.Step))}
	i := slices.IndexFunc(x.Answers, func(a core.ExchangeAnswer) bool { return a.Candidate == r.Candidate })
	if i < 0 {
		return box, paragraphs(callLines(x.Calls, s), wrapText(draw.Dim, "This candidate was not asked.", s.W))
	}
	box.Note, box.Foot = answerLabel(*x, x.Answers[i]), diffLegend(x.Answers[i].Diff)
	var unexercised draw.Block
	if t.Verdict == core.Skipped {
		unexercised = append(wrapText(draw.Warn, t.Reason, s.W), remedy...)
	}
	return box, paragraphs(unexercised, callLines(x.Calls, s), answerLines(*x, x.Answers[i], s))
}

// plannedCalls says what a run that has not begun will call.
func (r Run) plannedCalls(w int) draw.Block {
	var called draw.Block
	for _, t := range r.candidate().Tools {
		if t.Verdict != core.Skipped && t.Planned > 0 {
			called = append(called,
				draw.SpaceBetween(plain(t.Tool), dim("about "+Count(t.Planned, "probe")), min(w, 56)))
		}
	}
	return paragraphs(wrapText(draw.Plain, "Nothing has been sent yet.", w), bullets(draw.Warn, r.Snapshot.Notes, w),
		called)
}

// answerLabel says in a word or two how a candidate's reply compares with the trusted one.
func answerLabel(x core.Exchange, a core.ExchangeAnswer) draw.Line {
	switch {
	case a.Failure != "":
		return draw.Text(draw.Warn, "! no answer")
	case a.Distance > 0:
		return draw.Text(draw.Bad, "✗ differs")
	case x.Want == nil:
		return dim("answered")
	}
	return draw.Text(draw.Good, "✓ same")
}

// answerLines draws a candidate's failure, or its diff against the trusted reply, or else its reply.
func answerLines(x core.Exchange, a core.ExchangeAnswer, s draw.Size) draw.Block {
	switch {
	case a.Failure != "":
		return Failure(a.Failure, "", s)
	case len(a.Diff) > 0:
		return transcriptLines(a.Diff, x.Want, s)
	}
	return jsonLines(a.Got, s)
}

// jsonLines draws JSON indented, or as plain wrapped text if it is invalid or too large for the area.
func jsonLines(raw json.RawMessage, s draw.Size) draw.Block {
	var pretty bytes.Buffer
	if len(raw) > s.W*s.H || json.Indent(&pretty, raw, "", "  ") != nil {
		return plain(cutToArea(string(raw), s)).Wrap(s.W)
	}
	return wrapText(draw.Plain, pretty.String(), s.W)
}

// callLines draws the calls of a probe. A witness with none is about the server's start.
func callLines(calls []core.Call, s draw.Size) draw.Block {
	if len(calls) == 0 {
		return draw.Text(draw.Accent, "→ "+report.AtStartUp).Wrap(s.W)
	}
	var b draw.Block
	for _, c := range calls {
		call := draw.Concat(draw.Text(draw.Accent, c.Tool), draw.Space(1),
			plain(cutToArea(jsonOnOneLine(c.Arguments), s)))
		b = append(
			b,
			draw.WrapBeside(draw.Text(draw.Accent, "→ "), call, s.W).
				Head(draw.Size{W: s.W, H: max(s.H/4/len(calls), 2)})...)
		if condition := report.Condition(c); condition != "" {
			b = append(b, draw.Text(draw.Warn, "  "+condition))
		}
	}
	return b
}

// jsonOnOneLine returns JSON on one line, with the blanks at which it can be wrapped.
func jsonOnOneLine(raw json.RawMessage) string {
	var b bytes.Buffer
	if len(raw) > maxLineBytes || json.Indent(&b, raw, "", "") != nil {
		return string(raw)
	}
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(b.String())
}

// maxPageRows bounds each part of a page that is opened for reading.
const maxPageRows = 2000

// Details is everything that is known about the selection, as a page.
func (r Run) Details(w int) draw.Block {
	c, t, s := r.candidate(), r.Check(), draw.Size{W: w, H: maxPageRows}
	facts := slices.Concat(
		fact("candidate", plain(c.Endpoint), w),
		fact("verdict", joinDots(verdictLabel(c.Verdict), plain(c.Reason)), w),
		fact("tool", joinDots(plain(t.Tool), verdictLabel(t.Verdict), plain(t.Reason)), w),
		factList(report.ViewOf(r.Snapshot).CheckFacts(t), w),
	)
	var probe, failure draw.Block
	if t.Witness != nil || len(t.CardDiff) == 0 && len(c.Instructions) == 0 && !refusedByListing(c) && c.Failure == "" {
		box, body := r.evidence(s)
		probe = paragraphs(append(draw.Block{joinDots(box.Title.With(draw.Bold), box.Note, box.Foot)}, body...))
	}
	if c.Failure != "" {
		failure = Failure(c.Failure, "", s)
	}
	return paragraphs(probe, failure, section("Tool card", diffLines(t.CardDiff, s)),
		section("Server instructions", diffLines(c.Instructions, s)), listedLines(c, s), section("Evidence", facts),
		Summary(r.Snapshot, r.Story, w))
}

// Summary is what a run means so far and what it does not show.
func Summary(snap core.Snapshot, story string, w int) draw.Block {
	return paragraphs(section("The run", wrapText(draw.Plain, snap.Reason, w)), bullets(draw.Dim, snap.Notes, w),
		section("About this demo", wrapText(draw.Dim, story, w)))
}

// Exchange is one probe with every candidate's answer, as a page.
func Exchange(x core.Exchange, candidates []core.Candidate, w int) draw.Block {
	s := draw.Size{W: w, H: maxPageRows}
	parts, names := []draw.Block{callLines(x.Calls, s)}, shortNamesOf(candidates)
	if x.Want == nil {
		parts = append(parts, wrapText(draw.Dim, "There is no trusted reply to compare with.", w))
	}
	for _, a := range x.Answers {
		heading := joinDots(names.fit(candidates[a.Candidate].Endpoint, w/2).With(draw.Bold), answerLabel(x, a),
			diffLegend(a.Diff))
		parts = append(parts, append(draw.Block{heading}, answerLines(x, a, s)...))
	}
	return paragraphs(parts...)
}
