package pane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/ink"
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
func (r Run) ProbeScroll(s ink.Size) int {
	in := r.Layout(s).Probe.Inner()
	_, body := r.evidence(ink.Size{W: in.W, H: r.Scroll + in.H})
	return max(min(r.Scroll, len(body)-in.H), 0)
}

func (r Run) probe(s ink.Size) ink.Block {
	in := s.Inner()
	box, body := r.evidence(ink.Size{W: in.W, H: r.Scroll + in.H + 1})
	return scrolled(box, body, r.Scroll, s)
}

// evidence returns what tells most about the selection, in about s.H rows or fewer.
func (r Run) evidence(s ink.Size) (ink.Box, ink.Block) {
	c, t := r.candidate(), r.Check()
	remedy := factList(report.ViewOf(r.Snapshot).RemedyFacts(t), s.W)
	title := func(what string) ink.Line { return dotted(plain(what), plain(r.Tool)) }
	switch {
	case t.Witness != nil:
		w := t.Witness
		box := ink.Box{Title: title(fmt.Sprintf("Witness #%d", w.Step)), Note: ink.Textf(ink.Bad, "✗ differed %d×", w.Repeats), Foot: diffLegend(w.Diff)}
		return box, paragraphs(callLines(w.Calls, s), transcriptLines(w.Diff, w.Want, s))
	case len(t.CardDiff) > 0:
		return ink.Box{Title: title("Card"), Note: ink.Textf(ink.Bad, "✗ %s", t.Card), Foot: diffLegend(t.CardDiff)}, diffLines(t.CardDiff, s)
	case len(c.Instructions) > 0:
		return ink.Box{Title: plain("Server instructions"), Note: ink.Text(ink.Bad, "✗ changed"), Foot: diffLegend(c.Instructions)}, diffLines(c.Instructions, s)
	case c.Failure != "":
		return ink.Box{Title: plain("No answer")}, Failure(c.Failure, "", ink.Size{W: s.W, H: s.H - 1})
	case t.Tool == core.WholeServer:
		return ink.Box{Title: plain("Outside any call")}, prose(ink.Plain, t.Reason, s.W)
	case r.Snapshot.Step == 0 && t.Verdict == core.Undecided:
		return ink.Box{Title: plain("What will be called")}, r.intent(s.W)
	case len(t.Curve) == 0:
		return ink.Box{Title: title("Probe")}, paragraphs(prose(ink.Plain, "This tool has not been probed.", s.W),
			prose(ink.Dim, t.Reason, s.W), remedy)
	case r.Exchange == nil || r.Exchange.Tool != r.Tool:
		return ink.Box{Title: title("Probe")}, prose(ink.Accent, Spinner(0)+" Reading the log…", s.W)
	}
	x := r.Exchange
	box := ink.Box{Title: title(fmt.Sprintf("Probe #%d", x.Step))}
	i := slices.IndexFunc(x.Answers, func(a core.ExchangeAnswer) bool { return a.Candidate == r.Candidate })
	if i < 0 {
		return box, paragraphs(callLines(x.Calls, s), prose(ink.Dim, "This candidate was not asked.", s.W))
	}
	box.Note, box.Foot = outcome(*x, x.Answers[i]), diffLegend(x.Answers[i].Diff)
	var unexercised ink.Block
	if t.Verdict == core.Skipped {
		unexercised = append(prose(ink.Warn, t.Reason, s.W), remedy...)
	}
	return box, paragraphs(unexercised, callLines(x.Calls, s), answerLines(*x, x.Answers[i], s))
}

// intent says what a run that has not begun will call.
func (r Run) intent(w int) ink.Block {
	var called ink.Block
	for _, t := range r.candidate().Tools {
		if t.Verdict != core.Skipped && t.Planned > 0 {
			called = append(called, ink.Spread(plain(t.Tool), dim("about "+Count(t.Planned, "probe")), min(w, 56)))
		}
	}
	return paragraphs(prose(ink.Plain, "Nothing has been sent yet.", w), bullets(ink.Warn, r.Snapshot.Notes, w), called)
}

func outcome(x core.Exchange, a core.ExchangeAnswer) ink.Line {
	switch {
	case a.Failure != "":
		return ink.Text(ink.Warn, "! no answer")
	case a.Distance > 0:
		return ink.Text(ink.Bad, "✗ differs")
	case x.Want == nil:
		return dim("answered")
	}
	return ink.Text(ink.Good, "✓ same")
}

