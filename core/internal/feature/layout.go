package feature

import "slices"

// Count is the length of a full feature vector, and ContentCount of a content-only one.
const (
	Count        = 179
	ContentCount = 144
)

// Positions in the vector, in the order of the paper's dictionary (S23).
const (
	alphabetSize = iota
	responseChars
	responseNonSpaceChars
	containsNewline
	containsSpace
	containsAlphaText
	invalidChars
	checkedChars
	invalidRate
	parsedLen
	exactLen
	parseSuccess
	lengthError
	absLengthError
	relLengthError
	chi2Target
	entropyBits
	entropyNorm
	l1Target
	maxFreq
	minFreq
	freqRange
	modeCountRatio
	runCount
	meanRun
	stdRun
	longestRun
	longestRunRatio
	alternationRate
	expectedAlternation
	bigramEntropy
	trigramEntropy
	compressionRatio
	autocorrLag1 // lags 2 and 3 follow
)

const (
	firstSymbolCode = autocorrLag1 + 3 + iota
	lastSymbolCode
	digitCounts // a count and a frequency for each of 0 to 9
)

const bitTransitions = digitCounts + 20 // 0→0, 0→1, 1→0, 1→1

const (
	alt0Mismatch = bitTransitions + 4 + iota
	alt1Mismatch
	firstHalfFreq
	secondHalfFreq
	halfFreqGap
	quarterFreqStd
	digitTransitions // the other 96, row by row
)

const (
	numberFound = digitTransitions + 96 + iota
	numberValue
	numberLog10
	numberDigits
	numberParity
	numberMod10
	numberMod100
	coinCounts // a count and a frequency for H and for T
)

const coinTransitions = coinCounts + 4

// digitTransition returns the position of the transition from one digit to another.
func digitTransition(from, to int) int {
	switch {
	case from < 2 && to < 2:
		return bitTransitions + 2*from + to
	case from < 2:
		return digitTransitions + 8*from + to - 2
	default:
		return digitTransitions + 10*from + to - 4
	}
}

// isContent reports whether a feature is left unchanged by an answer's
// formatting and does not grow with its length. The paper gives the size of
// this subset but not its members (S11).
func isContent(i int) bool {
	switch {
	case i <= chi2Target:
		return false
	case i >= digitCounts && i < bitTransitions:
		return (i-digitCounts)%2 == 1
	case i >= coinCounts && i < coinTransitions:
		return (i-coinCounts)%2 == 1
	}
	excluded := []int{runCount, meanRun, stdRun, longestRun, compressionRatio, numberFound, numberDigits}
	return !slices.Contains(excluded, i)
}
