package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/screen"
)

// session is what the UI needs of an [app.Live].
type session interface {
	Snapshot() core.Snapshot
	Step(context.Context, core.Pace) error
	At(step int) (core.Snapshot, error)
	WhatIf(step int, s core.Scoring) (core.Snapshot, error)
	Exchange(step int) (core.Exchange, error)
	Ask(context.Context, core.Call) (core.Exchange, error)
	Shrink(ctx context.Context, step int) (core.Exchange, error)
	Label(name, note string) error
	Next(context.Context) (*app.Live, error)
	Restart(context.Context) (*app.Live, error)
	Revive() bool
	Close() error
}

const (
	framesPerSecond = 30
	frameTime       = time.Second / framesPerSecond
	// fullSpeed is the pace that waits for nothing but the endpoints.
	fullSpeed = 1 << 20
	// demoSeconds is about how long a demo should take.
	demoSeconds = 6
	// reviewDemoPace is the steps a second of a demo of a review, which cannot say how many it will take.
	reviewDemoPace = 20
	// atHead is the step of a screen that follows its run.
	atHead = -1
)

// paces are in steps a second.
var paces = []int{1, 2, 5, 10, 20, 30, 60, 120, fullSpeed}

// activeSession is the open session, with the state of its stepping and of its screen.
type activeSession struct {
	live  session
	story string
	// admit is what started an admission, if this UI did.
	admit *app.AdmitRequest

	// head is the latest snapshot. running asks for steps without end, and
	// pendingSteps for that many; stepping is set while one is in flight, and
	// betweenSteps during the delay that sets the pace.
	head                            core.Snapshot
	running, stepping, betweenSteps bool
	pendingSteps, pace              int
	// waited counts the turns of the spinner since the step began.
	waited int
	// failure says why the last step failed, if it did.
	failure error

	display
	selection
}

// showSession opens a session, paused, in place of any other.
func (m *model) showSession(live session) tea.Cmd {
	closing := m.closeSession()
	w := &activeSession{live: live, head: live.Snapshot(), pace: len(paces) - 1}
	w.at = atHead
	if name := w.head.Session.Demo; name != "" {
		if i := slices.IndexFunc(m.demos.Demos, func(d screen.Demo) bool { return d.Name == name }); i >= 0 {
			m.tab, m.demos.Cursor, w.story = onDemos, i, m.demos.Demos[i].Story
		}
		rate := max(w.head.Planned/demoSeconds, 5)
		if w.head.Review != nil {
			rate = reviewDemoPace
		}
		w.pace, _ = slices.BinarySearch(paces[:len(paces)-2], rate)
	}
	w.show(w.head, w.wanted())
	m.active, m.plan, m.page, m.filter = w, nil, nil, nil
	m.sessions.Cursor = w.head.Session.ID
	return closing
}

// startSession opens a session as a task, shows it, and applies the changes in then.
func (m *model) startSession(doing string, open func(context.Context) (*app.Live, error), then ...modelChange) tea.Cmd {
	work := m.work
	return m.startTask(doing, func(ctx context.Context) (modelChange, error) {
		live, err := open(ctx)
		return work.showOpened(live, then), err
	})
}

// showOpened returns the model change that shows a session, or nil if there is none.
func (w *workers) showOpened(live *app.Live, then []modelChange) modelChange {
	if live == nil {
		return nil
	}
	w.closeOnExit(live)
	return func(m *model) tea.Cmd {
		cmds := []tea.Cmd{m.showSession(live)}
		for _, do := range then {
			cmds = append(cmds, do(m))
		}
		return tea.Batch(cmds...)
	}
}

// closeSession closes the open session, which stops its servers.
func (m *model) closeSession() tea.Cmd {
	w, work := m.active, m.work
	if w == nil {
		return nil
	}
	m.active = nil
	return work.do(func(context.Context) modelChange {
		err := work.close(w.live)
		return func(m *model) tea.Cmd {
			if err != nil {
				m.showError("Closing the session failed", err)
			}
			return m.reload()
		}
	})
}

// ifStillOpen wraps a model change so that it is dropped once its session has been left.
func (w *activeSession) ifStillOpen(then modelChange) modelChange {
	return func(m *model) tea.Cmd {
		if m.active != w {
			return nil
		}
		return then(m)
	}
}

