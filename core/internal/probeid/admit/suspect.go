package admit

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// Suspect is a confined server that is sent the search's probes as they are found, so that a change shows early.
// What comes of that is no verdict: only a verification gives one.
type Suspect struct {
	Endpoint endpoint.Endpoint `json:"endpoint"`
	Readable []string          `json:"readable,omitempty"`
	// Settles ends the search of a tool at its first witness. The reference then marks that tool as partial.
	Settles bool `json:"settles,omitempty"`
}

const (
	// A difference is put confirmRounds times to a further process of the trusted server for each of the passes,
	// and to suspectSpares further ones of the suspect.
	confirmRounds = 4
	suspectSpares = 2
)

// comparison is what came of putting one probe to the suspect. The log keeps it as JSON, unless it is zero.
type comparison struct {
	Witness *core.Witness `json:"witness,omitempty"`
	// Noise says that the replies differed, but that this was not confirmed.
	Noise bool `json:"noise,omitempty"`
	// Unanswered says that some play got no answer, and Unlisted that the suspect lacks a tool that the probe calls.
	Unanswered bool `json:"unanswered,omitempty"`
	Unlisted   bool `json:"unlisted,omitempty"`
}

// comparer is the live side of comparing a suspect. It compares one probe at a time, and starts each of its
// processes when that is first needed, or at startSpares.
type comparer struct {
	ctx    context.Context
	cancel context.CancelFunc
	busy   sync.WaitGroup

	suspect server
	cards   func() (target.Cards, error)
	// spares holds the trusted server's further processes, and then the suspect's.
	spares []server
}

