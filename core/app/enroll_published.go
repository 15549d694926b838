package app

import (
	"errors"
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/iris/published"
	"touchstone/core/remedy"
)

// addPublished merges the published data set that the request names, if any, into base. It returns the files of
// From that remain, which are recordings.
func (req EnrollRequest) addPublished(base *iris.Library, e *iris.Enrolment) (recordings []string, err error) {
	var sets []string
	for _, file := range req.From {
		if req.Prompts != "" && len(req.From) == 1 || published.IsDistributions(file) {
			sets = append(sets, file)
		} else {
			recordings = append(recordings, file)
		}
	}
	switch {
	case len(sets) == 0 && req.Prompts == "":
		return recordings, nil
	case req.Prompts == "":
		return nil, core.WithRemedy(fmt.Errorf("%s holds published answers, but not what was asked", sets[0]),
			"add the data set's prompts with "+remedy.Prompts.With("prompts.json"))
	case len(sets) != 1:
		return nil, core.WithRemedy(errors.New("the prompts belong to one file of distributions"),
			"name exactly one, with "+remedy.From.With("distributions.json"))
	}
	set, err := published.Read(sets[0], req.Prompts)
	if err != nil {
		if core.Remedy(err) == "" {
			err = core.WithRemedy(err, fmt.Sprintf("give the two files as they are published: %s %s",
				remedy.From.With("distributions.json"), remedy.Prompts.With("prompts.json")))
		}
		return nil, err
	}
	l, notes, err := iris.Published(sets[0], set, iris.Selection{Probes: req.Probes, Repeats: req.Repeats})
	if err != nil {
		return nil, err
	}
	e.Notes = append(e.Notes, notes...)
	return recordings, base.Merge(l)
}
