package counts

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"touchstone/core/internal/llm"
)

func replies(n, prompt, output int) []llm.Counts {
	return slices.Repeat([]llm.Counts{{Input: prompt, Output: output}}, n)
}

func testOf(enrolled, suspect [][]llm.Counts) *Test {
	t := New(enrolled)
	for stratum, all := range suspect {
		for _, u := range all {
			t.Add(stratum, u)
		}
	}
	return t
}

func one(parts ...[]llm.Counts) [][]llm.Counts { return [][]llm.Counts{slices.Concat(parts...)} }

func TestNewPromptCountHasItsHypergeometricChance(t *testing.T) {
	r := testOf(one(replies(150, 24, 2)), one(replies(75, 27, 2), replies(5, 40, 2))).Alone()
	want := 80.0 * 79 * 78 * 77 * 76 / (230.0 * 229 * 228 * 227 * 226)
	if math.Abs(r.P-want) > 1e-9 {
		t.Errorf("p = %g, want %g", r.P, want)
	}
	if want := (Group{Suspect: 5, OfSuspect: 80, OfEnrolled: 150, Example: 40, Usual: 24}); r.Odd != want {
		t.Errorf("the odd group is %+v, want %+v", r.Odd, want)
	}
}

func TestHonestCountsCostTheTextNothing(t *testing.T) {
	single, two := one(replies(150, 24, 2)), one(replies(130, 24, 2), replies(20, 30, 3))
	for name, test := range map[string]*Test{
		"the same counts":  testOf(single, one(replies(80, 24, 2))),
		"no usage":         testOf(single, one(replies(80, 0, 0))),
		"none enrolled":    testOf(one(), one(replies(40, 24, 2), replies(40, 99, 9))),
		"some usage":       testOf(single, one(replies(40, 0, 0), replies(40, 24, 2))),
		"offsets":          testOf(single, one(replies(80, 31, 3))),
		"other shares":     testOf(two, one(replies(30, 24, 2), replies(50, 30, 3))),
		"hosts and offset": testOf(two, one(replies(50, 30, 2), replies(30, 36, 3))),
	} {
		if alone, with := test.Alone().P, test.With(0.009); alone != 1 || math.Abs(with-0.009) > 1e-6 {
			t.Errorf("%s: p = %g alone, and %g with a text at 0.009", name, alone, with)
		}
	}
}

func TestOtherCountsAreFound(t *testing.T) {
	var enrolled, diluted, substituted [][]llm.Counts
	for probe := range 10 {
		enrolled = append(enrolled, slices.Concat(replies(12, 20+probe, 2), replies(3, 26+probe, 2)))
		diluted = append(diluted, slices.Concat(replies(7, 20+probe, 2), replies(1, 40+3*probe, 2)))
		substituted = append(substituted, replies(8, 20+2*probe, 2))
	}
	single := one(replies(150, 24, 2))
	for name, test := range map[string]*Test{
		"a tokenizer in a tenth": testOf(enrolled, diluted),
		"a tokenizer throughout": testOf(enrolled, substituted),
		"a large offset":         testOf(single, one(replies(5, 181, 2))),
		"reasoning":              testOf(single, one(replies(70, 24, 2), replies(5, 24, 300), replies(5, 24, 900))),
		"absurd counts":          testOf(single, one(replies(80, math.MaxInt, math.MaxInt))),
	} {
		if r := test.Alone(); test.With(1) > 0.002 || r.Odd.Output != (name == "reasoning") ||
			r.Odd.Share().Low <= 0 {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

// Every way to call 7 of 14 replies the suspect's is as likely as any other.
func TestLevelHoldsOverEverySplit(t *testing.T) {
	pooled := slices.Concat(replies(4, 24, 2), replies(4, 60, 2), replies(3, 24, 90), replies(2, 99, 400),
		replies(1, 27, 1))
	var ps []float64
	for split := range uint(1 << len(pooled)) {
		if bits.OnesCount(split) != 7 {
			continue
		}
		var sides [2][]llm.Counts
		for i, u := range pooled {
			sides[split>>i&1] = append(sides[split>>i&1], u)
		}
		ps = append(ps, testOf(one(sides[0]), one(sides[1])).Alone().P)
	}
	slices.Sort(ps)
	for i, p := range ps {
		if share := float64(i+1) / float64(len(ps)); share > p+1e-9 {
			t.Fatalf("%g of the splits have p <= %g", share, p)
		}
	}
	if ps[0] > 0.01 {
		t.Errorf("no split has a p below %g", ps[0])
	}
}
