package tui

import (
	"fmt"
	"runtime"
	"strings"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
)

// sandbox adds the switch for the sandbox, which starts off where there is none.
func (s *settings) sandbox(into *bool) *form.Field {
	*into = *into && runtime.GOOS == "linux"
	return s.toggle(into, "Sandbox", "only a scratch folder and a stand-in network").
		Help("In the sandbox every tool can be probed. Outside it, only those marked " +
			"read-only and those that you choose.")
}

func (s *settings) readable(into *[]string) {
	s.list(into, "Sandbox read", "no more paths").
		Help("Paths that the confined server may also read, with commas between them.")
}

func (s *settings) tools(into *[]string, blank string) {
	s.list(into, "Tools", blank).Help("The tools to probe, with commas between them.")
}

func (s *settings) allow(into *[]string) {
	s.list(into, "Allow", "none").
		Help("Tools to call outside the sandbox although they are not marked read-only. Their effects are real.")
}

// recording adds the fields that say how a server's probes are found. Only a local one has a workspace and a stand-in
// network.
func (s *settings) recording(req *app.AdmitRequest, local bool, bank any) {
	s.count(&req.Bank, "Bank", bank).Help("The most probes to keep for each tool.")
	if local {
		s.text(&req.WorkspaceFrom, "Workspace", "built-in files").
			Help("A folder to copy into the scratch folder that the server works on.")
	}
	s.text(&req.ProbesFile, "Probes", "none").
		Help("A file with probes of your own, to join those that are searched for.")
	if local {
		s.text(&req.AnswersFile, "Answers", "made-up ones").
			Help("A HAR file, whose responses the sandbox's stand-in network gives to the server's requests.")
	}
}

func (s *settings) timeLimit(req *app.AdmitRequest) {
	s.duration(&req.Time, "Time", app.DefaultAdmissionTime).
		Help("How long the recording may take, such as 90s or 10m. It then keeps what it has.")
}

func (s *settings) cardsOnly(req *app.AdmitRequest) {
	s.toggle(&req.CardsOnly, "Cards only", "pin the tool cards and call no tool")
}

// admissionBank says how many probes an admission keeps by default.
func admissionBank() string {
	return fmt.Sprintf("%d in the sandbox, else %d", app.DefaultSandboxBank, app.DefaultUnconfinedBank)
}

// judging adds the fields that say how a suspect's replies and cards are judged.
func (s *settings) judging(req *app.VerifyRequest) {
	choose(s, &req.Scoring.Rule, "Rule", core.Rules()...).
		Help("How to decide. The gates screen shows every rule afterwards.")
	choose(s, &req.Scoring.Compare, "Comparison", core.Comparisons()...).
		Help("How to measure the distance between two replies.")
	s.number(&req.Scoring.Resolution, "Resolution",
		fmt.Sprintf("%g, or the whole bank in the sandbox", app.DefaultResolution)).
		Help("The share of probes that may differ unseen. The default is that of the anytime rule.")
	cards := form.Toggle("Cards", true, "a changed description or schema refuses")
	assign(s, cards, &req.BehaviourOnly, func() bool { return !cards.On() })
	s.text(&req.Control, "Control", "none").
		Help("A trusted endpoint to ask each witness again: live data is not drift.")
	renamed := form.Text("Renamed", "", "none").Help("Tools that have new names, as OLD=NEW with commas between them.")
	s.bind(renamed, func() (err error) {
		req.Map, err = renames(renamed.List())
		return err
	})
	s.number(&req.Scoring.Alpha, "α", app.DefaultVerifyAlpha).Help("The chance of refusing an unchanged server.")
	s.number(&req.Scoring.Delta, "δ", app.DefaultVerifyDelta).
		Help("The chance of verifying a tool that differs by more than the resolution.")
	s.count(&req.Draws, "Draws", "as the resolution needs").Help("Probes a tool, under a rule with a fixed sample.")
	s.toggle(&req.FailOnSkipped, "Fail on skipped", "abstain if any tool was skipped")
	s.toggle(&req.KeepProbing, "Keep probing", "go on after a refusal, to measure how much differs")
}

// renames parses OLD=NEW pairs into a map.
func renames(pairs []string) (map[string]string, error) {
	names := map[string]string{}
	for _, pair := range pairs {
		old, renamed, _ := strings.Cut(pair, "=")
		if old == "" || renamed == "" {
			return nil, fmt.Errorf("%q is not OLD=NEW", pair)
		}
		names[old] = renamed
	}
	return names, nil
}
