package verify

import (
	"bytes"
	"encoding/json"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/target"
)

// encodeCards returns a candidate's cards as JSON for the log, or nil if they equal the reference's.
func (q *Question) encodeCards(got target.Cards) ([]byte, error) {
	want := q.ref.Cards
	same := func(a, b mcp.Tool) bool { return bytes.Equal(a.Raw, b.Raw) }
	offered := q.compareOffers(got)
	if got.Info.Instructions == want.Info.Instructions && (got.Versions == want.Versions || q.ref.Watch == nil) &&
		slices.EqualFunc(got.Tools, want.Tools, same) && len(offered.Changes)+len(offered.Unread) == 0 {
		return nil, nil
	}
	return json.Marshal(got)
}

// applyCards compares a candidate's logged tool list and instructions with the reference's. A change stays recorded
// even if a later listing no longer shows it.
func (f *Fold) applyCards(o core.Observation) {
	suspect := f.candidates[o.Endpoint]
	got := f.q.ref.Cards
	if len(o.Reply) > 0 {
		got = target.Cards{}
		if err := json.Unmarshal(o.Reply, &got); err != nil {
			o.Failure = "its logged cards cannot be read: " + err.Error()
		}
	}
	if o.Failure != "" {
		if suspect.failure == "" {
			suspect.failure = o.Failure
		}
		return
	}

	if got.Versions != f.q.ref.Cards.Versions {
		suspect.versions = &got.Versions
	}
	if o.Role == roleCards && len(o.Reply) > 0 {
		suspect.offers = f.q.compareOffers(got)
	}
	before := f.cardChanges(o.Endpoint)
	want, noise := f.q.ref.Cards.Info.Instructions, f.q.ref.CardNoise
	if suspect.instructions == nil && !noise.SameInstructions(want, got.Info.Instructions) {
		suspect.instructions = noise[""].Diff(mcp.Quote(want), mcp.Quote(got.Info.Instructions))
	}
	f.compareTools(o.Endpoint, got.Tools)
	suspect.cardsChangedMidRun = o.Role == roleRecheck && f.cardChanges(o.Endpoint) > before
}

// compareTools compares a candidate's tool cards with the reference's, and records which are changed, missing, new or
// no longer safe to call.
func (f *Fold) compareTools(candidate int, got []mcp.Tool) {
	suspect := f.candidates[candidate]
	// A name may be listed twice, and an agent may be shown either card.
	offered := map[string][]mcp.Tool{}
	for _, card := range got {
		offered[card.Name] = append(offered[card.Name], card)
	}
	trusted := map[string][]mcp.Tool{}
	for _, card := range f.q.ref.Cards.Tools {
		name := f.q.renamed(card.Name)
		trusted[name] = append(trusted[name], card)
	}

	var missing []mcp.Tool
	for _, want := range f.q.ref.Cards.Tools {
		name := f.q.renamed(want.Name)
		change, diff := compareCard(f.q.ref.CardNoise[want.Name], trusted[name], offered[name])
		if change == core.Missing {
			missing = append(missing, want)
		}
		// A reference from an earlier release believed every read-only mark.
		writes := func(card mcp.Tool) bool { return !card.ReadOnly && !bytes.Equal(card.Raw, want.Raw) }
		if change == core.Missing || want.ReadOnly && !f.q.set.Confined && slices.ContainsFunc(offered[name], writes) {
			suspect.uncallable[want.Name] = true
		}
		if t := f.byName[want.Name]; t != nil && t.checks[candidate].card == core.Same {
			t.checks[candidate].card, t.checks[candidate].cardDiff = change, diff
		}
	}
	for _, card := range got {
		if trusted[card.Name] == nil && !slices.Contains(suspect.extra, card.Name) {
			f.noteNewTool(suspect, card, missing)
		}
	}
}

// noteNewTool records a tool that the reference lacks, and notes it as a possible renaming of each missing tool with
// the same schema.
func (f *Fold) noteNewTool(suspect *candidate, card mcp.Tool, missing []mcp.Tool) {
	if len(f.q.set.Tools) == 0 {
		suspect.extra = append(suspect.extra, card.Name)
	}
	for _, old := range missing {
		pair := old.Name + "=" + card.Name
		if f.byName[old.Name] != nil && canon.SameJSON(old.InputSchema, card.InputSchema) &&
			!slices.Contains(suspect.renames, pair) {
			suspect.renames = append(suspect.renames, pair)
		}
	}
}

// compareCard compares each card offered under one name with the trusted ones. It returns Missing, Same, or Changed
// with a diff.
func compareCard(masks canon.CardMasks, trusted, offered []mcp.Tool) (core.Change, core.Diff) {
	if len(offered) == 0 {
		return core.Missing, nil
	}
	for _, got := range offered {
		raw := got.Raw
		if got.Name != trusted[0].Name {
			raw = mcp.With(raw, "name", mcp.Quote(trusted[0].Name))
		}
		same := func(want mcp.Tool) bool { return masks.Match(want.Raw, raw) }
		if !slices.ContainsFunc(trusted, same) {
			return core.Changed, masks.Diff(trusted[0].Raw, raw)
		}
	}
	return core.Same, nil
}

// cardChanges counts how a candidate's cards differ from the reference's.
func (f *Fold) cardChanges(candidate int) int {
	suspect := f.candidates[candidate]
	n := len(suspect.extra)
	if suspect.instructions != nil {
		n++
	}
	for _, t := range f.tools {
		if t.checks[candidate].card != core.Same {
			n++
		}
	}
	return n
}
