package paper

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// bets are guesses at the suspect's tell rate, as shares of the way from the honest rate to 1.
var bets = [...]float64{0.05, 0.1, 0.2, 0.4, 0.7, 0.95}

// logLikelihoodRatio is the log of how much likelier the tells seen are at the rate alternative than
// at nullRate. Rates are kept just inside (0, 1), so that it is finite.
func logLikelihoodRatio(seen rate, alternative, nullRate float64) float64 {
	inside := func(p float64) float64 { return min(max(p, 1e-6), 1-1e-6) }
	alternative, nullRate = inside(alternative), inside(nullRate)
	return float64(seen.hits)*math.Log(alternative/nullRate) +
		float64(seen.of-seen.hits)*math.Log((1-alternative)/(1-nullRate))
}

// logMeanExp is the log of the mean of the values whose logs are given, and zero for none.
func logMeanExp(logs []float64) float64 {
	if len(logs) == 0 {
		return 0
	}
	return floats.LogSumExp(logs) - math.Log(float64(len(logs)))
}

// logWealth is the log of the sequential evidence against the claimed model (S18): a likelihood ratio
// averaged over the pairs, and over bets or, if wald is set, for a dilution of epsilon. An honest
// suspect's ratio ever reaches 1/alpha with chance alpha at most, as long as the honest rates are
// within their bounds.
func logWealth(tests []pairTest, wald bool, epsilon float64) float64 {
	var logs []float64
	for _, t := range tests {
		if wald {
			dilutedRate := (1-epsilon)*t.nullRate + epsilon*max(t.candidateRate, t.nullRate)
			logs = append(logs, logLikelihoodRatio(t.suspect, dilutedRate, t.nullRate))
			continue
		}
		for _, bet := range bets {
			logs = append(logs, logLikelihoodRatio(t.suspect, t.nullRate+bet*(1-t.nullRate), t.nullRate))
		}
	}
	return logMeanExp(logs)
}

// waldAccepts reports whether Wald's sequential test accepts the suspect for every pair: its tells
// must be 1/delta times likelier from an honest endpoint than from the faintest dilution of epsilon
// that the calibration allows. A diluted endpoint is then accepted with chance delta at most.
func waldAccepts(tests []pairTest, epsilon, delta float64) bool {
	for _, t := range tests {
		honest := t.honest.value()
		weakest := (1-epsilon)*honest + epsilon*t.candidateRate
		if weakest <= honest || logLikelihoodRatio(t.suspect, weakest, honest) > math.Log(delta) {
			return false
		}
	}
	return len(tests) > 0
}
