package gate

import (
	"math"

	"touchstone/core/internal/stats"
)

// The anytime rule runs two sequential tests on a candidate's mismatches: one to accept it and one to
// refuse it. Each test keeps a wealth, which is a weighted sum of likelihood ratios, one for each
// guess ("bet") at the true mismatch rate. While the hypothesis that a test bets against is true, its
// wealth reaches 1/level with a chance of at most level, whenever the run is stopped (Ville's
// inequality).
var (
	// acceptBets are guesses at the mismatch rate, as shares of the tolerance.
	acceptBets = [...]float64{0, 0.15, 0.35, 0.55, 0.75}
	// refuseBets are guesses at the mismatch rate, as shares of the way from the ceiling to 1.
	refuseBets = [...]float64{1, 0.5, 0.25, 0.1, 0.04}
)

const (
	// maxRepeats is the most times that a probe is played to confirm a witness. A tool so noisy that
	// it would need more is judged by its mismatch rate alone.
	maxRepeats = 12
	// limitFactor times the probes that a faithful tool needs is the most that a tool is sent.
	limitFactor = 16
	// costlyPasses is how often a costly tool's bank may be sent.
	costlyPasses = 3
	// rounding keeps a wealth that is exactly on its threshold from missing it.
	rounding = 1e-9
)

// planAnytime sets the tolerance, the numbers of probes and the witness's repeats for the anytime
// rule.
func (p *Plan) planAnytime() {
	p.Tolerance = p.Resolution
	if !p.Steady {
		p.Tolerance = min(p.Ceiling+p.Resolution, 1)
	}
	p.acceptStakes = p.initialAcceptStakes()
	p.Limit = max(2*p.Bank, limitFactor*stats.DrawsToRuleOut(p.Resolution, p.Delta))
	if p.onePassSuffices() {
		p.Limit = costlyPasses * p.Bank
	}
	if len(p.Fallbacks) > 0 {
		p.planFallbacks()
		p.planFallbackWitnesses()
	} else {
		p.Repeats = p.repeatsFor(p.Ceiling, p.Alpha/2)
	}
	p.Probes = p.NewTest().Needs()
}

// repeatsFor returns the least r with limit · chanceʳ ≤ level / tools, or 0 if that is past maxRepeats.
func (p *Plan) repeatsFor(chance, level float64) int {
	repeats := math.Log(level/float64(p.Tools*p.Limit)) / math.Log(chance)
	if chance >= 1 || repeats > maxRepeats {
		return 0
	}
	return max(2, int(math.Ceil(repeats)))
}

// onePassSuffices reports whether one clean pass of the bank is enough, although
// it is shorter than the tolerance asks for.
func (p *Plan) onePassSuffices() bool {
	return p.Costly && p.Bank < stats.DrawsToRuleOut(p.Tolerance, p.Delta)
}

// initialAcceptStakes divides the accepting test's starting wealth among acceptBets. For a steady
// tool, the bet on "no mismatch ever" gets just enough to accept after the fewest possible probes.
func (p *Plan) initialAcceptStakes() []float64 {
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
	acceptStakes := []float64{first}
	for range acceptBets[1:] {
		acceptStakes = append(acceptStakes, (1-first)/others)
	}
	return acceptStakes
}

// bettingTests is the state of the anytime rule's two tests for one candidate.
type bettingTests struct {
	// accept and refuse hold each test's wealth, by bet.
	accept [len(acceptBets)]float64
	refuse [len(refuseBets)]float64
	// passProbes and passMismatches count within the present pass of the bank.
	passProbes, passMismatches int
	// accepted and refused stay set once that test's wealth has reached its threshold.
	accepted, refused bool
}

// newBettingTests returns both tests with a wealth of one.
func (p *Plan) newBettingTests() bettingTests {
	var g bettingTests
	copy(g.accept[:], p.acceptStakes)
	for i := range g.refuse {
		g.refuse[i] = 1 / float64(len(refuseBets))
	}
	return g
}

// observe updates both tests with whether one more probe differed.
func (g *bettingTests) observe(p *Plan, mismatch bool) {
	// The bank is drawn without replacement, so mismatches already seen are no longer to come. Betting
	// against the lower of the two rates keeps the test valid both for a candidate that is wrong on
	// fixed probes and for one that is wrong at random.
	left := (p.Tolerance*float64(p.Bank) - float64(g.passMismatches)) / float64(p.Bank-g.passProbes)
	if rate := min(p.Tolerance, left); !g.accepted && rate > 0 && p.Tolerance < 1 {
		wealth := 0.0
		for i, bet := range acceptBets {
			guess := bet * rate
			if p.guesses != nil {
				guess = min(p.guesses[i]*p.Tolerance, rate) // a guess at the rate itself stakes nothing
			}
			g.accept[i] *= likelihoodRatio(guess, rate, mismatch)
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
		if len(p.Fallbacks) > 0 {
			wealth /= 2 // they take half of alpha
		}
		g.refused = wealth*p.Alpha >= 2*float64(p.Tools)
	}

	if mismatch {
		g.passMismatches++
	}
	if g.passProbes++; g.passProbes == p.Bank {
		g.accepted = g.accepted || p.onePassSuffices() && g.passMismatches == 0
		g.passProbes, g.passMismatches = 0, 0
	}
}

// likelihoodRatio is how much likelier a probe's outcome is at the mismatch rate guess than at the
// rate null.
func likelihoodRatio(guess, null float64, mismatch bool) float64 {
	if mismatch {
		return guess / null
	}
	return (1 - guess) / (1 - null)
}

// cleanProbesToAccept counts the further matching probes after which the accepting test would accept,
// up to most. It works on a copy of the state.
func (g bettingTests) cleanProbesToAccept(p *Plan, most int) int {
	n := 0
	for g.refused = true; !g.accepted && n < most; n++ {
		g.observe(p, false)
	}
	return n
}
