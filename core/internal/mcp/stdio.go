package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/frames"
)

const (
	// A server is asked to stop by the end of its input, then by a signal, and
	// then killed. These are the waits in between.
	inputGrace  = 100 * time.Millisecond
	signalGrace = time.Second
	// drainGrace is the wait for the rest of a server's output, or for its
	// exit, once the other has ended.
	drainGrace = time.Second
	// maxBacklog bounds what is queued for a server that is not reading.
	maxBacklog = 2 * MaxMessage
)

// stdio is the transport to a child process.
type stdio struct {
	client      *Client
	cmd         *exec.Cmd
	processTree *processTree
	// The client's ends of the three pipes.
	stdin, stdout, stderr *os.File
	// exited and drained close when the process and its stderr have ended.
	exited, drained chan struct{}

	mu     sync.Mutex
	queue  []byte
	queued chan struct{}
}

// openStdio starts the server's process, and the goroutines that serve its pipes.
func openStdio(_ context.Context, c *Client) error {
	cmd, err := c.cfg.Cmd()
	if err != nil {
		return err
	}
	s := &stdio{
		client: c, cmd: cmd, exited: make(chan struct{}), drained: make(chan struct{}), queued: make(chan struct{}, 1),
	}
	if err := s.start(); err != nil {
		s.closePipes()
		err = fmt.Errorf("cannot start the server: %w", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			err = core.WithRemedy(err, "install the program, or give its full path")
		}
		return err
	}
	c.transport = s
	go s.write()
	go s.read()
	go s.copyStderr()
	go s.wait()
	return nil
}

// start starts the process. It makes the pipes itself, since exec.Cmd would close its own at the
// process's exit, before the last reply has been read.
func (s *stdio) start() error {
	var in, out, diagnostics *os.File
	var errs [3]error
	in, s.stdin, errs[0] = os.Pipe()
	s.stdout, out, errs[1] = os.Pipe()
	s.stderr, diagnostics, errs[2] = os.Pipe()
	defer in.Close()
	defer out.Close()
	defer diagnostics.Close()
	err := errors.Join(errs[:]...)
	if err == nil {
		s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = in, out, diagnostics
		s.processTree, err = startProcessTree(s.cmd)
	}
	return err
}

func (s *stdio) closePipes() {
	s.stdin.Close()
	s.stdout.Close()
	s.stderr.Close()
}

// send queues a message for the server's stdin without blocking. It fails if the server has stopped reading and the
// queue is full.
func (s *stdio) send(_ context.Context, m Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) > maxBacklog {
		return fmt.Errorf("%w: the server has stopped reading", failure.Timeout)
	}
	s.queue = append(m.Append(s.queue), '\n')
	select {
	case s.queued <- struct{}{}:
	default:
	}
	return nil
}

// write sends what is queued to the server's stdin until the connection ends.
func (s *stdio) write() {
	var batch []byte
	for {
		select {
		case <-s.queued:
		case <-s.client.lifetime.Done():
			return
		}
		s.mu.Lock()
		batch, s.queue = s.queue, batch[:0]
		s.mu.Unlock()
		if _, err := s.stdin.Write(batch); err != nil {
			time.AfterFunc(drainGrace, func() { s.endConnection("closed its input") })
			return
		}
		if cap(batch) > smallMessage {
			batch = nil
		}
	}
}

// read receives the lines of the server's stdout until that ends.
func (s *stdio) read() {
	started := false
	for lines := frames.NewLines(s.stdout); ; {
		line, err := lines.Next()
		switch {
		case errors.Is(err, ErrTooLarge):
			s.client.end(fmt.Errorf("%w: %w", failure.Closed, err))
			return
		case err != nil:
			s.endConnection("closed its output")
			return
		case len(line) > 0:
			line = withoutPrefix(line, started)
			started = started || bytes.HasPrefix(line, []byte("{"))
			s.client.receive(line)
		}
	}
}

// copyStderr copies the server's standard error to the client's record of it, and to cfg.Stderr if that is set.
func (s *stdio) copyStderr() {
	defer close(s.drained)
	var to io.Writer = &s.client.printed
	if s.client.cfg.Stderr != nil {
		to = io.MultiWriter(to, s.client.cfg.Stderr)
	}
	_, _ = io.Copy(to, s.stderr) // it ends with the pipe
}

// wait ends the connection when the process has exited.
func (s *stdio) wait() {
	_ = s.cmd.Wait() // endConnection reports ProcessState
	close(s.exited)
	// A grandchild may hold the output open.
	if !closesWithin(drainGrace, s.client.lifetime.Done()) {
		s.endConnection("exited")
	}
}

// endConnection ends the connection, saying how the process ended if it has.
func (s *stdio) endConnection(what string) {
	if s.client.Err() != nil {
		return
	}
	if closesWithin(drainGrace, s.exited) {
		what = fmt.Sprintf("ended (%v)", s.cmd.ProcessState)
		closesWithin(drainGrace, s.drained)
	}
	s.client.end(fmt.Errorf("%w: the server %s%s", failure.Closed, what, s.client.printed.errorSuffix()))
}

// close stops the server and everything that it started.
func (s *stdio) close() {
	s.processTree.findDescendants()
	s.stdin.Close()
	if !closesWithin(inputGrace, s.exited) {
		s.processTree.terminate()
		closesWithin(signalGrace, s.exited)
	}
	s.processTree.kill()
	closesWithin(signalGrace, s.exited)
	s.closePipes()
}

// closesWithin reports whether done closes in the time given.
func closesWithin(limit time.Duration, done <-chan struct{}) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
		return false
	}
}
