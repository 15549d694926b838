package reference

import (
	"math"
	"slices"
	"time"

	"touchstone/core/internal/canon"
)

// FallbackRate is how often the trusted server gave one of its fallbacks.
type FallbackRate struct {
	// Probes counts those whose trusted reply the fallback can replace.
	Probes int `json:"probes"`
	// It came in Seen of Calls. A probe's calls count from its first answer on, which keeps the rate free of
	// the choice of the trusted reply.
	Seen  int `json:"seen"`
	Calls int `json:"calls"`
	// It came in SeenAgain of the CallsAfter that followed it on the same probe.
	SeenAgain  int `json:"seen_again"`
	CallsAfter int `json:"calls_after"`
	// HeldOut counts it among the held-out mismatches.
	HeldOut int `json:"held_out"`
}

// Share returns the share of calls on which the fallback came.
func (r FallbackRate) Share() float64 { return float64(r.Seen) / float64(max(r.Calls, 1)) }

// FallbackName describes one of the tool's fallbacks.
func (t *Tool) FallbackName(fallback int) string { return t.noise.Fallbacks[fallback].Name }

// CanFallBack reports whether a fallback can replace the trusted reply of a probe.
func (t *Tool) CanFallBack(probe, fallback int) bool {
	want := t.want(probe)
	return t.noise.Fallbacks[fallback].CanReplace(canon.Sample{Reply: want.Transcript, At: want.At})
}

// Fallback returns which of the tool's fallbacks a transcript that does not match is, or -1.
func (t *Tool) Fallback(probe int, got []byte, at time.Time) int {
	for i := range t.noise.Fallbacks {
		if t.noise.Fallbacks[i].Matches(t.template(probe), t.Foreground(probe, got, at), at) &&
			t.CanFallBack(probe, i) {
			return i
		}
	}
	return -1
}

// Explains reports whether a transcript is the trusted one or one of the tool's fallbacks.
func (t *Tool) Explains(probe int, got []byte, at time.Time) bool {
	return t.Match(probe, got, at) || t.Fallback(probe, got, at) >= 0
}

// Doubtful reports whether a probe may have given nothing but a fallback by chance. Its trusted reply may then
// not be its answer, so it cannot be a witness.
func (t *Tool) Doubtful(probe int) bool {
	const negligible = 1e-4 // for the whole bank
	p := t.Probes[probe]
	for i, rate := range t.Fallbacks {
		chance := math.Pow(rate.Share(), float64(len(p.Replies)))
		if chance*float64(len(t.Probes)) > negligible && !t.CanFallBack(probe, i) {
			return true
		}
	}
	return false
}

// What a reply is, if not the fallback of some index.
const (
	otherReply   = -1
	trustedReply = -2
)

// measureFallbacks sets Fallbacks and SteadyAnswers from the probes' replies.
func (t *Tool) measureFallbacks() {
	t.Fallbacks, t.SteadyAnswers = nil, false
	if len(t.noise.Fallbacks) == 0 {
		return
	}
	t.Fallbacks, t.SteadyAnswers = make([]FallbackRate, len(t.noise.Fallbacks)), true
	for probe, p := range t.Probes {
		var forms []int
		for _, r := range slices.Concat(p.Replies, p.HeldOut) {
			form := trustedReply
			if !t.Match(probe, r.Transcript, r.At) {
				form = t.Fallback(probe, r.Transcript, r.At)
			}
			forms, t.SteadyAnswers = append(forms, form), t.SteadyAnswers && form != otherReply
		}
		for i := range t.Fallbacks {
			if t.CanFallBack(probe, i) {
				t.Fallbacks[i].add(i, forms, len(p.Replies))
			}
		}
	}
}

// add counts a fallback among the forms of one probe's replies, which are held out from the given one on.
func (r *FallbackRate) add(fallback int, forms []int, heldOutFrom int) {
	count := func(from int) (seen, calls int) {
		for _, form := range forms[from:] {
			if form == fallback {
				seen++
			}
		}
		return seen, len(forms) - from
	}
	seen, calls := count(slices.Index(forms, trustedReply) + 1)
	r.Probes, r.Seen, r.Calls = r.Probes+1, r.Seen+seen, r.Calls+calls
	if first := slices.Index(forms, fallback); first >= 0 {
		seen, calls = count(first + 1)
		r.SeenAgain, r.CallsAfter = r.SeenAgain+seen, r.CallsAfter+calls
	}
	seen, _ = count(heldOutFrom)
	r.HeldOut += seen
}

// valid reports whether the counts of a stored rate can be true of a bank.
func (r FallbackRate) valid(bank int) bool {
	within := func(part, whole int) bool { return part >= 0 && part <= whole }
	return within(r.Probes, bank) && within(r.Seen, r.Calls) && within(r.SeenAgain, r.CallsAfter) && r.HeldOut >= 0
}
