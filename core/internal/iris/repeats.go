package iris

import "math"

// frozenShare is the share of answers that must repeat for an endpoint to count as not sampling. Real servers vary
// a little even at temperature 0.
const frozenShare = 0.9

func tallyOf(texts []string) map[string]int {
	tally := map[string]int{}
	for _, text := range texts {
		tally[text]++
	}
	return tally
}

// mostRepeated returns the commonest of texts, and how often it came.
func mostRepeated(texts []string) (text string, n int) {
	for t, count := range tallyOf(texts) {
		if count > n || count == n && t < text {
			text, n = t, count
		}
	}
	return text, n
}

// isFrozen reports whether nearly every prompt got the same text each time that it was asked again. texts is by
// prompt. That shows a cache or temperature 0 only if the model would have varied: some hardly do.
func isFrozen(texts [][]string) bool {
	repeats, chances := 0, 0
	for _, answers := range texts {
		if _, n := mostRepeated(answers); n > 0 {
			repeats, chances = repeats+n-1, chances+len(answers)-1
		}
	}
	return chances > 0 && float64(repeats) >= frozenShare*float64(chances)
}

// chanceOfRepeats bounds the chance that texts would repeat as much as they do, if they came from the model that
// gave reference. Both are by prompt. It joins a permutation test for each prompt by Fisher's method.
func chanceOfRepeats(reference, texts [][]string) float64 {
	surprise, tests := 0.0, 0
	for i, answers := range texts {
		if len(answers) < 2 || len(reference[i]) == 0 {
			continue
		}
		pooled, all := tallyOf(reference[i]), len(reference[i])+len(answers)
		for _, text := range answers {
			pooled[text]++
		}
		_, most := mostRepeated(answers)
		order, _ := commonestFirst(pooled)
		p := math.SmallestNonzeroFloat64
		for _, text := range order {
			for k := most; k <= min(pooled[text], len(answers)); k++ {
				p += math.Exp(logChoose(pooled[text], k) + logChoose(all-pooled[text], len(answers)-k) -
					logChoose(all, len(answers)))
			}
		}
		surprise, tests = surprise-math.Log(min(p, 1)), tests+1
	}
	if surprise == 0 {
		return 1
	}
	p := 0.0
	for i := range tests {
		p += math.Exp(float64(i)*math.Log(surprise) - surprise - logFactorial(i))
	}
	return min(p, 1)
}

func logFactorial(n int) float64 {
	v, _ := math.Lgamma(float64(n + 1))
	return v
}

// logChoose is the logarithm of the number of ways to choose k of n.
func logChoose(n, k int) float64 {
	if k < 0 || k > n {
		return math.Inf(-1)
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
