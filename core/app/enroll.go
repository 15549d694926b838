package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// defaultRepeats is how often a live model is asked each probe.
const defaultRepeats = 100

// EnrollRequest asks to record trusted models in a library. Their answers
// replace any that the library holds for the same label and probe.
type EnrollRequest struct {
	Library string
	// Endpoints are spelled [LABEL=]ENDPOINT. The label defaults to the model's name.
	Endpoints []string
	Headers   []string
	// From names recordings, whose models are enrolled under their own names.
	From []string
	// Prompts names the prompts.json of a published data set, whose distributions.json is among From.
	Prompts string
	// Extend keeps the answers that the endpoints' labels have, and asks only
	// for those missing to Repeats.
	Extend bool
	Questions
	ModelLimits

	// answered is what a recorded suspect was asked. Live models are asked the
	// same, unless a trusted recording says otherwise.
	answered []iris.Question
}

// Enroll starts an enrolment. It calls nothing before the first step, and its
// snapshot's Planned is the number of calls to come.
func (a *App) Enroll(_ context.Context, req EnrollRequest) (*Live, error) {
	models, err := parseModels(req.Endpoints, req.Headers)
	if err != nil {
		return nil, err
	}
	setup, base, err := a.planEnrolment(req, models)
	if err != nil {
		return nil, err
	}
	return a.startEnrolment(req, models, setup, base)
}

// Quote is what a run would take if no call had to be repeated.
type Quote struct {
	Calls int `json:"calls"`
	// Most supposes that every answer reaches its cap.
	Most core.Spend `json:"most"`
}

// QuoteEnrolment says what Enroll would take. It calls and stores nothing.
func (a *App) QuoteEnrolment(req EnrollRequest) (Quote, error) {
	models, err := parseModels(req.Endpoints, req.Headers)
	if err != nil {
		return Quote{}, err
	}
	setup, base, err := a.planEnrolment(req, models)
	if err != nil {
		return Quote{}, err
	}
	calls, most := iris.NewEnroller(*setup.Enrolment, base, iris.Price(req.Price)).Quote()
	return Quote{calls, most}, nil
}

// startEnrolment stores the library that the new answers will be added to, and starts the enrolment's session.
func (a *App) startEnrolment(req EnrollRequest, models []model, setup modelSetup, base *iris.Library) (*Live, error) {
	body, err := base.Encode()
	if err != nil {
		return nil, err
	}
	if setup.Digest, err = a.store.PutBody(body); err != nil {
		return nil, err
	}
	s := core.Session{Kind: core.KindEnroll, Subject: req.Library, Endpoints: slices.Clone(req.From)}
	for _, m := range models {
		s.Endpoints = append(s.Endpoints, m.Name)
	}
	return a.startModels(s, setup)
}

// planEnrolment returns the settings for asking the live models, and as base the answers of the recorded ones.
func (a *App) planEnrolment(req EnrollRequest, models []model) (setup modelSetup, base *iris.Library, err error) {
	if err := cmp.Or(req.checkSources(models), req.Questions.check(), req.ModelLimits.check()); err != nil {
		return setup, nil, err
	}
	stored, err := a.libraryOrEmpty(req.Library)
	if err != nil {
		return setup, nil, err
	}
	e := &iris.Enrolment{Library: req.Library, Repeats: cmp.Or(req.Repeats, defaultRepeats)}
	setup, base = modelSetup{Limits: req.ModelLimits, Enrolment: e}, &iris.Library{}
	recordings, err := req.addPublished(base, e)
	if err != nil {
		return setup, nil, err
	}
	for _, file := range recordings {
		models = append(slices.Clip(models),
			model{Name: file, Endpoint: endpoint.Endpoint{Transport: endpoint.Replay, File: file}})
	}
	if err := req.checkShapes(models); err != nil {
		return setup, nil, err
	}
	for _, m := range models {
		if !m.recorded() {
			setup.Models = append(setup.Models, m)
			e.Subjects = append(e.Subjects, iris.Subject{Label: cmp.Or(m.Label, m.Endpoint.Model), Endpoint: m.Name})
		} else if err := addRecording(base, e, m, req.Questions); err != nil {
			return setup, nil, err
		}
	}
	if err := req.applyToRecorded(base, e); err != nil {
		return setup, nil, err
	}
	known := &iris.Library{Probes: slices.Clone(stored.Probes), Models: slices.Clone(stored.Models)}
	if err := known.Merge(base); err != nil {
		return setup, nil, err
	}
	if err := req.addQuestions(e, known, base); err != nil {
		return setup, nil, err
	}
	return setup, base, e.UseStored(base, stored, req.Extend)
}

