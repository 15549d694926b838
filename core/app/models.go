package app

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// Defaults and limits of calls to language models.
const (
	defaultModelTimeout = time.Minute
	defaultConcurrency  = 4
	maxConcurrency      = 256
)

// ErrSpent is wrapped by the error of an enrolment that its budget or its cost
// cap has stopped. An audit abstains instead.
var ErrSpent = iris.ErrAllowance

// Price is what a million tokens cost, in any currency.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
}

// ModelLimits bound the calls that a run makes to language models. Retries
// and reasoning count. A zero field means the default.
type ModelLimits struct {
	Limits
	// Concurrency is the most calls in flight.
	Concurrency int `json:"concurrency,omitempty"`
	// MaxCost caps what is spent at Price.
	MaxCost float64 `json:"max_cost,omitempty"`
	Price   Price   `json:"price"`
}

// allowance returns the limits on calls and cost in the form that the engine takes.
func (l ModelLimits) allowance() iris.Allowance {
	return iris.Allowance{Calls: l.Budget, MaxCost: l.MaxCost, Price: iris.Price(l.Price)}
}

// check returns an error if a limit is out of range.
func (l ModelLimits) check() error {
	if l.Concurrency < 0 || l.Concurrency > maxConcurrency {
		return core.WithRemedy(fmt.Errorf("the concurrency %d is not from 1 to %d", l.Concurrency, maxConcurrency),
			"give a number such as "+remedy.Concurrency.With("4"))
	}
	return cmp.Or(l.Limits.check(), l.allowance().Check())
}

// model is an LLM endpoint as a session stores it.
type model struct {
	Label    string            `json:"label"`
	Name     string            `json:"name"`
	Endpoint endpoint.Endpoint `json:"endpoint"`
	// Skip counts, by probe, a recording's answers that an enrolment has used.
	Skip map[string]int `json:"skip,omitempty"`
}

// recorded reports whether the model's answers are replayed from a file.
func (m model) recorded() bool { return m.Endpoint.Transport == endpoint.Replay }

func (m model) sameRecording(other model) bool {
	return m.recorded() && m.Endpoint.File == other.Endpoint.File && m.Endpoint.Model == other.Endpoint.Model
}

// halfOfAnswers returns half of a recording's answers to its most-answered probe, capped at most and no less than
// iris.MinEnrolled. It lets one recording serve both sides of a test.
func (m model) halfOfAnswers(most int) (int, error) {
	records, err := llm.Replayed(m.Endpoint.File, m.Endpoint.Model)
	counts, fullest := map[string]int{}, 0
	for _, r := range records {
		counts[r.Probe]++
		fullest = max(fullest, counts[r.Probe])
	}
	return max(min(fullest/2, most), iris.MinEnrolled), err
}

// parseModels reads spellings of the form [LABEL=]ENDPOINT. It reports a key
// that is not set before anything is spent. Label is empty where none is given.
func parseModels(spellings, headers []string) ([]model, error) {
	models, endpoints := make([]model, len(spellings)), make([]endpoint.Endpoint, len(spellings))
	for i, spelling := range spellings {
		e, err := endpoint.Parse(spelling)
		if label, rest, found := strings.Cut(spelling, "="); found {
			if labelled, labelledErr := endpoint.Parse(rest); labelledErr == nil && labelled.IsLLM() {
				models[i].Label, e, err = strings.TrimSpace(label), labelled, nil
			}
		}
		if errors.Is(err, endpoint.ErrName) {
			err = core.WithRemedy(err, "write VENDOR:MODEL[@URL], such as openai:gpt-4o-mini, or replay:FILE")
		}
		if err = cmp.Or(err, llm.Check(e)); err != nil {
			return nil, err
		}
		endpoints[i] = e
	}
	endpoints, err := endpoint.WithHeaders(endpoints, headers)
	if err != nil {
		return nil, err
	}
	for i, e := range endpoints {
		resolved, err := e.Resolve()
		if err != nil {
			return nil, err
		}
		models[i].Name = e.String()
		if e.Transport == endpoint.Replay {
			if e.File, err = filepath.Abs(resolved.File); err != nil {
				return nil, fmt.Errorf("locate %s: %w", resolved.File, err)
			}
		}
		models[i].Endpoint = e.Stored()
	}
	return models, nil
}

