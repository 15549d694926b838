package app

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"touchstone/core"
)

// sideBySide runs n jobs, at most limit at once, and starts them in order.
func sideBySide(limit, n int, job func(i int)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error { job(i); return nil })
	}
	_ = group.Wait() // no job returns an error
}

// onAllCores runs n jobs, as many at once as there are cores.
func onAllCores(n int, job func(i int)) { sideBySide(runtime.GOMAXPROCS(0), n, job) }

// inTurn returns a function that several goroutines may call, and that calls progress unless it is nil.
func inTurn(progress func(core.Snapshot)) func(core.Snapshot) {
	var mu sync.Mutex
	return func(s core.Snapshot) {
		mu.Lock()
		defer mu.Unlock()
		if progress != nil {
			progress(s)
		}
	}
}
