package iris

import (
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/remedy"
)

// Enrolment says what to record.
type Enrolment struct {
	Library string `json:"library"`
	// Subjects are the models to ask, in the order of the run's endpoints. Each
	// is asked every one of Questions until it has Repeats answers.
	Subjects  []Subject  `json:"subjects"`
	Questions []Question `json:"questions"`
	Repeats   int        `json:"repeats"`
	Notes     []string   `json:"notes,omitempty"`
}

// Subject is a model to enroll.
type Subject struct {
	Label    string `json:"label"`
	Endpoint string `json:"endpoint"`
}

// UseStored relates the enrolment to the stored library. If extend is set, it copies the subjects'
// stored answers into base. Otherwise it adds a note that they will be replaced. It fails when two
// endpoints have one label.
func (e *Enrolment) UseStored(base, stored *Library, extend bool) error {
	labels := base.Labels()
	var replaced []string
	if label, _, found := stored.Overlap(base); found {
		replaced = append(replaced, label)
	}
	for _, subject := range e.Subjects {
		if slices.Contains(labels, subject.Label) {
			return core.WithRemedy(fmt.Errorf("two endpoints have the label %q", subject.Label),
				"label each, as LABEL=ENDPOINT")
		}
		labels = append(labels, subject.Label)
		earlier, err := e.storedAnswers(stored, subject.Label, extend)
		switch {
		case err != nil:
			return err
		case len(earlier.Samples) == 0:
		case extend:
			base.Models = append(base.Models, earlier)
		default:
			replaced = append(replaced, subject.Label)
		}
	}
	if len(replaced) > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("This replaces earlier answers, such as those of %s. "+
			"The library's earlier version is kept.", listNames(replaced)))
	}
	return nil
}

// storedAnswers returns what stored has of a model's answers to the questions. If they are to be
// extended, they must have been asked for in the same way.
func (e *Enrolment) storedAnswers(stored *Library, label string, extend bool) (Model, error) {
	old, _ := stored.Model(label) // a new label has no samples
	kept := Model{Label: label, Served: old.Served, Samples: map[string]Sample{}}
	for _, q := range e.Questions {
		s, found := old.Samples[q.ID]
		if !found {
			continue
		}
		if extend && s.question(q.Probe) != q {
			return kept, core.WithRemedy(fmt.Errorf("%s was asked %s with other settings", label, q.ID),
				fmt.Sprintf("give the settings that it was enrolled with, or leave %s out", remedy.Extend))
		}
		kept.Samples[q.ID] = s
	}
	return kept, nil
}

// FitInto lowers Repeats, though not below MinEnrolled, so that the enrolment uses at most two thirds of a budget of
// calls and leaves the rest for an audit.
func (e *Enrolment) FitInto(budget int) {
	if round := len(e.Subjects) * len(e.Questions); round > 0 {
		e.Repeats = max(min(e.Repeats, 2*budget/(3*round)), MinEnrolled)
	}
}
