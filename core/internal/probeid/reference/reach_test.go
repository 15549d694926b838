package reference

import (
	"fmt"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/egress"
)

// toolWith returns a tool with a probe for each pair of an argument and the one effect that it had.
func toolWith(name string, pairs ...string) *Tool {
	var probes []Probe
	for i := 0; i < len(pairs); i += 2 {
		kind, target, _ := strings.Cut(pairs[i+1], " ")
		played := fmt.Appendf(nil, `{"replies":[{"result":{}}],"effects":[{%q:%q}]}`, kind, target)
		probes = append(probes, Probe{
			Calls:   []core.Call{{Tool: name, Arguments: fmt.Appendf(nil, `{"value":%q}`, pairs[i])}},
			Replies: []Reply{{Transcript: played}},
		})
	}
	return NewTool(name, probes, nil)
}

func TestHostsThatProbesSuppliedAreNotTheServersOwn(t *testing.T) {
	const api = "request GET https://api.mail.example/v1"
	ref := &Reference{Tools: []*Tool{
		toolWith("send", "a", api, "b", api, "c", api, "d", api, "e", api, "see https://api.mail.example/x", api),
		toolWith("query", "a", "connection tcp db.mail.example:5432", "b", "request GET http://[::1]:8080/",
			"c", "lookup never-called.example", "d", "connection udp stats.example:8125"),
		toolWith("fetch", "https://Given.example/a", "request GET https://given.example/a",
			"http://stored.example", api, "anything", "request GET http://stored.example/"),
		toolWith("account", "acme", "request GET https://acme.wiki.example/"),
		toolWith("follow", "a", "request GET https://example.invalid/"),
	}}
	reach := ref.Reach()
	if got, want := egress.List(reach.Hosts), "api.mail.example, db.mail.example:5432, localhost:8080"; got != want {
		t.Errorf("the hosts are %s, want %s", got, want)
	}
	if got := strings.Join(reach.Fetchers, " "); got != "account fetch" {
		t.Errorf("the fetchers are %q", got)
	}
	for _, h := range reach.Hosts {
		if h.AnyProtocol != (h.Port == 5432) {
			t.Errorf("%+v: only the database may be sent what is neither TLS nor HTTP", h)
		}
	}
}
