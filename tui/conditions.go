package tui

import (
	"cmp"
	"slices"

	"touchstone/core"
	"touchstone/core/app"
)

// A function here whose name ends in Label gives an action its label in the footer. One whose
// name starts with need says what the action lacks, and is empty when the action can go ahead.

func recordLabel(m *model) string { return cmp.Or(textIf(m.llmIsChosen(), "enroll"), "admit") }

func checkLabel(m *model) string { return cmp.Or(textIf(m.llmIsChosen(), "audit"), "verify") }

func pairLabel(m *model) string { return cmp.Or(textIf(m.llmIsChosen(), "compare"), "diff") }

// runLabel returns the footer's word for the key that runs and pauses.
func runLabel(m *model) string {
	switch w := m.active; {
	case w.running:
		return "pause"
	case w.at != atHead:
		return "replay"
	case w.failure != nil:
		return "try again"
	}
	return "run"
}

func paceLabel(m *model) string { return textIf(m.active.running, "pace") }

func scrubLabel(m *model) string {
	return textIf(m.screen()&(onAdmission|onEnrolment|onReview) == 0, "scrub")
}

func gatesLabel(m *model) string { return textIf(!m.active.gates, "gates") }

func nextLabel(m *model) string {
	if m.screen() == onReview {
		return textIf(m.active.review().Uses() > 1, "tool")
	}
	if a := m.active.shown.Audit; m.active.shown.Verification == nil {
		return textIf(a == nil || a.Checkup == nil, "probe")
	}
	return textIf(len(m.active.run().Tools()) > 1, "tool")
}

// textIf returns text if the condition holds, and else nothing.
func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func needSteps(m *model) string {
	return textIf(m.active.head.Done && m.active.at == atHead,
		"The run is finished. ← looks back, and r starts it again.")
}

func needLog(m *model) string {
	return textIf(m.active.head.Step == 0, "There is no step to look back at yet. n takes one.")
}

func needWitnesses(m *model) string {
	return textIf(len(m.active.head.Verification.WitnessSteps) == 0,
		"There is no witness: no probe has been answered differently time after time.")
}

// needWitness says why there is no witness to shrink, or returns "" if there is one.
func needWitness(m *model) string {
	witness := m.active.run().Check().Witness
	if witness != nil && len(witness.Calls) == 0 {
		return "This witness is about the server's start, so it has no input to shrink."
	}
	return textIf(witness == nil, "No witness is selected. w goes to one, if there is any.")
}

func needWhatIf(m *model) string {
	return textIf(m.active.whatIf == core.Scoring{}, "These are the run's own settings.")
}

func needSeveralCandidates(m *model) string {
	return textIf(len(m.active.shown.Verification.Candidates) < 2, "There is only one candidate.")
}

func needPinned(m *model) string {
	return textIf(!m.active.toolPinned && !m.active.candidatePinned, "The selection is following the run already.")
}

func needSession(m *model) string {
	_, ok := m.session()
	return textIf(!ok, "No session is selected.")
}

func needPreviousScreen(m *model) string {
	return textIf(m.screen() == onEndpoints && m.endpoints.Filter == "" && len(m.endpoints.Marked) == 0,
		"This is the first screen. q quits.")
}

func needEndpoint(m *model) string {
	_, ok := m.endpoints.Selected()
	return textIf(!ok, "No endpoint is selected. + adds one.")
}

// needOneKind objects unless endpoints are chosen and they are all MCP servers or all LLMs. "" means no objection.
func needOneKind(m *model) string {
	chosen := m.chosenEndpoints()
	if len(chosen) == 0 {
		return "No endpoint is selected. + adds one."
	}
	return textIf(slices.Contains(each(chosen, isLLM), !isLLM(chosen[0])),
		"MCP servers and LLMs are marked together. Esc clears the marks.")
}

// needRecordable says why the chosen endpoints cannot be admitted or enrolled, or returns "".
func needRecordable(m *model) string {
	return cmp.Or(
		needOneKind(m),
		textIf(!m.llmIsChosen() && len(m.chosenEndpoints()) > 1,
			"Servers are admitted one at a time. Esc clears the marks."),
	)
}

// needCheckable says why the chosen endpoints cannot be verified or audited, or returns "".
func needCheckable(m *model) string {
	if m.llmIsChosen() {
		return needOneKind(m)
	}
	return cmp.Or(
		needOneKind(m),
		textIf(len(m.stored.versions[core.ArtifactReference]) == 0,
			"There is nothing to verify against yet. First admit a server that you trust, with a."),
	)
}

func needLibrary(m *model) string {
	return textIf(len(m.stored.versions[core.ArtifactLibrary]) == 0,
		"No model is on record yet. First enroll those that you trust, with a.")
}

// needPair objects unless exactly two endpoints of one kind are chosen. "" means no objection.
func needPair(m *model) string {
	return cmp.Or(
		needOneKind(m),
		textIf(len(m.chosenEndpoints()) != 2,
			"Mark two endpoints with space: the trusted one first, then the suspect."),
	)
}

func needTyped(m *model) string {
	selected, _ := m.endpoints.Selected()
	e, _ := m.stored.entry(selected.ID)
	return textIf(!e.Typed, "Only an endpoint that was added with + can be removed here.")
}

// needConfigured objects unless a server from a client's config has been admitted. "" means no objection.
func needConfigured(m *model) string {
	for _, e := range m.stored.roster.Entries {
		if e.Reference != "" && e.Endpoint.Name != "" {
			return ""
		}
	}
	return "No configured server has been admitted yet."
}

// needPreview says why the tools of an admission cannot be chosen now, or returns "".
func needPreview(m *model) string {
	switch w := m.active; {
	case w.admit == nil || w.head.Calls > 0 || w.head.Done && !w.admit.DryRun:
		return "Tools are chosen before the first call of a new admission."
	case len(w.head.Admission.Tools) == 0:
		return "The tools have not been listed yet."
	}
	return ""
}

// needReference objects unless the session is finished and its reference was admitted here. "" means no objection.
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
	return cmp.Or(needReference(m),
		textIf(len(m.entriesOf(m.active.head.Session.Subject)) == 0, "Its endpoint is not listed."))
}

// needChange says why the session has no change to approve, or returns "".
func needChange(m *model) string {
	s, _ := m.session()
	verdict := s.Verdict
	if w := m.active; w != nil {
		verdict = w.head.Verification.Candidates[w.candidate].Verdict
	}
	return cmp.Or(
		needSession(m), needReference(m),
		textIf(s.Kind != core.KindVerify || verdict == core.Verified,
			"No change was found here, so there is none to approve."),
	)
}

func needEnrolled(m *model) string {
	return cmp.Or(textIf(!m.active.head.Done, "The enrolment must finish first."), needLibrary(m))
}

func needAbstention(m *model) string {
	return textIf(m.active.head.Verdict != core.Abstained, "Only a run that abstained can have been cut short.")
}

// needPlot says why there is nothing to plot, or returns "".
func needPlot(m *model) string {
	if m.screen() == onSessions && needSession(m) != "" {
		return needSession(m)
	}
	snap, _ := m.snapshotOnScreen()
	if m.screen() == onSessions && snap.Session.Kind == core.KindReview {
		return "A review has no drift to plot. Open it with enter to plot its hosts."
	}
	return textIf(len(app.PlotKinds(snap)) == 0 || m.screen()&inSession != 0 && snap.Step == 0 && !snap.Done,
		"There is nothing to plot yet.")
}
