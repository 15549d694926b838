package tui

import (
	"cmp"
	"slices"

	"touchstone/core"
	"touchstone/core/app"
)

// The functions here give an action its label, or say why it cannot act now.

func trustLabel(m *model) string { return cmp.Or(when(m.choseLLM(), "enroll"), "admit") }

func questionLabel(m *model) string { return cmp.Or(when(m.choseLLM(), "audit"), "verify") }

func pairLabel(m *model) string { return cmp.Or(when(m.choseLLM(), "compare"), "diff") }

func runLabel(m *model) string {
	switch w := m.watch; {
	case w.running:
		return "pause"
	case w.at != atHead:
		return "replay"
	case w.failure != nil:
		return "try again"
	}
	return "run"
}

func paceLabel(m *model) string { return when(m.watch.running, "pace") }

func scrubLabel(m *model) string { return when(m.screen()&(onAdmission|onEnrolment) == 0, "scrub") }

func gatesLabel(m *model) string { return when(!m.watch.gates, "gates") }

func nextLabel(m *model) string {
	if m.watch.shown.Verification == nil {
		return "probe"
	}
	return when(len(m.watch.run().Tools()) > 1, "tool")
}

// when returns text if the condition holds, and else nothing.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func needSteps(m *model) string {
	return when(m.watch.head.Done && m.watch.at == atHead, "The run is finished. ← looks back, and r starts it again.")
}

func needLog(m *model) string {
	return when(m.watch.head.Step == 0, "There is no step to look back at yet. n takes one.")
}

func needWitnesses(m *model) string {
	return when(len(m.watch.head.Verification.WitnessSteps) == 0, "There is no witness: no probe has been answered differently time after time.")
}

func needWitness(m *model) string {
	witness := m.watch.run().Check().Witness
	if witness != nil && len(witness.Calls) == 0 {
		return "This witness is about the server's start, so it has no input to shrink."
	}
	return when(witness == nil, "No witness is selected. w goes to one, if there is any.")
}

func needWhatIf(m *model) string {
	return when(m.watch.whatIf == core.Scoring{}, "These are the run's own settings.")
}

func needRivals(m *model) string {
	return when(len(m.watch.shown.Verification.Candidates) < 2, "There is only one candidate.")
}

func needPinned(m *model) string {
	return when(!m.watch.toolPinned && !m.watch.candidatePinned, "The selection is following the run already.")
}

func needSession(m *model) string {
	_, ok := m.session()
	return when(!ok, "No session is selected.")
}

func needWayBack(m *model) string {
	return when(m.screen() == onEndpoints && m.endpoints.Filter == "" && len(m.endpoints.Marked) == 0, "This is the first screen. q quits.")
}

func needEndpoint(m *model) string {
	_, ok := m.endpoints.Selected()
	return when(!ok, "No endpoint is selected. + adds one.")
}

func needOneKind(m *model) string {
	chosen := m.chosen()
	if len(chosen) == 0 {
		return "No endpoint is selected. + adds one."
	}
	return when(slices.Contains(each(chosen, isLLM), !isLLM(chosen[0])), "MCP servers and LLMs are marked together. Esc clears the marks.")
}

func needTrustees(m *model) string {
	return cmp.Or(needOneKind(m), when(!m.choseLLM() && len(m.chosen()) > 1, "Servers are admitted one at a time. Esc clears the marks."))
}

func needSuspects(m *model) string {
	if m.choseLLM() {
		return cmp.Or(needOneKind(m), when(len(m.chosen())+len(m.stored.versions[core.ArtifactPlan]) == 1, needLibrary(m)))
	}
	return cmp.Or(needOneKind(m), when(len(m.stored.versions[core.ArtifactReference]) == 0, "There is nothing to verify against yet. First admit a server that you trust, with a."))
}

func needLibrary(m *model) string {
	return when(len(m.stored.versions[core.ArtifactLibrary]) == 0, "No model is on record yet. First enroll those that you trust, with a.")
}

func needPair(m *model) string {
	return cmp.Or(needOneKind(m), when(len(m.chosen()) != 2, "Mark two endpoints with space: the trusted one first, then the suspect."))
}

func needTyped(m *model) string {
	selected, _ := m.endpoints.Selected()
	e, _ := m.stored.entry(selected.ID)
	return when(!e.Typed, "Only an endpoint that was added with + can be removed here.")
}

func needConfigured(m *model) string {
	for _, e := range m.stored.roster.Entries {
		if e.Reference != "" && e.Endpoint.Name != "" {
			return ""
		}
	}
	return "No configured server has been admitted yet."
}

func needPreview(m *model) string {
	switch w := m.watch; {
	case w.admit == nil || w.head.Calls > 0 || w.head.Done && !w.admit.DryRun:
		return "Tools are chosen before the first call of a new admission."
	case len(w.head.Admission.Tools) == 0:
		return "The tools have not been listed yet."
	}
	return ""
}

// needReference asks for a session about a reference that is in the store.
func needReference(m *model) string {
	s, _ := m.session()
	switch {
	case s.Kind != core.KindAdmit && s.Kind != core.KindVerify:
		return "That is for sessions of MCP servers."
	case !s.Done:
		return "The run must finish first."
	case s.Demo != "" || s.Imported || !slices.Contains(m.stored.names(core.ArtifactReference), s.Subject):
		return "This session's reference is not among those that you have admitted."
	}
	return ""
}

func needAdmitted(m *model) string {
	return cmp.Or(needReference(m), when(len(m.entriesOf(m.watch.head.Session.Subject)) == 0, "Its endpoint is not listed."))
}

func needChange(m *model) string {
	s, _ := m.session()
	verdict := s.Verdict
	if w := m.watch; w != nil {
		verdict = w.head.Verification.Candidates[w.candidate].Verdict
	}
	return cmp.Or(needSession(m), needReference(m), when(s.Kind != core.KindVerify || verdict == core.Verified, "No change was found here, so there is none to approve."))
}

func needEnrolled(m *model) string {
	return cmp.Or(when(!m.watch.head.Done, "The enrolment must finish first."), needLibrary(m))
}

func needAbstention(m *model) string {
	return when(m.watch.head.Verdict != core.Abstained, "Only an audit that abstained can have been cut short.")
}

func needPlot(m *model) string {
	if m.screen() == onSessions && needSession(m) != "" {
		return needSession(m)
	}
	snap, _ := m.onShow()
	return when(len(app.PlotKinds(snap)) == 0 || m.screen()&inSession != 0 && snap.Step == 0 && !snap.Done, "There is nothing to plot yet.")
}
