package report

import (
	"touchstone/core"
	"touchstone/core/internal/view"
)

type identificationJSON struct {
	Session   string           `json:"session"`
	Model     *string          `json:"model"`
	Queries   int              `json:"queries"`
	Likeliest []core.ModelOdds `json:"likeliest"`
	None      float64          `json:"none_of_these"`
	Twins     []string         `json:"twins"`
	Done      bool             `json:"done"`
	Reason    string           `json:"reason"`
	Endpoint  string           `json:"endpoint"`
	Library   string           `json:"library"`
	Sources   []sourceJSON     `json:"sources"`
	Answers   []clueJSON       `json:"answers"`
	Calls     int              `json:"calls"`
	Spend     core.Spend       `json:"spend"`
	Served    []string         `json:"served"`
	Notes     []string         `json:"notes"`
}

type sourceJSON struct {
	Source string  `json:"source"`
	Date   *string `json:"date"`
	Age    *int    `json:"age_days"`
}

type clueJSON struct {
	Probe string  `json:"probe"`
	Bits  float64 `json:"expected_bits"`
	Value string  `json:"value"`
}

// identificationDocument returns the JSON form of an identification.
func identificationDocument(s core.Snapshot) identificationJSON {
	id := s.Identification
	sources := each(id.Sources, func(source core.Source) sourceJSON {
		doc := sourceJSON{Source: source.Name, Date: orNull(source.Date)}
		if days, known := source.Age(s.Session.Started); known {
			doc.Age = &days
		}
		return doc
	})
	return identificationJSON{
		Session: s.Session.ID, Model: orNull(id.Model), Queries: len(id.Clues), Likeliest: listOf(id.Likeliest),
		None: id.None, Twins: listOf(id.Twins), Done: s.Done, Reason: s.Reason, Endpoint: id.Endpoint,
		Library: id.Library, Sources: sources, Calls: s.Calls, Spend: id.Spend, Served: listOf(id.Served),
		Answers: each(id.Clues, func(c core.Clue) clueJSON { return clueJSON{c.Probe, c.Bits, c.Value} }),
		Notes:   listOf(s.Notes),
	}
}

// identificationCheck completes the outcome of an identification, which passes if it names a model.
func identificationCheck(whole check, s core.Snapshot) check {
	whole.endpoint, whole.rule = s.Identification.Endpoint, ruleAbstained
	if s.Identification.Model != "" {
		whole.rule = ruleIdentified
	}
	for _, fact := range view.Of(s).IdentificationFacts() {
		whole.detail += core.Visible(fact.Name+": "+fact.Value) + "\n"
	}
	return whole
}
