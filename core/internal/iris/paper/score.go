// Package paper is IRIS as published (Zhang et al., "IRIS: Budgeted Black-Box
// Auditing of Model Substitution and Routing Dilution in LLM Gateways"), as
// pure functions of answers and a seed. Equations and appendices are the paper's.
//
// A classifier gives each answer a score, which is high when the answer is unlike the claimed
// model's. A tell is an answer whose score is above a threshold. A substitution shows in the mean
// score, and a dilution in the number of tells. A pair is the claimed model and one candidate, which
// is another enrolled model that might stand in for it. A pair's budget is the queries needed to
// tell the two apart, and the pair is indeterminate when no budget within the limit will do.
package paper

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"touchstone/core/internal/feature"
	"touchstone/core/internal/forest"
)

// Answers holds the enrolled answers to one probe, by model: the claimed model's first, and at least
// four of each model.
type Answers struct {
	Probe feature.Probe
	Texts [][]string
}

// minPosterior keeps a score finite (S27).
const minPosterior = 1e-12

// prediction is the classifier's output for one answer.
type prediction struct {
	// score grows as the answer looks less like the claimed model's (Eq. 3).
	score float64
	// posterior is each model's probability of having given the answer.
	posterior []float64
}

// encoded is a probe's answers as features, by model.
type encoded struct {
	probe    feature.Probe
	features func(string) []float32
	rows     [][][]float32
}

// encode turns every answer into features: all of them if full is set, and else those of content
// alone.
func encode(a Answers, full bool) encoded {
	e := encoded{probe: a.Probe, features: a.Probe.Content}
	if full {
		e.features = a.Probe.Features
	}
	seen := map[string][]float32{}
	for _, texts := range a.Texts {
		rows := make([][]float32, len(texts))
		for i, text := range texts {
			if seen[text] == nil {
				seen[text] = e.features(text)
			}
			rows[i] = seen[text]
		}
		e.rows = append(e.rows, rows)
	}
	return e
}

// scorer is a classifier trained on half of each model's answers, with its predictions for the other
// half, which is called held out.
type scorer struct {
	predict func(rows [][]float32) []prediction
	heldOut [][]prediction // by model
}

// newScorer trains a random forest, or an isolation forest when the claimed model is alone (S16). Each
// value of split halves the answers in another way.
func newScorer(e encoded, seed uint64, split int) scorer {
	random := randomStream(seed, e.probe.ID, split)
	var x, rest [][]float32
	var y []int
	for model, rows := range e.rows {
		rows = shuffled(rows, random)
		half := len(rows) / 2
		x, rest = append(x, rows[:half]...), append(rest, rows[half:]...)
		y = append(y, slices.Repeat([]int{model}, half)...)
	}
	config := forest.Config{Seed: random.Uint64()}
	var s scorer
	if len(e.rows) == 1 {
		s.predict = isolationPredictor(forest.TrainIsolation(x, config))
	} else {
		s.predict = forestPredictor(forest.Train(x, y, len(e.rows), config))
	}
	predictions := s.predict(rest)
	for _, rows := range e.rows {
		n := len(rows) - len(rows)/2
		s.heldOut, predictions = append(s.heldOut, predictions[:n]), predictions[n:]
	}
	return s
}

// forestPredictor scores an answer by how unlikely the forest finds it that the claimed model gave it.
func forestPredictor(f *forest.Forest) func([][]float32) []prediction {
	return func(rows [][]float32) []prediction {
		predictions := make([]prediction, len(rows))
		for i, posterior := range f.Posteriors(rows) {
			predictions[i] = prediction{negativeLog(posterior[0]), posterior}
		}
		return predictions
	}
}

// isolationPredictor scores an answer by how unusual it is among the claimed model's.
func isolationPredictor(f *forest.Isolation) func([][]float32) []prediction {
	return func(rows [][]float32) []prediction {
		predictions := make([]prediction, len(rows))
		for i, row := range rows {
			predictions[i] = prediction{f.Anomaly(row), []float64{1}}
		}
		return predictions
	}
}

// negativeLog is −ln(posterior), kept finite.
func negativeLog(posterior float64) float64 { return math.Abs(math.Log(max(posterior, minPosterior))) }

func scoresOf(predictions []prediction) []float64 {
	scores := make([]float64, len(predictions))
	for i, r := range predictions {
		scores[i] = r.score
	}
	return scores
}

// randomStream returns a generator of its own for each seed, purpose and n, so that drawing for one
// purpose does not change what another draws.
func randomStream(seed uint64, purpose string, n int) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(purpose))
	return rand.New(rand.NewPCG(seed, hash.Sum64()+uint64(n)*0x9e3779b97f4a7c15))
}

// shuffled returns a copy of items in random order.
func shuffled[T any](items []T, random *rand.Rand) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
