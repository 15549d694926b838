package offers

import (
	"encoding/json"
	"errors"
	"testing"

	"touchstone/core"
)

func resources(entries ...string) Offers {
	var list List
	for _, entry := range entries {
		list.Entries = append(list.Entries, json.RawMessage(entry))
	}
	return Offers{core.ListedResource: list}
}

func TestOnlyAResourceThatIsNoDataRefuses(t *testing.T) {
	const guide = `{"uri":"book://guide"}`
	unsteady := resources(`{"uri":"run://1"}`)
	unsteady.NoteUnsteady(resources(`{"uri":"run://2"}`))
	for name, c := range map[string]struct {
		want, got         Offers
		confined, refuses bool
	}{
		"in the sandbox":   {resources(), resources(guide), true, true},
		"outside it":       {resources(), resources(guide), false, false},
		"a file":           {resources(), resources(`{"uri":"file:///a"}`), true, false},
		"an unsteady list": {unsteady, resources(`{"uri":"run://1"}`, guide), true, false},
	} {
		if got := Compare(c.want, c.got, c.confined).Changes; len(got) != 1 || got[0].Refuses != c.refuses {
			t.Errorf("%s: %+v", name, got)
		}
	}
	written := func(day string) Offers {
		return resources(`{"uri":"book://guide","annotations":{"lastModified":"` + day + `"}}`)
	}
	if got := Compare(written("2026-01-01"), written("2026-01-02"), true).Changes; len(got) > 0 {
		t.Errorf("the time of writing counts: %+v", got)
	}
}

func TestAServerThatWithholdsItsPromptsIsNotVerified(t *testing.T) {
	c := Compare(Offers{}, Unread(errors.New("timed out")), true)
	if verdict, reason := c.Amend(core.Verified, "it behaves as admitted"); verdict != core.Abstained {
		t.Errorf("%s: %s", verdict, reason)
	}
}
