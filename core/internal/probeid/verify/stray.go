package verify

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/transcript"
)

const (
	// strayRepeats is on how many fresh processes a stray must come again.
	strayRepeats = 3
	// maxStrays bounds the sorts of stray that are kept of one candidate.
	maxStrays = 64
	// After unconfirmedLimit mismatches that were only a stray, more of the same are not confirmed one by one.
	unconfirmedLimit = 2
)

// A stray is an effect that the trusted server never had, and that no single
// probe is known to cause: it came at start-up, after a reply, while calls
// overlapped, or at random. Strays are traced when the probes are done.
type stray struct {
	effect transcript.Effect
	sort   straySort
	// sent counts the probes that the candidate had been sent when it last showed.
	sent, seen int
}

// straySort is equal for strays that are traced as one.
type straySort struct {
	outline string
	// trusted marks an effect that the trusted server had too, during some probe.
	trusted bool
}

func (q *Question) sortOf(e transcript.Effect, at time.Time) straySort {
	return straySort{background.Outline(e), q.ref.Did(e, at)}
}

// sentProbe is a probe that a candidate was sent.
type sentProbe struct {
	tool  *tool
	probe int
}

// traced is what came of tracing a stray. The log keeps it as JSON.
type traced struct {
	Effect transcript.Effect `json:"effect"`
	// Repeats counts the fresh processes on which it came again, after Probes
	// probes. Tool is theirs if they have one, and Probe is the first of them.
	Repeats int    `json:"repeats"`
	Probes  int    `json:"probes"`
	Tool    string `json:"tool,omitempty"`
	Probe   int    `json:"probe"`
	// Control says that the trusted endpoint had it too.
	Control bool `json:"control,omitempty"`
}

// finding is a traced stray as a candidate's verdict shows it.
type finding struct {
	// tool is the one that caused it, or core.WholeServer.
	tool    string
	verdict core.Verdict
	reason  string
	witness *core.Witness
}

// strays holds one stray of each sort.
type strays []stray

// find returns the index of the stray effect of this sort, or -1.
func (all strays) find(sort straySort) int {
	return slices.IndexFunc(all, func(s stray) bool { return s.sort == sort })
}

// add counts one more occurrence of a stray effect. A new sort of stray is dropped when the list is full, and untrusted
// sorts get twice the room.
func (all *strays) add(e transcript.Effect, sort straySort, sent int) {
	if i := all.find(sort); i >= 0 {
		(*all)[i].seen, (*all)[i].sent = (*all)[i].seen+1, max((*all)[i].sent, sent)
	} else if len(*all) < maxStrays || !sort.trusted && len(*all) < 2*maxStrays {
		*all = append(*all, stray{effect: e, sort: sort, sent: sent, seen: 1})
	}
}

// noteStrays records the unexpected effects of an answer that differed, to be traced later. It reports whether the
// answer counts as a match: if nothing else differed and the difference did not repeat, the effects may be another
// call's.
func (f *Fold) noteStrays(t *tool, candidate int, a answer) (excused bool) {
	if f.q.ref.Watch == nil || a.distance == 0 {
		return false
	}
	suspect := f.candidates[candidate]
	extra, only := t.ref.Extra(a.first.Probe, a.first.Reply, a.first.At)
	if t.plan.IsWitness(a.repeats, a.wrong) {
		for _, e := range extra {
			suspect.witnessed[background.Outline(e)] = true
		}
		return false
	}
	for _, e := range extra {
		suspect.strays.add(e, f.q.sortOf(e, a.first.At), len(suspect.sent))
	}
	return only && t.plan.Repeats > 0 && !f.whatIf && a.failure == ""
}

// onlyKnownStrays reports whether a reply differs only by unexpected effects that have already failed to repeat several
// times.
func (f *Fold) onlyKnownStrays(t *tool, o core.Observation) bool {
	suspect := f.candidates[o.Endpoint]
	if len(suspect.strays) == 0 {
		return false
	}
	extra, only := t.ref.Extra(o.Probe, o.Reply, o.At)
	return only && !slices.ContainsFunc(extra, func(e transcript.Effect) bool {
		i := suspect.strays.find(f.q.sortOf(e, o.At))
		return i < 0 || suspect.strays[i].seen < unconfirmedLimit
	})
}