// newComparer begins to start the suspect, in the present surroundings. versions are the trusted server's.
func (s *script) newComparer(versions target.Versions) *comparer {
	other := s.Setup
	other.Endpoint, other.Readable = s.Suspect.Endpoint, s.Suspect.Readable
	if s.Watch != nil {
		watch := *s.Watch
		watch.Versions = versions
		other.Watch = &watch
	}
	c := &comparer{suspect: s.openWith(other, nil)}
	for _, env := range passes {
		c.spares = append(c.spares, s.openWith(s.Setup, env))
	}
	for range suspectSpares {
		c.spares = append(c.spares, s.openWith(other, nil))
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.cards = sync.OnceValues(func() (target.Cards, error) { return c.suspect.Cards(c.ctx) })
	c.busy.Go(func() { _, _ = c.cards() }) // compare sees the error
	return c
}

// startSpares starts the further processes in the background, a few at a time.
func (c *comparer) startSpares() {
	const lanes = 2
	for lane := range lanes {
		c.busy.Go(func() {
			if lane == lanes-1 {
				_, _ = c.cards() // the suspect's start takes this lane first
			}
			for i := lane; i < len(c.spares) && c.ctx.Err() == nil; i += lanes {
				_, _ = c.spares[i].Cards(c.ctx) // if it did not come up, its play starts it again and says why
			}
		})
	}
}

// close abandons the comparison under way, and stops every process.
func (c *comparer) close() {
	c.cancel()
	c.busy.Wait()
	for _, on := range append(c.spares, c.suspect) {
		c.busy.Go(func() { _ = on.Close() }) // at worst a scratch folder is left behind
	}
	c.busy.Wait()
}

// question is a probe with the trusted server's reply.
type question struct {
	calls []core.Call
	focus int
	iso   core.Isolation
	want  reference.Reply
}

// start compares a probe in the background, and delivers the observation to log.
func (c *comparer) start(q question) <-chan core.Observation {
	done := make(chan core.Observation, 1)
	c.busy.Go(func() {
		_, _ = c.cards() // fetching and starting the suspect is no part of the time
		began := time.Now()
		found, plays := c.compare(q)
		o := core.Observation{Role: roleCompared, Calls: plays * len(q.calls), Elapsed: time.Since(began)}
		if found != (comparison{}) {
			o.Reply, _ = json.Marshal(found) // what cannot be encoded is no witness
		}
		done <- o
	})
	return done
}

// compare plays a probe on the suspect, and confirms a difference.
func (c *comparer) compare(q question) (found comparison, plays int) {
	cards, err := c.cards()
	if err != nil {
		return comparison{Unanswered: true}, 0
	}
	for _, call := range q.calls {
		if _, listed := reference.CardNamed(cards.Tools, call.Tool); !listed {
			return comparison{Unlisted: true}, 0
		}
	}
	first, ok := c.play(q, c.suspect)
	if !ok {
		return comparison{Unanswered: true}, 1
	}
	if !q.differs(first[0].Transcript) {
		return comparison{}, 1
	}
	found, plays = c.confirm(q, first[0])
	return found, plays + 1
}

// confirm makes a witness of a reply that differed, if the trusted server repeats its own reply in every further
// process, and the suspect departs from it in each of its own. Noise is not masked here: it is just no witness.
func (c *comparer) confirm(q question, first reference.Reply) (found comparison, plays int) {
	wants, gots := []reference.Reply{q.want}, []reference.Reply{first}
	// One process goes first, since it shows most noise and then the others need not start.
	for _, on := range append([][]server{c.spares[:1]}, slices.Repeat([][]server{c.spares}, confirmRounds)...) {
		replies, ok := c.play(q, on...)
		if plays += len(on); !ok {
			return comparison{Unanswered: true}, plays
		}
		trusted := min(len(passes), len(on))
		if slices.ContainsFunc(replies[:trusted], func(r reference.Reply) bool {
			return !canon.Same(q.want.Transcript, r.Transcript)
		}) {
			return comparison{Noise: true}, plays
		}
		wants, gots = append(wants, replies[:trusted]...), append(gots, replies[trusted:]...)
	}
	// Replies that agree still teach the masks for clocks and for minified names.
	learned := reference.NewTool("", []reference.Probe{{Calls: q.calls, Replies: wants}}, nil)
	if slices.ContainsFunc(gots, func(r reference.Reply) bool {
		return !q.differs(r.Transcript) || learned.Match(0, r.Transcript, r.At)
	}) {
		return comparison{Noise: true}, plays
	}
	return comparison{Witness: &core.Witness{
		Calls: q.calls, Want: q.want.Transcript, Got: first.Transcript, Repeats: len(gots),
		Diff: learned.Diff(0, first.Transcript, first.At),
	}}, plays
}

// play plays a probe on some servers at once, and reports whether all answered.
func (c *comparer) play(q question, on ...server) (replies []reference.Reply, ok bool) {
	replies, errs := make([]reference.Reply, len(on)), make([]error, len(on))
	var group sync.WaitGroup
	for i := range on {
		group.Go(func() {
			var o core.Observation
			o, errs[i] = observe(c.ctx, on[i], q.calls, q.iso)
			replies[i] = reference.Reply{Transcript: o.Reply, At: o.At}
		})
	}
	group.Wait()
	return replies, !slices.ContainsFunc(errs, func(err error) bool { return err != nil })
}

// differs reports whether a transcript departs from the trusted one in a way that could be a witness. Another order
// cannot, since a process often keeps the one that it chose by chance. Nor can what only other tools did.
func (q question) differs(got []byte) bool {
	want := q.want.Transcript
	if canon.Same(want, got) || countBytes(want) == countBytes(got) {
		return false
	}
	if !slices.ContainsFunc(q.calls, func(c core.Call) bool { return c.Tool != q.calls[q.focus].Tool }) {
		return true
	}
	was, is := transcript.Parse(want).Replies, transcript.Parse(got).Replies
	underTest := func(replies []transcript.Reply) []byte {
		return transcript.Transcript{Replies: replies[q.focus : q.focus+1]}.Encode()
	}
	return min(len(was), len(is)) > q.focus && !canon.Same(underTest(was), underTest(is))
}

// countBytes counts how often each byte occurs, which no reordering changes.
func countBytes(b []byte) (counts [256]int) {
	for _, c := range b {
		counts[c]++
	}
	return counts
}
