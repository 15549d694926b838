package admit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
)

// script is an admission from start to end. What it decides may depend on its
// setup and on observations, and on nothing else.
type script struct {
	Setup
	connection
	clock
	limiter *rate.Limiter
	// openAs returns a further server, whose client introduces itself as host.
	openAs func(host *mcp.Host) server
	// ctx is that of the present step, and yield hands an event to it.
	ctx   context.Context
	yield func(event) bool

	// past is the part of the log that has not been replayed yet.
	past []core.Observation
	// position counts the observations so far, and step the steps.
	position, step int
	// long holds the log's long transcripts by position, which hashes finds.
	long     map[int][]byte
	hashes   map[uint64]int
	hashSeed maphash.Seed

	random    *rand.Rand
	cards     target.Cards
	cardNoise reference.CardNoise
	hosted    hostedCards
	tools     []*tool
	byName    map[string]*tool
	phase     string
	fraction  float64
	result    *reference.Reference

	// searchBegan is the clock's time at the start of the search, and pass numbers the passes.
	searchBegan time.Duration
	pass        int
	// outside holds the effects that belonged to no play. acts says that the server
	// has effects beyond the workspace, and paced that it slows itself down.
	outside     []background.Sighting
	background  *background.Set
	acts, paced bool
	aside       aside
	overlap
}

// newScript returns a script that replays log before it asks anything new. open makes a server with the given settings
// and extra variables.
func newScript(setup Setup, log []core.Observation, open func(Setup, map[string]string) server) *script {
	const stream = 0x61646d6974 // apart from the bank's draws
	s := &script{
		Setup: setup, past: log,
		long: map[int][]byte{}, hashes: map[uint64]int{}, hashSeed: maphash.MakeSeed(),
		random: rand.New(rand.NewPCG(setup.Seed, stream)), byName: map[string]*tool{},
	}
	s.open = func(env map[string]string) server { return s.tapped(open(s.Setup, env), false) }
	s.openAs = func(host *mcp.Host) server {
		asAgent := s.Setup
		asAgent.host = host
		return s.tapped(open(asAgent, nil), false)
	}
	return s
}

var (
	errClosed   = fmt.Errorf("the admission was closed: %w", bank.ErrStop)
	errDiverged = core.WithRemedy(
		fmt.Errorf(
			"the session's log does not fit what this version would ask: %w",
			bank.ErrStop,
		),
		"admit the server afresh",
	)
)

// run is the whole script.
func (s *script) run() error {
	defer s.close()
	if s.Review {
		return s.review()
	}
	if err := s.plan(); err != nil || s.DryRun {
		return err
	}
	return s.record()
}

// record takes a planned admission through its stages in order, giving each a share of the time limit.
func (s *script) record() error {
	if !s.CardsOnly {
		for _, stage := range []struct {
			run  func() error
			ends float64
		}{
			{s.scout, scoutEnds}, {s.search, searchEnds}, {s.checkSearchedCards, searchEnds},
			{s.learnNoise, passesEnd},
			{s.chooseIsolation, resamplingEnds}, {s.resampleOutliers, resamplingEnds}, {s.holdOut, heldOutEnds},
			{s.tryPipelines, 1},
		} {
			s.deadline = s.share(stage.ends)
			if err := stage.run(); err != nil {
				return err
			}
		}
	} else {
		s.useFreshProcess(nil)
	}
	if err := s.checkCards(true); err != nil {
		return err
	}
	s.stopServer()
	if err := s.listHostedCards(); err != nil {
		return err
	}
	return s.conclude()
}

// emit numbers a new observation and hands it to the present step, to be logged. With pause, that step ends there. It
// returns errClosed if the run has been closed.
func (s *script) emit(o core.Observation, pause bool) error {
	if o.Role != roleMark {
		s.step++
	}
	o.Step = s.step
	s.position++
	if !s.yield(event{Observation: o, pause: pause}) {
		return errClosed
	}
	return nil
}

// replay takes the next observation from the log.
func (s *script) replay() core.Observation {
	o := s.past[0]
	s.past, s.step = s.past[1:], o.Step
	s.position++
	return o
}

// mark logs a record of progress or results. While a resumed run replays its log, it only consumes the logged one.
func (s *script) mark(m mark, pause bool) error {
	if s.skipAsides(); len(s.past) > 0 {
		if s.past[0].Role == roleMark {
			s.replay()
		}
		return nil
	}
	if err := s.logAside(); err != nil {
		return err
	}
	if s.looksOnly() {
		m.Fraction = min(m.Fraction/searchShare, 1)
	}
	reply, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return s.emit(core.Observation{Role: roleMark, Reply: reply, At: now()}, pause)
}

