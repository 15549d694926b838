package tui

import (
	"errors"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"touchstone/core"
)

func TestASessionOpensPausedAndStepsOnlyWhenAsked(t *testing.T) {
	live := scriptedVerification(plainly, 2, 1, 59)
	h := newHarness(t, live).sees("paused", "What will be called")
	if h.press("nnn").sees("Probe #3", "step 3 of 59"); live.onStepDone != 3 {
		t.Errorf("three keys in one message took %d steps", live.onStepDone)
	}
}

func TestRunPauseAndPace(t *testing.T) {
	live := scriptedVerification(plainly, 2, 1, 59)
	h := newHarness(t, live).press("-------- space").sees("running · 1 step a second")
	h.tick()
	h.press("space").sees("paused", "step 2 of 59").tick()
	if h.tick(); live.onStepDone != 2 || len(h.timers) > 0 {
		t.Errorf("paused after %d steps, with %d timers set", live.onStepDone, len(h.timers))
	}
}

func TestAnIdleUISetsNoTimer(t *testing.T) {
	h := newHarness(t, scriptedVerification(plainly, 2, 4, 59)).press("finish w g esc ? esc 2 3 1")
	if h.tick(); len(h.timers) > 0 {
		t.Errorf("%d timers are set", len(h.timers))
	}
}

func TestScrubbingAndReplayingCallNothing(t *testing.T) {
	live := scriptedVerification(plainly, 2, 1, 59)
	h := newHarness(t, live).press("finish")
	calls := live.onStepDone
	h.press("w").sees("Witness #21", "+ text: Moved 4 files", "~ masked", "looking back")
	h.press("left").sees("Probe #20").misses("witness #21")
	h.press("n").sees("Witness #21")
	h.press("home").sees("step 0 of 59")
	h.press("finish").sees("finished", "VERIFIED")
	if live.onStepDone != calls {
		t.Errorf("took %d new steps", live.onStepDone-calls)
	}
}

func TestWhatIfIsMarkedAndEscLeavesIt(t *testing.T) {
	h := newHarness(t, scriptedVerification(plainly, 2, 1, 59)).press("finish g").misses("WHAT-IF")
	h.press("down d").sees("WHAT-IF", "0.1*", "needs 72 more probes", "Under strict this log")
	h.press("enter").sees("WHAT-IF", "Candidates", "ProbeID's strict rule · ignores noise · no error bound")
	h.press("esc").misses("WHAT-IF").sees("VERIFIED", "Candidates")
}

func TestAKeyThatCannotActSaysWhy(t *testing.T) {
	h := newHarness(t, scriptedVerification(plainly, 1, 1, 3)).misses("w witness")
	h.press("w").sees("There is no witness")
	h.press("finish").misses("n step").press("n").sees("The run is finished")
	h.press("x").sees("x does nothing on this screen")
}

func TestAPinnedSelectionStaysWhileTheRunMovesOn(t *testing.T) {
	h := newHarness(t, scriptedVerification(plainly, 3, 4, 59)).press("n tab down finish").
		sees("› read_file", "▸ files-august")
	h.press("f").sees("› move_file", "Witness #21")
	h.press("/ mirror enter").sees("▸ mirror-2").misses("files-july")
}

func TestTheWheelMovesWhatIsUnderThePointer(t *testing.T) {
	h := newHarness(t, scriptedVerification(plainly, 2, 4, 59)).press("n")
	h.send(tea.MouseMsg{X: 5, Y: 3, Button: tea.MouseButtonWheelDown})
	h.send(tea.MouseMsg{X: 5, Y: 8, Button: tea.MouseButtonWheelDown})
	h.sees("▸ files-august", "› read_file")
}

func TestOwnProbe(t *testing.T) {
	live := scriptedVerification(plainly, 2, 1, 59)
	h := newHarness(t, live).press("n o").sees(`{"n":1}`)
	h.press(`ctrl+u {"q": enter`).sees("not JSON")
	h.press(`1} enter`).sees("Your probe", "files-july · ✓ same", "files-august")
	if len(live.asked) != 1 || string(live.asked[0].Arguments) != `{"q":1}` {
		t.Errorf("asked %v", live.asked)
	}
}

func TestAFailedStepShowsStderrAndTheRemedy(t *testing.T) {
	live := scriptedAdmission(plainly)
	live.fail = core.WithRemedy(errors.New("the server exited\nError: no such module"), "install it")
	h := newHarness(t, live).press("space").sees("✗ the server exited", "│ Error: no such module", "→ install it")
	if h.press("esc").sees("✗ stopped", "try again"); live.onStepDone != 1 {
		t.Errorf("went on for %d steps", live.onStepDone)
	}
}

func TestKeysAnswerWhileAServerHangsAndQuittingEndsTheStep(t *testing.T) {
	live := scriptedVerification(plainly, 2, 1, 59)
	live.hang = true
	h := newHarness(t, live)
	_, step := h.Update(keyNamed("n"))
	ended := make(chan tea.Msg)
	go func() { ended <- step() }()
	for range spinsBeforeWaiting {
		h.tick()
	}
	h.sees("waiting").press("?").sees("Help").press("q")
	if err := h.work.stop(); err != nil || !h.quit || !live.closed {
		t.Errorf("error %v, quit %v, closed %v", err, h.quit, live.closed)
	}
	<-ended
}

func TestAStepOfASessionThatWasLeftIsDropped(t *testing.T) {
	h := newHarness(t, scriptedVerification(plainly, 2, 1, 59))
	_, late := h.Update(keyNamed("n"))
	h.run(h.showSession(scriptedAudit(plainly)))
	h.run(late)
	h.sees("step 0 of 40")
}

func TestTheThemeFollowsTheTerminalsAnswer(t *testing.T) {
	for answer, light := range map[string]bool{
		"11;rgb:ffff/fefe/f0f0": true, "11;rgb:1e/1e/2e": false, "11;nonsense": false,
	} {
		live := scriptedVerification(plainly, 2, 1, 59)
		h := newHarness(t, live)
		h.terminal.awaitsAnswer, h.terminal.profile = true, termenv.TrueColor
		before := h.View()
		h.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("]"), Alt: true})
		h.press(answer + " ctrl+g")
		if changed := h.View() != before; changed != light {
			t.Errorf("%s: the screen changed: %v", answer, changed)
		}
		if h.press("n"); live.onStepDone != 1 {
			t.Errorf("%s: one key took %d steps", answer, live.onStepDone)
		}
	}
}

func TestAnUnknownThemeIsAnError(t *testing.T) {
	if _, err := newTerminalTheme("sepia", termenv.ANSI, ""); err == nil ||
		!strings.Contains(core.Remedy(err), "light") {
		t.Errorf("got %v", err)
	}
}
