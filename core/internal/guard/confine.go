package guard

import (
	"context"
	"fmt"
	"strings"
	"time"

	"touchstone/core/internal/egress"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/target"
)

// stopGrace is how long a confined server keeps its sandbox after its connection has ended, so that it can be stopped
// as gently as any other.
const stopGrace = 3 * time.Second

// dialConfined starts the server that will take the agent's calls in the sandbox.
func (s *candidate) dialConfined(ctx context.Context, host *mcp.Host) (*mcp.Client, error) {
	c := s.Confinement
	network := egress.New(egress.Options{
		Allowed: c.allowed,
		Blocked: func(b egress.Block) { c.blocked(b.Kind, s.secrets, b.Target) },
		Failed:  func(h egress.Host, err error) { c.logOnce(fmt.Sprintf("cannot reach %s: %v", h, err)) },
	})
	options, settings := s.Options, target.Confinement{Network: network, Watch: s.Reference.Watch, Host: host}
	options.Folder = s.Folder
	if s.Stderr != nil {
		settings.Stderr = &redactingWriter{to: s.Stderr, secrets: s.secrets}
	}
	served, err := target.Confine(ctx, s.served, options, settings)
	if err != nil {
		network.Close()
		return nil, err
	}
	if len(served.Writable) > 0 {
		c.logOnce(s.Hide("the server can read and change " + strings.Join(served.Writable, ", ")))
	}
	c.monitors.Store(served.Monitor, true)
	go func() {
		<-served.Client.Done()
		c.monitors.Delete(served.Monitor)
		if limit := served.Monitor.Take().Flood; limit != "" {
			c.log("the server was cut off after " + limit)
		}
		time.Sleep(stopGrace)
		served.Monitor.Close()
		network.Close()
	}()
	s.attached.Store(served.Attached)
	return served.Client, nil
}
