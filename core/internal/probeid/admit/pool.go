package admit

import (
	"context"
	"runtime"
)

// maxPooled bounds the servers that are kept starting at once.
const maxPooled = 4

// processPool starts confined servers ahead of the plays that need a fresh process
// each, since starting takes far longer than a call. The plays themselves still
// go one at a time, and no process is started that no play will use.
type processPool struct {
	open func() server
	// wanted counts the plays to come for which no server is starting yet.
	wanted int
	queue  []chan server
	ctx    context.Context
	cancel context.CancelFunc
}

func newProcessPool(plays int, open func() server) *processPool {
	b := &processPool{open: open, wanted: plays}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	return b
}

// start restarts a server in the background, and queues it to be taken.
func (b *processPool) start(s server) {
	up := make(chan server, 1)
	b.wanted, b.queue = b.wanted-1, append(b.queue, up)
	go func() {
		s.Restart()
		_, _ = s.Cards(b.ctx) // if it did not come up, its play starts it again and says why
		up <- s
	}()
}

// take waits for the server that was started first and returns it, or nil if there is none or ctx ends. The caller
// passes it to giveBack.
func (b *processPool) take(ctx context.Context) server {
	for b.wanted > 0 && len(b.queue) < min(maxPooled, runtime.GOMAXPROCS(0)) {
		b.start(b.open())
	}
	if len(b.queue) == 0 {
		return nil
	}
	select {
	case s := <-b.queue[0]:
		b.queue = b.queue[1:]
		return s
	case <-ctx.Done():
		return nil
	}
}

// giveBack takes a used server. It starts it again if more processes are wanted, and otherwise closes it.
func (b *processPool) giveBack(s server) {
	if b.wanted > 0 {
		b.start(s)
	} else {
		_ = s.Close() // at worst a scratch folder is left behind
	}
}

// close cancels the starts in progress and closes the servers that are waiting.
func (b *processPool) close() {
	b.cancel()
	b.wanted = 0
	for _, up := range b.queue {
		b.giveBack(<-up)
	}
	b.queue = nil
}
