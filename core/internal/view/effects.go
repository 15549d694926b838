package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/transcript"
)

// EffectDiff is the part of a diff that is about one effect.
type EffectDiff struct {
	// Headings say what the server did, as in "sent POST https://api.example.com/send".
	// There are two when the trusted server did one thing and the suspect another.
	Headings core.Diff
	// Changed holds the effect's other lines that differ, and Unchanged the rest.
	// Their paths start inside the effect, as in "body.to", and headers come last.
	Changed, Unchanged core.Diff
	// urgent marks a flood or a decoy, which the many effects that come with one must not crowd out.
	urgent bool
}

// Differs reports whether the two servers differ in this effect.
func (e EffectDiff) Differs() bool {
	return len(e.Changed) > 0 || slices.ContainsFunc(e.Headings, LineDiffers)
}

// SplitEffects takes the lines about effects out of a diff. A long diff leaves
// out lines that agree; want, the trusted transcript, then supplies the headings. It may be nil.
// Floods and decoys come first.
func SplitEffects(diff core.Diff, want json.RawMessage) (rest core.Diff, effects []EffectDiff) {
	var lines core.Diff
	index := -1
	flush := func() {
		if len(lines) > 0 {
			effects, lines = append(effects, effectDiff(lines, index, want).splitPair()...), nil
		}
	}
	for _, line := range diff {
		at, field, isEffect := effectPath(line.Path)
		if !isEffect {
			if line.Op != core.DiffGap || len(lines) == 0 {
				rest = append(rest, line)
			}
			continue
		}
		line.Path = field
		if at != index || startsNextEffect(lines, line) {
			flush()
		}
		index, lines = at, append(lines, line)
	}
	flush()
	return rest, moveLast(effects, func(e EffectDiff) bool { return !e.urgent })
}

// splitPair makes two effects of a pair that differs in its target and in more,
// so that each line stands under its own heading.
func (e EffectDiff) splitPair() []EffectDiff {
	if len(e.Headings) != 2 || len(e.Changed) == 0 || e.Headings[0].Op == e.Headings[1].Op {
		return []EffectDiff{e}
	}
	halves := []EffectDiff{{Headings: e.Headings[:1]}, {Headings: e.Headings[1:], Unchanged: e.Unchanged}}
	for i, heading := range e.Headings {
		halves[i].urgent = e.urgent
		ofTheOther := func(l core.DiffLine) bool { return l.Op != heading.Op }
		halves[i].Changed = slices.DeleteFunc(slices.Clone(e.Changed), ofTheOther)
	}
	return halves
}

// effectPath divides "effects[2].body.to" into 2 and "body.to".
func effectPath(path string) (index int, field string, ok bool) {
	inside, ok := strings.CutPrefix(path, transcript.EffectsKey+"[")
	if !ok {
		return 0, "", false
	}
	number, field, _ := strings.Cut(inside, "]")
	index, err := strconv.Atoi(number)
	return index, strings.TrimPrefix(field, "."), err == nil
}

// startsNextEffect reports whether next belongs to a second effect with the same
// index, which happens because one that only the suspect had is numbered in the
// suspect's list. A diff gives the members of each in alphabetical order.
func startsNextEffect(lines core.Diff, next core.DiffLine) bool {
	if len(lines) == 0 {
		return false
	}
	member := func(l core.DiffLine) string { return l.Path[:strings.IndexAny(l.Path+".", ".[")] }
	clashes := func(l core.DiffLine) bool { return namesKind(l) && LineDiffers(l) != LineDiffers(next) }
	return member(next) < member(lines[len(lines)-1]) || namesKind(next) && slices.ContainsFunc(lines, clashes)
}

func namesKind(l core.DiffLine) bool {
	return slices.Contains(transcript.Kinds(), transcript.Kind(l.Path))
}

// effectDiff sorts the diff lines of one effect into headings, changed and unchanged lines, with HTTP headers last.
func effectDiff(lines core.Diff, index int, want json.RawMessage) EffectDiff {
	var e EffectDiff
	for i, line := range lines {
		switch {
		case line.Text == "" && i > 0 && lines[i-1].Path == line.Path && lines[i-1].Op == line.Op:
			// An empty line that follows another of the same text adds nothing to read.
		case namesKind(line):
			e.urgent = e.urgent || line.Path == string(transcript.Flood) || line.Path == string(transcript.Decoy)
			e.Headings = append(e.Headings, core.DiffLine{Op: line.Op, Text: effectHeading(line, lines)})
		case LineDiffers(line):
			e.Changed = append(e.Changed, line)
		default:
			e.Unchanged = append(e.Unchanged, line)
		}
	}
	if len(e.Headings) == 0 {
		heading := fmt.Sprintf("%s[%d]", transcript.EffectsKey, index)
		trustedHadIt := slices.ContainsFunc(lines, func(l core.DiffLine) bool { return l.Op != core.DiffGot })
		if trusted := transcript.Effects(want); trustedHadIt && index >= 0 && index < len(trusted) {
			heading = trusted[index].String()
		}
		e.Headings = core.Diff{{Op: core.DiffSame, Text: heading}}
	}
	isHeader := func(l core.DiffLine) bool { return strings.HasPrefix(l.Path, "headers") }
	e.Changed, e.Unchanged = moveLast(e.Changed, isHeader), moveLast(e.Unchanged, isHeader)
	return e
}

// effectHeading words the line that names an effect's kind and target.
func effectHeading(first core.DiffLine, lines core.Diff) string {
	var effect transcript.Effect
	member, _ := json.Marshal(map[string]string{first.Path: first.Text}) // strings always encode
	_ = json.Unmarshal(member, &effect)
	for _, l := range lines {
		switch {
		case l.Op != first.Op:
		case l.Path == "use":
			effect.Use = l.Text
		case l.Path == "content" && l.Text == "null":
			effect.Content = json.RawMessage(l.Text)
		}
	}
	return strings.TrimSpace(effect.String())
}

// moveLast keeps the order of the items that it moves, and of the others.
func moveLast[T any](items []T, moved func(T) bool) []T {
	var first, last []T
	for _, item := range items {
		if moved(item) {
			last = append(last, item)
		} else {
			first = append(first, item)
		}
	}
	return append(first, last...)
}

// AtStartUp stands in the place of the calls of a witness that has none.
const AtStartUp = "at start-up, before any call"

// Condition says how the stand-in network answered a call's requests, if that was part of the probe.
func Condition(c core.Call) string {
	if c.APIStatus == 0 {
		return ""
	}
	return fmt.Sprintf("while the API answers %d", c.APIStatus)
}
