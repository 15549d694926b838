package verify

import (
	"context"
	"errors"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/target"
)

// Server is an endpoint that probes are played on, such as a *target.Target.
type Server interface {
	Cards(ctx context.Context) (target.Cards, error)
	Play(ctx context.Context, calls []core.Call, iso core.Isolation) (transcript []byte, err error)
	// Start connects, if need be. Outside is as for a target.Target. Only a
	// reference that recorded effects makes use of them.
	Start(ctx context.Context) error
	Outside(ctx context.Context, quiet time.Duration) (target.Outside, error)
	// Restart makes the next use begin on a fresh connection.
	Restart()
	Close() error
}

// Connect returns a Server for an endpoint, which should not connect before
// it is used. Endpoints are the candidates in order, and then the control.
// A spare is a further connection, on which witnesses are confirmed.
type Connect func(endpoint int, spare bool) Server

// servers holds a run's connections, and makes each when it is first needed.
type servers struct {
	connect Connect

	mu   sync.Mutex
	open map[serverKey]*connection
}

// serverKey numbers an endpoint's connections. Number 0 is its main one.
type serverKey struct{ endpoint, number int }

// The numbers of the connections that are neither the main one nor spares.
const (
	freshEachTime = -1
	forTracing    = -2
)

type connection struct {
	Server
	lastTool string
}

// get returns the connection for key, and creates it on first use.
func (s *servers) get(key serverKey) *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[serverKey]*connection{}
	}
	if s.open[key] == nil {
		s.open[key] = &connection{Server: s.connect(key.endpoint, key.number != 0)}
	}
	return s.open[key]
}

// main returns an endpoint's usual connection. It is kept for the whole run, so that a server which turns bad after
// some calls gets no fresh start.
func (s *servers) main(endpoint int) Server {
	return s.get(serverKey{endpoint, 0}).Server
}

// forProbes returns the connection for a tool's probes: the main one, or a separate one for a tool that needs a fresh
// process for each probe.
func (s *servers) forProbes(endpoint int, iso core.Isolation) Server {
	if iso == core.IsolateProcess {
		return s.get(serverKey{endpoint, freshEachTime}).Server
	}
	return s.main(endpoint)
}

// tracer returns the connection used to find what causes an unexpected effect.
func (s *servers) tracer(endpoint int) Server { return s.get(serverKey{endpoint, forTracing}).Server }

// spare returns the connection for a witness's nth confirmation: one that has
// never been asked about this tool. Tools come one after another, so spares
// are shared among them, and a server with many changes starts only a few.
func (s *servers) spare(endpoint, n int, tool string) Server {
	c := s.get(serverKey{endpoint, n})
	if c.lastTool == tool {
		c.Restart()
	}
	c.lastTool = tool
	return c.Server
}

// startSpares starts, side by side, those of the spares from first to last that have never been used.
func (s *servers) startSpares(ctx context.Context, endpoint, first, last int) {
	inParallel(last-first+1, func(i int) {
		if c := s.get(serverKey{endpoint, first + i}); c.lastTool == "" {
			_ = c.Start(ctx) // if it did not come up, its play starts it again and says why
		}
	})
}

// close closes all connections in parallel.
func (s *servers) close() error {
	s.mu.Lock()
	open := s.open
	s.open = nil
	s.mu.Unlock()

	errs := make(chan error, len(open))
	for _, c := range open {
		go func() { errs <- c.Close() }()
	}
	var err error
	for range open {
		err = errors.Join(err, <-errs)
	}
	return err
}
