package reference

import (
	"bytes"
	"iter"
	"slices"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/canon"
)

// Tool is the trusted behaviour of one tool. Its methods are safe for use from
// several goroutines, except those that change its masks.
type Tool struct {
	Name string `json:"name"`
	// Skipped says why the tool is not probed. It then has no Probes.
	Skipped string `json:"skipped,omitempty"`
	// ReadOnly means that every call of every probe is of a read-only tool.
	ReadOnly bool `json:"read_only,omitempty"`
	// Reached means that five distinct probes succeeded, or all there are.
	Reached bool `json:"reached,omitempty"`
	// Pipelined means that it was shown not to mind calls that overlap.
	Pipelined bool `json:"pipelined,omitempty"`
	// Costly means that its probes are slow or need a fresh process each.
	Costly bool `json:"costly,omitempty"`
	// Partial means that its search ended at a suspect's witness. Its few probes can refuse, but never verify.
	Partial bool `json:"partial,omitempty"`
	// OnlyEffects means that its replies are masked whole.
	OnlyEffects bool `json:"only_effects,omitempty"`
	// Steady means that it never once differed from itself outside its masks.
	Steady    bool           `json:"steady,omitempty"`
	Isolation core.Isolation `json:"isolation,omitempty"`
	Probes    []Probe        `json:"-"`
	// Of HeldOut calls, which trained no mask, Mismatches differed.
	HeldOut    int `json:"held_out,omitempty"`
	Mismatches int `json:"mismatches,omitempty"`
	// Fallbacks holds the rate of each form of reply that often takes the place of an answer. They count among
	// the Mismatches, and SteadyAnswers means that nothing else ever differed.
	Fallbacks     []FallbackRate `json:"fallbacks,omitempty"`
	SteadyAnswers bool           `json:"steady_answers,omitempty"`

	noise    canon.Noise
	compared float64
	// removed holds the ids of learned masks that the operator took away.
	removed   []string
	templates sync.Map // probe index to *canon.Template

	// background is the server's. It is taken out of every transcript that is compared.
	background   *background.Set
	trustedPlays sync.Map // probe index to *trustedPlay
	covered      sync.Once
	coverage     Coverage
}

// Probe is one question of a bank, with the trusted server's answers.
type Probe struct {
	Calls []core.Call
	// Invalid marks one that breaks the schema on purpose, Success one whose
	// call under test did not end in an error, and Supplied one that the
	// operator gave.
	Invalid, Success, Supplied bool
	// Replies train the masks, and hold at least one answer. HeldOut only
	// measures them. Both are in the order in which they arrived.
	Replies, HeldOut []Reply
}

// Reply is a transcript and the time at which it arrived.
type Reply struct {
	Transcript []byte
	At         time.Time
}

// reachedProbes is how many successes show that a tool's real work is probed.
const reachedProbes = 5

// NewTool learns a tool's noise from the replies of its probes, and measures
// its self distance on their held-out ones. The caller sets how it is to be
// played; at first it needs no isolation. The server's background may be nil.
func NewTool(name string, probes []Probe, around *background.Set) *Tool {
	t := &Tool{Name: name, Probes: probes, Isolation: core.IsolateNone, background: around}
	valid := 0
	for _, p := range probes {
		if !p.Invalid && !slices.ContainsFunc(p.Calls, func(c core.Call) bool { return c.APIStatus != 0 }) {
			valid++
		}
	}
	t.Reached = valid > 0 && t.Successes() >= min(reachedProbes, valid)
	t.learn()
	return t
}

// Successes counts the probes that keep to the schema and did not end in an error.
func (t *Tool) Successes() int {
	n := 0
	for _, p := range t.Probes {
		if p.Success && !p.Invalid {
			n++
		}
	}
	return n
}

// request joins the arguments of a probe's calls.
func (p Probe) request() []byte {
	var all []byte
	for _, c := range p.Calls {
		all = append(all, c.Arguments...)
	}
	return all
}

// learn finds the masks afresh, and keeps the operator's changes to them.
func (t *Tool) learn() {
	samples := make([][]canon.Sample, len(t.Probes))
	for i, p := range t.Probes {
		request := p.request()
		foreground := func(r Reply) []byte { return r.Transcript }
		if !t.background.Empty() {
			usual := t.background.Usual(p.plays())
			foreground = func(r Reply) []byte { return t.background.Strip(r.Transcript, usual, r.At) }
		}
		for _, r := range p.Replies {
			samples[i] = append(samples[i], canon.Sample{Request: request, Reply: foreground(r), At: r.At})
		}
	}
	manual := slices.DeleteFunc(t.noise.Masks, func(m canon.Mask) bool { return !m.Manual })
	t.noise = canon.Learn(samples)
	if t.OnlyEffects {
		const why = "kept changing in no way that a smaller mask describes, so only the effects are compared"
		t.noise.Masks = append(t.noise.Masks, canon.Mask{Kind: canon.Field, Path: "result", Why: why})
	}
	t.noise.Masks = slices.DeleteFunc(append(t.noise.Masks, manual...), func(m canon.Mask) bool {
		return slices.Contains(t.removed, m.Describe(t.Name).ID)
	})
	t.remask()
}

