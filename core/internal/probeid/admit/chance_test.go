package admit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// An unmasked coin toss would be a witness against an honest server once in
// some thirty checks.
func TestARareCoinTossIsNotTakenForAFlake(t *testing.T) {
	tosses, unmasked := 0, 0
	for seed := range uint64(12) {
		w := newWorld(fakeTool{"coin", true, func(p *process, n int) (string, error) {
			if n%16 == 3 {
				return fmt.Sprint(n, " lands on side ", p.random.IntN(2)), nil
			}
			return fmt.Sprint("twice that is ", 2*n), nil
		}})
		w.random = rand.New(rand.NewPCG(seed, 1))
		setup := testSetup()
		setup.Bank, setup.Seed = 128, seed
		tool := w.admit(t, setup).ref.Tool("coin")
		for i := range tool.Probes {
			before, after, tossed := bytes.Cut(tool.Want(i), []byte("side "))
			if !tossed {
				continue
			}
			tosses++
			if other := fmt.Appendf(
				nil,
				"%sside %c%s",
				before,
				after[0]^1,
				after[1:],
			); !tool.Match(
				i,
				other,
				time.Time{},
			) {
				unmasked++
			}
		}
	}
	if tosses < 50 || 50*unmasked > tosses {
		t.Errorf("%d of %d coin tosses have no mask", unmasked, tosses)
	}
}
