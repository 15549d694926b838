package gate

import (
	"math"

	"touchstone/core/internal/stats"
)

// The anytime rule runs two sequential tests on a candidate's mismatches. Each
// is a gambler with several stakes, whose total wealth cannot be expected to
// grow while the hypothesis that it bets against is true. By Ville's
// inequality it then reaches 1/level with a chance of at most level, whenever
// and however the operator stops.
var (
	// acceptBets are guesses at the mismatch rate, as shares of the tolerance.
	acceptBets = [...]float64{0, 0.15, 0.35, 0.55, 0.75}
	// refuseBets are guesses at it, as shares of the way from the ceiling to 1.
	refuseBets = [...]float64{1, 0.5, 0.25, 0.1, 0.04}
)

const (
	// maxRepeats is the most confirmations worth making. A tool too noisy for
	// that is left to the rate test.
	maxRepeats = 12
	// patience is how many times its usual probes a tool may take to decide.
	patience = 16
	// costlyLaps is how often a costly tool's bank may be sent.
	costlyLaps = 3
	// rounding keeps a wealth that is exactly on its threshold from missing it.
	rounding = 1e-9
)

func (p *Plan) planAnytime() {
	p.Tolerance = p.Resolution
	if !p.Steady {
		p.Tolerance = min(p.Ceiling+p.Resolution, 1)
	}
	p.prior = p.acceptPrior()
	p.Limit = max(2*p.Bank, patience*stats.DrawsToRuleOut(p.Resolution, p.Delta))
	if p.onceThrough() {
		p.Limit = costlyLaps * p.Bank
	}
	p.Probes = p.NewTest().Needs()

	// A witness gets half of alpha: limit · ceilingʳ ≤ α / (2 · tools).
	repeats := math.Log(p.Alpha/(2*float64(p.Tools*p.Limit))) / math.Log(p.Ceiling)
	if p.Ceiling < 1 && repeats <= maxRepeats {
		p.Repeats = max(2, int(math.Ceil(repeats)))
	}
}

// onceThrough reports whether one clean pass of the bank is enough, although
// it is shorter than the tolerance asks for.
func (p *Plan) onceThrough() bool {
	return p.Costly && p.Bank < stats.DrawsToRuleOut(p.Tolerance, p.Delta)
}

// acceptPrior spreads the accepting gambler's wealth. For a steady tool, just
// enough is staked on "no mismatch ever" to win after the shortest possible run.
func (p *Plan) acceptPrior() []float64 {
	others := float64(len(acceptBets) - 1)
	first := 1 / (others + 1)
	if p.Steady {
		n := float64(stats.DrawsToRuleOut(p.Tolerance, p.Delta))
		growth := func(bet float64) float64 { return math.Pow((1-bet*p.Tolerance)/(1-p.Tolerance), n) }
		rest := 0.0
		for _, bet := range acceptBets[1:] {
			rest += growth(bet) / others
		}
		first = min(1, max(first, (1/p.Delta-rest)/(growth(0)-rest)))
	}
	prior := []float64{first}
	for range acceptBets[1:] {
		prior = append(prior, (1-first)/others)
	}
	return prior
}

// gamblers is the anytime rule's state for one candidate.
type gamblers struct {
	accept [len(acceptBets)]float64
	refuse [len(refuseBets)]float64
	// lapProbes and lapMismatches count within the present pass of the bank.
	lapProbes, lapMismatches int
	// accepted and refused stay set once a gambler has won.
	accepted, refused bool
}

func (p *Plan) newGamblers() gamblers {
	var g gamblers
	copy(g.accept[:], p.prior)
	for i := range g.refuse {
		g.refuse[i] = 1 / float64(len(refuseBets))
	}
	return g
}

func (g *gamblers) observe(p *Plan, mismatch bool) {
	// The bank is dealt without replacement, so mismatches already seen are no
	// longer to come. The lower of the two rates keeps the bet fair both for a
	// suspect that is wrong on fixed probes and for one that is wrong at random.
	left := (p.Tolerance*float64(p.Bank) - float64(g.lapMismatches)) / float64(p.Bank-g.lapProbes)
	if rate := min(p.Tolerance, left); !g.accepted && rate > 0 && p.Tolerance < 1 {
		wealth := 0.0
		for i, bet := range acceptBets {
			g.accept[i] *= likelihoodRatio(bet*rate, rate, mismatch)
			wealth += g.accept[i]
		}
		g.accepted = wealth*p.Delta >= 1-rounding
	}
	if !g.refused && p.Ceiling < 1 {
		wealth := 0.0
		for i, bet := range refuseBets {
			g.refuse[i] *= likelihoodRatio(p.Ceiling+bet*(1-p.Ceiling), p.Ceiling, mismatch)
			wealth += g.refuse[i]
		}
		g.refused = wealth*p.Alpha >= 2*float64(p.Tools)
	}

	if mismatch {
		g.lapMismatches++
	}
	if g.lapProbes++; g.lapProbes == p.Bank {
		g.accepted = g.accepted || p.onceThrough() && g.lapMismatches == 0
		g.lapProbes, g.lapMismatches = 0, 0
	}
}

func likelihoodRatio(guess, null float64, mismatch bool) float64 {
	if mismatch {
		return guess / null
	}
	return (1 - guess) / (1 - null)
}

// cleanProbesToAccept counts the matches that would let the accepting gambler
// win, up to most.
func (g gamblers) cleanProbesToAccept(p *Plan, most int) int {
	n := 0
	for g.refused = true; !g.accepted && n < most; n++ {
		g.observe(p, false)
	}
	return n
}
