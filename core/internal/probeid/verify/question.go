// Package verify asks whether suspect MCP servers still behave as the one that
// was admitted.
//
// A verification compares cards, then takes the reference's tools one at a
// time and sends the same secret probes to every candidate, and at the end
// compares cards again. The [Fold] of its log holds all the state, including
// what to ask next; the [Run] only does the asking.
package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"touchstone/core"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/remedy"
)

// The roles of a verification's observations. A reply that is byte for byte
// the reference's own is logged as an empty one.
const (
	roleCards   = "cards"   // a candidate's cards, before any probe
	roleRecheck = "recheck" // and after the last
	roleProbe   = "probe"   // the answer to a drawn probe, or the failure to get one
	roleConfirm = "confirm" // a probe that differed, sent again on a fresh connection
	roleControl = "control" // the trusted endpoint's answer to a probe that differed
	roleRetry   = "retry"   // an attempt that got no answer, and was made again
	roleOmit    = "omit"    // a probe not sent, because it needs a tool that cannot be called
	roleUnused  = "unused"  // calls that were ahead of the fold when a tool was decided
	roleStray   = "stray"   // what came of tracing an effect that belongs to no probe
	roleStop    = "stop"    // the end of the budget
)

// The default levels.
const (
	// DefaultAlpha is the chance of refusing an unchanged server.
	DefaultAlpha = 0.01
	// DefaultDelta is the chance of verifying a changed tool.
	DefaultDelta = 0.05
	// DefaultResolution is the share of probes that may differ unseen under the anytime rule.
	DefaultResolution = 0.05
	// paperResolution is ProbeID's own, at which its rules need some hundred probes.
	paperResolution = 0.2
	// finestResolution already takes 30,000 probes a tool.
	finestResolution = 1e-4
	// finestPaperResolution takes some 300,000 under the rules with a Hoeffding radius.
	finestPaperResolution = 0.005
	maxDraws              = 1_000_000
)

// Settings is all that a verification's fold depends on, beside the reference.
// It is stored with the session.
type Settings struct {
	// Reference is the name that the user knows the reference by.
	Reference string `json:"reference"`
	// Candidates names the suspects, with secrets hidden.
	Candidates []string     `json:"candidates"`
	Scoring    core.Scoring `json:"scoring"`
	Seed       uint64       `json:"seed"`
	// Draws fixes the number of probes of a rule with a fixed sample.
	Draws int `json:"draws,omitempty"`
	// Budget bounds the calls; zero is no bound.
	Budget int `json:"budget,omitempty"`
	// Tools limits the run to some of the reference's tools.
	Tools []string `json:"tools,omitempty"`
	// Skip gives the reason for each tool that must not be called in this run.
	Skip map[string]string `json:"skip,omitempty"`
	// Disabled names the tools that a candidate's config entry switches off.
	Disabled []string `json:"disabled,omitempty"`
	// Map gives a reference's tool the name that it has on the candidates.
	Map map[string]string `json:"map,omitempty"`
	// Confined says that calls to the candidates are free and harmless. The
	// whole bank is then sent, unless a resolution is given.
	Confined      bool `json:"confined,omitempty"`
	Control       bool `json:"control,omitempty"`
	BehaviourOnly bool `json:"behaviour_only,omitempty"`
	FailOnSkipped bool `json:"fail_on_skipped,omitempty"`
	// WholeBank sends the whole bank although the candidates are not confined.
	WholeBank bool `json:"whole_bank,omitempty"`
	// Serving says that a guard's own connection gets every probe, confirmations too.
	Serving bool `json:"serving,omitempty"`
	// KeepProbing goes on after a refusal, to measure how much differs.
	KeepProbing bool `json:"keep_probing,omitempty"`
	// Notes were known before the run began, and are passed on to its snapshots.
	Notes []string `json:"notes,omitempty"`
}

// Question is a reference and what is asked about it. It is safe for concurrent use.
type Question struct {
	ref *reference.Reference
	set Settings
	// tools are those that the question covers, in the reference's order.
	tools []*reference.Tool
	// baselines remembers each tool's self distance under each comparison.
	baselines sync.Map
}

