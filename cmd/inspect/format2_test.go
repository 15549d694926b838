//go:build linux

package main

import (
	"path/filepath"
	"testing"
)

// The files in testdata/format2 hold the simulated mailer, with its effects, answers and
// background. Every release must read them, so they are never made again.
func TestExportsOfFormat2Open(t *testing.T) {
	o := sandboxOperator(t)
	dir, err := filepath.Abs("testdata/format2")
	if err != nil {
		t.Fatal(err)
	}
	o.expect(exitOK, "", "import", filepath.Join(dir, "session.touchstone"))
	o.expect(exitOK, `(?s)witness for \(server\).*stranger.example/started`, "show", "startup")
	reference := filepath.Join(dir, "reference.touchstone")
	o.expect(exitOK, "3 exercised", "verify", reference, "cmd:{inspect} fixture mailer")
	o.expect(exitOK, "VERIFIED", "verify", reference, "cmd:env {inspect} fixture mailer")
	o.expect(exitRefused, `body.bcc`, "verify", reference, "cmd:{inspect} fixture mailer --habit bcc")
}
