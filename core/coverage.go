package core

import "fmt"

// Coverage says how many of a server's tools were exercised. It is zero for a run that is not about tools.
type Coverage struct {
	Tools     int `json:"tools"`
	Exercised int `json:"exercised"`
}

// String reads "3 of 4 tools exercised", and is empty for the zero value.
func (c Coverage) String() string {
	switch c.Tools {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%d of 1 tool exercised", c.Exercised)
	}
	return fmt.Sprintf("%d of %d tools exercised", c.Exercised, c.Tools)
}

// count adds one tool to the totals.
func (c *Coverage) count(exercised bool) {
	if c.Tools++; exercised {
		c.Exercised++
	}
}

// Coverage counts the reference's tools, and not those that only the candidate has.
func (c Candidate) Coverage() Coverage {
	coverage := Coverage{Tools: c.Omitted}
	for _, t := range c.Tools {
		if t.Card != New && t.Tool != WholeServer {
			coverage.count(t.Exercised)
		}
	}
	return coverage
}

// Coverage is that of an admission or a review, or of a verification's selected candidate.
// With none selected, it is that of the candidate with the most exercised tools.
func (s Snapshot) Coverage() Coverage {
	var best Coverage
	if s.Admission != nil {
		for _, t := range s.Admission.Tools {
			best.count(t.Exercised)
		}
	}
	if s.Review != nil {
		for _, t := range s.Review.Tools {
			best.count(t.Exercised)
		}
	}
	if s.Verification == nil {
		return best
	}
	for _, c := range s.Verification.Candidates {
		coverage := c.Coverage()
		if s.Verdict == Verified && c.Verdict == Verified {
			return coverage
		}
		if coverage.Exercised >= best.Exercised {
			best = coverage
		}
	}
	return best
}
