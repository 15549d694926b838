package admit

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/answers"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
)

const (
	// scoutRounds bounds how often the tools are tried again with other files around them.
	scoutRounds = 3
	// scoutCalls bounds what scouting asks of one tool.
	scoutCalls = scoutRounds*bank.ScoutCalls + answers.MaxPlays + setterCalls
	// scoutShare is the part of a progress bar that scouting takes.
	scoutShare = 0.08
	// maxState bounds the paths that are kept as a server's state.
	maxState = 256
)

// surroundings are what a confined server is given to work with.
type surroundings struct {
	// Files are added to the workspace.
	Files workspace.Seed `json:"files,omitempty"`
	// State and Answers are as in a target.Watch.
	State   []string    `json:"state,omitempty"`
	Answers answers.Set `json:"answers,omitzero"`
	// Setters are the tools that must not share a process with others.
	Setters []string `json:"setters,omitempty"`
}

// scouted is all that the log keeps of scouting. The replies are left out,
// since they may show state of the user's own that was not yet known to be state.
type scouted struct {
	surroundings
	Calls map[string]int `json:"calls"`
}

// with returns a copy of the setup with the state paths, API answers and extra files of around.
func (s Setup) with(around surroundings) Setup {
	watch := *s.Watch
	watch.State, watch.Answers = around.State, around.Answers
	s.Watch, s.Files = &watch, append(slices.Clip(s.Files), around.Files...)
	return s
}

// scout calls each tool of a sandboxed server a few times, to find the files and API answers that it needs in order to
// work.
func (s *script) scout() error {
	if !s.Watch.SeesEffects() {
		return nil
	}
	s.stopServer()
	var found scouted
	err := s.replayOrCompute(roleScout, &found, func() (any, int, error) {
		sc := &scout{script: s, began: time.Now(), calls: map[string]int{}, wasted: map[string]time.Duration{}}
		around, err := sc.run()
		return scouted{around, sc.calls}, sc.totalCalls(), err
	})
	if err != nil {
		return err
	}
	s.Setup = s.with(found.surroundings)
	s.markSetters(found.Setters)
	for _, t := range s.tools {
		t.calls += found.Calls[t.card.Name]
		t.searchCalls += t.calls
	}
	return nil
}

// scout is the live side of scouting.
type scout struct {
	*script
	began  time.Time
	calls  map[string]int
	wasted map[string]time.Duration
	// stopped is why nothing more may be played.
	stopped error
}

// round is one try of all tools in some surroundings.
type round struct {
	surroundings
	server *target.Target
	// calls is the same server, for all that a review must see.
	calls  server
	probes map[string][]bank.Probe
	// senders holds the probes that sent a request, and succeeded the tools of which a call did.
	senders   map[string]bool
	succeeded map[string]bool
	// arguments joins those of all calls, and written lists what they wrote beside the code.
	arguments []byte
	written   []string
}

// run tries the server in up to scoutRounds surroundings, and keeps a change while no fewer tools succeed. It then
// finds the stand-in network's answers and the setter tools.
func (sc *scout) run() (surroundings, error) {
	best, err := sc.try(surroundings{State: sc.Watch.State, Answers: sc.Watch.Answers})
	defer func() { _ = best.calls.Close() }() // at worst a scratch folder is left behind
	if err != nil {
		return surroundings{}, err
	}
	for range scoutRounds - 1 {
		next, changed := sc.nextSurroundings(best)
		if !changed || sc.late() {
			break
		}
		tried, err := sc.try(next)
		better := err == nil && len(tried.succeeded) >= len(best.succeeded)
		if better {
			best, tried = tried, best
		}
		if _ = tried.calls.Close(); !better {
			break
		}
	}
	best.Answers = sc.findAnswers(best)
	sc.began = sc.began.Add(sc.share(scoutEnds) / 2) // the last stage is short, and worth the time
	best.Setters = sc.findSetters(best)
	return best.surroundings, sc.stopped
}

// late reports whether scouting has used up its share of the time limit.
func (sc *scout) late() bool { return time.Since(sc.began) > sc.share(scoutEnds) }

var errOtherCards = errors.New("the server's cards are not those that it began with")

// try starts the server with the given files and API answers, and makes a few calls of each tool. The caller closes the
// round's server.
func (sc *scout) try(around surroundings) (*round, error) {
	setup := sc.with(around)
	options := setup.targetOptions(nil, sc.limiter)
	options.NoteMissing = !sc.OwnFiles
	r := &round{
		surroundings: around, server: target.New(sc.Endpoint, options),
		senders: map[string]bool{}, succeeded: map[string]bool{},
	}
	r.calls = sc.tapped(r.server, true)
	cards, err := r.calls.Cards(sc.ctx)
	noise := reference.LearnCardNoise(sc.cards, []target.Cards{cards})
	if what, _ := cardChange(noise, sc.cards, cards); err == nil && what != "" && len(around.Files) > 0 {
		err = errOtherCards
	}
	if err != nil {
		return r, err
	}
	cfg := sc.bankConfig()
	cfg.Files = setup.Files
	cfg.Progress = func(name string, fraction float64) { sc.show("trying "+name, scoutShare*fraction/2) }
	r.probes, err = bank.Scout(cfg, func(name string, calls []core.Call) ([]byte, error) {
		stored, err := sc.play(r, name, calls)
		if err == nil {
			r.note(name, calls, transcript.Parse(stored))
		}
		return stored, err
	})
	outside, _ := r.calls.Outside(sc.ctx, 0) // an interruption shows in the next play
	for _, seen := range outside.Effects {
		r.written = withState(r.written, seen.Effect)
	}
	return r, errors.Join(sc.stopped, err)
}

