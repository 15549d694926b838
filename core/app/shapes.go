package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/remedy"
)

// inShapes returns the questions in the shapes that were named, or as they are if none was.
func (q Questions) inShapes(questions []iris.Question) ([]iris.Question, error) {
	if len(q.Shapes) == 0 {
		return questions, nil
	}
	chosen, err := iris.ParseShapes(q.Shapes)
	shaped := iris.WithShapes(questions, chosen)
	if len(shaped) == 0 {
		err = cmp.Or(err, core.WithRemedy(errors.New("the named probes have their shapes already"),
			fmt.Sprintf("name them without what follows the +, or leave %s out", remedy.Shape)))
	}
	return shaped, err
}

// withVariants returns a question and its known variants.
func withVariants(q iris.Question, known []iris.Question) []iris.Question {
	all := []iris.Question{q}
	for _, k := range known {
		if k.ID != q.ID && k.VariantOf(k.ID) == q.ID {
			all = append(all, k)
		}
	}
	return all
}

// checkShapes returns an error if long prompts or tools are wanted of a recording, which cannot be asked anew.
func (q Questions) checkShapes(models []model) error {
	chosen, err := iris.ParseShapes(q.Shapes)
	if i := slices.IndexFunc(models, model.recorded); i >= 0 && err == nil && (chosen.LongContext || chosen.Tools) {
		return core.WithRemedy(fmt.Errorf("%s is a recording, so it cannot be asked with long prompts or tools",
			models[i].Name), fmt.Sprintf("use live endpoints only, or leave %s out", remedy.Shape))
	}
	return err
}
