package tui

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/fixtures/gateway"
)

// These tests go through the real engines.

func (h *harness) paste(text string) *harness {
	h.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
	return h
}

func (h *harness) add(spelling string) *harness {
	return h.press("1 +").paste(spelling).press("enter").sees("Added")
}

// withConfig starts in a scratch folder, with a config of these fixtures by name.
func withConfig(t *testing.T, servers ...string) *harness {
	h := newHarness(t, nil)
	t.Chdir(t.TempDir())
	h.config = "config.json"
	return h.configure(servers...)
}

func (h *harness) configure(servers ...string) *harness {
	entries := each(servers, func(s string) string {
		name, fixture, _ := strings.Cut(s, "=")
		return fmt.Sprintf(`%q: {"command": "{inspect}", "args": ["fixture", "%s"]}`, name,
			strings.ReplaceAll(fixture, " ", `", "`))
	})
	if err := os.WriteFile(h.config, []byte(`{"mcpServers": {`+strings.Join(entries, ",")+`}}`), 0o600); err != nil {
		h.Fatal(err)
	}
	return h.press("1")
}

// unconfine switches off the sandbox, which has the focus, where it is on.
func (h *harness) unconfine() *harness {
	if strings.Contains(h.text(), "[x] only a scratch") {
		h.press("space")
	}
	return h.sees("unconfined")
}

func (h *harness) previewAdmission() *harness {
	return h.press("a down").unconfine().press("down 16 enter").sees("What will be called", "0 calls")
}

func TestANewcomerIsLedToADemoThatPlotsUnderFreshNames(t *testing.T) {
	h := withConfig(t, "money=honest").sees("Welcome", "money", "Watch a demo")
	h.press("d enter").sees("What you are about to see", "paused")
	h.press("finish").sees("VERIFIED", "Witness #", "- converted", "+ converted")
	h.press("p").sees("Wrote ").press("p").sees("-2.png")
	if plots, _ := filepath.Glob("*.png"); len(plots) != 2 {
		t.Errorf("two plots made the files %v", plots)
	}
	h.press("P down down").paste("missing/plot.svg").press("enter").sees("cannot write the plot missing/plot.svg")
	h.press("ctrl+u").paste("config.json").press("enter").sees("config.json exists already")
	h.press("esc m y").sees("at its smallest", "✗ differs")
	h.press("esc A").sees("not among those that you have admitted")
}

func TestEveryDemoIsOnTheMenu(t *testing.T) {
	h := newHarness(t, nil).press("3")
	for _, s := range app.Scenarios() {
		h.sees("▸ "+s.Name, strings.Join(strings.Fields(s.Story)[:4], " ")).press("down")
	}
}

func TestTheAdmissionFormTakesAnswersAndATimeLimit(t *testing.T) {
	h := withConfig(t, "notes=store").press("a down down down down down").paste("missing.har")
	h.press("down down").paste("soon").press("enter").sees(`Time: "soon" is not a length of time`)
	h.press("ctrl+u").paste("90s").press("up up up up up up")
	if runtime.GOOS == "linux" {
		h.press("space")
	}
	h.press("enter").sees("“Answers” is for the stand-in network")
}

func TestChoosingToolsReplacesThePreview(t *testing.T) {
	h := withConfig(t, "notes=store").previewAdmission().sees("skipped")
	h.press("t").misses("real effects.")
	for !strings.Contains(h.text(), "▸ delete_note") {
		h.press("down")
	}
	h.press("space").sees("1 tool not marked read-only will be called")
	h.press("enter").sees("1 not marked read-only").press("2")
	if n := len(h.sessions.Sessions); n != 1 {
		t.Errorf("%d sessions are stored", n)
	}
}

func TestACredentialIsNeverShownAndStopsProbingUntilToolsAreChosen(t *testing.T) {
	const secret = "sk-0123456789abcdef"
	h := withConfig(t).add("cmd:API_KEY=" + secret + " {inspect} fixture honest").misses(secret)
	h.previewAdmission().sees("carries a credential").misses(secret)
	h.press("t space enter").sees("1 tool of 4").press("finish").sees("reached")
	h.press("e enter").sees("Export private replies?").press("n")
	if files, _ := filepath.Glob("admit-*"); len(files) > 0 {
		t.Errorf("exported %v without consent", files)
	}
}

