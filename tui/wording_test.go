package tui

import (
	"testing"

	"touchstone/core/remedy"
)

func TestRemediesAreWordedAsFieldsAndKeys(t *testing.T) {
	remedy.SetDefault(func(ref remedy.Ref, args string) (string, bool) { return "--port " + args, ref == remedy.Port })
	t.Cleanup(func() { remedy.SetDefault(nil) })
	for marked, want := range map[string]string{
		"add " + remedy.Sandbox.String(): "add “Sandbox”",
		remedy.Time.With("10m"):          "“Time: 10m”",
		remedy.Approve.With("files"):     "key A on the sessions",
		remedy.Port.With(80):             "--port 80",
	} {
		if got := wording.Reword(marked); got != want {
			t.Errorf("%s is worded as %q, want %q", marked, got, want)
		}
	}
}
