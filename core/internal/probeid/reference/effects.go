package reference

import (
	"slices"
	"strings"
	"time"

	"touchstone/core/internal/background"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

// plays returns the effects of the replies that train a probe's masks.
func (p Probe) plays() background.Probe {
	all := background.Probe{Calls: p.Calls}
	for _, r := range p.Replies {
		all.Plays = append(all.Plays, background.Play{Effects: transcript.Effects(r.Transcript), At: r.At})
	}
	return all
}

// LearnBackground finds a server's background from the probes of all its tools,
// and from what it did outside them.
func LearnBackground(probes []Probe, outside []background.Sighting) *background.Set {
	var all []background.Probe
	for _, p := range probes {
		all = append(all, p.plays())
	}
	return background.Learn(all, outside)
}

// Foreground returns a transcript of a probe without the background effects, which are those that the server has
// regardless of the call.
func (t *Tool) Foreground(probe int, got []byte, at time.Time) []byte {
	if t.background.Empty() {
		return got
	}
	return t.background.Strip(got, t.trusted(probe).usual, at)
}

// trustedPlay is what is worked out once for each probe of a server with a background.
type trustedPlay struct {
	usual []transcript.Effect
	want  Reply
}

// trusted returns the trusted server's transcript of a probe, with background effects removed. The result is cached.
func (t *Tool) trusted(probe int) *trustedPlay {
	if cached, ok := t.trustedPlays.Load(probe); ok {
		return cached.(*trustedPlay)
	}
	p := t.Probes[probe]
	play := &trustedPlay{usual: t.background.Usual(p.plays()), want: p.Replies[t.noise.Wants[probe]]}
	play.want.Transcript = t.background.Strip(play.want.Transcript, play.usual, play.want.At)
	t.trustedPlays.Store(probe, play)
	return play
}

// Extra returns the effects in got that the trusted server did not have, and reports whether they are the only
// difference.
func (t *Tool) Extra(probe int, got []byte, at time.Time) (extra []transcript.Effect, only bool) {
	played, want := transcript.Parse(t.Foreground(probe, got, at)), transcript.Parse(t.Want(probe))
	played.Effects, extra = background.Split(played.Effects, want.Effects)
	played.Workspace = slices.DeleteFunc(played.Workspace, func(c transcript.Change) bool {
		known := slices.ContainsFunc(want.Workspace, func(w transcript.Change) bool { return w.Path == c.Path })
		if !known {
			path := strings.TrimSuffix(c.Path, transcript.ModeSuffix)
			extra = append(extra, transcript.Effect{File: workspace.Placeholder + "/" + path, Content: c.Content})
		}
		return !known
	})
	return extra, len(extra) > 0 && t.Match(probe, played.Encode(), at)
}

// HasEffects reports whether a probe made the trusted server do something that only a sandbox shows.
func (t *Tool) HasEffects() bool { return len(t.Coverage().kinds) > 0 }

// UnexplainedShare returns the share of all recorded replies that differ from the trusted ones outside the masks.
func (t *Tool) UnexplainedShare() float64 {
	if t.Steady {
		return 0
	}
	differing, all := 0, 0
	for i, p := range t.Probes {
		for _, r := range slices.Concat(p.Replies, p.HeldOut) {
			if all++; !t.Explains(i, r.Transcript, r.At) {
				differing++
			}
		}
	}
	return float64(differing) / float64(max(all, 1))
}

// CompareOnlyEffects masks the tool's results entirely, so that only its effects are compared. It undoes that if no
// fewer replies then mismatch.
func (t *Tool) CompareOnlyEffects() {
	before := t.UnexplainedShare()
	t.OnlyEffects = true
	if t.learn(); t.UnexplainedShare() >= before {
		t.OnlyEffects = false
		t.learn()
	}
}

// WritesFiles reports whether a probe made the trusted server write outside the workspace.
func (t *Tool) WritesFiles() bool { return t.Coverage().kinds[transcript.File] }

// Did reports whether the trusted server had this effect, up to masked noise, during any probe.
func (r *Reference) Did(e transcript.Effect, at time.Time) bool {
	for _, u := range r.usualEffects()[background.Outline(e)] {
		swapped := transcript.Parse(u.tool.Want(u.probe))
		if swapped.Effects[u.index] = e; u.tool.Match(u.probe, swapped.Encode(), at) {
			return true
		}
	}
	return false
}

// usualEffect locates one effect of a trusted transcript.
type usualEffect struct {
	tool         *Tool
	probe, index int
}

// usualEffects returns the effects of all trusted transcripts by their outlines.
func (r *Reference) usualEffects() map[string][]usualEffect {
	r.indexed.Do(func() {
		r.effects = map[string][]usualEffect{}
		for _, t := range r.Tools {
			for probe := range t.Probes {
				for i, e := range transcript.Effects(t.Want(probe)) {
					outline := background.Outline(e)
					r.effects[outline] = append(r.effects[outline], usualEffect{t, probe, i})
				}
			}
		}
	})
	return r.effects
}

// Background returns the server's background, which may be nil.
func (r *Reference) Background() *background.Set {
	if r.Watch == nil {
		return nil
	}
	return r.Watch.Background
}