func answerLines(x core.Exchange, a core.ExchangeAnswer, s ink.Size) ink.Block {
	switch {
	case a.Failure != "":
		return Failure(a.Failure, "", s)
	case len(a.Diff) > 0:
		return transcriptLines(a.Diff, x.Want, s)
	}
	return jsonLines(a.Got, s)
}

func jsonLines(raw json.RawMessage, s ink.Size) ink.Block {
	var pretty bytes.Buffer
	if len(raw) > s.W*s.H || json.Indent(&pretty, raw, "", "  ") != nil {
		return plain(within(string(raw), s)).Wrap(s.W)
	}
	return prose(ink.Plain, pretty.String(), s.W)
}

// callLines draws the calls of a probe. A witness with none is about the server's start.
func callLines(calls []core.Call, s ink.Size) ink.Block {
	if len(calls) == 0 {
		return ink.Text(ink.Accent, "→ "+report.AtStartUp).Wrap(s.W)
	}
	var b ink.Block
	for _, c := range calls {
		call := ink.Cat(ink.Text(ink.Accent, c.Tool), ink.Space(1), plain(within(spaced(c.Arguments), s)))
		b = append(b, ink.Hang(ink.Text(ink.Accent, "→ "), call, s.W).Head(ink.Size{W: s.W, H: max(s.H/4/len(calls), 2)})...)
		if condition := report.Condition(c); condition != "" {
			b = append(b, ink.Text(ink.Warn, "  "+condition))
		}
	}
	return b
}

// spaced returns JSON on one line, with the blanks at which it can be wrapped.
func spaced(raw json.RawMessage) string {
	var b bytes.Buffer
	if len(raw) > maxLineBytes || json.Indent(&b, raw, "", "") != nil {
		return string(raw)
	}
	return strings.NewReplacer(",\n", ", ", "\n", "").Replace(b.String())
}

// readerRows bounds each part of a page that is opened for reading.
const readerRows = 2000

// Details is everything that is known about the selection, as a page.
func (r Run) Details(w int) ink.Block {
	c, t, s := r.candidate(), r.Check(), ink.Size{W: w, H: readerRows}
	facts := slices.Concat(
		fact("candidate", plain(c.Endpoint), w),
		fact("verdict", dotted(verdict(c.Verdict), plain(c.Reason)), w),
		fact("tool", dotted(plain(t.Tool), verdict(t.Verdict), plain(t.Reason)), w),
		factList(report.ViewOf(r.Snapshot).CheckFacts(t), w),
	)
	var probe, failure ink.Block
	if t.Witness != nil || len(t.CardDiff) == 0 && len(c.Instructions) == 0 && c.Failure == "" {
		box, body := r.evidence(s)
		probe = paragraphs(append(ink.Block{dotted(box.Title.With(ink.Bold), box.Note, box.Foot)}, body...))
	}
	if c.Failure != "" {
		failure = Failure(c.Failure, "", s)
	}
	return paragraphs(probe, failure, section("Tool card", diffLines(t.CardDiff, s)), section("Server instructions", diffLines(c.Instructions, s)),
		section("Evidence", facts), Summary(r.Snapshot, r.Story, w))
}

// Summary is what a run means so far and what it does not show.
func Summary(snap core.Snapshot, story string, w int) ink.Block {
	return paragraphs(section("The run", prose(ink.Plain, snap.Reason, w)), bullets(ink.Dim, snap.Notes, w), section("About this demo", prose(ink.Dim, story, w)))
}

// Exchange is one probe with every candidate's answer, as a page.
func Exchange(x core.Exchange, candidates []core.Candidate, w int) ink.Block {
	s := ink.Size{W: w, H: readerRows}
	parts, names := []ink.Block{callLines(x.Calls, s)}, nicknamesOf(candidates)
	if x.Want == nil {
		parts = append(parts, prose(ink.Dim, "There is no trusted reply to compare with.", w))
	}
	for _, a := range x.Answers {
		heading := dotted(names.fit(candidates[a.Candidate].Endpoint, w/2).With(ink.Bold), outcome(x, a), diffLegend(a.Diff))
		parts = append(parts, append(ink.Block{heading}, answerLines(x, a, s)...))
	}
	return paragraphs(parts...)
}
