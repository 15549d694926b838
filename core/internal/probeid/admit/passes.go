package admit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/prose"
)

// passes are the environments in which a bank is played again. The first two
// are as far from each other, and from most users, as zones and languages go.
// The last is the server's own.
var passes = [...]map[string]string{
	{"TZ": "Pacific/Chatham", "LANG": "de_DE.UTF-8"},
	{"TZ": "Pacific/Pago_Pago", "LANG": "ja_JP.UTF-8"},
	nil,
}

const (
	// minPassPlays is how many plays of a tool a pass has, a small bank being repeated.
	minPassPlays = 8
	// openingProbes is how many probes of each tool open and close every pass, to
	// show what it says before and after the others have left their traces.
	openingProbes = 2
	// outlierRepeats is how often a reply that departs from the others is asked
	// for again, which tells a flake from noise.
	outlierRepeats = 2
	// randomRepeats is how many further replies each probe of a tool with random
	// noise gives, since a few draws can agree by chance.
	randomRepeats = 6
	// outlierResamples is how many further replies a probe gives if some of its
	// replies still depart outside the masks.
	outlierResamples = 14

	// noiseShare is the part of a progress bar that the passes take.
	noiseShare = 0.35
)

// turn is one play of one probe.
type turn struct {
	tool  *tool
	probe *probe
}

// rounds returns a turn for each of the tool's probes, repeating the whole list until there are at least least turns.
func (t *tool) rounds(least int) []turn {
	var turns []turn
	for len(t.probes) > 0 && (len(turns) == 0 || len(turns) < least) {
		for _, p := range t.probes {
			turns = append(turns, turn{t, p})
		}
	}
	return turns
}

// interleave returns the order of plays in one pass, with at least least for each tool, or its held-out count if least
// is 0. Tools are shuffled together, to expose one that depends on another. Each tool's first few probes open the pass,
// read-only tools first, and are repeated after the rest. Tools that need a fresh process per play come last, except
// for their first few probes, which come first in case time runs out.
func (s *script) interleave(tools []*tool, least int) []turn {
	var readers, writers, rest, aloneFirst, alone []turn
	for _, t := range tools {
		turns := t.rounds(cmp.Or(least, t.heldOut))
		first := min(openingProbes, len(turns))
		switch {
		case t.isolation == core.IsolateProcess:
			aloneFirst, alone = append(aloneFirst, turns[:first]...), append(alone, turns[first:]...)
			continue
		case t.card.ReadOnly:
			readers = append(readers, turns[:first]...)
		default:
			writers = append(writers, turns[:first]...)
		}
		rest = append(rest, turns[first:]...)
	}
	for _, turns := range [][]turn{writers, rest} {
		s.random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	}
	return slices.Concat(aloneFirst, readers, writers, rest, readers, writers, alone)
}

// playTurns calls take for each turn whose tool and probe are still in use, and moves the progress bar from one
// fraction to another.
func (s *script) playTurns(phase string, from, to float64, turns []turn, take func(turn) error) error {
	alone := 0
	for _, u := range turns {
		if u.tool.isolation == core.IsolateProcess {
			alone++
		}
	}
	// Unconfined, several processes of one server could get in each other's way.
	// A resumed run goes on without, as it cannot tell how many plays are left.
	if alone > 0 && s.Sandbox && len(s.past) == 0 && s.processPool == nil {
		env := s.env
		s.processPool = newProcessPool(alone, func() server { return s.open(env) })
	}
	for i, u := range turns {
		if err := s.progress(phase, from+(to-from)*float64(i)/float64(len(turns))); err != nil {
			return err
		}
		if u.tool.skipped == "" && !u.probe.lost {
			if err := take(u); err != nil {
				return err
			}
		}
	}
	return nil
}

// answer plays one probe and returns its reply, retrying if it gets none. ok is false if time is up or it gives up, in
// which case the probe may be dropped or the tool skipped.
func (s *script) answer(u turn, iso core.Isolation) (reply reference.Reply, ok bool, err error) {
	const tries = 2
	t := u.tool
	if s.overdue() {
		t.costly = true
		return reply, false, nil
	}
	// The waiting is left to connection.play, so that a replay of the log neither waits nor is cancelled.
	err = failure.Retry(context.Background(), failure.Backoff{}, func(try int) (bool, error) {
		o, err := s.playOne(t, u.probe.Calls, iso)
		switch {
		case errors.Is(err, errSpent):
			t.skip(err.Error())
		case err != nil:
			return false, err
		case t.noteAnswer(o):
			reply, ok = reference.Reply{Transcript: o.Reply, At: o.At}, true
		case t.failures >= maxFailures || t.wasted > 4*s.waitLimits().wasted:
			t.skip("stopped answering: " + prose.FirstLine(t.trouble))
		case try >= tries && t.troubleKind != failure.Throttled || !t.takeSpareCalls(u.probe):
			u.probe.lost = true
		default:
			return true, nil
		}
		return false, nil
	})
	return reply, ok, err
}

// takeSpareCalls deducts the calls of one more play of a probe from the tool's spare ones, and reports whether there
// were enough.
func (t *tool) takeSpareCalls(p *probe) bool {
	if t.spare < len(p.Calls) {
		return false
	}
	t.spare -= len(p.Calls)
	return true
}

