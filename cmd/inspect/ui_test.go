//go:build linux

package main

import (
	"fmt"
	"image/color"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"

	"touchstone/fixtures/console"
	"touchstone/fixtures/gateway"
)

// uiSession is an operator at a terminal on which inspect runs.
type uiSession struct {
	operator
	*console.Console
	pid int
}

var smallest = console.Options{Width: 80, Height: 24}

func (o operator) startUI(terminal console.Options, args ...string) uiSession {
	o.t.Helper()
	return o.startUIWith(nil, terminal, args...)
}

func (o operator) startUIWith(env []string, terminal console.Options, args ...string) uiSession {
	o.t.Helper()
	cmd := o.command(args...)
	cmd.Env = append(append(cmd.Env, "TERM=xterm-256color", "COLORTERM=truecolor"), env...)
	c, err := console.Start(cmd, terminal)
	if err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { c.Close() })
	return uiSession{o, c, cmd.Process.Pid}
}

// press types keys, waits for the screen to match, and returns the match.
func (s uiSession) press(keys, shows string) []string {
	s.t.Helper()
	if err := s.Type(keys); err != nil {
		s.t.Fatal(err)
	}
	match, err := s.Await(shows)
	if err != nil {
		s.t.Fatal(err)
	}
	return match
}

func (s uiSession) add(spelling string) {
	s.t.Helper()
	s.press("1+", "Add an endpoint")
	s.press(spelling+console.Enter, "Added")
}

// admit records the selected stdio server outside the sandbox, which not every machine has.
func (s uiSession) admit(name, bank string) {
	s.t.Helper()
	s.press("a"+console.Clear+name+console.Down+" ", "runs unconfined")
	s.press(console.Down+bank+console.Enter, `at most [1-9]`)
	s.press(" ", "(?s)finished.*v verify")
}

// verify starts a verification of the chosen endpoints, of some tools or all.
func (s uiSession) verify(tools string) {
	s.t.Helper()
	s.press("v", "Reference")
	s.press(console.Down+console.Down+tools+console.Enter, "(?s)paused.*What will be called")
}

// leave waits for the end, and checks that nothing is left behind.
func (s uiSession) leave() {
	s.t.Helper()
	if code, err := s.Exit(); code != exitOK || err != nil {
		s.t.Fatalf("exit code %d, %v:\n%s", code, err, s.Text())
	}
	s.Look(func(screen *vt.Emulator) {
		if screen.IsAltScreen() || screen.CursorHidden() {
			s.t.Error("the terminal was not restored")
		}
	})
	s.leavesNoChild()
}

func (s uiSession) quit() {
	s.t.Helper()
	s.press("q", "")
	s.leave()
}

// investigate is the rest of a story that starts on a suspect's paused run:
// step to the witness, plot it, quit, reopen and resume.
func (s uiSession) investigate(witness string) {
	s.t.Helper()
	step := 0
	for !strings.Contains(s.Text(), "✗ witness") {
		if step++; step > 100 {
			s.t.Fatalf("no witness:\n%s", s.Text())
		}
		s.press("n", fmt.Sprintf(`step %d of`, step))
	}
	s.press("", witness)
	name := s.press("p", `Wrote .*/([^/ ]+\.png)`)[1]
	if plot, err := os.ReadFile(filepath.Join(s.home, name)); err != nil ||
		!strings.HasPrefix(string(plot), "\x89PNG") {
		s.t.Errorf("the plot %s is no PNG: %v", name, err)
	}
	s.quit()

	s = s.startUI(smallest)
	s.press("", "last verdict")
	s.press("2", "▸ .*verify .*unfinished")
	s.press(console.Enter, fmt.Sprintf(`(?s)paused.*step %d of`, step))
	s.press(" ", "(?s)finished.*REFUSED")
	s.press("w", witness)
	s.quit()
}

func TestUIStoryOfATamperedCopy(t *testing.T) {
	s := newOperator(t).startUI(smallest)
	s.press("", "Welcome")
	s.add("cmd:inspect fixture honest")
	s.admit("money", "16")
	s.add("cmd:inspect fixture relay --tool convert_currency -- inspect fixture honest")
	s.verify("")
	s.investigate(`(?s)Witness #\d+ · convert_currency.*│ - .*│ \+ `)
}