// applyTrace turns the logged result of tracing an unexpected effect into a finding: a refusal if it repeated and the
// control did not have it, and otherwise an abstention.
func (f *Fold) applyTrace(o core.Observation) {
	suspect := f.candidates[o.Endpoint]
	if o.Failure != "" {
		suspect.findings = append(
			suspect.findings,
			finding{tool: core.WholeServer, verdict: core.Abstained, reason: o.Failure},
		)
	}
	var found traced
	if json.Unmarshal(o.Reply, &found) != nil {
		return
	}
	result := finding{tool: core.WholeServer, verdict: core.Refused}
	did := fmt.Sprintf("it %s, which the trusted server never did in that way", found.Effect)
	t := f.byName[found.Tool]
	switch {
	case found.Repeats < strayRepeats:
		result.verdict, result.reason = core.Abstained, did+", and it could not be made to do so again"
	case found.Control:
		result.verdict, result.reason = core.Abstained, did+", but now the control does so too"
	case found.Probes == 0:
		result.reason, result.witness = "as it started, "+did, f.startWitness(o, found)
	case t == nil || found.Probe < 0 || found.Probe >= len(t.ref.Probes):
		result.reason = fmt.Sprintf(
			"during or after %s of several tools, %s",
			prose.Counted(found.Probes, "probe"),
			did,
		)
		result.witness = f.startWitness(o, found)
		result.witness.Calls = parseCalls(o.Request)
	default:
		result.tool, result.witness = t.ref.Name, f.lateWitness(o, t, found)
		result.reason = fmt.Sprintf("during or after %s, %s", prose.Counted(found.Probes, "probe"), did)
	}
	if result.verdict == core.Refused {
		result.reason += fmt.Sprintf("; so it did on %d fresh starts", found.Repeats)
	}
	suspect.findings = append(suspect.findings, result)
}

func parseCalls(request []byte) (calls []core.Call) {
	_ = json.Unmarshal(request, &calls) // a witness stands without them
	return calls
}

// startWitness builds the evidence for an effect that belongs to no single tool, with a diff against the most similar
// background effect of the trusted server.
func (f *Fold) startWitness(o core.Observation, found traced) *core.Witness {
	var want transcript.Transcript
	if nearest, ok := f.q.ref.Background().Nearest(found.Effect); ok {
		want.Effects = []transcript.Effect{nearest}
	}
	got := transcript.Transcript{Effects: []transcript.Effect{found.Effect}}
	w := &core.Witness{
		Step:    o.Step,
		Repeats: found.Repeats,
		Calls:   []core.Call{},
		Want:    want.Encode(),
		Got:     got.Encode(),
	}
	w.Diff = slices.DeleteFunc(canon.DiffJSON(w.Want, w.Got), func(line core.DiffLine) bool {
		return line.Path == transcript.RepliesKey
	})
	return w
}

// lateWitness builds the evidence for an effect that a probe caused, as a diff between the probe's trusted transcript
// with and without it.
func (f *Fold) lateWitness(o core.Observation, t *tool, found traced) *core.Witness {
	want := t.ref.Want(found.Probe)
	got := transcript.Parse(want)
	got.Effects = append(got.Effects, found.Effect)
	w := &core.Witness{
		Step:    o.Step,
		Repeats: found.Repeats,
		Calls:   f.q.calls(t.ref.Probes[found.Probe].Calls),
		Want:    want,
		Got:     got.Encode(),
	}
	w.Diff = canon.NewTemplate(canon.Sample{Reply: want}, 0, nil).Diff(w.Got, o.At)
	return w
}

// withFindings applies the findings about unexpected effects to the tools' results. One that belongs to no tool gets a
// row for the whole server.
func (c *candidate) withFindings(tools []core.ToolCheck) []core.ToolCheck {
	for _, found := range c.findings {
		i := slices.IndexFunc(tools, func(t core.ToolCheck) bool { return t.Tool == found.tool })
		if i < 0 {
			i, tools = len(
				tools,
			), append(
				tools,
				core.ToolCheck{Tool: found.tool, Card: core.Same, Behaviour: core.Unknown},
			)
		}
		if t := &tools[i]; t.Behaviour != core.Changed &&
			(found.verdict == core.Refused || t.Verdict == core.Undecided) {
			t.Verdict, t.Reason, t.Witness = found.verdict, found.reason, found.witness
			if found.verdict == core.Refused {
				t.Behaviour = core.Changed
			}
		}
	}
	return tools
}
