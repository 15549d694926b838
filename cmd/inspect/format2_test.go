//go:build linux

package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"touchstone/fixtures/gateway"
)

// Every release must read the files in testdata/format2, so they are never made again.

// The store holds a library with token counts, a plan with a model that is no candidate, and a session of each kind
// that format 1 lacks. All its endpoints are simulated.
func TestAStoreOfFormat2Opens(t *testing.T) {
	o := operatorOfSample(t, "testdata/format2/store.db.gz")
	o.showEverything()
	for session, says := range map[string]string{
		"honest": "VERIFIED", "diluted": "REFUSED.*token counts decided",
		"identify": "IDENTIFIED: It answers as sim-small", "checkup": "7 of 7 checks passed",
		"review": "WEATHER_API_KEY",
	} {
		o.expect(exitOK, says, "show", session)
	}
	server := httptest.NewServer(gateway.New(gateway.Options{Seed: 1}))
	defer server.Close()
	diluted := "openai:sim-big+sim-small:0.3@" + server.URL
	o.expect(exitRefused, "token counts", "audit", "33614116a7", diluted, "--seed", "1")
}

// The exports hold the simulated mailer, with its effects, answers and background.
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
