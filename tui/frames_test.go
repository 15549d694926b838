package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/screen"
)

var update = flag.Bool("update", false, "rewrite the golden frames")

// scene is a screen, and the way to it. One with a size has a golden frame.
type scene struct {
	name string
	w, h int
	open func(testing.TB, namer) *harness
	keys string
}

func on(live func(namer) *scripted) func(testing.TB, namer) *harness {
	return func(tb testing.TB, name namer) *harness { return newHarness(tb, live(name)) }
}

func verifying(candidates, tools int) func(testing.TB, namer) *harness {
	return on(func(name namer) *scripted { return scriptedVerification(name, candidates, tools, 59) })
}

func atHomeWith(fill func(*harness, namer)) func(testing.TB, namer) *harness {
	return func(tb testing.TB, name namer) *harness {
		h := newHarness(tb, nil)
		fill(h, name)
		return h
	}
}

func someSessions(h *harness, name namer) {
	h.tab = onSessions
	for i, p := range []core.Progress{
		{Done: true, Calls: 1280},
		{Done: true, Calls: 118, Verdict: core.Verified, Coverage: core.Coverage{Tools: 14, Exercised: 13}},
		{Done: true, Calls: 25, Verdict: core.Refused, Drift: 0.14},
		{Calls: 7, Reason: name("No answer has differed so far.")},
	} {
		s := core.Session{
			ID: fmt.Sprint("000000000", i), Kind: core.KindVerify, Started: someDay.AddDate(0, 0, i),
			Subject: name("files"), Endpoints: []string{name("files")}, Progress: p,
		}
		h.sessions.Sessions = append(h.sessions.Sessions, s)
	}
	h.sessions.Sessions[0].Kind, h.sessions.Sessions[3].Name, h.sessions.Sessions[3].Note = core.KindAdmit, name(
		"after the update",
	), name("Ask upstream.")
	h.sessions.Versions = []core.Artifact{
		{Kind: core.ArtifactReference, Name: name("files"), Version: 1, Created: someDay, Summary: name("2 tools")},
	}
}

func someEndpoints(h *harness, name namer) {
	last := core.Session{Started: someDay, Progress: core.Progress{Reason: name("It answered probe 21 differently.")}}
	h.endpoints.StoreIsEmpty, h.endpoints.Problems = false, []string{name("other.json: line 3: a comma is missing")}
	h.endpoints.Endpoints = []screen.Endpoint{
		{
			ID: "1", Name: name("files"), Spelling: name("cmd:files-server"), Source: name("config.json"),
			Transport: "stdio", Trusted: name("files"), Last: &last, Verdict: core.Refused,
			Version: name("2026.7.10"), Coverage: core.Coverage{Tools: 14, Exercised: 13},
			Hosts: []string{name("api.files.example"), name("login.files.example")},
		},
		{
			ID: "2", Name: name("search"), Spelling: name("https://search.invalid/mcp"), Source: name("config.json"),
			Transport: "http", Trusted: "search", Changed: true,
		},
		{ID: "3", Name: name("openai:large"), Source: "typed", Transport: "openai", LLM: true},
	}
}

func scenes() []scene {
	return []scene{
		{"welcome", 80, 24, atHomeWith(func(h *harness, _ namer) { h.endpoints.Endpoints = nil }), ""},
		{"endpoints", 80, 24, atHomeWith(someEndpoints), "space up"},
		{"sessions", 80, 24, atHomeWith(someSessions), ""},
		{"activity", 80, 24, atHomeWith(someActivity), ""},
		{name: "no activity", open: atHomeWith(func(*harness, namer) {}), keys: "4"},
		{"admission-preview", 80, 24, on(scriptedAdmission), "n"},
		{"admission-done", 100, 30, on(scriptedAdmission), "finish"},
		{"run-one-tool", 80, 24, verifying(2, 1), strings.Repeat("n", 23)},
		{"run-tools", 80, 24, verifying(2, 4), strings.Repeat("n", 12)},
		{"run-wide", 140, 44, verifying(5, 12), "finish w"},
		{"run-effects", 80, 24, on(scriptedEffects), "finish"},
		{"run-unexercised", 80, 24, on(scriptedEffects), "finish tab tab"},
		{"run-start-up", 80, 24, on(scriptedEffects), "finish down tab"},
		{name: "start-up details", open: on(scriptedEffects), keys: "finish down tab enter"},
		{name: "start-up gates", open: on(scriptedEffects), keys: "finish down tab g"},
		{name: "start-up of another", open: on(scriptedEffects), keys: "finish down tab up"},
		{"review", 80, 24, on(scriptedReview), "finish"},
		{"review-host", 80, 24, on(scriptedReview), "nn tab"},
		{name: "review request", open: on(scriptedReview), keys: "finish enter"},
		{name: "review of nothing yet", open: on(scriptedReview), keys: "n"},
		{name: "review's unexercised tool", open: on(scriptedReview), keys: "finish pgdown"},
		{name: "before the review", open: on(scriptedReview)},
		{"gates", 80, 24, verifying(2, 1), "finish g down down down"},
		{"own-probe", 80, 24, verifying(2, 1), "nnn o"},
		{"audit", 80, 24, on(scriptedAudit), "finish"},
		{"audit-final-test", 80, 24, on(endedAudit(countsRise)), "finish"},
		{"audit-findings", 80, 24, on(endedAudit(overbilled)), "finish"},
		{"enrolment", 80, 24, on(scriptedEnrolment), "nnn"},
		{"plan", 80, 24, atHomeWith(func(h *harness, name namer) { h.plan = new(scriptedPlan(name)) }), ""},
		{name: "demos", open: atHomeWith(func(*harness, namer) {}), keys: "3"},
		{name: "filter", open: atHomeWith(someEndpoints), keys: "/ fil"},
		{name: "admit form", open: atHomeWith(someEndpoints), keys: "a"},
		{name: "delete", open: atHomeWith(someSessions), keys: "x"},
		{name: "help", open: verifying(2, 1), keys: "?"},
		{name: "before the run", open: verifying(50, 14)},
		{name: "details", open: verifying(2, 4), keys: "finish enter"},
		{name: "answers", open: verifying(3, 1), keys: "n o ctrl+u enter"},
		{name: "failure", open: verifying(2, 1), keys: "finish m y"},
		{name: "before the audit", open: on(scriptedAudit)},
		{name: "audit details", open: on(scriptedAudit), keys: "nn enter"},
		{name: "before the enrolment", open: on(scriptedEnrolment)},
		{name: "before the admission", open: on(scriptedAdmission)},
	}
}

