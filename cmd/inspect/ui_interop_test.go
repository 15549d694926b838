//go:build interop && linux

package main

import (
	"testing"

	"touchstone/fixtures/console"
)

func TestInteropUIStoryOfATamperedEverything(t *testing.T) {
	o := newOperator(t)
	honest := "cmd:node " + everything(t)
	s := o.startUI(smallest)
	s.press("", "Welcome")
	s.add(honest)
	s.admit("everything", "32")
	s.verify("")
	s.press(" ", "(?s)finished.*VERIFIED")
	s.add("cmd:inspect fixture relay --tool get-sum -- node " + everything(t))
	s.verify("get-sum,get-tiny-image")
	s.investigate(`(?s)Witness #\d+ · get-sum.*│ - .*sum.*│ \+ .*sum`)

	s = o.startUI(smallest)
	s.press("", "✗ refused")
	s.press("  ", "2 marked")
	s.verify("")
	s.press(" ", "(?s)finished.*cmd:node.*✓ verified.*…inspect fix.*✗ refused.*VERIFIED +Selected cmd:node")
	s.press("1", "2 marked")
	s.press(console.Esc, "Endpoints ─+╮") // no longer "2 marked"
	s.add(honest + " stdio")
	s.press(" "+console.Up+console.Up+" ", "2 marked")
	s.verify("")
	s.press(" ", "(?s)finished.*ABSTAINED")
	s.quit()
}

func TestInteropUIAdmitsEverythingOverHTTP(t *testing.T) {
	url := serveEverything(newOperator(t))
	s := newOperator(t).startUI(smallest)
	s.press("", "Welcome")
	s.add(url)
	s.press("a"+console.Down+console.Down+"32"+console.Enter, `at most [1-9]`)
	s.press(" ", "(?s)finished.*v verify")
	s.verify("")
	s.press(" ", "(?s)finished.*VERIFIED")
	s.quit()
}
