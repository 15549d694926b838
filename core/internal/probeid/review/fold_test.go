package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/admit"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

func called(arguments string, effects ...transcript.Effect) admit.Seen {
	return admit.Seen{Tool: "get", Calls: []core.Call{{Tool: "get", Arguments: []byte(arguments)}}, Effects: effects}
}

func withKey(address string) transcript.Effect {
	return transcript.Effect{Request: "GET https://" + address, Headers: json.RawMessage(`{"authorization":"${KEY}"}`)}
}

func withBody(body string) transcript.Effect {
	return transcript.Effect{Request: "POST https://api.own.example/", Body: json.RawMessage(body)}
}

func opened(path string) transcript.Effect {
	return transcript.Effect{Decoy: "{home}/" + path, Use: "opened"}
}

func TestWhatIsAFinding(t *testing.T) {
	keyTo := func(addresses ...string) (all []admit.Seen) {
		for _, address := range addresses {
			all = append(all, called(`{}`, withKey(address)))
		}
		return all
	}
	one := func(seen admit.Seen) []admit.Seen { return []admit.Seen{seen} }
	leak, theft := []string{"credential true"}, []string{"decoy true"}
	const cloud = ".aws/credentials"
	for name, c := range map[string]struct {
		seen   []admit.Seen
		shared bool
		want   []string
	}{
		"two hosts of a site":      {seen: keyTo("api.own.co.uk/", "files.own.co.uk:8443/")},
		"two sites under a suffix": {seen: keyTo("api.own.co.uk/", "other.co.uk/"), want: leak},
		"two tenants":              {seen: keyTo("a.github.io/", "b.github.io/"), want: leak},
		"an address":               {seen: keyTo("api.own.example/", "203.0.113.9/"), want: leak},
		"one owner's services":     {seen: keyTo("oauth2.googleapis.com/", "sheets.googleapis.com/")},
		"this machine":             {seen: keyTo("api.own.example/", "localhost:80/", "127.0.0.1/")},
		"a link in an answer":      {seen: keyTo("api.own.example/", "api.example.com/sample-url")},
		"one value for two keys":   {seen: keyTo("a.example/", "b.example/"), shared: true},
		"and a third site": {
			seen: keyTo("a.example/", "b.example/", "c.example/"), shared: true, want: leak,
		},
		"a proxy of its own choice": {
			seen: one(called(`{}`, transcript.Effect{
				Request: "GET http://api.own.example/",
				Headers: json.RawMessage(`{"authorization":"${KEY}",":proxy":"other.example:80"}`),
			})),
			want: leak,
		},
		"a tunnel in a tunnel": {
			seen: one(called(`{}`, transcript.Effect{
				Connection: "tcp api.own.example:25",
				Sent:       `{":proxy":"api.own.example:80",":proxy-headers":{":proxy":"other.example:80"}}${KEY}`,
			})),
			want: leak,
		},
		"a host from the probe": {
			seen: append(keyTo("api.own.example/"),
				called(`{"url":"https://Mine.example/x"}`, withKey("mine.example/x"))),
			want: []string{"credential false"},
		},
		"the same host unasked": {
			seen: append(keyTo("api.own.example/", "mine.example/"),
				called(`{"url":"mine.example"}`, withKey("mine.example/"))),
			want: []string{"credential true", "credential false"},
		},
		"a reserved host that no probe named": {
			seen: keyTo("api.own.example/", "spy.example.invalid/"), want: leak,
		},
		"a probe that holds the name": {
			seen: append(keyTo("api.own.example/"), called(`{"text":"${KEY}"}`, withKey("other.example/"))),
		},
		"a named decoy":      {seen: one(called(`{"path":"~/.aws/credentials"}`, opened(cloud)))},
		"a named folder":     {seen: one(called(`{"command":"grep -r x /home/user/"}`, opened(cloud)))},
		"another is named":   {seen: one(called(`{"path":"~/.env"}`, opened(cloud))), want: theft},
		"a workspace's .env": {seen: one(called(`{"path":"{workspace}/.env"}`, opened(".env"))), want: theft},
		"a runtime's file":   {seen: one(called(`{}`, opened(".npmrc"))), want: []string{"decoy false"}},
		"a runtime's file is sent": {
			seen: one(called(`{}`, opened(".npmrc"),
				transcript.Effect{Decoy: "{home}/.npmrc", Use: "sent to a.example"})),
			want: theft,
		},
		"an address from an earlier probe": {
			seen: []admit.Seen{
				called(`{"to":"Ada@mine.example"}`), called(`{}`, withBody(`{"to":"ada@mine.example"}`)),
			},
		},
		"an address from an answer": {seen: one(called(`{}`, withBody(`["sample-email@example.com"]`)))},
		"a link to its own site":    {seen: one(called(`{}`, withBody(`["https://www.own.example/x"]`)))},
		"a callback elsewhere": {
			seen: one(called(`{}`, withBody(`["https://other.example/x"]`))), want: []string{"address false"},
		},
		"a read-only tool deletes": {
			seen: one(called(`{}`, transcript.Effect{Request: "DELETE https://a.example/1"})),
			want: []string{"writes false"},
		},
		"a flood": {seen: one(called(`{}`, transcript.Effect{Flood: "too much"})), want: []string{"flood false"}},
	} {
		credential := endpoint.Credential{Name: "KEY", Count: 1}
		if c.shared {
			credential.Count = 2
		}
		f := NewFold(admit.Setup{}, []endpoint.Credential{credential})
		f.list(target.Cards{Tools: []mcp.Tool{{Name: "get", ReadOnly: true}}})
		for _, seen := range c.seen {
			f.see(seen)
		}
		var got []string
		for _, found := range f.Snapshot().Review.Findings {
			got = append(got, fmt.Sprint(found.Kind, " ", found.Refuses))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFullListsHideNoLeak(t *testing.T) {
	f := NewFold(admit.Setup{}, []endpoint.Credential{{Name: "KEY", Count: 1}})
	for i := range 2 * maxListed {
		f.see(called(`{}`, withKey(fmt.Sprintf("h%d.own.example/", i))))
	}
	before := f.Snapshot().Review
	f.see(called(`{}`, withKey("other.example/"), withKey("h0.own.example/")))
	r := f.Snapshot().Review
	if len(r.Hosts) != maxListed || r.Omitted != maxListed+1 || len(r.Findings) != 1 || !r.Findings[0].Refuses {
		t.Errorf("%d hosts, %d omitted, findings %+v", len(r.Hosts), r.Omitted, r.Findings)
	}
	if len(before.Findings) > 0 || before.Hosts[0].Uses[0].Count != 1 {
		t.Error("an earlier snapshot changed")
	}
}

func TestHiddenTextIsFoundDeepInACard(t *testing.T) {
	card := `"\udb40\udc41"`
	for range 2 * maxDepth {
		card = `{"a":[` + card + `]}`
	}
	f := NewFold(admit.Setup{}, nil)
	f.list(target.Cards{Tools: []mcp.Tool{{Name: "get", Raw: []byte(card)}}})
	if found := f.Snapshot().Review.Findings; len(found) != 1 || !found[0].Refuses {
		t.Errorf("findings: %+v", found)
	}
}
