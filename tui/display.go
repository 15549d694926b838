package tui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/screen"
)

// logPosition is a moment of a log, and the scoring that it is judged by.
type logPosition struct {
	step int
	done bool
	// scoring is zero for the run's own.
	scoring core.Scoring
}

// display is the part of a session that is on screen. Keys change which step and scoring are wanted,
// and refresh fetches the latest choice, with one fetch in flight at a time.
type display struct {
	// at is the step that is wanted, or atHead.
	at     int
	whatIf core.Scoring
	gates  bool

	fetching bool
	shown    core.Snapshot
	shownFor logPosition
	// shownSource is the verification that shown is a reworded copy of.
	shownSource *core.Verification
	// exchange is the last one fetched; it was asked for at exchangeStep.
	exchange       *core.Exchange
	exchangeStep   int
	ruleResults    []screen.RuleResult
	ruleResultsFor logPosition
}

// wanted returns the step and the scoring that the operator has chosen.
func (w *activeSession) wanted() logPosition {
	if w.at == atHead {
		return logPosition{w.head.Step, w.head.Done, w.whatIf}
	}
	return logPosition{step: w.at, scoring: w.whatIf}
}

// scrubTo chooses the step to show. From the latest step on, the screen follows the run.
func (w *activeSession) scrubTo(step int) {
	if w.at = max(step, 0); w.at >= w.head.Step {
		w.at = atHead
	}
	w.scroll = 0
}

// show makes snap, taken at the position from, the snapshot on screen.
func (w *activeSession) show(snap core.Snapshot, from logPosition) {
	// Rewording copies every tool of every candidate, so it is not repeated for each key.
	if snap.Verification == nil || snap.Verification != w.shownSource || from != w.shownFor {
		w.shown, w.shownFor, w.shownSource = snap.Reworded(wording), from, snap.Verification
	}
	w.follow()
}

// scoring returns the settings that the log is to be judged by.
func (w *activeSession) scoring() core.Scoring {
	if w.whatIf != (core.Scoring{}) {
		return w.whatIf
	}
	return w.head.Verification.Scoring
}

// rescore chooses the settings to judge the log by.
func (w *activeSession) rescore(s core.Scoring) {
	if w.whatIf = s; s == w.head.Verification.Scoring {
		w.whatIf = core.Scoring{}
	}
}

// refresh starts the next fetch that the screen needs, unless one is in flight.
func (m *model) refresh() tea.Cmd {
	w := m.active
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
		if want.scoring.Rule = ""; w.ruleResults == nil || w.ruleResultsFor != want {
			return m.fetch(w.fetchRuleResults(want))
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
	w := m.active
	w.fetching = true
	return m.work.do(func(context.Context) modelChange {
		keep, err := job()
		return w.ifStillOpen(func(m *model) tea.Cmd {
			w.fetching = false
			if keep(); err != nil {
				m.notify(draw.Bad, "✗ "+err.Error())
			}
			return nil
		})
	})
}

// fetchSnapshot returns a job that computes the snapshot at a position of the log. The job returns a function that
// shows it.
func (w *activeSession) fetchSnapshot(from logPosition) func() (func(), error) {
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

// fetchExchange returns a job that loads the calls and replies of a step. The job returns a function that keeps them.
func (w *activeSession) fetchExchange(step int) func() (func(), error) {
	return func() (func(), error) {
		x, err := w.live.Exchange(step)
		return func() {
			if w.exchange, w.exchangeStep = &x, step; err != nil {
				w.exchange = nil
			}
		}, err
	}
}

// fetchRuleResults returns a job that scores the log under every rule. The job returns a function that keeps the
// results.
func (w *activeSession) fetchRuleResults(from logPosition) func() (func(), error) {
	return func() (func(), error) {
		var ruleResults []screen.RuleResult
		for _, rule := range core.Rules() {
			s := from.scoring
			s.Rule = rule
			snap, err := w.live.WhatIf(from.step, s)
			ruleResults = append(ruleResults,
				screen.RuleResult{Rule: rule, Snapshot: snap.Reworded(wording), Err: rewordedError(err)})
		}
		return func() { w.ruleResults, w.ruleResultsFor = ruleResults, from }, nil
	}
}
