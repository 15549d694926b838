package iris

import (
	"fmt"
	"slices"

	"touchstone/core/internal/feature"
	"touchstone/core/internal/forest"
	"touchstone/core/internal/iris/exact"
)

// answerReducer reduces one probe's answers to the values that the exact method counts.
type answerReducer struct {
	reduce func(text string) string
	// enrolled holds the answers that may be counted, by model.
	enrolled exact.Probe
}

// newAnswerReducer reduces an answer to its parsed category. Sequences that rarely repeat are reduced
// to a grade that forests give them instead. The forests are trained on half of each model's answers
// and only the other half is counted, so that counted answers and a suspect's are equally new to them.
func newAnswerReducer(p feature.Probe, texts [][]string, seed uint64) answerReducer {
	r := answerReducer{reduce: func(text string) string { return category(p, text) }}
	r.enrolled.Numeric = p.Parser == feature.Number
	if p.Sequence() && rarelyRepeat(p, texts) {
		training, heldOut := make([][]string, len(texts)), make([][]string, len(texts))
		for m, all := range texts {
			for i, text := range all {
				if i%2 == 0 {
					heldOut[m] = append(heldOut[m], text)
				} else {
					training[m] = append(training[m], text)
				}
			}
		}
		r.reduce, texts = sequenceReducer(p, training, seed), heldOut
	}
	for _, all := range texts {
		r.enrolled.Answers = append(r.enrolled.Answers, r.reduceAll(all))
	}
	return r
}

func (r answerReducer) reduceAll(texts []string) []string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = r.reduce(text)
	}
	return values
}

// rarelyRepeat reports whether more than half of the answers are new to their model.
func rarelyRepeat(p feature.Probe, texts [][]string) bool {
	distinct, total := 0, 0
	for _, all := range texts {
		seen := map[string]bool{}
		for _, text := range all {
			seen[p.Category(text)] = true
		}
		distinct, total = distinct+len(seen), total+len(all)
	}
	return 2*distinct > total
}

// sequenceReducer trains forests on texts, and returns a function that grades an answer: by the
// candidate that it resembles most, and by how much more than it resembles the reference. With no
// candidate, and for answers that resemble the reference, the grade also says how unusual the answer
// is for the reference.
func sequenceReducer(p feature.Probe, texts [][]string, seed uint64) func(string) string {
	const resemblanceGrades = 5
	var rows [][]float32
	var labels []int
	for m, all := range texts {
		for _, text := range all {
			rows, labels = append(rows, p.Content(text)), append(labels, m)
		}
	}
	own := rows[:len(texts[0])]
	isolation := forest.TrainIsolation(own, forest.Config{Trees: 100, Seed: seed})
	anomalies := make([]float64, len(own))
	for i, row := range own {
		anomalies[i] = isolation.Anomaly(row)
	}
	slices.Sort(anomalies)
	unusual := func(row []float32, grades int) int {
		below, _ := slices.BinarySearch(anomalies, isolation.Anomaly(row))
		return grades * below / (len(anomalies) + 1)
	}
	if len(texts) == 1 {
		return func(text string) string { return fmt.Sprint("unusual ", unusual(p.Content(text), 2*resemblanceGrades)) }
	}
	classifier := forest.Train(rows, labels, len(texts), forest.Config{Seed: seed})
	return func(text string) string {
		row := p.Content(text)
		posterior := classifier.Posterior(row)
		most := slices.Max(posterior[1:])
		resemblance := min(int(resemblanceGrades*most/(most+posterior[0])), resemblanceGrades-1)
		if 2*resemblance < resemblanceGrades-1 {
			return fmt.Sprint("leaning ", resemblance, ", unusual ", unusual(row, 3))
		}
		return fmt.Sprint("leaning ", resemblance, " to ", slices.Index(posterior[1:], most))
	}
}