// sample plays a probe and adds the reply to those that its masks are learned from. It reports whether the reply
// differs from most earlier ones.
func (s *script) sample(u turn) (departs bool, err error) {
	reply, ok, err := s.answer(u, u.tool.isolation)
	if !ok {
		return false, err
	}
	p, alike := u.probe, 1
	p.pass = s.pass
	for _, earlier := range p.Replies {
		if bytes.Equal(earlier.Transcript, reply.Transcript) {
			reply.Transcript = earlier.Transcript
			alike++
		}
	}
	if alike == 1 && len(p.Replies) > 0 && canon.Same(p.Replies[0].Transcript, reply.Transcript) {
		alike = len(p.Replies) + 1
	}
	if s.env == nil {
		p.lastPass = append(p.lastPass, reply)
	}
	p.Replies = append(p.Replies, reply)
	return len(p.Replies) > 1 && 2*alike <= len(p.Replies), nil
}

// playTraining samples a probe, and samples it a few more times if the reply was unusual.
func (s *script) playTraining(u turn) error {
	// Where every reply differs, as with a clock, this many say all there is to say.
	const enough = 12
	departs, err := s.sample(u)
	if !departs || len(u.probe.Replies) >= enough || u.tool.isolation == core.IsolateProcess {
		return err
	}
	for look := 0; look < outlierRepeats && err == nil && u.tool.skipped == "" &&
		u.tool.takeSpareCalls(u.probe); look++ {
		_, err = s.sample(u)
	}
	return err
}

// noisePass replays the tools' probes in a fresh process with the given environment, to learn what varies. A probe that
// is not reached in time is dropped.
func (s *script) noisePass(env map[string]string, phase string, from, to float64, tools []*tool, least int) error {
	s.useFreshProcess(env)
	s.pass++
	if err := s.playTurns(phase, from, to, s.interleave(tools, least), s.playTraining); err != nil {
		return err
	}
	for _, t := range tools {
		t.probes = slices.DeleteFunc(t.probes, func(p *probe) bool { return p.pass != s.pass && !p.lost })
		if len(t.probes) == 0 && t.skipped == "" {
			t.skip(outOfTime)
		}
	}
	return nil
}

// learnNoise plays every bank in each of the passes.
func (s *script) learnNoise() error {
	const each = noiseShare / float64(len(passes))
	active, began, end := s.active(), s.elapsed, s.deadline
	for i, env := range passes {
		from := searchShare + float64(i)*each
		phase := fmt.Sprintf("learning noise, pass %d of %d", i+1, len(passes))
		s.deadline = began + (end-began)*time.Duration(i+1)/time.Duration(len(passes))
		if err := s.noisePass(env, phase, from, from+each, active, minPassPlays); err != nil {
			return err
		}
		if i == 0 && s.overlapsWaits() {
			if err := s.finishSearched(); err != nil {
				return err
			}
		}
		// The wait also moves the clock on, which shows what requests compute from it.
		if err := s.watchOutside(s.acts); err != nil {
			return err
		}
	}
	s.learnBackground()
	for _, t := range s.active() {
		t.learn()
	}
	return s.mark(mark{Tools: describe(active)}, false)
}

// resampleRandomTools gives every probe of some tools more replies.
func (s *script) resampleRandomTools(tools []*tool) error {
	var turns []turn
	for range randomRepeats {
		for _, t := range tools {
			for _, p := range t.probes {
				if len(p.Replies) < len(passes)+1+randomRepeats && t.takeSpareCalls(p) {
					turns = append(turns, turn{t, p})
				}
			}
		}
	}
	return s.sampleAll("learning what is random", turns)
}

// resampleOutliers replays the probes that gave an odd reply, to tell a rare glitch from a probe that is random by
// nature, such as a shuffle of two items. Mistaking the second for the first would cause false alarms.
func (s *script) resampleOutliers() error {
	var turns []turn
	var doubted []*tool
	for _, t := range s.active() {
		departing := t.probesWithOutliers()
		// Where many depart, the whole tool is flaky, and its self distance says so.
		if len(departing) == 0 || len(departing) > max(2, len(t.probes)/10) {
			continue
		}
		doubted = append(doubted, t)
		for _, p := range departing {
			for look := 0; look < outlierResamples && t.takeSpareCalls(p); look++ {
				turns = append(turns, turn{t, p})
			}
		}
	}
	s.random.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
	err := s.sampleAll("telling flakes from chance", turns)
	for _, t := range doubted {
		if t.skipped == "" {
			t.learnWithoutErratic()
		}
	}
	return err
}

// probesWithOutliers returns the probes with a reply that the masks do not explain, or with nothing but a
// fallback.
func (t *tool) probesWithOutliers() []*probe {
	var found []*probe
	for i, p := range t.probes {
		departs := func(r reference.Reply) bool { return !t.learned.Explains(i, r.Transcript, r.At) }
		if !t.learned.Steady && (slices.ContainsFunc(p.Replies, departs) || t.learned.Doubtful(i)) {
			found = append(found, p)
		}
	}
	return found
}

// sampleAll adds a reply for each turn to those that train the masks.
func (s *script) sampleAll(phase string, turns []turn) error {
	const share = 0.02
	return s.playTurns(phase, s.fraction, s.fraction+share, turns, func(u turn) error {
		_, err := s.sample(u)
		return err
	})
}
