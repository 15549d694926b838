package tui

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// modelChange is the result of background work. It is applied to the model on the UI's goroutine.
type modelChange func(*model) tea.Cmd

// workers owns all that happens off the UI's goroutine. Bubble Tea abandons its
// commands on exit, so this is what stops them.
type workers struct {
	ctx    context.Context
	cancel context.CancelFunc
	active sync.WaitGroup

	mu      sync.Mutex
	stopped bool
	open    map[session]bool
}

func newWorkers(ctx context.Context) *workers {
	w := &workers{open: map[session]bool{}}
	w.ctx, w.cancel = context.WithCancel(ctx)
	return w
}

// do runs job in the background.
func (w *workers) do(job func(context.Context) modelChange) tea.Cmd {
	return func() tea.Msg {
		w.mu.Lock()
		if w.stopped {
			w.mu.Unlock()
			return nil
		}
		w.active.Add(1)
		w.mu.Unlock()
		defer w.active.Done()
		return job(w.ctx)
	}
}

// closeOnExit makes sure that a session is closed when the UI ends.
func (w *workers) closeOnExit(s session) session {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open[s] = true
	return s
}

// close closes a session now, so that it is not closed again on exit.
func (w *workers) close(s session) error {
	w.mu.Lock()
	delete(w.open, s)
	w.mu.Unlock()
	return s.Close()
}

// stop cancels every job, waits for it, and closes every session.
func (w *workers) stop() error {
	w.mu.Lock()
	w.stopped = true
	w.mu.Unlock()
	w.cancel()
	w.active.Wait()
	var errs []error
	for s := range w.open {
		errs = append(errs, s.Close())
	}
	return errors.Join(errs...)
}

// task is something that the operator asked for and is waiting on. There is at
// most one, and Esc cancels it.
type task struct {
	doing  string
	cancel context.CancelFunc
}

// startTask starts a task. A form stays open meanwhile, and shows its error.
func (m *model) startTask(doing string, job func(context.Context) (modelChange, error)) tea.Cmd {
	ctx, cancel := context.WithCancel(m.work.ctx)
	m.task = &task{doing, cancel}
	from := m.dialog
	return m.work.do(func(context.Context) modelChange {
		defer cancel()
		then, err := job(ctx)
		cancelled := ctx.Err() != nil
		return func(m *model) tea.Cmd {
			m.task = nil
			switch {
			case err == nil:
				if m.dialog == from {
					m.dialog = nil
				}
				return then(m)
			case cancelled:
				m.notify(draw.Dim, "Cancelled.")
			default:
				m.showError(doing+" failed", err)
			}
			return nil
		}
	})
}

// startStoreTask starts a task that changes the store. The lists are read again before its result is applied.
func (m *model) startStoreTask(doing string, change func(context.Context) (modelChange, error)) tea.Cmd {
	a, config := m.app, m.config
	return m.startTask(doing, func(ctx context.Context) (modelChange, error) {
		then, err := change(ctx)
		if err != nil {
			return nil, err
		}
		var s stored
		err = s.read(a, config)
		return func(m *model) tea.Cmd {
			s.reading = m.stored.reading + 1
			m.setStored(s, err)
			return then(m)
		}, nil
	})
}

// notifySuccess returns a model change that only shows a notice.
func notifySuccess(text string) modelChange {
	return func(m *model) tea.Cmd {
		m.notify(draw.Good, "✓ "+text)
		return nil
	}
}

// showError shows an error: in the form that led to it, or else in a dialog.
func (m *model) showError(title string, err error) {
	if m.dialog == nil || len(m.dialog.form.Fields) == 0 {
		m.dialog = &dialog{failure: err}
		m.dialog.form.Title = title
		return
	}
	m.dialog.form.Problem = strings.ReplaceAll(wording.Reword(err.Error()), "\n", " ")
	if remedy := core.Remedy(err); remedy != "" {
		m.dialog.form.Problem += " → " + wording.Reword(remedy)
	}
}

const spinInterval = 150 * time.Millisecond

// spin keeps the spinner turning while something is waited for. An idle UI has
// no timer.
func (m *model) spin() tea.Cmd {
	if m.spinning || m.task == nil && (m.active == nil || !m.active.stepping) {
		return nil
	}
	m.spinning = true
	return m.after(spinInterval, func(m *model) tea.Cmd {
		m.spinning = false
		if m.frame++; m.active != nil && m.active.stepping {
			m.active.waited++
		}
		return nil
	})
}

func afterDelay(d time.Duration, then modelChange) tea.Cmd {
	return tea.Tick(d, func(time.Time) tea.Msg { return then })
}
