package verify

import (
	"bytes"
	"math"
	"time"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/gate"
	"touchstone/core/internal/probeid/reference"
)

// distance returns a logged reply's distance from the trusted one, reusing the logged score if it is still valid.
func (f *Fold) distance(t *tool, o *core.Observation) float64 {
	switch {
	case len(o.Reply) == 0:
		return 0
	case f.stored && o.ScoredBy == canon.Version:
		return o.Score
	}
	return f.q.measure(t.ref, f.scoring.Compare, o.Probe, o.Reply, o.At)
}

// measure returns the distance of a candidate's reply from the trusted one. A renamed tool may use its new name in the
// reply.
func (q *Question) measure(t *reference.Tool, by core.Comparison, probe int, got []byte, at time.Time) float64 {
	d := measure(t, by, probe, got, at)
	if d == 0 || len(q.set.Map) == 0 {
		return d
	}
	for _, call := range t.Probes[probe].Calls {
		got = bytes.ReplaceAll(got, []byte(q.renamed(call.Tool)), []byte(call.Tool))
	}
	return min(d, measure(t, by, probe, got, at))
}

// measure returns the distance of a reply from the trusted one: 0 or 1 for the learned and equality comparisons, and
// otherwise the structural distance.
func measure(t *reference.Tool, by core.Comparison, probe int, got []byte, at time.Time) float64 {
	var same bool
	switch by {
	case core.CompareLearned:
		same = t.Match(probe, got, at)
	case core.CompareEquality:
		same = canon.Equal(t.Want(probe), t.Foreground(probe, got, at))
	default:
		return canon.Structural(t.Want(probe), t.Foreground(probe, got, at))
	}
	if same {
		return 0
	}
	return 1
}

// allowedDistance is the distance up to which a reply does not count as differing.
func (f *Fold) allowedDistance(t *tool) float64 {
	if f.scoring.Compare == core.CompareVote {
		return t.self.spread
	}
	return 0
}

// diff shows a reply against the reference's, with the masks if they apply.
func diff(t *reference.Tool, by core.Comparison, probe int, got []byte, at time.Time) core.Diff {
	if by == core.CompareLearned {
		return t.Diff(probe, got, at)
	}
	return canon.DiffJSON(t.Want(probe), t.Foreground(probe, got, at))
}

// vote sets each answer's distance to 0 if it is the nearest and to 1 otherwise. The nearest must also be within
// spread, the trusted server's own variation, or the better of two impostors would always win.
func vote(answers []answer, spread float64) {
	nearest := spread
	for _, a := range answers {
		if a.first != nil {
			nearest = min(nearest, a.distance)
		}
	}
	for i, a := range answers {
		answers[i].distance = 0
		if a.distance > nearest {
			answers[i].distance = 1
		}
	}
}

// kernel is the maximum mean discrepancy between two sets of replies, under
// the cosine kernel on their leaves. That kernel has an explicit feature map,
// so adding a reply takes no pass over the earlier ones.
type kernel struct {
	difference map[uint64]float64 // between the two sums of unit feature vectors
	squared    float64            // its squared length
	replies    int
}

// add adds a trusted reply and a candidate's, where an empty got means an equal one. It returns the maximum mean
// discrepancy so far, scaled to [0, 1].
func (k *kernel) add(want, got []byte) float64 {
	k.replies++
	if len(got) > 0 {
		k.shift(canon.Features(want), 1)
		k.shift(canon.Features(got), -1)
	}
	const dust = 1e-9 // what rounding leaves of features that cancelled
	if k.squared < dust {
		return 0
	}
	return min(1, math.Sqrt(k.squared/2)/float64(k.replies))
}

// shift adds a reply's normalised feature vector, times sign, to the running difference, and updates its squared
// length.
func (k *kernel) shift(features []uint64, sign float64) {
	if k.difference == nil {
		k.difference = map[uint64]float64{}
	}
	by := sign / math.Sqrt(float64(len(features)))
	for _, feature := range features {
		was := k.difference[feature]
		k.difference[feature] = was + by
		k.squared += by * (2*was + by)
	}
}

// baseline is how a tool's held-out replies compare with its reference.
type baseline struct {
	gate.Baseline
	// spread is the largest structural distance among them.
	spread float64
}

// baseline returns how much the trusted server differs from itself on a tool, under a way of comparing. The result is
// cached.
func (q *Question) baseline(t *reference.Tool, by core.Comparison) baseline {
	type key struct {
		tool *reference.Tool
		by   core.Comparison
	}
	if b, ok := q.baselines.Load(key{t, by}); ok {
		return b.(baseline)
	}
	b := baseline{Baseline: gate.Baseline{Bank: len(t.Probes), HeldOut: t.HeldOut, Steady: t.Steady, Costly: t.Costly}}
	if by == core.CompareLearned {
		b.Mismatches, b.Self = t.Mismatches, float64(t.Mismatches)/float64(max(t.HeldOut, 1))
	} else {
		b.measureWithoutMasks(t, by)
	}
	q.baselines.Store(key{t, by}, b)
	return b
}

// measureWithoutMasks compares the held-out replies in a way that knows no masks.
func (b *baseline) measureWithoutMasks(t *reference.Tool, by core.Comparison) {
	var sum, pooled float64
	var k kernel
	b.HeldOut = 0
	for probe, reply := range t.HeldOutReplies() {
		d := measure(t, by, probe, reply, time.Time{})
		b.HeldOut++
		sum, b.spread = sum+d, max(b.spread, d)
		if d > 0 {
			b.Mismatches++
		}
		if by == core.CompareMMD {
			pooled = k.add(t.Want(probe), reply)
		}
	}
	b.Steady = b.Steady && b.Mismatches == 0
	switch by {
	case core.CompareMMD:
		b.Self = pooled
	case core.CompareVote:
		b.Mismatches = 0 // all lie within the spread, which they define
	default:
		b.Self = sum / float64(max(b.HeldOut, 1))
	}
}
