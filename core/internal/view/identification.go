package view

import (
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

const (
	// noneOfThese stands among the models for the chance that the source is none of them.
	noneOfThese = "none of these"
	// sourcesShown is how many of a library's sources are listed.
	sourcesShown = 3
	// leastShown is the chance below which a model is left out of a ranking, once a few are listed.
	leastShown = 0.005
)

// addIdentification fills in the document for an identification.
func (d *Document) addIdentification(s core.Snapshot) {
	id := s.Identification
	d.Title, d.Outcome = "Identification of "+id.Endpoint, VerdictWord(s.Verdict)
	if id.Model != "" {
		d.Outcome = "identified"
		d.Next = remedy.Reword(remedy.Plan.With(id.Library, remedy.Claimed.With(id.Model)))
	}
	section := Section{
		Heading: fmt.Sprintf("%s, among %s of %s", id.Endpoint, prose.Counted(id.Models, "model"), id.Library),
		Facts:   Of(s).IdentificationFacts(),
	}
	if len(id.Clues) > 0 {
		ranking := newTable(columns(Name, "model"), columns(Number, "chance"))
		for _, odds := range Of(s).Outcomes() {
			ranking.add(odds.Model, prose.Percent(odds.Share))
		}
		clues := newTable(detailColumn(Name, "probe"), detailColumn(Number, "bits expected"),
			detailColumn("", "answer"), detailColumn(Name, "likeliest then"), detailColumn(Number, "chance"))
		for _, c := range id.Clues {
			clues.add(c.Probe, fmt.Sprintf("%.2f", c.Bits), c.Value, c.Likeliest[0].Model,
				prose.Percent(c.Likeliest[0].Share))
		}
		section.Tables = []Table{ranking, clues}
	}
	d.Sections = []Section{section}
}

// IdentificationFacts returns what an identification has asked and used, and what it compares with.
func (v View) IdentificationFacts() []Fact {
	id := v.snap.Identification
	facts := []Fact{
		detail("endpoint", id.Endpoint), fact("answers", "%d of %d", len(id.Clues), id.Queries),
		{Name: "reference", Value: v.Sources()},
		{Name: "served as", Value: strings.Join(id.Served, ", "), Quoted: true},
		{Name: "twins", Value: strings.Join(id.Twins, ", "), Warning: true},
	}
	if id.Spend != (core.Spend{}) {
		facts = append(facts, Fact{Name: "used", Value: spendText(id.Spend)})
	}
	return withValues(facts...)
}

// Sources says where the answers in an identification's library came from, and how old they were at its start.
func (v View) Sources() string {
	var parts []string
	for i, source := range v.snap.Identification.Sources {
		if i == sourcesShown {
			parts = append(parts, fmt.Sprintf("and %d more", len(v.snap.Identification.Sources)-i))
			break
		}
		parts = append(parts, sourceText(source, v.snap.Session.Started))
	}
	return strings.Join(parts, "; ")
}

// Outcomes ranks an identification's likeliest models and "none of these" by their chances.
func (v View) Outcomes() []core.ModelOdds {
	id := v.snap.Identification
	var all []core.ModelOdds
	none, placed := core.ModelOdds{Model: noneOfThese, Share: id.None}, false
	for i, odds := range id.Likeliest {
		if i >= likeliestShown && odds.Share < leastShown {
			break
		}
		if !placed && odds.Share < none.Share {
			all, placed = append(all, none), true
		}
		all = append(all, odds)
	}
	if !placed {
		all = append(all, none)
	}
	return all
}

// ChanceCurve returns the chance of one of Outcomes after each answer. It is zero while a model was not ranked.
func (v View) ChanceCurve(outcome string) []float64 {
	clues := v.snap.Identification.Clues
	curve := make([]float64, len(clues))
	for i, c := range clues {
		if outcome == noneOfThese {
			curve[i] = c.None
		}
		for _, odds := range c.Likeliest {
			if odds.Model == outcome {
				curve[i] = odds.Share
			}
		}
	}
	return curve
}
