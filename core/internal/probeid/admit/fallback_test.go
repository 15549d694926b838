package admit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"touchstone/core"
)

func TestAFrequentEmptyListIsCountedAndNotMasked(t *testing.T) {
	for seed, rate := range []float64{0.1, 0.1, 0.2, 0.34, 0.6} {
		w := newWorld(fakeTool{"find", true, func(p *process, n int) (string, error) {
			if p.random.Float64() < rate {
				return "[]", nil
			}
			return fmt.Sprintf(`["item %d"]`, n), nil
		}})
		w.random = rand.New(rand.NewPCG(uint64(seed), 1))
		setup := testSetup()
		setup.Bank = 64
		tool := w.admit(t, setup).ref.Tool("find")
		if len(tool.Fallbacks) != 1 || math.Abs(tool.Fallbacks[0].Share()-rate) > 0.06 || len(tool.Masks()) > 0 ||
			len(tool.Probes) < 60 || tool.Isolation != core.IsolateNone {
			t.Errorf("at %g: fallbacks %+v, masks %v, %d probes, isolation %s, skipped %q", rate, tool.Fallbacks,
				tool.Masks(), len(tool.Probes), tool.Isolation, tool.Skipped)
		}
	}
}
