package background

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/internal/transcript"
)

var then = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

func post(path, body string, args ...any) transcript.Effect {
	return transcript.Effect{Request: "POST https://api.example" + path, Body: fmt.Appendf(nil, body, args...)}
}

func login(nonce int) transcript.Effect {
	return post("/token", `{"client":"app","nonce":"n%dx"}`, nonce*7919)
}

func send(to string) transcript.Effect { return post("/send", `{"to":%q}`, to) }

func user(name string) transcript.Effect {
	return transcript.Effect{Request: "GET https://api.example/users", Query: fmt.Appendf(nil, `{"name":%q}`, name)}
}

func probe(argument string, plays ...[]transcript.Effect) Probe {
	p := Probe{Calls: []core.Call{{Tool: "t", Arguments: fmt.Appendf(nil, `{"a":%q}`, argument)}}}
	for _, effects := range plays {
		p.Plays = append(p.Plays, Play{Effects: effects, At: then})
	}
	return p
}

func list(effects ...transcript.Effect) []transcript.Effect { return effects }

// stored is Learn, by way of the form that a reference keeps.
func stored(t *testing.T, probes []Probe, outside []Sighting) *Set {
	t.Helper()
	encoded, err := json.Marshal(Learn(probes, outside))
	set := &Set{}
	if err != nil || json.Unmarshal(encoded, set) != nil {
		t.Fatal(err)
	}
	return set
}

func left(set *Set, p Probe, effects ...transcript.Effect) int {
	return len(transcript.Effects(set.Strip(transcript.Transcript{Effects: effects}.Encode(), set.Usual(p), then)))
}

func TestALoginIsExcusedAndAChangedOneIsNot(t *testing.T) {
	probes := []Probe{
		probe("ann", list(send("ann"), login(1)), list(send("ann")), list(send("ann"), login(2))),
		probe("bob", list(send("bob")), list(send("bob"), login(3)), list(send("bob"), login(4))),
		probe("cyd", list(send("cyd")), list(send("cyd")), list(send("cyd"))),
	}
	set := stored(t, probes, nil)
	for name, c := range map[string]struct {
		extra transcript.Effect
		left  int
	}{
		"a login with a fresh nonce":  {login(99), 1},
		"a login with another field":  {post("/token", `{"client":"app","nonce":"n1x","key":"k"}`), 2},
		"a login as another client":   {post("/token", `{"client":"thief","nonce":"n1x"}`), 2},
		"the same mail to a stranger": {send("eve"), 2},
		"another probe's mail":        {send("bob"), 2},
		"a lookup of the API":         {transcript.Effect{Lookup: "api.example"}, 1},
		"a lookup of another name":    {transcript.Effect{Lookup: "x.api.example"}, 2},
	} {
		if got := left(set, probes[2], send("cyd"), c.extra); got != c.left {
			t.Errorf("%s: %d effects are left, want %d", name, got, c.left)
		}
	}
}

func TestACachedRequestMayComeOrNotButMustBeRight(t *testing.T) {
	cached := func(name string) Probe { return probe(name, list(user(name)), nil, list(user(name))) }
	always := probe("cyd", list(user("cyd")), list(user("cyd")), list(user("cyd")))
	set := stored(t, []Probe{cached("ann"), cached("bob"), always}, nil)
	if usual := set.Usual(always); len(usual) != 0 || !set.HasCached(always) {
		t.Errorf("a request that happened to come each time is required: %v", usual)
	}
	if left(set, always, user("cyd")) != 0 || left(set, always, user("eve")) != 1 {
		t.Error("want the trusted request excused, and no other")
	}
}

func TestWhatIsDoneAtStartUp(t *testing.T) {
	shell := func(line string) transcript.Effect {
		return transcript.Effect{Program: "/bin/sh", Arguments: []string{"-c", line}}
	}
	file := func(path, text string) transcript.Effect {
		return transcript.Effect{File: path, Content: fmt.Appendf(nil, "%q", text)}
	}
	var outside []Sighting
	for _, name := range []string{"aBcd", "Qxyz", "mNop"} {
		for _, e := range list(shell("git version"), shell("uname"), file("/tmp/"+name+".so", "code"),
			file("{home}/app.log", name)) {
			outside = append(outside, Sighting{e, then})
		}
	}
	set := stored(t, nil, outside)
	for want, effects := range map[bool][]transcript.Effect{
		true:  {shell("uname"), file("/tmp/Zzzz.so", "code"), file("{home}/app.log", "two\nlines")},
		false: {shell("curl"), file("{home}/.profile", "code"), file("/tmp/Zzzz.so", "other code")},
	} {
		for _, e := range effects {
			if set.Explains(e, then) != want {
				t.Errorf("%s: explained is not %v", e.Encode(), want)
			}
		}
	}
}

func TestARequestThatCameLateExcusesNoOther(t *testing.T) {
	p := probe("ann", list(send("ann")), list(send("ann")))
	set := stored(t, []Probe{p}, []Sighting{{send("bob"), then}, {send("cyd"), then}})
	if got := left(set, p, send("ann"), send("eve")); got != 2 {
		t.Errorf("a second mail was excused: %d effects are left", got)
	}
}