func TestTheAuditScreenHidesARankingThatContradictsTheDiluent(t *testing.T) {
	for substitute, shown := range map[string]bool{"twin": true, "cheap": false} {
		ranking := []core.ModelOdds{{Model: "twin", Share: 0.9}, {Model: "cheap", Share: 0.1}}
		snap := core.Snapshot{Step: 1, Audit: &core.Audit{Substitute: substitute, Likeliest: ranking}}
		frame := new(draw.Theme).Render(screen.Audit{Snapshot: snap}.Draw(draw.Size{W: 100, H: 30}))
		if strings.Contains(frame, "90%") != shown {
			t.Errorf("with the substitute %q:\n%s", substitute, frame)
		}
	}
}

func TestGoldenFrames(t *testing.T) {
	for _, s := range scenes() {
		if s.w == 0 {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			h := s.open(t, plainly)
			h.send(tea.WindowSizeMsg{Width: s.w, Height: s.h})
			got := regexp.MustCompile(`(?m) +$`).ReplaceAllString(h.press(s.keys).text(), "") + "\n"
			path := filepath.Join("testdata", s.name+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
				t.Errorf("the frame changed; go test ./tui -update accepts it:\n%s", diff)
			}
		})
	}
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Every text that an endpoint could choose is long, wide and full of escapes here.
func TestEveryScreenIsWholeAndInertAtEverySize(t *testing.T) {
	for _, s := range scenes() {
		t.Run(s.name, func(t *testing.T) {
			h := s.open(t, awkwardly).press(s.keys)
			for _, w := range []int{80, 81, 99, 123, 124, 159, 160, 200} {
				for _, height := range []int{24, 25, 30, 41, 42, 60} {
					h.send(tea.WindowSizeMsg{Width: w, Height: height})
					checkFrame(t, h.View(), w, height)
				}
			}
		})
	}
}

func checkFrame(t *testing.T, frame string, w, h int) {
	t.Helper()
	frame = colourCode.ReplaceAllString(frame, "")
	rows := strings.Split(frame, "\n")
	if len(rows) != h {
		t.Fatalf("%d×%d has %d rows:\n%s", w, h, len(rows), frame)
	}
	for i, row := range rows {
		if strings.ContainsFunc(row, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
			t.Fatalf("%d×%d: row %d holds a control character: %q", w, h, i, row)
		}
		if got := ansi.StringWidth(row); got != w {
			t.Fatalf("%d×%d: row %d is %d wide:\n%s", w, h, i, got, frame)
		}
		inBody := i >= 1 && i <= screen.Layout(draw.Size{W: w, H: h}).Body.H
		if runes := []rune(row); inBody &&
			(!strings.ContainsRune("╭│╰", runes[0]) || !strings.ContainsRune("╮│╯", runes[len(runes)-1])) {
			t.Fatalf("%d×%d: the frame of row %d is broken:\n%s", w, h, i, frame)
		}
	}
}

func TestASmallWindowSaysSoAndTakesNoKeyButQuit(t *testing.T) {
	live := scriptedVerification(plainly, 2, 1, 59)
	h := newHarness(t, live)
	for w := range screen.MinWidth {
		h.send(tea.WindowSizeMsg{Width: w, Height: w / 3})
		if rows := strings.Count(h.View(), "\n"); rows > w/3 {
			t.Errorf("%d×%d has %d line ends", w, w/3, rows)
		}
	}
	if h.sees("too small: 79×26", "80×24").press("n q"); live.onStepDone != 0 || !h.quit {
		t.Errorf("took %d steps; quit: %v", live.onStepDone, h.quit)
	}
}
