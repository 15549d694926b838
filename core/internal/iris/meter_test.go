package iris

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

func TestTheCostCapHoldsAgainstWhatIsBilled(t *testing.T) {
	// A token costs 1, so each call costs 2,022, and ten fit under the cap.
	for name, billed := range map[string]llm.Usage{
		"padded prompts": {Input: 2020, Output: 2}, "output past the cap": {Input: 22, Output: 2000},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := &numbered{answer: func(int) (llm.Reply, error) {
				time.Sleep(time.Second)
				return llm.Reply{Text: "7", Usage: billed}, nil
			}}
			access := reach(client)
			access.Recorded, access.Concurrency = false, 16
			access.Allowance = Allowance{MaxCost: 21_000, Price: Price{Input: 1e6, Output: 1e6}}
			log, err := finish(Resume(enrolment(50), access, nil))
			if !errors.Is(err, ErrAllowance) || client.calls.Load() != 10 {
				t.Errorf("%s: %d calls: %v", name, client.calls.Load(), err)
			}
			// A run that was killed before it logged the stop knows the bill from its log.
			killed := append([]core.Observation(nil), log[:len(log)-1]...)
			_, err = finish(Resume(enrolment(50), access, killed))
			if !errors.Is(err, ErrAllowance) || client.calls.Load() != 10 {
				t.Errorf("%s, resumed: %d calls: %v", name, client.calls.Load(), err)
			}
		})
	}
}

func TestALargerCallIsBudgetedAsMultiplied(t *testing.T) {
	var b billing
	b.add(30, 300)
	if small, large := b.worst(20), b.worst(3000); small != 300 || large != 30_000 {
		t.Errorf("budgeted %g and %g tokens", small, large)
	}
}