// stepOnce pauses the run and takes one step. At an earlier step it moves forward in the log.
func (m *model) stepOnce() tea.Cmd {
	w := m.active
	if w.running = false; w.at != atHead {
		w.scrubTo(w.at + 1)
		return nil
	}
	w.pendingSteps++
	return m.advance()
}

func (m *model) runOrPause() tea.Cmd {
	w := m.active
	w.running, w.pendingSteps = !w.running, 0
	return m.advance()
}

// advance takes the next steps, if any are wanted and none is in flight.
// Behind the head it replays the log.
func (m *model) advance() tea.Cmd {
	w := m.active
	if w.at == atHead && w.head.Done {
		w.running, w.pendingSteps = false, 0
	}
	if w.stepping || w.betweenSteps || !w.running && w.pendingSteps == 0 {
		return nil
	}
	steps, pace, interval := 1, core.Stepping, time.Duration(0)
	if rate := paces[w.pace]; w.running {
		steps, interval = max(rate/framesPerSecond, 1), max(time.Second/time.Duration(rate), frameTime)
		if rate == fullSpeed {
			pace = core.Running
		}
	}
	if w.pendingSteps = max(w.pendingSteps-1, 0); w.at != atHead {
		w.scrubTo(w.at + steps)
		return m.advanceAfter(interval)
	}
	w.stepping, w.failure, w.waited = true, nil, 0
	live := w.live
	return m.work.do(func(ctx context.Context) modelChange {
		start := time.Now()
		err := live.Step(ctx, pace)
		for n := 1; n < steps && err == nil && !live.Snapshot().Done && time.Since(start) < frameTime; n++ {
			err = live.Step(ctx, pace)
		}
		head, left := live.Snapshot(), interval-time.Since(start)
		return w.ifStillOpen(func(m *model) tea.Cmd { return m.onStepDone(head, err, left) })
	})
}

// onStepDone takes the result of the steps that advance started, and goes on if the run is not paused.
func (m *model) onStepDone(head core.Snapshot, err error, rest time.Duration) tea.Cmd {
	w := m.active
	w.stepping, w.head = false, head
	switch {
	case err != nil:
		w.running, w.pendingSteps, w.failure = false, 0, err
		if m.dialog == nil { // else the sentence alone tells of it
			m.showError("The run stopped", err)
		}
		return nil
	case head.Done:
		w.running, w.pendingSteps = w.running && w.at != atHead, 0
		return tea.Batch(m.advance(), m.reload(), m.openNextRun())
	case w.running && rest > 0:
		return m.advanceAfter(rest)
	}
	return m.advance()
}

// advanceAfter calls advance after a delay, which sets the pace of a run.
func (m *model) advanceAfter(d time.Duration) tea.Cmd {
	w := m.active
	w.betweenSteps = true
	return m.after(d, w.ifStillOpen(func(m *model) tea.Cmd {
		w.betweenSteps = false
		return m.advance()
	}))
}

// openNextRun opens the run that follows a finished one, if there is one.
func (m *model) openNextRun() tea.Cmd {
	w, work := m.active, m.work
	return work.do(func(ctx context.Context) modelChange {
		next, err := w.live.Next(ctx)
		if next != nil {
			work.closeOnExit(next)
		}
		return w.ifStillOpen(func(m *model) tea.Cmd {
			if err != nil {
				m.showError("The next run could not start", err)
			}
			if next == nil {
				return nil
			}
			m.dialog = nil
			if w.live.Snapshot().Verification != nil {
				m.notify(draw.Warn, "An early witness did not hold. Space starts again, with whole searches.")
			} else {
				m.notify(draw.Good, "✓ The trusted side is recorded. Space questions the suspect.")
			}
			return m.showSession(next)
		})
	})
}

// restart runs the open session's question again as a new session, at the same pace.
func (m *model) restart() tea.Cmd {
	old := m.active
	old.running = false
	return m.startSession("Starting again", old.live.Restart, func(m *model) tea.Cmd {
		m.active.pace, m.active.admit = old.pace, old.admit
		return nil
	})
}

func (m *model) changePace(by int) tea.Cmd {
	w := m.active
	w.pace = min(max(w.pace+by, 0), len(paces)-1)
	m.notify(draw.Plain, "Pace: "+w.paceName()+".")
	return nil
}

func (w *activeSession) paceName() string {
	if paces[w.pace] == fullSpeed {
		return "full speed"
	}
	return fmt.Sprintf("%s a second", screen.Count(paces[w.pace], "step"))
}