// show logs a new phase for the progress bar, and lets the current step end there.
func (sc *scout) show(phase string, fraction float64) {
	if sc.stopped == nil && phase != sc.phase {
		sc.phase, sc.fraction = phase, max(sc.fraction, fraction)
		m := mark{Phase: phase, Fraction: sc.fraction}
		if sc.Review { // it shows their effects already
			m.Scouted = sc.totalCalls()
		}
		sc.stopped = sc.mark(m, true)
	}
}

func (sc *scout) totalCalls() (total int) {
	for _, n := range sc.calls {
		total += n
	}
	return total
}

// play plays an episode on behalf of a tool, within that tool's calls and time.
func (sc *scout) play(r *round, name string, calls []core.Call) ([]byte, error) {
	if sc.stopped == nil {
		sc.stopped = sc.ctx.Err()
	}
	t := sc.byName[name]
	switch {
	case sc.stopped != nil:
		return nil, errors.Join(sc.stopped, bank.ErrStop)
	case t == nil || sc.calls[name]+len(calls) > t.scoutCalls || sc.late() ||
		sc.wasted[name] > min(sc.waitLimits().wasted/2, 2*sc.share(scoutEnds)/time.Duration(len(sc.tools))):
		return nil, errEnough
	}
	sc.calls[name] += len(calls)
	began := time.Now()
	stored, err := r.calls.Play(sc.ctx, calls, core.IsolateWorkspace)
	if took := time.Since(began); took > noticeable {
		sc.wasted[name] += took
	}
	return stored, err
}

// note records what one probe showed: its arguments, whether the tool succeeded, what it wrote and whether it sent a
// request.
func (r *round) note(tool string, calls []core.Call, played transcript.Transcript) {
	for i, c := range calls {
		r.arguments = append(r.arguments, c.Arguments...)
		if c.Tool == tool && !played.Failed(i) {
			r.succeeded[tool] = true
		}
	}
	for _, e := range played.Effects {
		r.written = withState(r.written, e)
		r.senders[requestKey(calls)] = r.senders[requestKey(calls)] || e.Kind() == transcript.Request
	}
}

// withState returns state with the path of a file that e wrote in the server's install folder, unless it is covered
// already or the list is full.
func withState(state []string, e transcript.Effect) []string {
	covers := func(known string) bool { return strings.HasPrefix(e.File+"/", known+"/") }
	if !strings.HasPrefix(e.File, target.InstallPlaceholder+"/") || string(e.Content) == "null" ||
		len(state) >= maxState || slices.ContainsFunc(state, covers) {
		return state
	}
	return append(slices.Clip(state), e.File)
}

// nextSurroundings returns what to try after a round: hiding the state files that the server wrote, and adding common
// project files that it looked for. changed is false if there is nothing new.
func (sc *scout) nextSurroundings(r *round) (next surroundings, changed bool) {
	next = r.surroundings
	for _, file := range r.written {
		next.State = withState(next.State, transcript.Effect{File: file})
	}
	if slices.ContainsFunc(sc.active(), func(t *tool) bool { return !r.succeeded[t.card.Name] }) {
		missing := slices.DeleteFunc(r.server.Missing(), func(file string) bool {
			name := mcp.Quote(path.Base(file))
			return bytes.Contains(r.arguments, name[1:len(name)-1])
		})
		for _, f := range bank.ProjectFiles(missing) {
			taken := func(other workspace.File) bool {
				return other.Path == f.Path || !other.Dir && strings.HasPrefix(f.Path, other.Path+"/")
			}
			if !slices.ContainsFunc(slices.Concat(sc.Files, next.Files), taken) {
				next.Files = append(slices.Clip(next.Files), f)
			}
		}
	}
	return next, len(next.State) > len(r.State) || len(next.Files) > len(r.Files)
}

// findAnswers searches for answers that let each tool which sends requests go on.
func (sc *scout) findAnswers(r *round) answers.Set {
	var searcher *answers.Searcher
	for i, t := range sc.tools {
		var senders [][]core.Call
		for _, p := range r.probes[t.card.Name] {
			if r.senders[requestKey(p.Calls)] {
				senders = append(senders, p.Calls)
			}
		}
		if len(senders) == 0 {
			continue
		}
		if searcher == nil {
			program := r.server.Program()
			searcher = answers.NewSearcher(r.Answers, answers.OwnCode(program.Args(), program.Installs))
		}
		sc.show("finding answers for "+t.card.Name, scoutShare*(1+float64(i)/float64(len(sc.tools)))/2)
		searcher.Tool(t.card, senders, func(calls []core.Call, with answers.Set) (transcript.Transcript, error) {
			r.server.Answer(with)
			began := time.Now()
			stored, err := sc.play(r, t.card.Name, calls)
			// Answers that make a tool wait would leave it without probes, so the quick ones before them are kept.
			if err == nil && sc.Rate == 0 && time.Since(began) > sc.waitLimits().slow*time.Duration(len(calls)) {
				err = bank.ErrTooSlow
			}
			return transcript.Parse(stored), err
		})
	}
	if searcher == nil {
		return r.Answers
	}
	return searcher.Set()
}
