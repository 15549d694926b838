package target

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/answers"
	"touchstone/core/internal/background"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/recall"
	"touchstone/core/internal/transcript"
)

// Play makes the calls in order and returns their stored transcript. An error
// means that one of them got no answer.
//
// With core.IsolateWorkspace the calls run alone, on pristine files, and what
// they do is part of the transcript; core.IsolateProcess adds a fresh process.
// Other plays run concurrently. Under a [Watch] their effects are recorded too,
// and those of plays that overlap are left to [Target.Outside].
func (t *Target) Play(ctx context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	alone := iso == core.IsolateWorkspace || iso == core.IsolateProcess
	if alone {
		t.turn.Lock()
		defer t.turn.Unlock()
	} else {
		t.turn.RLock()
		defer t.turn.RUnlock()
	}
	client, s, err := t.begin(ctx, iso, alone)
	if err != nil {
		return nil, err
	}
	var played transcript.Transcript
	began := time.Now()
	played.Replies, err = t.call(ctx, client, s, calls)
	took := time.Since(began) / time.Duration(max(len(calls), 1))
	stuck := s.recorder.end(&played, alone, err == nil) != nil

	switch {
	case transcript.Flooded(played.Effects):
		t.drop(client)
		return transcript.Transcript{Effects: played.Effects}.Encode(), nil
	case err != nil:
		if t.failed(client, err); alone && (stuck || ctx.Err() != nil || iso == core.IsolateProcess) {
			t.drop(client) // an abandoned call may still be at work
		}
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	sent := slices.ContainsFunc(played.Effects, func(e transcript.Effect) bool { return e.Request != "" })
	slowed := alone && sent && t.options.Watch.Paced && t.options.Limiter == nil && t.pace.played(took)
	t.spent = t.spent || stuck || slowed || iso == core.IsolateProcess
	return played.Encode(), nil
}

// begin connects and starts recording a play. If the files cannot be reset, it tries once more with a fresh process.
func (t *Target) begin(ctx context.Context, iso core.Isolation, alone bool) (*mcp.Client, *server, error) {
	if iso == core.IsolateProcess {
		t.mu.Lock()
		t.spent = t.spent || t.used
		t.mu.Unlock()
	}
	for retried := false; ; retried = true {
		client, s, err := t.connect(ctx, true)
		if err != nil {
			return nil, nil, err
		}
		if err = s.recorder.begin(alone); err == nil {
			return client, s, nil
		}
		_ = s.recorder.end(nil, alone, false) // a fresh process gets fresh files
		if t.drop(client); retried {
			return nil, nil, err
		}
	}
}

// call makes the calls in order, under the rate limit. It fills in placeholders in the arguments, and puts them back in
// the replies.
func (t *Target) call(
	ctx context.Context,
	client *mcp.Client,
	s *server,
	calls []core.Call,
) ([]transcript.Reply, error) {
	var replies []transcript.Reply
	var results []json.RawMessage // that a later call may refer to
	for i, c := range calls {
		if t.options.Limiter != nil {
			if err := t.options.Limiter.Wait(ctx); err != nil {
				return nil, err
			}
		}
		s.recorder.call.Store(&calls[i])
		reply, err := client.CallTool(ctx, c.Tool, recall.Expand(s.names.expand(c.Arguments), results))
		if err != nil {
			return nil, s.names.hideError(err)
		}
		results = append(results, reply.Result)
		replies = append(
			replies,
			transcript.Reply{Result: s.names.hide(reply.Result), Error: s.names.hide(reply.Error)},
		)
	}
	return replies, nil
}

// Linger is how long a confined server is watched after its last call.
const Linger = time.Second

// Outside is what a watched server did that belongs to no play.
type Outside struct {
	// Effects leaves out those that the Watch's background explains.
	Effects []background.Sighting `json:"effects,omitempty"`
	// Paced says that fresh starts have kept making the server quicker.
	Paced bool `json:"paced,omitempty"`
}

// Outside returns what has happened outside plays since it was last asked. In a
// sandbox it first waits until the server has had no call for the given time.
func (t *Target) Outside(ctx context.Context, quiet time.Duration) (Outside, error) {
	t.turn.Lock()
	defer t.turn.Unlock()
	t.mu.Lock()
	s, paced := t.server, t.pace.helped >= leastHelped
	t.mu.Unlock()
	if s == nil {
		return Outside{}, nil
	}
	effects, err := s.recorder.takeOutside(ctx, quiet)
	return Outside{Effects: effects, Paced: paced}, err
}

// Answer sets the answers that the stand-in network serves. The server must have been started.
func (t *Target) Answer(set answers.Set) { t.started().recorder.answers.Store(&set) }

// Program returns the program of a server that has been started.
func (t *Target) Program() *launch.Program { return t.started().program }

// Missing returns the workspace paths that a started server has looked for in vain.
func (t *Target) Missing() []string {
	r := t.started().recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.missing)
}

// started returns the server, or nil if it has not been prepared yet.
func (t *Target) started() *server {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.server
}