// remask clears the cached templates and recomputes the figures that depend on the masks.
func (t *Tool) remask() {
	t.templates.Clear()
	t.trustedPlays.Clear()
	t.compared = 0
	for i := range t.Probes {
		share := 1.0
		if len(t.noise.Masks) > 0 {
			share = t.template(i).Compared()
		}
		t.compared += share
	}
	t.compared /= float64(max(len(t.Probes), 1))
	t.Measure()
}

// Measure sets HeldOut, Mismatches, Steady and the fallbacks' rates from the probes' replies.
func (t *Tool) Measure() {
	differing := func(probe int, replies []Reply) (n int) {
		for _, r := range replies {
			if !t.Match(probe, r.Transcript, r.At) {
				n++
			}
		}
		return n
	}
	t.HeldOut, t.Mismatches, t.Steady = 0, 0, true
	for i, p := range t.Probes {
		t.HeldOut += len(p.HeldOut)
		t.Mismatches += differing(i, p.HeldOut)
		t.Steady = t.Steady && t.Mismatches == 0 && differing(i, p.Replies) == 0
	}
	t.measureFallbacks()
}

// Erratic returns the indexes of the probes that sometimes succeeded and sometimes failed.
func (t *Tool) Erratic() []int { return t.noise.Erratic }

// Varying returns the indexes of the probes whose replies kept changing in more than their timestamps.
func (t *Tool) Varying() []int { return t.noise.Varying }

// want returns a probe's trusted reply, without background effects.
func (t *Tool) want(probe int) Reply {
	if t.background.Empty() {
		return t.Probes[probe].Replies[t.noise.Wants[probe]]
	}
	return t.trusted(probe).want
}

// Want returns the trusted transcript of a probe: the one that most of its
// replies agree with, without the background.
func (t *Tool) Want(probe int) []byte { return t.want(probe).Transcript }

// maxCachedReply bounds the replies that are kept in parsed form.
const maxCachedReply = 16 << 10

// template returns a probe's trusted reply with the tool's masks applied, ready for matching. Small masked ones are
// cached.
func (t *Tool) template(probe int) *canon.Template {
	if cached, ok := t.templates.Load(probe); ok {
		return cached.(*canon.Template)
	}
	want := t.want(probe)
	sample := canon.Sample{Request: t.Probes[probe].request(), Reply: want.Transcript, At: want.At}
	template := canon.NewTemplate(sample, probe, t.noise.Masks)
	if template.Masked() && len(want.Transcript) <= maxCachedReply {
		t.templates.Store(probe, template)
	}
	return template
}

// Match reports whether a transcript that arrived at the given time equals the
// trusted one outside the masks.
func (t *Tool) Match(probe int, got []byte, at time.Time) bool {
	return bytes.Equal(got, t.Want(probe)) || t.template(probe).Match(t.Foreground(probe, got, at), at)
}

// Diff shows how a transcript differs from the trusted one.
func (t *Tool) Diff(probe int, got []byte, at time.Time) core.Diff {
	return t.template(probe).Diff(t.Foreground(probe, got, at), at)
}

// HeldOutReplies yields the probe and the transcript of each held-out call.
func (t *Tool) HeldOutReplies() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i, p := range t.Probes {
			for _, r := range p.HeldOut {
				if !yield(i, t.Foreground(i, r.Transcript, r.At)) {
					return
				}
			}
		}
	}
}

// Compared returns the mean share of a reply that lies outside the masks.
func (t *Tool) Compared() float64 { return t.compared }

// SelfDistance returns the share of held-out calls that differed.
func (t *Tool) SelfDistance() float64 { return float64(t.Mismatches) / float64(max(t.HeldOut, 1)) }

// WrongShare returns the share of held-out calls that differed and were no fallback.
func (t *Tool) WrongShare() float64 {
	wrong := t.Mismatches
	for _, f := range t.Fallbacks {
		wrong -= f.HeldOut
	}
	return float64(wrong) / float64(max(t.HeldOut, 1))
}

// Describe returns the tool as an admission reports it, without its calls.
func (t *Tool) Describe() core.AdmittedTool {
	covered := t.Coverage()
	return core.AdmittedTool{
		Exercised:      covered.Exercised,
		Hosts:          covered.Hosts,
		CommonestError: covered.CommonestError,
		Remedy:         covered.Remedy,
		Tool:           t.Name,
		ReadOnly:       t.ReadOnly,
		Skipped:        t.Skipped,
		Probes:         len(t.Probes),
		Successes:      t.Successes(),
		Reached:        t.Reached,
		SelfDistance:   t.SelfDistance(),
		HeldOut:        t.HeldOut,
		Compared:       t.compared,
		Masks:          t.Masks(),
		Isolation:      t.Isolation,
	}
}