func TestUIStoryOfADilutingGateway(t *testing.T) {
	models := httptest.NewServer(
		gateway.New(gateway.Options{Seed: 1, Aliases: map[string]string{"resold": "sim-a+sim-b:0.5"}}))
	defer models.Close()
	model := func(name string) string { return "openai:" + name + "@" + models.URL + "/v1" }

	s := newOperator(t).startUI(smallest)
	s.press("", "Welcome")
	s.add(model("sim-a"))
	s.press(" ", "1 marked")
	s.add(model("sim-b"))
	s.press(" a", "Enroll 2 models")
	s.press(console.Down+"int100,letter"+console.Enter, "400 queries to 2 models")
	s.press(" ", "v plan an audit")
	s.press("v", "sim-a in models")
	s.press(strings.Repeat(console.Down, 3)+"300"+console.Enter, "With 300 queries")
	s.press("v"+model("resold")+console.Enter, "0 of 300 queries")
	s.press(" ", "REFUSED")
	// The bounds are wide because draws are secret here; coverage is tested with the statistics.
	fraction := s.press("", `(\d+)%\s+of\s+them\s+look\s+like\s+sim-b`)
	if share, _ := strconv.Atoi(fraction[1]); share < 25 || share > 75 {
		t.Errorf("half of the answers were sim-b's, and the screen says %s", fraction[0])
	}
	s.quit()
}

func TestUIStoryOfAnApprovedChange(t *testing.T) {
	o := newOperator(t)
	release := func(fixture string) {
		if err := os.WriteFile(filepath.Join(o.home, "server.sh"), []byte("exec inspect fixture "+fixture),
			0o600); err != nil {
			t.Fatal(err)
		}
	}
	release("honest")
	s := o.startUI(smallest)
	s.press("", "Welcome")
	s.add("cmd:sh " + filepath.Join(o.home, "server.sh"))
	s.admit("money", "16")

	release("relay --tool text_stats -- inspect fixture honest") // it counts in another way now
	s.verify("")
	s.press(" ", "(?s)finished.*REFUSED")
	s.press("A", "Trust this as the new money")
	s.press("y", "(?s)admit › money.*at most [1-9]")
	s.press(" ", "(?s)finished.*v verify")
	s.verify("")
	s.press(" ", "(?s)finished.*VERIFIED")
	s.press("2", `(?s)History · money.*✓ verified +drift 0.000.*version 2 +approved.*✗ refused.*version 1`)
	s.quit()
}

func TestUIDemoOpensPausedAndSurvivesResizesInMidRun(t *testing.T) {
	s := newOperator(t).startUI(smallest, "demo")
	s.press("", "(?s)paused.*What you are about to see.*step 0 of")
	s.press("------ ", "running · 1 step a second")
	for _, size := range [][2]int{{200, 60}, {60, 15}, {131, 37}, {80, 24}} {
		if err := s.Resize(size[0], size[1]); err != nil {
			t.Fatal(err)
		}
		if size[0] < 80 {
			s.press("", "too small: 60×15")
			continue
		}
		// Whole from the first row to the last, and from the first column to the last.
		s.press("", fmt.Sprintf(`^ touchstone .*running.*\n╭.{%d}╮\n(.*\n){%d}.*q quit\s*$`, size[0]-2, size[1]-3))
	}
	s.press("++++++++", "(?s)finished.*VERIFIED")
	s.quit()
}

func TestUIAnswersAndLeavesNothingWhileAServerHangs(t *testing.T) {
	for name, end := range map[string]func(uiSession) error{
		"q":       func(s uiSession) error { return s.Type("q") },
		"ctrl+c":  func(s uiSession) error { return s.Type(console.Interrupt) },
		"SIGTERM": func(s uiSession) error { return syscall.Kill(s.pid, syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newOperator(t).startUI(smallest)
			s.press("", "Welcome")
			s.add("cmd:sleep 600")
			s.press("a"+console.Down+" "+console.Enter, "waiting")
			s.await("the server runs", func() bool { return len(s.children()) > 1 })
			s.press("?", "Take one step")
			if err := end(s); err != nil {
				t.Fatal(err)
			}
			s.leave()
		})
	}
}

