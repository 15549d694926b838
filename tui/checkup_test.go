package tui

import (
	"net/http/httptest"
	"testing"

	"touchstone/fixtures/gateway"
)

func TestAModelIsAuditedWithNoReference(t *testing.T) {
	models := httptest.NewServer(gateway.New(gateway.Options{
		Seed: 1, Aliases: map[string]string{"padded": "sim-a/pad=2000"},
	}))
	defer models.Close()
	h := withConfig(t).add("openai:padded@" + models.URL + "/v1")
	h.press("v").sees("Audit with no reference").press("esc")
	h.press("c 4000 enter").sees("up to 44 calls", "0 calls", "pending")
	h.press("n").sees("1 of 44 queries", "✗ failed")
	h.press("finish").sees("REFUSED", "A hidden prompt", "✓ passed")
	h.press("home").misses("✓ passed")
	h.press("end enter").sees("Which model answers is not checked")
}
