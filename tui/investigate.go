package tui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// details opens the page of details for the current screen.
func (m *model) details() tea.Cmd {
	switch w := m.active; m.screen() {
	case onPlan:
		return m.openPage("Plan", screen.Plan{Plan: m.plan.Reworded(wording)}.Details)
	case onAdmission:
		return m.openPage("Admission", w.admission().Details)
	case onReview:
		return m.openPage("Request", w.review().Details)
	case onEnrolment:
		return m.openPage("Enrolment", w.enrolment().Details)
	case onIdentification:
		return m.openPage("Identification", w.identification().Details)
	case onAudit:
		return m.openPage("Audit", w.audit().Details)
	default:
		return m.openPage("Details", w.run().Details)
	}
}

// unpin clears the user's selection, so that it follows the run again.
func (m *model) unpin() tea.Cmd {
	m.active.selection = selection{filter: m.active.filter}
	m.active.follow()
	return nil
}

func (m *model) toggleGates() tea.Cmd {
	m.active.gates = !m.active.gates
	return nil
}

func (m *model) nextCandidate(by int) tea.Cmd {
	m.active.pinCandidate(cycle(m.active.run().Candidates(), m.active.candidate, by))
	return nil
}

func (m *model) undoWhatIf() tea.Cmd {
	m.active.whatIf = core.Scoring{}
	return nil
}

func (m *model) changeComparison(by int) tea.Cmd {
	s := m.active.scoring()
	s.Compare = cycle(core.Comparisons(), s.Compare, by)
	m.active.rescore(s)
	return nil
}

// changeLevel moves one number of the scoring through some usual values and
// the run's own.
func (m *model) changeLevel(by int, of func(*core.Scoring) *float64, usual ...float64) tea.Cmd {
	s, own := m.active.scoring(), m.active.head.Verification.Scoring
	usual = append(usual, *of(&own))
	slices.Sort(usual)
	*of(&s) = cycle(slices.Compact(usual), *of(&s), by)
	m.active.rescore(s)
	return nil
}

func (m *model) changeDelta(by int) tea.Cmd {
	return m.changeLevel(by, func(s *core.Scoring) *float64 { return &s.Delta }, 0.001, 0.01, 0.05, 0.1, 0.2)
}

func (m *model) changeAlpha(by int) tea.Cmd {
	return m.changeLevel(by, func(s *core.Scoring) *float64 { return &s.Alpha }, 0.001, 0.01, 0.05, 0.1)
}

func (m *model) changeResolution(by int) tea.Cmd {
	return m.changeLevel(by, func(s *core.Scoring) *float64 { return &s.Resolution }, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
}

// ownProbe asks for a call, starting from the one on screen, and sends it.
func (m *model) ownProbe() tea.Cmd {
	w, run := m.active, m.active.run()
	w.running = false
	call := core.Call{Tool: w.tool}
	for _, c := range run.ProbeCalls() {
		if c.Tool == w.tool {
			call = c
		}
	}
	run.Filter = ""
	names := slices.DeleteFunc(toolNames(run.Tools()), func(name string) bool { return name == core.WholeServer })
	tool := form.Choice("Tool", call.Tool, names...)
	arguments := form.Text("Arguments", string(call.Arguments), "{}").Help("A JSON object. Ctrl+U clears it.")
	candidates := w.shown.Verification.Candidates
	return m.openForm(form.Form{
		Title: "A probe of your own",
		Intro: fmt.Sprintf(
			"It is sent to %s, and to the trusted endpoint if that can be asked. It does not count toward the verdict.",
			screen.Count(len(candidates), "candidate"),
		),
		Fields: []*form.Field{arguments, tool},
	}, "send", func() (tea.Cmd, error) {
		call := core.Call{Tool: tool.Value(), Arguments: json.RawMessage(cmp.Or(arguments.Value(), "{}"))}
		if err := json.Unmarshal(call.Arguments, new(json.RawMessage)); err != nil {
			return nil, fmt.Errorf("the arguments are not JSON: %w", err)
		}
		return m.startExchangeTask(
			"Asking every candidate", "Your probe",
			func(ctx context.Context) (core.Exchange, error) {
				return w.live.Ask(ctx, call)
			},
		), nil
	})
}

// shrink asks for confirmation, and then searches for the smallest arguments on which the selected witness still
// differs.
func (m *model) shrink() tea.Cmd {
	w := m.active
	w.running = false
	step := w.run().Check().Witness.Step
	question := fmt.Sprintf(
		"This calls %s with ever smaller arguments, on the trusted endpoint and on the "+
			"suspect, for as long as their answers differ.",
		w.tool,
	)
	return m.confirm("Shrink the witness", question, "shrink", func() tea.Cmd {
		return m.startExchangeTask(
			"Shrinking the witness", fmt.Sprintf("Witness #%d at its smallest", step),
			func(ctx context.Context) (core.Exchange, error) {
				return w.live.Shrink(ctx, step)
			},
		)
	})
}

// startExchangeTask is a task that ends on a page with every candidate's answer.
func (m *model) startExchangeTask(doing, title string, ask func(context.Context) (core.Exchange, error)) tea.Cmd {
	candidates := m.active.shown.Verification.Candidates
	return m.startTask(doing, func(ctx context.Context) (modelChange, error) {
		x, err := ask(ctx)
		return func(m *model) tea.Cmd {
			return m.openPage(title, func(w int) draw.Block { return screen.Exchange(x, candidates, w) })
		}, errors.Join(err, ctx.Err())
	})
}
