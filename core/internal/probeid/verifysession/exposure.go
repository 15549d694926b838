package verifysession

import (
	"encoding/json"
	"fmt"
	"math/bits"

	"touchstone/core"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verify"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// staleExposure is the share of a bank past which an endpoint could have
// memorised enough of it to matter.
const staleExposure = 0.5

// exposure has, for each tool, one bit for each probe that an endpoint was
// sent in earlier verifications.
type exposure map[string][]byte

func exposureKey(setup Setup, candidate int) string {
	return "exposure/" + setup.Digest + "/" + core.Digest([]byte(setup.Endpoints[candidate].Spelling()))
}

// decodeExposure decodes the stored record of which probes an endpoint has been sent.
func decodeExposure(record []byte) (exposure, error) {
	seen := exposure{}
	if record == nil {
		return seen, nil
	}
	if err := json.Unmarshal(record, &seen); err != nil {
		return nil, fmt.Errorf("read which probes were seen before: %w", err)
	}
	return seen, nil
}

// ExposureNotes returns notes on how much of the bank each candidate was sent in earlier checks, and so could have
// memorised.
func ExposureNotes(memos core.MemoStore, ref *reference.Reference, setup Setup) ([]string, error) {
	bank := 0
	for _, t := range ref.Tools {
		bank += len(t.Probes)
	}
	if bank == 0 {
		return nil, nil
	}
	var notes []string
	if setup.Foreign {
		notes = append(notes,
			"This reference came from a file. Whoever has read that file can answer its probes by heart.")
	}
	for i, name := range setup.Candidates {
		record, err := memos.Memo(exposureKey(setup, i))
		if err != nil {
			return nil, err
		}
		seen, err := decodeExposure(record)
		if err != nil {
			return nil, err
		}
		if share := float64(seen.count()) / float64(bank); share > 0 {
			notes = append(notes, exposureNote(setup.Reference, name, share, setup.Confines(setup.Endpoints[i])))
		}
	}
	return notes, nil
}

// exposureNote says what share of the bank a candidate has seen before, and warns if it could have memorised it.
func exposureNote(name, candidate string, share float64, confined bool) string {
	note := fmt.Sprintf("%s was sent %s of this bank in earlier checks", candidate, prose.Percent(share))
	switch {
	case confined:
		return note + "; the sandbox leaves it nowhere to keep them."
	case share > staleExposure:
		return fmt.Sprintf("%s, and could have memorised it. While you still trust it, refresh the bank with `%s`.",
			note, remedy.Approve.With(name))
	}
	return note + "."
}

// recordExposure adds the probes of a finished log to what each candidate has seen.
func recordExposure(memos core.MemoStore, setup Setup, log []core.Observation) error {
	for i := range setup.Candidates {
		sent := verify.Sent(log, i)
		if len(sent) == 0 {
			continue
		}
		err := memos.UpdateMemo(exposureKey(setup, i), func(record []byte) ([]byte, error) {
			seen, err := decodeExposure(record)
			if err != nil {
				return nil, err
			}
			seen.add(sent)
			return json.Marshal(seen)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// add marks probes as sent. They are given as indexes, by tool name.
func (e exposure) add(sent map[string][]int) {
	for tool, probes := range sent {
		set := e[tool]
		for _, probe := range probes {
			for probe/8 >= len(set) {
				set = append(set, 0)
			}
			set[probe/8] |= 1 << (probe % 8)
		}
		e[tool] = set
	}
}

// count returns how many distinct probes have been sent.
func (e exposure) count() int {
	n := 0
	for _, set := range e {
		for _, b := range set {
			n += bits.OnesCount8(b)
		}
	}
	return n
}
