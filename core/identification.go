package core

import "time"

// Identification is the state of a run that asks which enrolled model, if any, an LLM endpoint serves.
type Identification struct {
	Library, Endpoint string
	// Models counts the enrolled models, and Sources says where their answers came from.
	Models  int
	Sources []Source
	// Queries is the most that are asked. Clues has one entry for each answer so far.
	Queries int
	Clues   []Clue
	// Next is the probe to be asked next, and empty once the run is done.
	Next string
	// Likeliest ranks the first few models by their chance of being the source. None is the chance that no enrolled
	// model is.
	Likeliest []ModelOdds
	None      float64
	// Model is the one that the finished run names, or empty.
	Model string
	// Twins lists that model and those that the library cannot tell from it, if there are any.
	Twins []string
	Spend Spend
	// Last is the latest answer, or nil before the first.
	Last *Answer
	// Served lists the names of model and provider that the replies carried.
	Served []string
}

// Source is where some enrolled answers came from.
type Source struct {
	// Name is an endpoint or a file.
	Name string `json:"source"`
	// Date is the day of the oldest answer, as 2006-01-02 in UTC, if it is known.
	Date string `json:"date,omitempty"`
}

// Age returns how many whole days old the answers were at some time, if that is known.
func (s Source) Age(at time.Time) (days int, known bool) {
	date, err := time.Parse(time.DateOnly, s.Date)
	if err != nil || at.Before(date) {
		return 0, false
	}
	return int(at.Sub(date) / (24 * time.Hour)), true
}

// Clue is one answer of an identification, with what was likely after it.
type Clue struct {
	Probe string
	// Bits is the information for which the probe was chosen.
	Bits float64
	// Value is what is counted of the answer.
	Value string
	// Likeliest and None are as in Identification.
	Likeliest []ModelOdds
	None      float64
}
