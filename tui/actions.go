package tui

import (
	tea "github.com/charmbracelet/bubbletea"
)

const (
	withFilter = onEndpoints | onSessions | onActivity | onRun | onAdmission | onReview
	// far is more rows or steps than there can be.
	far = 1 << 30
)

// actionTable lists every key, in the order of the footer and the help.
func actionTable() []action {
	return []action{
		// Endpoints
		{
			keys: keys("enter"), shown: "enter", on: onEndpoints, blocked: needOneKind,
			do:   noDirection((*model).checkOrRecord),
			help: "Check the endpoint if it is on record, and else record it",
		},
		{
			keys: keys("R"), shown: "R", on: onEndpoints, label: label("review"), blocked: needReviewable,
			do:   noDirection((*model).reviewNow),
			help: "Review a server that you do not trust: run it in the sandbox, and see what it does",
		},
		{
			keys: keys("o"), shown: "o", on: onEndpoints, blocked: needReviewable, do: noDirection((*model).askReview),
			help: "Choose a review's options first",
		},
		{
			keys: keys("a"), shown: "a", on: onEndpoints, label: recordLabel, blocked: needRecordable,
			do:   noDirection((*model).admitOrEnroll),
			help: "Record what you trust: admit a server, or enroll the marked models",
		},
		{
			keys: keys("v"), shown: "v", on: onEndpoints, label: checkLabel, blocked: needCheckable,
			do:   noDirection((*model).verifyOrAudit),
			help: "Question a suspect: verify the marked servers, or audit a model",
		},
		{
			keys: keys("c"), shown: "c", on: onEndpoints, label: checkupLabel, blocked: needOneModel,
			do:   noDirection((*model).checkup),
			help: "Audit a model with no reference: its bill, names, cache, context, tools and streams",
		},
		{
			keys: keys("D"), shown: "D", on: onEndpoints, label: pairLabel, blocked: needPair,
			do:   noDirection((*model).diffOrCompare),
			help: "Set two marked endpoints side by side: diff servers, or compare models",
		},
		{
			keys: keys("I"), shown: "I", on: onEndpoints, label: label("identify"), blocked: needIdentifiable,
			do:   noDirection((*model).identify),
			help: "Ask which enrolled model an LLM endpoint serves",
		},
		{
			keys: keys(" "), shown: "space", on: onEndpoints, label: label("mark"), blocked: needEndpoint,
			do:   noDirection((*model).toggleMark),
			help: "Mark the endpoint, or take its mark away",
		},
		{
			keys: keys("+"), shown: "+", on: onEndpoints, label: label("add"), do: noDirection((*model).addEndpoint),
			help: "Add an endpoint by its spelling",
		},
		{keys: keys("d"), shown: "d", on: onEndpoints, label: label("demo"), do: goTo(onDemos), help: "Choose a demo"},
		{
			keys: keys("S"), shown: "S", on: onEndpoints, label: label("scan"), blocked: needConfigured,
			do:   noDirection((*model).scan),
			help: "Verify every configured server that was admitted",
		},
		{
			keys: keys("U"), shown: "U", on: onEndpoints, blocked: needEndpoint, do: noDirection((*model).findUpdates),
			help: "Ask npm and uv which servers have a newer release",
		},
		{
			keys: keys("x"), shown: "x", on: onEndpoints, label: label("remove"), blocked: needTyped,
			do:   noDirection((*model).forgetEndpoint),
			help: "Remove an endpoint that was added by hand",
		},

		// Sessions, demos and activity
		{
			keys: keys("enter"), shown: "enter", on: onDemos, label: label("start"),
			do:   noDirection((*model).startDemo),
			help: "Set the demo up, and open it paused",
		},
		{
			keys: keys("enter"), shown: "enter", on: onSessions, label: label("open"), blocked: needSession,
			do:   noDirection((*model).openSession),
			help: "Open the session, paused; an unfinished one resumes at its next step",
		},
		{
			keys: keys("enter"), shown: "enter", on: onActivity, label: label("open"), blocked: needEvidence,
			do:   noDirection((*model).openEvidence),
			help: "Open the session that holds the evidence",
		},

		// Gates
		{
			keys: keys("up", "down", "k", "j"), shown: "↑↓", on: onGates, label: label("rule"), do: (*model).move,
			help: "Judge the same log by another rule",
		},
		{
			keys: keys("enter"), shown: "enter", on: onGates, label: label("see the run"),
			do:   noDirection((*model).toggleGates),
			help: "Show the run screen under these settings, marked as what-if",
		},
		{
			keys: keys("C", "c"), shown: "c C", on: onGates, do: (*model).changeComparison,
			help: "Try the next or the previous comparison",
		},
		{
			keys: keys("D", "d"), shown: "d D", on: onGates, do: (*model).changeDelta,
			help: "Try another δ, the chance of verifying a changed tool",
		},
		{
			keys: keys("A", "a"), shown: "a A", on: onGates, do: (*model).changeAlpha,
			help: "Try another α, the chance of refusing an honest server",
		},
		{
			keys: keys("E", "e"), shown: "e E", on: onGates, do: (*model).changeResolution,
			help: "Try another resolution, the share of probes that may differ unseen",
		},

		// Stepping
		{
			keys: keys("n"), shown: "n", on: inSession, label: label("step"), blocked: needSteps,
			do:   noDirection((*model).stepOnce),
			help: "Take one step",
		},
		{
			keys: keys(" "), shown: "space", on: inSession, label: runLabel, blocked: needSteps,
			do:   noDirection((*model).runOrPause),
			help: "Run or pause; from an earlier step, replay the log with no new calls",
		},
		{
			keys: keys("W", "w"), shown: "w", on: onRun, label: label("witness"), blocked: needWitnesses,
			do:   (*model).toWitness,
			help: "Go to the next witness; W goes to the one before",
		},
		{
			keys: keys("left", "right", "h", "l"), shown: "←→", on: inSession, label: scrubLabel, blocked: needLog,
			do:   (*model).scrub,
			help: "Look one step back or forward",
		},
		{
			keys: keys("shift+left", "shift+right", "H", "L"), shown: "H L", on: inSession, blocked: needLog,
			do:   (*model).scrubFar,
			help: "Look a twentieth of the run back or forward",
		},
		{
			keys: keys("home", "end"), shown: "home end", on: inSession, blocked: needLog,
			do:   func(m *model, by int) tea.Cmd { return m.scrub(by * far) },
			help: "Look at the first or the latest step",
		},
		{
			keys: keys("-", "+", "_", "="), shown: "- +", on: inSession, label: paceLabel, do: (*model).changePace,
			help: "Run slower or faster",
		},

		// A review
		{
			keys: keys("enter"), shown: "enter", on: onReview, label: requestLabel, do: noDirection((*model).details),
			help: "Read the whole request behind the selected row, and what the review looked at",
		},

		// Going on from a run
		{
			keys: keys("t"), shown: "t", on: onAdmission, label: label("choose tools"), blocked: needPreview,
			do:   noDirection((*model).chooseTools),
			help: "Choose the tools to probe, before the first call",
		},
		{
			keys: keys("v"), shown: "v", on: onAdmission, label: label("verify"), blocked: needAdmitted,
			do:   noDirection((*model).verifyAdmitted),
			help: "Verify the server against what was just recorded",
		},
		{
			keys: keys("v"), shown: "v", on: onEnrolment, label: label("plan an audit"), blocked: needEnrolled,
			do:   noDirection((*model).newPlan),
			help: "Plan an audit from what was just recorded",
		},
		{
			keys: keys("v"), shown: "v", on: onPlan, label: label("audit"), do: noDirection((*model).auditPlanned),
			help: "Audit an endpoint by this plan",
		},
		{
			keys: keys("N"), shown: "N", on: onEndpoints | onPlan, label: label("new plan"), blocked: needLibrary,
			do:   noDirection((*model).newPlan),
			help: "Plan an audit of an enrolled model",
		},
		{
			keys: keys("c"), shown: "c", on: onAudit | onIdentification, blocked: needAbstention,
			do:   noDirection((*model).resumeAudit),
			help: "Carry on with an audit that a failing endpoint or the budget cut short",
		},

		// Investigating
		{
			keys: keys("u"), shown: "u", on: onGates | onRun, label: label("own settings"), blocked: needWhatIf,
			do:   noDirection((*model).undoWhatIf),
			help: "Leave the what-if view for the run's own settings",
		},
		{
			keys: keys("g"), shown: "g", on: onRun | onGates, label: gatesLabel, do: noDirection((*model).toggleGates),
			help: "Open or close the gates screen: every rule on this same log",
		},
		{
			keys: keys("p"), shown: "p", on: inSession | onPlan | onSessions, label: label("plot"), blocked: needPlot,
			do:   noDirection((*model).plot),
			help: "Write a plot of what is on screen to the current folder",
		},
		{
			keys: keys("P"), shown: "P", on: inSession | onPlan | onSessions, blocked: needPlot,
			do:   noDirection((*model).choosePlot),
			help: "Choose the kind of plot, its format, and a size for slides",
		},
		{
			keys: keys("enter"), shown: "enter", on: inSession&^(onGates|onReview) | onPlan,
			label: label("details"),
			do:    noDirection((*model).details),
			help:  "Read all about the selection: the whole diff, the masks, the notes",
		},
		{
			keys: keys("shift+tab", "tab"), shown: "tab", on: onRun | onGates | onAudit | onEnrolment | onReview,
			label: nextLabel,
			do:    (*model).next,
			help:  "Select the next tool, or an LLM's next probe; shift+tab the one before",
		},
		{
			keys: keys("[", "]"), shown: "[ ]", on: onGates, label: label("candidate"), blocked: needSeveralCandidates,
			do:   (*model).nextCandidate,
			help: "Select another candidate",
		},
		{
			keys: keys("pgup", "pgdown"), shown: "pgup pgdn", on: onRun,
			do:   func(m *model, by int) tea.Cmd { return m.scrollProbe(by * 5) },
			help: "Scroll the probe",
		},
		{
			keys: keys("o"), shown: "o", on: onRun, label: label("own probe"), do: noDirection((*model).ownProbe),
			help: "Send a probe of your own to every candidate",
		},
		{
			keys: keys("m"), shown: "m", on: onRun, label: label("shrink"), blocked: needWitness,
			do:   noDirection((*model).shrink),
			help: "Shrink the witness to its smallest input, asking the trusted endpoint too",
		},
		{
			keys: keys("f"), shown: "f", on: onRun, label: label("follow"), blocked: needPinned,
			do:   noDirection((*model).unpin),
			help: "Let the selection follow the run again",
		},

		// Reviewing
		{
			keys: keys("s"), shown: "s", on: inSession | onSessions, label: label("name"), blocked: needSession,
			do:   noDirection((*model).nameSession),
			help: "Give the session a name and a note",
		},
		{
			keys: keys("A"), shown: "A", on: onRun | onSessions, label: label("approve"), blocked: needChange,
			do:   noDirection((*model).approve),
			help: "Approve the change: trust the candidate's present behaviour as the reference's next version",
		},
		{
			keys: keys("M"), shown: "M", on: onRun | onAdmission, label: label("mask"), blocked: needReference,
			do:   noDirection((*model).addMask),
			help: "Mask a part of the tool's replies that is only noise",
		},
		{
			keys: keys("X"), shown: "X", on: onRun | onAdmission, blocked: needReference,
			do:   noDirection((*model).removeMask),
			help: "Remove a mask from the reference",
		},
		{
			keys: keys(
				"e",
			),
			shown:   "e",
			on:      inSession&^onGates | onSessions,
			label:   label("export"),
			blocked: needSession,
			do:      noDirection((*model).export),
			help:    "Export a report, the session, or its reference",
		},
		{
			keys: keys("i"), shown: "i", on: onEndpoints | onSessions, do: noDirection((*model).importFile),
			help: "Import an exported file",
		},
		{
			keys: keys("x"), shown: "x", on: onSessions, label: label("delete"), blocked: needSession,
			do:   noDirection((*model).deleteSession),
			help: "Delete the session",
		},
		{
			keys: keys("r"), shown: "r", on: inSession, label: label("restart"), do: noDirection((*model).restart),
			help: "Ask the same question again, in a new session",
		},

		// Moving about
		{
			keys: keys("up", "down", "k", "j"), shown: "↑↓", on: everywhere &^ (onGates | onPlan),
			do:   (*model).move,
			help: "Select; so do j, k and the mouse wheel",
		},
		{
			keys: keys("pgup", "pgdown"), shown: "pgup pgdn", on: atHome | onAdmission | onReview,
			do:   func(m *model, by int) tea.Cmd { return m.move(by * 10) },
			help: "Select ten rows up or down",
		},
		{
			keys: keys("home", "end"), shown: "home end", on: atHome,
			do:   func(m *model, by int) tea.Cmd { return m.move(by * far) },
			help: "Select the first or the last row",
		},
		{
			keys: keys("/"), shown: "/", on: withFilter, label: label("filter"), do: noDirection((*model).startFilter),
			help: "Filter the list",
		},
		{
			keys: keys("r"), shown: "r", on: onEndpoints | onSessions, do: noDirection((*model).reload),
			help: "Read the configs and the store again",
		},
		{
			keys: keys("shift+tab", "tab"), shown: "tab", on: atHome, do: (*model).nextTab,
			help: "Go to the next of the four lists",
		},
		{keys: keys("1"), shown: "1", on: everywhere, do: goTo(onEndpoints), help: "Go to the endpoints"},
		{keys: keys("2"), shown: "2", on: everywhere, do: goTo(onSessions), help: "Go to the sessions"},
		{keys: keys("3"), shown: "3", on: everywhere, do: goTo(onDemos), help: "Go to the demos"},
		{
			keys: keys("4"), shown: "4", on: everywhere, do: goTo(onActivity),
			help: "Go to what guards and watches have checked and blocked",
		},
		{
			keys: keys("esc"), shown: "esc", on: everywhere, label: label("back"), blocked: needPreviousScreen,
			do:   noDirection((*model).back),
			help: "Go back: clear the filter or the marks, or leave the screen. A run is saved and stopped",
		},
		{
			keys: keys("?"), shown: "?", on: everywhere, do: noDirection((*model).help),
			help: "Show the keys, and what the words mean",
		},
		{
			keys: keys("q"), shown: "q", on: everywhere, do: func(*model, int) tea.Cmd { return tea.Quit },
			help: "Quit, and stop every server that was started",
		},
	}
}