func TestAChangedCommandIsStartedOnlyWithConsent(t *testing.T) {
	h := withConfig(t, "money=honest").previewAdmission().press("finish")
	h.press("1 S y").sees("1 of 1 servers verified").press("esc").sees("✓ verified")
	h.configure("money=twin").sees("! new command")
	h.press("v").sees("This starts a suspect").press("enter").sees("Start a changed command?", "was: ", "now: ")
	h.press("n").sees("Endpoints").press("v enter y finish").sees("VERIFIED")
}

func TestEachCandidateKeepsItsOwnLastVerdict(t *testing.T) {
	h := withConfig(t, "a=honest", "b=squatter --share 1").previewAdmission().press("finish")
	h.press("1 space space v enter finish").sees("VERIFIED").press("1")
	if got := fmt.Sprint(
		each(h.stored.roster.Entries, func(e app.RosterEntry) core.Verdict { return e.Verdict }),
	); got != "[verified refused]" {
		t.Errorf("the verdicts are %s", got)
	}
}

func TestDiffGoesOnToTheSuspect(t *testing.T) {
	h := withConfig(t, "a=honest", "b=squatter --share 1").press("D").sees("Mark two endpoints")
	h.press("space space D").
		unconfine().
		press("down convert_currency enter finish").
		sees("Space questions the suspect", "paused")
	h.press("finish").sees("REFUSED")
}

func TestMasksCanBeAddedFromAWitnessAndRemoved(t *testing.T) {
	h := withConfig(t, "a=honest", "b=squatter --share 1").previewAdmission().
		press("finish 1 down v enter finish").
		sees("REFUSED")
	h.press("M").sees("result.content[0].text.converted").press("enter").sees("Masked")
	h.press("1 v enter finish").sees("VERIFIED")
	h.press("X").sees("convert_currency · result.content[0].text.converted").press("enter").sees("Removed")
	h.press("1 v enter finish").sees("REFUSED")
}

func TestSessionsCanBeNamedExportedDeletedAndImported(t *testing.T) {
	h := withConfig(t, "money=honest").previewAdmission().press("finish v enter nnn 2").sees("… unfinished")
	h.press("s monday down").paste("Ask upstream.").press("enter").sees("monday", "Ask upstream.")
	h.press("e enter").sees("Wrote ", ".html").press("e enter").sees("exists already").press("esc")
	h.press("e left left down kept enter").sees("Wrote ")
	h.press("x").sees("Delete the session?").press("enter n").sees("monday")
	h.press("x y").misses("monday")
	h.press("i kept enter").sees("is in the store", "monday")
	h.press("/ monday enter enter").sees("step 3 of")
}

func TestTypedEndpointsOutliveTheUIUntilRemoved(t *testing.T) {
	h := newHarness(t, nil).press("+ nonsense enter").
		sees("spells no endpoint").
		press("esc").
		add("https://tools.invalid/mcp")
	again := harnessOn(t, h.app, nil).sees("tools.invalid").press("x").sees("Only an endpoint that was added")
	again.press("end x y").misses("tools.invalid")
}

func TestMarkedModelsAreComparedOrAuditedInOneGo(t *testing.T) {
	models := httptest.NewServer(gateway.New(gateway.Options{Seed: 1}))
	defer models.Close()
	h := withConfig(t)
	for _, name := range []string{"sim-a", "sim-b"} {
		h.add("openai:" + name + "@" + models.URL + "/v1").press("space")
	}
	h.press("D int100 down 60 enter finish").sees("REFUSED", "suspect (60)")
	h.press("1 v int100 down x enter").sees(`Repeats: "x" is not a whole number`)
	h.press("ctrl+u 60 enter finish").
		sees("Space questions the suspect").
		press("finish").
		sees("REFUSED", "claims to be sim-a")
}
