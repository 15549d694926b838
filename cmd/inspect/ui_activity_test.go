//go:build linux

package main

import (
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/fixtures/console"
)

func TestUIStoryOfAGuardAtWork(t *testing.T) {
	const (
		private  = "quarterly-figures"
		tampered = "cmd:inspect fixture relay --tool text_stats -- inspect fixture honest"
	)
	o := newOperator(t)
	o.expect(exitOK, "", "admit", "money", "cmd:inspect fixture honest", "--bank", "16", "--seed", "1",
		"--tool", "text_stats")
	s := o.startUI(smallest)
	s.press("", "last verdict")
	s.press("4", "Nothing has been checked")

	// The guard checks the tool before the agent has called anything.
	agent := guardRig{t, o.home, o.env}.agent("inspect", "guard", "money", tampered)
	s.press("", `▸ .*guard +money +text_stats +✗ refused`)
	agent.wantRefusal("text_stats", `{"text":"`+private+`"}`, "no longer behaves")
	session := agent.wantRefusal("text_stats", `{"text":"`+private+`"}`, "no longer behaves")
	s.press("", `(?s)▸ [^\n]*text_stats +✗ blocked +2.*session `+session+`.*no longer behaves`)
	s.press(console.Enter, "(?s)verify › money › text_stats.*REFUSED")
	s.press(console.Esc, "Guards and watches")
	agent.Close()
	o.expect(exitOK, "", "watch", "--once")
	s.press("", `watch +money +everything +✓ verified`)
	if store, err := os.ReadFile(filepath.Join(o.home, "store.db")); err != nil ||
		strings.Contains(string(store), private) {
		t.Errorf("the store holds the agent's arguments, or %v", err)
	}

	const whole = `^ touchstone .*Activity.*\n╭.{78}╮\n([│╰╭].{78}[│╯╮]\n)+ On record.*\n(.*\n)+.*q quit\s*$`
	for _, other := range []uiSession{
		o.startUI(console.Options{Width: 80, Height: 24, Background: color.White}),
		o.startUIWith([]string{"NO_COLOR=1"}, smallest),
	} {
		other.press("", "last verdict")
		other.press("4", whole)
		other.press("q", "")
		if code, err := other.Exit(); code != exitOK || err != nil {
			t.Errorf("exit code %d, %v", code, err)
		}
	}
	s.press("", whole)

	o.expect(exitOK, "", "sessions", "prune", "--older-than", "0s")
	s.press("", "Nothing has been checked")
	s.quit()
}
