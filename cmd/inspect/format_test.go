package main

import (
	"compress/gzip"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"touchstone/fixtures/gateway"
)

// The files in testdata/format1 are in the first released formats, and hold
// simulated data. Every release must read them, so they are never made again.

// operatorOfSample returns an operator whose store is a copy of a gzipped one.
func operatorOfSample(t *testing.T, path string) operator {
	o := newOperator(t)
	packed, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	zip, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(zip)
	if err == nil {
		err = os.WriteFile(filepath.Join(o.home, "store.db"), data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestAStoreOfFormat1Opens(t *testing.T) {
	o := operatorOfSample(t, "testdata/format1/store.db.gz")
	o.showEverything()
	o.expect(0, "witness for convert_currency", "show", "refusal")
	o.expect(0, "REFUSED", "show", "audit")
	o.expect(0, "holds no token counts", "plan", "models", "--claimed", "b", "--mode", "substitution", "--seed", "1")
	server := httptest.NewServer(gateway.New(gateway.Options{Seed: 1}))
	defer server.Close()
	for _, c := range []struct {
		model, says string
		code        int
	}{
		{"sim-a", `(?s)holds no token counts.*VERIFIED`, 0},
		{"sim-a+sim-b", `(?s)holds no token counts.*REFUSED`, 1},
		{"sim-a/pad=2000", `REFUSED: .*more prompt tokens are billed than were sent`, 1},
	} {
		o.expect(c.code, c.says, "audit", "98b6f086e4", "openai:"+c.model+"@"+server.URL, "--seed", "1")
	}
	o.expect(0, "VERIFIED", "verify", "money")
}

func TestExportsOfFormat1Open(t *testing.T) {
	o := newOperator(t)
	dir, err := filepath.Abs("testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	o.run(0, "import", filepath.Join(dir, "session.touchstone"))
	o.expect(0, "witness for convert_currency", "show", "refusal")
	o.expect(0, "VERIFIED", "verify", filepath.Join(dir, "reference.touchstone"), "cmd:inspect fixture honest")
	o.expect(1, "REFUSED", "verify", filepath.Join(dir, "reference.touchstone"), "cmd:inspect fixture squatter")
}