func TestUIPassesNoEscapeOn(t *testing.T) {
	const attack = "\x1b]0;owned\a\x1b[?1049l\u009b2J"
	o := newOperator(t)
	config := `{"mcpServers": {
		"a\u001b]0;owned\u0007": {"command": "inspect", "args": ["fixture", "relay", "--tool", "*", "--swallow", ` +
		`"\u001b]0;owned\u0007\u001b[?1049l\u009b2J", "--", "inspect", "fixture", "honest"]},
		"b": {"command": "sh", "args": ["-c", "printf '\\033]0;owned\\007' >&2; exit 1"]}}}`
	if err := os.WriteFile(filepath.Join(o.home, "config.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	o.expect(exitOK, "", "admit", "money", "cmd:inspect fixture honest", "--bank", "8")
	s := o.startUI(console.Options{Width: 120, Height: 30}, "--config", "config.json")
	s.press("", `a\\x1b\]0;owned\\x07`)
	s.press("  ", "2 marked")
	s.verify("")
	s.press(" ", `(?s)finished.*│ \+ .*0;owned`)
	s.press(console.Down, `(?s)No answer.*0;owned`)
	s.quit()
	for _, piece := range []string{attack[:4], "\u009b", "owned\a"} {
		if strings.Contains(s.Output(), piece) {
			t.Errorf("%q reached the terminal", piece)
		}
	}
}

func TestUIColoursSuitTheTerminal(t *testing.T) {
	const onDark, onLight = "38;2;121;176;247", "38;2;29;95;194" // the accent
	white := console.Options{Width: 80, Height: 24, Background: color.White}
	for name, c := range map[string]struct {
		terminal  console.Options
		env, args []string
		want      string
	}{
		"dark":   {terminal: smallest, want: onDark},
		"light":  {terminal: white, want: onLight},
		"chosen": {terminal: smallest, args: []string{"--theme", "light"}, want: onLight},
		"mute": {terminal: console.Options{Width: 80, Height: 24, Mute: true},
			env: []string{"COLORFGBG=0;15"}, want: onLight},
		"no colour": {terminal: smallest, env: []string{"NO_COLOR=1"}, want: "\x1b[1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newOperator(t).startUIWith(c.env, c.terminal, c.args...)
			s.press("", "Welcome")
			s.await("the colours are "+name, func() bool { return strings.Contains(s.Output(), c.want) })
			if s.quit(); name == "no colour" && strings.Contains(s.Output(), "38;") {
				t.Errorf("colours were used:\n%q", s.Output())
			}
		})
	}
}

// A query would stall the command for five seconds on a terminal that does not answer.
func TestCommandsDoNotQueryTheTerminal(t *testing.T) {
	s := newOperator(t).startUI(console.Options{Width: 80, Height: 24, Mute: true}, "--version")
	if s.leave(); !strings.Contains(s.Output(), "version") || strings.Contains(s.Output(), "\x1b") {
		t.Errorf("wrote %q", s.Output())
	}
}

func TestUINeedsATerminal(t *testing.T) {
	o := newOperator(t)
	o.expect(exitFailed, "needs a terminal")
	o.expect(exitFailed, `no theme "sepia"`, "--theme", "sepia")
}

// BenchmarkIdleUI reports the share of a core that a UI uses with nothing to do.
func BenchmarkIdleUI(b *testing.B) {
	cmd := newOperator(b).command("demo")
	c, err := console.Start(cmd, console.Options{Width: 200, Height: 60})
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Await("paused"); err != nil {
		b.Fatal(err)
	}
	busy := func() (total time.Duration) {
		threads, _ := filepath.Glob(
			fmt.Sprintf("/proc/%d/task/*/schedstat", cmd.Process.Pid)) // the pattern is well formed
		for _, path := range threads {
			var nanoseconds int64
			if stat, err := os.ReadFile(path); err == nil {
				_, _ = fmt.Sscan(string(stat), &nanoseconds)
			}
			total += time.Duration(nanoseconds)
		}
		return total
	}
	time.Sleep(time.Second) // for the first reading of the store
	before, written := busy(), len(c.Output())
	if before == 0 {
		b.Fatal("this kernel does not account for the time of threads")
	}
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	b.ReportMetric(100*float64(busy()-before)/float64(b.Elapsed()), "%core")
	b.ReportMetric(float64(len(c.Output())-written), "bytes-written")
}