// progress logs the phase and the fraction done, if they have changed enough to show.
func (s *script) progress(phase string, fraction float64) error {
	const visibleStep = 0.005
	if phase == s.phase && fraction < s.fraction+visibleStep {
		return nil
	}
	s.phase, s.fraction = phase, fraction
	return s.mark(mark{Phase: phase, Fraction: fraction}, false)
}

// ask returns an observation for each request. A resumed run takes them from the log, and the rest come from calling
// live and are logged. An error from live interrupts the step, and the next step tries again.
func (s *script) ask(
	subject string,
	requests [][]byte,
	live func(from int) ([]core.Observation, error),
) ([]core.Observation, error) {
	var got []core.Observation
	for len(s.past) > 0 && len(got) < len(requests) {
		o := s.replay()
		if o.Role == roleMark || o.Role == roleAside {
			continue
		}
		if o.Subject != subject || !bytes.Equal(o.Request, requests[len(got)]) {
			return nil, errDiverged
		}
		if o.Role == roleEcho {
			o.Reply = s.long[o.Probe]
		} else {
			s.findOrKeepLong(o.Reply, s.position-1)
		}
		s.tick(o)
		got = append(got, o)
	}
	for len(got) < len(requests) {
		fresh, err := live(len(got))
		if errors.Is(err, errClosed) || s.logAside() != nil || err != nil && !s.yield(event{err: err}) {
			return nil, errClosed
		}
		for _, o := range fresh {
			o.Subject, o.Request = subject, requests[len(got)]
			logged := o
			if at, known := s.findOrKeepLong(o.Reply, s.position); known && o.Role == rolePlay {
				o.Reply = s.long[at]
				logged.Role, logged.Probe, logged.Reply = roleEcho, at, nil
			}
			if err := s.emit(logged, false); err != nil {
				return nil, err
			}
			s.tick(o)
			got = append(got, o)
		}
	}
	return got, nil
}

// longReply is the size from which a transcript is kept only once.
const longReply = 256

// findOrKeepLong returns the log position of an equal long transcript, so that it is stored only once. If there is
// none, it remembers this one at position.
func (s *script) findOrKeepLong(transcript []byte, position int) (at int, known bool) {
	if len(transcript) < longReply {
		return 0, false
	}
	hash := maphash.Bytes(s.hashSeed, transcript)
	if at, ok := s.hashes[hash]; ok && bytes.Equal(s.long[at], transcript) {
		return at, true
	}
	s.hashes[hash], s.long[position] = position, transcript
	return position, false
}

// errSpent means that a tool has made all the calls that were planned for it.
var errSpent = errors.New("its share of the budget is spent")

// playAll plays episodes of one tool concurrently, or takes their answers from the log, and charges them to the tool's
// calls. If they would exceed its share, it plays none and returns errSpent.
func (s *script) playAll(t *tool, episodes [][]core.Call, iso core.Isolation) ([]core.Observation, error) {
	requests := make([][]byte, len(episodes))
	calls := 0
	for i, episode := range episodes {
		var err error
		if requests[i], err = json.Marshal(episode); err != nil {
			return nil, fmt.Errorf("a probe of %s is not JSON: %w", t.card.Name, err)
		}
		calls += len(episode)
	}
	if t.calls+calls > t.planned {
		return nil, errSpent
	}
	t.calls += calls
	began := s.elapsed
	defer func() { t.time, t.plays = t.time+s.elapsed-began, t.plays+len(episodes) }()
	return s.ask(t.card.Name, requests, func(from int) ([]core.Observation, error) {
		return s.play(s.ctx, episodes[from:], iso)
	})
}

// playOne is playAll for a single probe.
func (s *script) playOne(t *tool, calls []core.Call, iso core.Isolation) (core.Observation, error) {
	got, err := s.playAll(t, [][]core.Call{calls}, iso)
	if err != nil {
		return core.Observation{}, err
	}
	return got[0], nil
}

// replayOrCompute fills value from the log, or else from the result of live, which it logs under role with the calls
// that live made.
func (s *script) replayOrCompute(role string, value any, live func() (found any, calls int, err error)) error {
	got, err := s.ask("", [][]byte{[]byte(role)}, func(int) ([]core.Observation, error) {
		began := time.Now()
		found, calls, err := live()
		if err != nil {
			return nil, err
		}
		reply, err := json.Marshal(found)
		return []core.Observation{{Role: role, Reply: reply, Calls: calls, At: now(), Elapsed: time.Since(began)}}, err
	})
	if err == nil && json.Unmarshal(got[0].Reply, value) != nil {
		err = errDiverged
	}
	return err
}
