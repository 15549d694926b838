package tui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/tui/internal/ink"
	"touchstone/tui/internal/pane"
)

// viewpoint is a moment of a log, and the scoring that it is judged by.
type viewpoint struct {
	step int
	done bool
	// scoring is zero for the run's own.
	scoring core.Scoring
}

// sight is what is on show of a session. The operator changes what is wanted,
// and refresh fetches it, one thing at a time and always the latest wish.
type sight struct {
	// at is the step that is wanted, or atHead.
	at     int
	whatIf core.Scoring
	gates  bool

	fetching bool
	shown    core.Snapshot
	shownFor viewpoint
	// exchange is the last one fetched; it was asked for at exchangeStep.
	exchange     *core.Exchange
	exchangeStep int
	rulings      []pane.Ruling
	rulingsFor   viewpoint
}

func (w *watch) wanted() viewpoint {
	if w.at == atHead {
		return viewpoint{w.head.Step, w.head.Done, w.whatIf}
	}
	return viewpoint{step: w.at, scoring: w.whatIf}
}

func (w *watch) scrubTo(step int) {
	if w.at = max(step, 0); w.at >= w.head.Step {
		w.at = atHead
	}
	w.scroll = 0
}

func (w *watch) show(snap core.Snapshot, from viewpoint) {
	w.shown, w.shownFor = snap.Reworded(wording), from
	w.follow()
}

// scoring returns the settings that the log is to be judged by.
func (w *watch) scoring() core.Scoring {
	if w.whatIf != (core.Scoring{}) {
		return w.whatIf
	}
	return w.head.Verification.Scoring
}

func (w *watch) rescore(s core.Scoring) {
	if w.whatIf = s; s == w.head.Verification.Scoring {
		w.whatIf = core.Scoring{}
	}
}

// refresh brings what is on show nearer to what is wanted.
func (m *model) refresh() tea.Cmd {
	w := m.watch
	if w == nil {
		return nil
	}
	want := w.wanted()
	if w.at == atHead && want.scoring == (core.Scoring{}) {
		w.show(w.head, want)
	}
	switch {
	case w.fetching:
		return nil
	case w.shownFor != want:
		return m.fetch(w.fetchSnapshot(want))
	case w.shown.Verification == nil:
		return nil
	case w.gates:
		want.scoring = w.scoring()
		if want.scoring.Rule = ""; w.rulings == nil || w.rulingsFor != want {
			return m.fetch(w.fetchRulings(want))
		}
	default:
		if step := w.run().ProbeStep(); step != 0 && step != w.exchangeStep {
			return m.fetch(w.fetchExchange(step))
		}
	}
	return nil
}

// fetch reads from the log in the background. The job returns how to keep what it read.
func (m *model) fetch(job func() (keep func(), err error)) tea.Cmd {
	w := m.watch
	w.fetching = true
	return m.work.do(func(context.Context) reply {
		keep, err := job()
		return w.about(func(m *model) tea.Cmd {
			w.fetching = false
			if keep(); err != nil {
				m.say(ink.Bad, "✗ "+err.Error())
			}
			return nil
		})
	})
}

func (w *watch) fetchSnapshot(from viewpoint) func() (func(), error) {
	return func() (keep func(), err error) {
		var snap core.Snapshot
		if from.scoring == (core.Scoring{}) {
			snap, err = w.live.At(from.step)
		} else {
			snap, err = w.live.WhatIf(from.step, from.scoring)
		}
		if err != nil {
			return func() { w.at, w.whatIf = atHead, core.Scoring{} }, err
		}
		return func() { w.show(snap, from) }, nil
	}
}

func (w *watch) fetchExchange(step int) func() (func(), error) {
	return func() (func(), error) {
		x, err := w.live.Exchange(step)
		return func() {
			if w.exchange, w.exchangeStep = &x, step; err != nil {
				w.exchange = nil
			}
		}, err
	}
}

func (w *watch) fetchRulings(from viewpoint) func() (func(), error) {
	return func() (func(), error) {
		var rulings []pane.Ruling
		for _, rule := range core.Rules() {
			s := from.scoring
			s.Rule = rule
			snap, err := w.live.WhatIf(from.step, s)
			rulings = append(rulings, pane.Ruling{Rule: rule, Snapshot: snap.Reworded(wording), Err: err})
		}
		return func() { w.rulings, w.rulingsFor = rulings, from }, nil
	}
}