// NewQuestion validates the settings of a verification against a reference, and selects the tools to check.
func NewQuestion(ref *reference.Reference, set Settings) (*Question, error) {
	if _, err := withDefaults(set.Scoring); err != nil {
		return nil, err
	}
	if set.Draws < 0 || set.Draws > maxDraws {
		return nil, core.WithRemedy(
			fmt.Errorf("the number of draws must be from 1 to %d, not %d", maxDraws, set.Draws),
			"give one such as "+remedy.Draws.With("32"),
		)
	}
	q := &Question{ref: ref, set: set}
	var names []string
	for _, t := range ref.Tools {
		names = append(names, t.Name)
		if len(set.Tools) == 0 || slices.Contains(set.Tools, t.Name) {
			q.tools = append(q.tools, t)
		}
	}
	named := slices.Clone(set.Tools)
	for old := range set.Map {
		named = append(named, old)
	}
	for _, name := range named {
		if !slices.Contains(names, name) {
			return nil, core.WithRemedy(
				fmt.Errorf("the reference %s has no tool %q", set.Reference, name),
				"it has "+joinNames(names, 12),
			)
		}
	}
	return q, nil
}

// withDefaults fills in a scoring's zero fields, and checks the others.
func withDefaults(s core.Scoring) (core.Scoring, error) {
	s.Rule, s.Compare = cmp.Or(s.Rule, core.RuleAnytime), cmp.Or(s.Compare, core.CompareLearned)
	s.Alpha, s.Delta = cmp.Or(s.Alpha, DefaultAlpha), cmp.Or(s.Delta, DefaultDelta)
	if s.Rule == core.RuleAnytime {
		s.Resolution = cmp.Or(s.Resolution, DefaultResolution)
	}
	s.Resolution = cmp.Or(s.Resolution, paperResolution)

	if !slices.Contains(core.Rules(), s.Rule) {
		return s, core.WithRemedy(fmt.Errorf("unknown rule %q", s.Rule), "use one of "+joinNames(core.Rules(), 9))
	}
	if !slices.Contains(core.Comparisons(), s.Compare) {
		return s, core.WithRemedy(
			fmt.Errorf("unknown comparison %q", s.Compare),
			"use one of "+joinNames(core.Comparisons(), 9),
		)
	}
	finest := finestPaperResolution
	if s.Rule == core.RuleAnytime {
		finest = finestResolution
	}
	for _, level := range []struct {
		name         string
		setting      remedy.Ref
		value, least float64
	}{
		{"alpha", remedy.Alpha, s.Alpha, 1e-12},
		{"delta", remedy.Delta, s.Delta, 1e-12},
		{"resolution", remedy.Resolution, s.Resolution, finest},
	} {
		if !(level.value >= level.least && level.value < 1) {
			return s, core.WithRemedy(
				fmt.Errorf("%s must be at least %g and below 1, not %g", level.name, level.least, level.value),
				"give a share, such as "+level.setting.With(0.05),
			)
		}
	}
	return s, nil
}

// expectsWitness reports whether the admission has already seen the one candidate differ, so that a spare connection
// will be needed.
func (q *Question) expectsWitness() bool {
	return q.set.Confined && !q.set.Serving && len(q.set.Candidates) == 1 &&
		slices.ContainsFunc(q.tools, func(t *reference.Tool) bool { return t.Partial })
}

// renamed is the name that a reference's tool has on the candidates.
func (q *Question) renamed(tool string) string {
	return cmp.Or(q.set.Map[tool], tool)
}

// calls returns a probe's calls with the tools renamed as the candidates name them.
func (q *Question) calls(calls []core.Call) []core.Call {
	if len(q.set.Map) == 0 {
		return calls
	}
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].Tool = q.renamed(calls[i].Tool)
	}
	return calls
}

// joinNames joins names as prose, and counts those past most.
func joinNames[S ~string](names []S, most int) string {
	var words []string
	for _, n := range names[:min(len(names), most)] {
		words = append(words, string(n))
	}
	if more := len(names) - len(words); more > 0 {
		words = append(words, fmt.Sprintf("%d more", more))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
