package tui

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"touchstone/fixtures/gateway"
)

func TestModelFormsShowTheirDefaultsAndSendWhatIsTyped(t *testing.T) {
	var sent atomic.Value
	simulated := gateway.New(gateway.Options{Seed: 1})
	models := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the check below fails without it
		sent.Store(string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		simulated.ServeHTTP(w, r)
	}))
	defer models.Close()
	h := withConfig(t).add("openai:sim-a@" + models.URL + "/v1")
	h.press("a").sees("int100", "digits8", "Repeats      100", "by the probe").misses("the default")
	h.press("down coin down 4 down low down 777 down down down down down fast enter").sees(`Rate: "fast" is not`)
	h.press("ctrl+u 1000 enter finish")
	if body, _ := sent.Load().(string); !strings.Contains(body, `"low"`) || !strings.Contains(body, ":777") {
		t.Errorf("the model was sent %s", body)
	}
	h.press("v").sees("Dilution       0.3", "0.01", "0.05").misses("the default")
}
