package stats

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestBinomialTailsAreSumsOfTerms(t *testing.T) {
	for _, n := range []int{1, 7, 64, 1000} {
		for _, p := range []float64{0.001, 0.03, 0.5, 0.97} {
			sum := 0.0
			for k := n; k >= 0; k-- {
				if got := BinomialAtMost(k, n, p); !near(got, 1-sum, 1e-9) {
					t.Fatalf("at most %d of %d at %v: %v, want %v", k, n, p, got, 1-sum)
				}
				sum += distuv.Binomial{N: float64(n), P: p}.Prob(float64(k))
				if got := BinomialAtLeast(k, n, p); !near(got, sum, 1e-9*sum+1e-200) {
					t.Fatalf("at least %d of %d at %v: %v, want %v", k, n, p, got, sum)
				}
			}
		}
	}
}

func TestBinomialValues(t *testing.T) {
	low, high := WilsonInterval(0.3, 100, 1.96)
	for name, c := range map[string]struct{ got, want float64 }{
		"more successes than trials":   {BinomialAtLeast(4, 3, 0.5), 0},
		"a success at rate 0":          {BinomialAtLeast(1, 3, 0), 0},
		"all successes at rate 1":      {BinomialAtLeast(3, 3, 1), 1},
		"critical count of 10 tosses":  {float64(BinomialCriticalCount(10, 0.5, 0.05)), 8},
		"critical count at rate 0":     {float64(BinomialCriticalCount(10, 0, 0.05)), 0},
		"the tail at the upper bound":  {BinomialAtMost(3, 40, BinomialUpperBound(3, 40, 0.05)), 0.05},
		"upper bound with no failure":  {BinomialUpperBound(5, 5, 0.05), 1},
		"upper bound with no success":  {BinomialUpperBound(0, 20, 0.05), UnseenShare(20, 0.05)},
		"draws to rule out a tenth":    {float64(DrawsToRuleOut(0.1, 0.05)), 29},
		"Wilson's low end, 30 of 100":  {low, 0.2189},
		"Wilson's high end, 30 of 100": {high, 0.3958},
	} {
		if math.IsNaN(c.got) || !near(c.got, c.want, 1e-4) {
			t.Errorf("%s: %v, want %v", name, c.got, c.want)
		}
	}
}
