package admit

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// Seen is what a server did during one play, or outside any.
type Seen struct {
	// Tool is the one that was being probed. Calls is empty outside a play.
	Tool  string      `json:"tool,omitempty"`
	Calls []core.Call `json:"calls,omitempty"`
	// StartUp says that the process had not been called yet.
	StartUp bool                `json:"start_up,omitempty"`
	Effects []transcript.Effect `json:"effects,omitempty"`
	// Workspace lists the paths that changed there.
	Workspace []string `json:"workspace,omitempty"`
}

func seenInPlay(tool string, calls []core.Call, played transcript.Transcript) Seen {
	seen := Seen{Tool: tool, Calls: calls, Effects: played.Effects}
	for _, change := range played.Workspace {
		seen.Workspace = append(seen.Workspace, change.Path)
	}
	return seen
}

// aside gathers, for a review, the effects that an admission would not log: those of scouting, of plays that count
// as unanswered, and of each process outside its plays. It is safe for concurrent use.
type aside struct {
	mu   sync.Mutex
	seen []Seen
	// started says that a start-up has been watched, and busy that it used the network.
	started, busy bool
}

// add keeps what was seen. A file's content is left out, since it may be state of the user's own.
func (a *aside) add(seen Seen) {
	if len(seen.Effects)+len(seen.Workspace) == 0 {
		return
	}
	seen.Effects = slices.Clone(seen.Effects)
	for i, e := range seen.Effects {
		if string(e.Content) != "null" {
			seen.Effects[i].Content = nil
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.seen = append(a.seen, seen)
	a.busy = a.busy || seen.StartUp && len(transcript.Hosts(seen.Effects)) > 0
}

func (a *aside) take() []Seen {
	a.mu.Lock()
	defer a.mu.Unlock()
	seen := a.seen
	a.seen = nil
	return seen
}

// startUpTime returns how long a new process is left alone, so that what it does as it starts is not put down to
// its first call. The first process shows whether that is worth any time.
func (a *aside) startUpTime() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	first := !a.started
	switch a.started = true; {
	case first:
		return target.Linger
	case a.busy:
		return target.Linger / 2
	}
	return 0
}

// tap is a server whose unlogged effects go to an aside. To its caller it is the same server.
type tap struct {
	server
	aside *aside
	// scouting says that none of its plays are logged.
	scouting, started bool
	// early holds what was taken as start-up, for the next call of Outside.
	early []background.Sighting
}

// tapped returns the server, behind a tap if this is a review.
func (s *script) tapped(on server, scouting bool) server {
	if !s.Review {
		return on
	}
	return &tap{server: on, aside: &s.aside, scouting: scouting}
}

// Cards lists the tools, and after a start watches the idle server.
func (t *tap) Cards(ctx context.Context) (target.Cards, error) {
	cards, err := t.server.Cards(ctx)
	if t.started {
		return cards, err
	}
	if err != nil {
		_, _ = t.watch(ctx, 0) // what it did before it failed counts too
		return cards, err
	}
	outside, err := t.watch(ctx, t.aside.startUpTime())
	t.early, t.started = append(t.early, outside.Effects...), err == nil
	return cards, err
}

// Play plays a probe.
func (t *tap) Play(ctx context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	stored, err := t.server.Play(ctx, calls, iso)
	if played := transcript.Parse(stored); err == nil && (t.scouting || checkAnswered(played) != nil) {
		t.aside.add(seenInPlay(calls[len(calls)-1].Tool, calls, played))
	}
	return stored, err
}

// Outside returns what has happened outside plays since it was last asked.
func (t *tap) Outside(ctx context.Context, quiet time.Duration) (target.Outside, error) {
	outside, err := t.watch(ctx, quiet)
	outside.Effects, t.early = append(t.early, outside.Effects...), nil
	return outside, err
}

// Close takes a last look, and stops the server.
func (t *tap) Close() error {
	_, _ = t.watch(context.Background(), 0) // only a context that ends makes it fail
	return t.server.Close()
}

func (t *tap) watch(ctx context.Context, quiet time.Duration) (target.Outside, error) {
	outside, err := t.server.Outside(ctx, quiet)
	seen := Seen{StartUp: !t.started}
	for _, sighting := range outside.Effects {
		seen.Effects = append(seen.Effects, sighting.Effect)
	}
	t.aside.add(seen)
	return outside, err
}

// logAside logs what the taps have gathered. The script decides nothing by it, so a replay skips it.
func (s *script) logAside() error {
	seen := s.aside.take()
	if len(seen) == 0 {
		return nil
	}
	reply, err := json.Marshal(seen)
	if err != nil {
		return err
	}
	return s.emit(core.Observation{Role: roleAside, Reply: reply, At: now()}, false)
}

// skipAsides replays the asides that come next in the log.
func (s *script) skipAsides() {
	for len(s.past) > 0 && s.past[0].Role == roleAside {
		s.replay()
	}
}
