package app

import (
	"cmp"
	"context"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/llm"
)

// defaultCompareRepeats is how often each side is asked each probe.
const defaultCompareRepeats = 50

// CompareRequest asks whether two LLM endpoints answer alike, trusting neither.
type CompareRequest struct {
	First, Second string
	Headers       []string
	Questions
	Method       core.Method
	Alpha, Delta float64
	Seed         *uint64
	ModelLimits
}

// Compare starts a comparison. It ends as refused when the two differ, and
// otherwise as abstained, with a bound on how different they can be.
func (a *App) Compare(_ context.Context, req CompareRequest) (*Live, error) {
	levels, err := iris.PlanOptions{Method: req.Method, Alpha: req.Alpha, Delta: req.Delta}.WithDefaults()
	if err = cmp.Or(err, req.Questions.check(), req.ModelLimits.check()); err != nil {
		return nil, err
	}
	models, err := parseModels([]string{req.First, req.Second}, req.Headers)
	if err != nil {
		return nil, err
	}
	recorded, err := recordedQuestions(models, req.Probes)
	if err = cmp.Or(err, req.checkShapes(models)); err != nil {
		return nil, err
	}
	c := &iris.Comparison{
		Names: [2]string{models[0].Name, models[1].Name}, Repeats: cmp.Or(req.Repeats, defaultCompareRepeats),
		Method: levels.Method, Alpha: levels.Alpha, Delta: levels.Delta, Price: iris.Price(req.Price),
		Seed: drawSeed(req.Seed),
	}
	if c.Questions, err = req.resolve(recorded); err != nil {
		return nil, err
	}
	if req.Repeats == 0 && req.Budget > 0 {
		c.Repeats = max(min(c.Repeats, req.Budget/(2*len(c.Questions))), iris.MinEnrolled)
	}
	if models[0].sameRecording(models[1]) {
		if req.Repeats == 0 {
			if c.Repeats, err = models[0].halfOfAnswers(c.Repeats); err != nil {
				return nil, err
			}
		}
		models[1].Skip = map[string]int{}
		for _, q := range c.Questions {
			models[1].Skip[q.ID] = c.Repeats
		}
	}
	return a.startModels(core.Session{Kind: core.KindCompare},
		modelSetup{Models: models, Limits: req.ModelLimits, Comparison: c, SeedChosen: req.Seed != nil})
}

// recordedQuestions returns what the recordings among models were asked.
func recordedQuestions(models []model, probes []string) ([]iris.Question, error) {
	all := &iris.Library{}
	for _, m := range models {
		if !m.recorded() {
			continue
		}
		records, err := llm.Replayed(m.Endpoint.File, m.Endpoint.Model)
		if err != nil {
			return nil, err
		}
		l, _, err := iris.Recorded(m.Name, records, iris.Selection{Probes: probes})
		if err != nil {
			return nil, err
		}
		if err := all.Merge(l); err != nil {
			return nil, err
		}
	}
	return all.Questions(), nil
}
