package verify

import (
	"cmp"
	"context"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
)

// Served is a candidate that is serving an agent. Its cards always come from the serving connection.
type Served struct {
	Reference *reference.Reference
	// Serving plays on the agent's connection, which a run neither restarts nor closes.
	Serving *target.Target
	// Copy, if set, is started with Options and gets the probes in place of Serving.
	Copy    *endpoint.Endpoint
	Options target.Options
}

// Connect is the [Connect] of a run that has s as its only endpoint.
func (s Served) Connect(int, bool) Server {
	server := servedServer{ref: s.Reference, serving: s.Serving}
	if s.Copy != nil {
		server.copy = target.New(*s.Copy, s.Options)
	}
	return server
}

// servedServer lists cards on the serving connection, and plays on the copy if there is one.
type servedServer struct {
	ref           *reference.Reference
	serving, copy *target.Target
}

// Cards lists the tools on the agent's connection, without those that only a client with sampling, elicitation or roots
// gets.
func (s servedServer) Cards(ctx context.Context) (target.Cards, error) {
	cards, err := s.serving.Cards(ctx)
	return s.ref.WithoutHosted(cards), err
}

// Play plays on the copy if there is one, and otherwise on the agent's connection.
func (s servedServer) Play(ctx context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	return cmp.Or(s.copy, s.serving).Play(ctx, calls, iso)
}

func (s servedServer) Start(ctx context.Context) error { return cmp.Or(s.copy, s.serving).Start(ctx) }

// Outside reports nothing for the serving process, whose effects are not recorded.
func (s servedServer) Outside(ctx context.Context, quiet time.Duration) (target.Outside, error) {
	if s.copy == nil {
		return target.Outside{}, nil
	}
	return s.copy.Outside(ctx, quiet)
}

// Restart restarts only the copy, if there is one. The connection that serves the agent stays, because a server that
// changed while running would behave well again after a restart.
func (s servedServer) Restart() {
	if s.copy != nil {
		s.copy.Restart()
	}
}

func (s servedServer) Close() error {
	if s.copy == nil {
		return nil
	}
	return s.copy.Close()
}