// checkSources returns an error if the library has no name, or there is neither an endpoint nor a recording to enroll.
func (req EnrollRequest) checkSources(models []model) error {
	switch {
	case strings.TrimSpace(req.Library) == "":
		return core.WithRemedy(errors.New("the library has no name"),
			fmt.Sprintf("give one, as in `%s`", remedy.Enroll.With("models", "ENDPOINT")))
	case len(models)+len(req.From) == 0:
		return core.WithRemedy(errors.New("there is nothing to enroll"),
			"name endpoints after the library, or a recording with "+remedy.From.With("FILE"))
	}
	return nil
}

// addQuestions sets the questions for the endpoints being enrolled. With recordings alone, it only checks that they
// answer the named probes.
func (req EnrollRequest) addQuestions(e *iris.Enrolment, known, base *iris.Library) (err error) {
	if len(e.Subjects) == 0 {
		for _, id := range req.Probes {
			if _, found := base.Probe(id); !found {
				return core.WithRemedy(fmt.Errorf("no recording holds answers to the probe %q", id),
					fmt.Sprintf("leave %s out to enroll all that they hold", remedy.Probe))
			}
		}
		return nil
	}
	usual := base.Questions()
	if len(usual) == 0 {
		usual = slices.Clip(req.answered)
	}
	if len(usual) == 0 || len(req.Probes) > 0 {
		usual = append(usual, known.Questions()...)
	}
	if e.Questions, err = req.resolve(usual); err != nil {
		return err
	}
	for _, q := range e.Questions {
		if err := known.AddProbe(q.Probe); err != nil {
			return err
		}
	}
	return nil
}

// addRecording merges the answers in a recorded file into base. It fails if base already has that label's answers to
// one of the probes.
func addRecording(base *iris.Library, e *iris.Enrolment, m model, q Questions) error {
	records, err := llm.Replayed(m.Endpoint.File, m.Endpoint.Model)
	if err != nil {
		return err
	}
	recorded, empty, err := iris.Recorded(m.Name, records,
		iris.Selection{Probes: q.Probes, Repeats: q.Repeats, Label: m.Label})
	if err != nil {
		return err
	}
	if empty > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Empty answers in %s were left out: %d.", m.Name, empty))
	}
	if label, probe, found := base.Overlap(recorded); found {
		return core.WithRemedy(fmt.Errorf("two recordings hold answers of %s to %s", label, probe),
			"join them into one file, or label one with LABEL=replay:FILE#MODEL")
	}
	return base.Merge(recorded)
}

func (a *App) loadLibrary(name string) (*iris.Library, error) {
	_, body, err := a.loadArtifact(core.ArtifactLibrary, name)
	if err != nil {
		return nil, err
	}
	return iris.DecodeLibrary(body)
}

func (a *App) libraryOrEmpty(name string) (*iris.Library, error) {
	l, err := a.loadLibrary(name)
	if errors.Is(err, core.ErrNotFound) {
		return &iris.Library{}, nil
	}
	return l, err
}

// LibraryModels lists the labels in a library.
func (a *App) LibraryModels(name string) ([]string, error) {
	l, err := a.loadLibrary(name)
	if err != nil {
		return nil, err
	}
	return l.Labels(), nil
}

// enrolmentScript returns a function that makes the script of an enrolment, before its first step.
func (a *App) enrolmentScript(setup modelSetup) (func() *iris.Enroller, error) {
	body, err := a.store.Body(setup.Digest)
	if err != nil {
		return nil, err
	}
	base, err := iris.DecodeLibrary(body)
	if err != nil {
		return nil, err
	}
	return func() *iris.Enroller {
		return iris.NewEnroller(*setup.Enrolment, base, iris.Price(setup.Limits.Price))
	}, nil
}

// storeLibrary merges recorded into the latest version of the library, which may be newer than the session.
func (a *App) storeLibrary(s core.Session, recorded *iris.Library) error {
	l, err := a.libraryOrEmpty(s.Subject)
	if err != nil {
		return err
	}
	if err := l.Merge(recorded); err != nil {
		return err
	}
	body, err := l.Encode()
	if err != nil {
		return err
	}
	_, err = a.store.PutArtifact(core.Artifact{
		Kind: core.ArtifactLibrary, Name: s.Subject, Created: time.Now().UTC(), Session: s.ID,
		Endpoint: strings.Join(s.Endpoints, ", "), Summary: l.Summary(),
	}, body)
	return err
}