// checkRecordings reports a malformed recording before a session is made of it.
func checkRecordings(models []model) error {
	for _, m := range models {
		if m.recorded() {
			if _, err := llm.Replayed(m.Endpoint.File, m.Endpoint.Model); err != nil {
				return err
			}
		}
	}
	return nil
}

// modelSetup is what the session of an enrolment, an audit or a comparison stores.
type modelSetup struct {
	Models []model     `json:"models"`
	Limits ModelLimits `json:"limits"`
	// Digest names the body that it starts from: a plan, or an enrolment's
	// recorded and earlier answers.
	Digest string `json:"digest,omitempty"`
	// SeedChosen says that a restart should draw as this run did.
	SeedChosen bool `json:"seed_chosen,omitempty"`
	// Simulated sends the calls to a simulated gateway of the session's own.
	Simulated bool `json:"simulated,omitempty"`
	// Level replaces the plan's false-alarm rate in one round of a watch.
	Level float64 `json:"level,omitempty"`

	// The one that belongs to the session's kind is set.
	Enrolment  *iris.Enrolment    `json:"enrolment,omitempty"`
	Audit      *iris.AuditOptions `json:"audit,omitempty"`
	Comparison *iris.Comparison   `json:"comparison,omitempty"`
	Checkup    *iris.Checkup      `json:"checkup,omitempty"`
	// Identification starts from the library that Digest names.
	Identification *iris.Identification `json:"identification,omitempty"`
	// Then is the audit that follows an enrolment.
	Then *followingAudit `json:"then,omitempty"`
	// Enrolled is set for such an audit.
	Enrolled *enrolmentUse `json:"enrolled,omitempty"`
}

// access says how a run reaches the models, and within which limits.
func (s modelSetup) access() iris.Access {
	access := iris.Access{
		Concurrency: cmp.Or(s.Limits.Concurrency, defaultConcurrency), Limiter: s.Limits.limiter(),
		Allowance: s.Limits.allowance(),
		Recorded:  !slices.ContainsFunc(s.Models, func(m model) bool { return !m.recorded() }),
	}
	for _, m := range s.Models {
		if access.Names = append(access.Names, m.Name); m.recorded() {
			access.Concurrency = 1 // a recording is served in file order
		}
	}
	access.Open = func(i int, served map[string]int) (llm.Client, error) {
		used := map[string]int{}
		for _, counts := range []map[string]int{served, s.Models[i].Skip} {
			for probe, n := range counts {
				used[probe] += n
			}
		}
		return llm.Open(s.Models[i].Endpoint, cmp.Or(s.Limits.Timeout, defaultModelTimeout), used)
	}
	return access
}

// startModels stores and opens a session that calls language models.
func (a *App) startModels(s core.Session, setup modelSetup) (*Live, error) {
	if s.Endpoints == nil {
		s.Endpoints = setup.access().Names
	}
	if setup.Digest != "" {
		s.Uses = []string{setup.Digest}
	}
	return a.start(s, setup)
}

// reseeded returns s with a new secret seed, unless the user chose the seed.
func (s modelSetup) reseeded() modelSetup {
	s.Enrolled = nil // a second audit does not pay for the enrolment again
	switch {
	case s.SeedChosen:
	case s.Audit != nil:
		options := *s.Audit
		options.Seed, s.Audit = drawSeed(nil), &options
	case s.Checkup != nil:
		checkup := *s.Checkup
		checkup.Seed, s.Checkup = drawSeed(nil), &checkup
	case s.Comparison != nil:
		comparison := *s.Comparison
		comparison.Seed, s.Comparison = drawSeed(nil), &comparison
	}
	return s
}
