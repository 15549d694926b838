package feature

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// sequence is a parsed answer.
type sequence struct {
	symbols  []rune
	alphabet []rune
	// codes are the symbols' positions in the alphabet.
	codes []int
	// openAlphabet says that the probe has no alphabet, so that the symbols seen stand in for one.
	openAlphabet bool
}

func newSequence(symbols []rune, alphabet string) sequence {
	s := sequence{symbols: symbols, alphabet: []rune(alphabet), openAlphabet: alphabet == ""}
	if s.openAlphabet {
		s.alphabet = slices.Compact(slices.Sorted(slices.Values(symbols)))
	}
	for _, r := range symbols {
		s.codes = append(s.codes, slices.Index(s.alphabet, r))
	}
	return s
}

// addSequence fills all features that describe the parsed symbols.
func (v *vector) addSequence(s sequence) {
	if len(s.codes) == 0 {
		v[firstSymbolCode], v[lastSymbolCode] = -1, -1
		return
	}
	last := len(s.codes) - 1
	v[firstSymbolCode], v[lastSymbolCode] = float64(s.codes[0]), float64(s.codes[last])
	if s.openAlphabet {
		v[firstSymbolCode], v[lastSymbolCode] = float64(s.symbols[0]), float64(s.symbols[last])
	}
	v.addFrequencies(s)
	v.addRuns(s.codes)
	v.addOrder(s)
	v.addBalance(s.codes)
	v.addSymbolCounts(s)
}

// addFrequencies fills the features that say how evenly the symbols are used.
func (v *vector) addFrequencies(s sequence) {
	freq := make([]float64, len(s.alphabet))
	n, target := float64(len(s.codes)), 1/float64(len(s.alphabet))
	for _, c := range s.codes {
		freq[c]++
	}
	for c := range freq {
		freq[c] /= n
		v[chi2Target] += n * (freq[c] - target) * (freq[c] - target) / target
		v[l1Target] += math.Abs(freq[c] - target)
	}
	v[entropyBits] = blockEntropy(s, 1)
	if len(freq) > 1 {
		v[entropyNorm] = v[entropyBits] / math.Log2(float64(len(freq)))
	}
	v[maxFreq], v[minFreq] = slices.Max(freq), slices.Min(freq)
	v[freqRange] = v[maxFreq] - v[minFreq]
	v[modeCountRatio] = v[maxFreq]
	v[expectedAlternation] = 1 - target
}

// addRuns fills the features that describe runs of one symbol.
func (v *vector) addRuns(codes []int) {
	var runs []float64
	for i, c := range codes {
		if i == 0 || c != codes[i-1] {
			runs = append(runs, 0)
		}
		runs[len(runs)-1]++
	}
	v[runCount] = float64(len(runs))
	v[meanRun], v[stdRun] = meanAndStdDev(runs)
	v[longestRun] = slices.Max(runs)
	v[longestRunRatio] = v[longestRun] / float64(len(codes))
	v[alternationRate] = ratio(len(runs)-1, len(codes)-1)
}

func meanAndStdDev(x []float64) (mean, spread float64) {
	mean = stat.Mean(x, nil)
	return mean, math.Sqrt(stat.MomentAbout(2, x, mean, nil))
}

// addOrder fills the features that say how a symbol depends on those before it.
func (v *vector) addOrder(s sequence) {
	v[bigramEntropy], v[trigramEntropy] = blockEntropy(s, 2), blockEntropy(s, 3)
	x := make([]float64, len(s.codes))
	for i, c := range s.codes {
		x[i] = float64(c)
	}
	mean, spread := meanAndStdDev(x)
	for lag := 1; lag <= 3 && spread > 0; lag++ {
		var sum float64
		for i := lag; i < len(x); i++ {
			sum += (x[i] - mean) * (x[i-lag] - mean)
		}
		v[autocorrLag1+lag-1] = sum / (spread * spread * float64(len(x)))
	}
}

// blockEntropy is the entropy, in bits, of the overlapping blocks of one size.
func blockEntropy(s sequence, size int) float64 {
	var blocks []int
	for end := size; end <= len(s.codes); end++ {
		block := 0
		for _, c := range s.codes[end-size : end] {
			block = block*len(s.alphabet) + c
		}
		blocks = append(blocks, block)
	}
	slices.Sort(blocks)
	var entropy float64
	for start, end := 0, 1; end <= len(blocks); end++ {
		if end == len(blocks) || blocks[end] != blocks[start] {
			share := ratio(end-start, len(blocks))
			entropy -= share * math.Log2(share)
			start = end
		}
	}
	return entropy
}

// addBalance fills the features that say how near the answer is to alternating, and how the alphabet's
// first symbol is spread over its halves and quarters.
func (v *vector) addBalance(codes []int) {
	n := len(codes)
	var off0, off1 int
	for i, c := range codes {
		if c != i%2 {
			off0++
		}
		if c != 1-i%2 {
			off1++
		}
	}
	v[alt0Mismatch], v[alt1Mismatch] = ratio(off0, n), ratio(off1, n)
	v[firstHalfFreq], v[secondHalfFreq] = zeroShare(codes[:n/2]), zeroShare(codes[n/2:])
	v[halfFreqGap] = math.Abs(v[firstHalfFreq] - v[secondHalfFreq])
	if n >= 4 {
		quarters := make([]float64, 4)
		for q := range quarters {
			quarters[q] = zeroShare(codes[q*n/4 : (q+1)*n/4])
		}
		_, v[quarterFreqStd] = meanAndStdDev(quarters)
	}
}

// zeroShare is the share of codes that are the alphabet's first symbol.
func zeroShare(codes []int) float64 {
	zeros := 0
	for _, c := range codes {
		if c == 0 {
			zeros++
		}
	}
	return ratio(zeros, len(codes))
}

// addSymbolCounts fills the features that name a digit or a side of a coin.
// Another small alphabet, such as A and B, borrows the digits' places.
func (v *vector) addSymbolCounts(s sequence) {
	counts, transition := digitCounts, digitTransition
	if string(s.alphabet) == "HT" {
		counts, transition = coinCounts, func(from, to int) int { return coinTransitions + 2*from + to }
	}
	previous := -1
	for i, r := range s.symbols {
		place := -1
		if isDigit(r) {
			place = int(r - '0')
		} else if !s.openAlphabet && len(s.alphabet) <= len(digits) {
			place = s.codes[i]
		}
		if place >= 0 {
			v[counts+2*place]++
			v[counts+2*place+1] += ratio(1, len(s.symbols))
			if previous >= 0 {
				v[transition(previous, place)] += ratio(1, len(s.symbols)-1)
			}
		}
		previous = place
	}
}
