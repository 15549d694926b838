package published

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"touchstone/core/internal/feature"
	"touchstone/core/internal/jsonlist"
	"touchstone/core/internal/llm"
)

// Set is a data set, with its shares turned back into answers.
type Set struct {
	// Date is the day that it was generated, as 2006-01-02 in UTC. It is empty if the file does not say.
	Date   string
	Probes []feature.Probe
	Cells  []Cell
	// Unprompted lists the tasks whose answers were left out, since the prompts do not have them.
	Unprompted []string
}

// Cell holds one model's answers to one probe.
type Cell struct {
	Model, Probe string
	Temperature  float64
	// Answers are in a fixed, shuffled order, so that any part of them is a fair sample.
	Answers []string
}

type distributionsFile struct {
	Generated     string         `json:"generated_utc"`
	Distributions []distribution `json:"distributions"`
}

type distribution struct {
	Model       string             `json:"model"`
	Task        string             `json:"task_id"`
	Language    string             `json:"lang"`
	Temperature *float64           `json:"temperature"`
	Valid       *jsonlist.Int      `json:"n_valid"`
	Shares      map[string]float64 `json:"dist"`
}

// Read reads the two files of a data set, each plain or gzipped. It leaves out what was sampled at temperature 0.
func Read(distributionsPath, promptsPath string) (*Set, error) {
	probes, err := readPrompts(promptsPath)
	if err != nil {
		return nil, err
	}
	var file distributionsFile
	if err := readObject(distributionsPath, &file); err != nil {
		return nil, err
	}
	if len(file.Distributions) == 0 {
		return nil, fmt.Errorf(`%s lists no "distributions", so it is not the data set's distributions.json`,
			distributionsPath)
	}
	set := &Set{Probes: probes}
	if set.Date, err = dayOf(file.Generated); err == nil {
		err = set.addCells(file.Distributions)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", distributionsPath, err)
	}
	if len(set.Cells) == 0 {
		return nil, fmt.Errorf("%s holds no answers, at a temperature above 0, to any task of %s",
			distributionsPath, promptsPath)
	}
	return set, nil
}

// dayOf returns the day of an ISO 8601 time, or "" if the text is blank.
func dayOf(text string) (string, error) {
	if text = strings.TrimSpace(text); text == "" {
		return "", nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, err = time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	}
	if err != nil {
		return "", fmt.Errorf(`"generated_utc" is %.40q, not a time such as 2026-01-31T12:00:00Z`, text)
	}
	return at.UTC().Format(time.DateOnly), nil
}

// addCells adds the distributions whose prompts are known, and lists the other tasks in Unprompted.
func (s *Set) addCells(distributions []distribution) error {
	prompted, unprompted, places, answers := map[string]bool{}, map[string]bool{}, map[[2]string]int{}, 0
	for _, p := range s.Probes {
		prompted[p.ID] = true
	}
	for i, d := range distributions {
		cell, err := d.cell(uint64(i))
		key := [2]string{cell.Model, cell.Probe}
		switch answers += len(cell.Answers); {
		case err != nil:
			return fmt.Errorf("distribution %d (%.80s, %.80s): %w", i+1, cell.Model, cell.Probe, err)
		case answers > llm.MaxRecords:
			return fmt.Errorf("it holds more than %d answers", llm.MaxRecords)
		case cell.Temperature == 0 || len(cell.Answers) == 0:
		case !prompted[cell.Probe]:
			unprompted[d.Task] = true
		case places[key] > 0:
			return fmt.Errorf("distributions %d and %d are both of %.80s on %s", places[key], i+1, cell.Model,
				cell.Probe)
		default:
			places[key], s.Cells = i+1, append(s.Cells, cell)
		}
	}
	s.Unprompted = slices.Sorted(maps.Keys(unprompted))
	return nil
}

// cell checks a distribution, and lists the answers that it stands for.
func (d distribution) cell(seed uint64) (Cell, error) {
	c := Cell{Model: strings.TrimSpace(d.Model), Probe: probeID(d.Task, d.Language)}
	switch {
	case c.Model == "" || d.Task == "" || d.Language == "":
		return c, errors.New(`"model", "task_id" or "lang" is missing`)
	case d.Temperature == nil || !llm.ValidTemperature(*d.Temperature):
		return c, fmt.Errorf(`"temperature" is missing, or not from 0 to %d`, llm.MaxTemperature)
	case d.Valid == nil || *d.Valid < 0 || *d.Valid > llm.MaxRecords:
		return c, fmt.Errorf(`"n_valid" is missing, or not from 0 to %d`, llm.MaxRecords)
	}
	c.Temperature = *d.Temperature
	sum := 0.0
	for _, answer := range slices.Sorted(maps.Keys(d.Shares)) {
		share := d.Shares[answer]
		if sum += share; share < 0 || share > 1 {
			return c, fmt.Errorf(`the share of %.40q in "dist" is %g, not from 0 to 1`, answer, share)
		}
		if sum > 1+roundingAllowed {
			return c, errors.New(`the shares in "dist" sum to more than 1`)
		}
		c.Answers = append(c.Answers, slices.Repeat([]string{answer}, int(math.Round(share*float64(*d.Valid))))...)
	}
	if *d.Valid > 0 && sum < 1-roundingAllowed {
		return c, fmt.Errorf(`the shares in "dist" sum to %.3g, not to 1`, sum)
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(c.Answers), func(i, j int) {
		c.Answers[i], c.Answers[j] = c.Answers[j], c.Answers[i]
	})
	return c, nil
}

// roundingAllowed is how far from one a distribution's rounded shares may sum.
const roundingAllowed = 0.02
