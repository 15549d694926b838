package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/endpoint"
)

// commandForm is a form that stands for a command.
type commandForm struct {
	command string
	open    func(*model)
}

func commandForms(t *testing.T) []commandForm {
	entry := func(spelling string) app.RosterEntry {
		e, err := endpoint.Parse(spelling)
		if err != nil {
			t.Fatal(err)
		}
		return app.RosterEntry{Server: app.Server{Endpoint: e, Spelling: spelling}}
	}
	local, remote, llm := entry("cmd:files"), entry("https://tools.invalid/mcp"), entry("ollama:small")
	admitted := local
	admitted.Reference, admitted.Coverage = "files", core.Coverage{Tools: 1, Exercised: 1}
	chooseOnly := func(m *model, e app.RosterEntry) {
		m.stored.roster.Entries, m.endpoints.Marked = []app.RosterEntry{e}, []string{entryID(e)}
	}
	return []commandForm{
		{"admit", func(m *model) { m.admit(local) }},
		{"admit", func(m *model) { m.admit(remote) }},
		{"verify", func(m *model) { m.verify([]app.RosterEntry{local}) }},
		{"verify", func(m *model) { m.verify([]app.RosterEntry{remote}) }},
		{"diff", func(m *model) { m.diff([]app.RosterEntry{admitted, remote}) }},
		{"review", func(m *model) { chooseOnly(m, local); m.askReview() }},
		{"enroll", func(m *model) { m.enroll([]app.RosterEntry{llm}) }},
		{"plan", func(m *model) { m.askPlan([]app.PlanRequest{{Library: "models", Claimed: "small"}}) }},
		{"audit", func(m *model) { m.askAudit([]string{"1"}, []string{"small"}, llm.Spelling) }},
		{"audit", func(m *model) { m.auditAgainst([]app.RosterEntry{llm, llm}) }},
		{"audit", func(m *model) { chooseOnly(m, llm); m.checkup() }},
		{"compare", func(m *model) { m.compare([]app.RosterEntry{llm, llm}) }},
		{"identify", func(m *model) { chooseOnly(m, llm); m.identify() }},
	}
}

// The command's tests check its flags against the list that this keeps.
func TestEveryFieldCanBeReachedInASmallWindowAndShowsItsDefault(t *testing.T) {
	const path = "testdata/fields.txt"
	h := newHarness(t, nil)
	h.stored.versions = map[core.ArtifactKind][]core.Artifact{
		core.ArtifactReference: {{Name: "files"}}, core.ArtifactLibrary: {{Name: "models"}},
	}
	var got []string
	for _, f := range commandForms(t) {
		f.open(h.model)
		for _, field := range h.dialog.form.Fields {
			checkFrame(t, h.View(), 80, 24)
			shown := field.Draw(false, 200).String()
			if h.sees("▸ "+field.Label(), shown).press("down"); shown == "" {
				t.Errorf("%s: %s shows no default", f.command, field.Label())
			}
			if line := fmt.Sprintf("%s: %s", f.command, field.Label()); !slices.Contains(got, line) {
				got = append(got, line)
			}
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(got, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.FieldsFunc(string(want), func(r rune) bool { return r == '\n' || r == '\r' })
	if diff := cmp.Diff(lines, got); diff != "" {
		t.Errorf("the fields changed; go test ./tui -update accepts them:\n%s", diff)
	}
}

// field moves the focus of the open form to the field with a label.
func (h *harness) field(label string) *harness {
	h.Helper()
	for range h.dialog.form.Fields {
		if strings.Contains(h.text(), "▸ "+label+"  ") {
			return h
		}
		h.press("down")
	}
	h.Fatalf("the form has no field %q", label)
	return h
}

func TestTheRarerFieldsOfAVerificationReachItsRun(t *testing.T) {
	h := withConfig(t, "money=honest").previewAdmission().press("finish v")
	h.field("Seed").press("soon enter").sees(`Seed: "soon" is not a whole number`).press("ctrl+u 7")
	h.field("α").press("0.02").field("δ").press("0.001 enter").sees("99.9% sure to catch a change in >5% of probes")
	if got := h.active.head.Verification.Scoring; got.Alpha != 0.02 || got.Delta != 0.001 {
		t.Errorf("the run is judged by %+v", got)
	}
}

func TestDiffReusesAReferenceThatTheListDescribes(t *testing.T) {
	h := withConfig(t, "a=honest", "b=squatter --share 1").misses("exercised").previewAdmission().press("finish 1")
	h.sees("version", "exercised", "hosts", "4 of 4", h.stored.roster.Entries[0].Version+" · 4 of 4 tools exercised")
	h.press("space space D").sees("[x] the reference a").field("Bank").press("8 enter").sees("for a new recording")
	h.press("ctrl+u enter").sees("verify › a").press("finish").sees("REFUSED").press("2")
	if n := len(h.sessions.Sessions); n != 2 {
		t.Errorf("one admission and one verification made %d sessions", n)
	}
	h.press("1 D space enter").sees("admit › old")
}
