package stats

import "math"

// bet is one guess at how p-values depart from uniform: a share of them are small, with a density that
// falls off exponentially at rate, and the rest are uniform. scale normalises that density.
type bet struct{ share, rate, scale float64 }

func newBet(share, rate float64) bet {
	return bet{share, rate, share * rate / -math.Expm1(-rate)}
}

// Martingale is a sequential test that several streams of p-values are uniform. Its capital starts at
// one, spread evenly over the streams and a fixed set of bets, and grows when p-values are small. If
// each stream is independent and uniform, the chance that the capital ever reaches 1/α is at most α
// (Ville's inequality), however the streams depend on each other.
type Martingale struct {
	bets []bet
	// capital is by stream and then by bet, and sums to one; log10 is its scale.
	capital []float64
	log10   float64
}

// NewMartingale returns a martingale with a capital of one.
func NewMartingale(streams int) *Martingale {
	m := &Martingale{bets: []bet{
		newBet(0.95, 3), newBet(0.95, 8), newBet(0.85, 20), newBet(0.3, 5), newBet(0.3, 20), newBet(0.1, 30),
	}}
	m.capital = make([]float64, streams*len(m.bets))
	for i := range m.capital {
		m.capital[i] = 1 / float64(len(m.capital))
	}
	return m
}

// Bet updates the capital with the next p-value of every stream.
func (m *Martingale) Bet(pValues []float64) {
	total := 0.0
	for stream, p := range pValues {
		for i, b := range m.bets {
			stake := &m.capital[stream*len(m.bets)+i]
			*stake *= 1 - b.share + b.scale*math.Exp(-b.rate*p)
			total += *stake
		}
	}
	for i := range m.capital {
		m.capital[i] /= total
	}
	m.log10 += math.Log10(total)
}

// Log10 is the base-10 logarithm of the capital.
func (m *Martingale) Log10() float64 { return m.log10 }
