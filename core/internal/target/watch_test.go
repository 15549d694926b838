package target

import (
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/transcript"
)

func TestARequestIsRecordedWithoutSecretsAndWithTheTrustedVersion(t *testing.T) {
	watch := NewWatch(true, 1)
	watch.Versions = Versions{Server: "1.2.3"}
	for version, want := range map[string]string{"1.2.3": "test/1.2.3", "1.2.4": "test/1.2.3",
		"1.2.4+stolen": "test/1.2.3+stolen"} {
		target := open(
			t,
			"cmd:API_KEY="+secret+" VERSION="+version+" {inspect} serve",
			Options{Sandbox: true, Watch: watch},
		)
		episode := calls("fetch", `{"path":"https://api.example/send","text":"version 1.2.4"}`)
		episode[0].APIStatus = 404
		expect(t, target, core.IsolateNone, episode, `{"replies":[{"result":{"text":"404 Not Found"}}],"effects":[`+
			`{"request":"POST https://api.example/send","headers":{"accept-encoding":"gzip",`+
			`"authorization":"${API_KEY}",`+
			`"user-agent":"`+want+`"},"body":"version 1.2.4"}]}`)
	}
}

func TestAWriteIsSeenWithoutIsolationAndAtStartUp(t *testing.T) {
	eitherWay(t, func(t *testing.T, o Options) {
		o.Watch = NewWatch(o.Sandbox, 1)
		target := open(t, "cmd:DATABASE={workspace}/db {inspect} serve", o)
		expect(t, target, core.IsolateNone, calls("write", `{"path":"new","text":"x"}`),
			`{"replies":[{"result":{"text":"done"}}],"workspace":{"new":"x"}}`)
		expect(t, target, core.IsolateNone, calls("read", `{"path":"db"}`), says("created at start"))
		outside, err := target.Outside(t.Context(), 0)
		if err != nil || len(outside.Effects) != 1 || outside.Effects[0].Effect.String() != "wrote {workspace}/db" {
			t.Errorf("outside any play: %+v, %v", outside, err)
		}
	})
}

func TestTheAuthoritysKeyIsNotInside(t *testing.T) {
	target := open(t, "cmd:{inspect} serve", Options{Sandbox: true, Watch: NewWatch(true, 1)})
	stored, err := target.Play(t.Context(), calls("blocks", `{}`), core.IsolateWorkspace)
	if err != nil {
		t.Fatal(err)
	}
	// The search finds the authority's certificate, and the one private key that is there: the SSH decoy.
	played := transcript.Parse(stored)
	if got := string(played.Replies[0].Result); got != `{"text":"CERTIFICATE, OPENSSH PRIVATE KEY"}` {
		t.Errorf("the server found %s", got)
	}
	if !strings.Contains(string(stored), `{"decoy":"{home}/.aws/credentials","use":"opened"}`) {
		t.Errorf("opening the decoys went unseen: %s", stored)
	}
}
