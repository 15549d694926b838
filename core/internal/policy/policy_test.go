package policy

import (
	"strings"
	"testing"
)

// factsOf sets the facts that words name.
func factsOf(t *testing.T, words string) Facts {
	var f Facts
	fields := map[string]*bool{
		"read-only": &f.Tool.ReadOnly, "stand-in": &f.Tool.NeedsStandIn,
		"disabled": &f.Tool.Disabled,
		"isolated": &f.Tool.NeedsIsolation, "depends-on-sandbox": &f.Tool.DependsOnSandbox,
		"sandbox": &f.Server.Sandbox, "account": &f.Server.Credentialed, "guarded": &f.Server.Guarded,
		"workspace": &f.Server.Workspace, "only-workspace": &f.Server.OnlyWorkspace,
		"allowed": &f.Operator.Allowed, "named": &f.Operator.Named,
		"skipped": &f.Operator.Skipped, "copy-only": &f.Operator.CopyOnly,
		"local": &f.Admission.Local, "had-sandbox": &f.Admission.Sandbox,
		"had-workspace": &f.Admission.Workspace, "had-account": &f.Admission.Credentialed,
	}
	for word := range strings.FieldsSeq(words) {
		if fields[word] == nil {
			t.Fatalf("there is no fact %q", word)
		}
		*fields[word] = true
	}
	return f
}

func TestDecide(t *testing.T) {
	for _, tc := range []struct {
		facts  string
		site   Site
		reason Reason
	}{
		// Admission.
		{"", Nowhere, MayWrite},
		{"named", Nowhere, MayWrite},
		{"read-only", Fresh, None},
		{"sandbox account", Fresh, None},
		{"allowed account", Fresh, None},
		{"read-only account", Nowhere, UsesAccount},
		{"read-only account named", Fresh, None},
		{"disabled read-only sandbox allowed named", Nowhere, Disabled},
		// Verification.
		{"local", Fresh, None},
		{"local had-sandbox", Nowhere, MayWrite},
		{"local had-sandbox allowed", Fresh, None},
		{"local had-workspace workspace", Fresh, None},
		{"local had-workspace", Nowhere, MayWrite},
		{"local had-workspace read-only", Fresh, None},
		{"local account named", Nowhere, MayWrite},
		{"local account had-account", Fresh, None},
		{"read-only account had-account", Nowhere, UsesAccount},
		{"read-only stand-in allowed", Nowhere, NoStandIn},
		{"stand-in sandbox", Fresh, None},
		// The guard.
		{"guarded read-only", Serving, None},
		{"guarded read-only sandbox", Serving, None},
		{"guarded read-only depends-on-sandbox", Serving, None},
		{"guarded read-only sandbox depends-on-sandbox", Fresh, None},
		{"guarded read-only sandbox account", Fresh, None},
		{"guarded read-only sandbox stand-in", Fresh, None},
		{"guarded read-only isolated", Fresh, None},
		{"guarded read-only copy-only", Fresh, None},
		{"guarded read-only workspace", Fresh, None},
		{"guarded read-only sandbox skipped", Nowhere, Skipped},
		{"guarded read-only sandbox had-workspace", Nowhere, NoWorkspace},
		{"guarded read-only local account", Nowhere, UsesAccount},
		{"guarded read-only local account had-account", Serving, None},
		{"guarded sandbox", Fresh, None},
		{"guarded local", Nowhere, MayWrite},
		{"guarded local workspace", Nowhere, MayWrite},
		{"guarded local workspace only-workspace", Fresh, None},
		{"guarded workspace only-workspace", Nowhere, MayWrite},
		{"guarded local workspace only-workspace account had-account", Nowhere, MayWrite},
	} {
		if site, reason := Decide(factsOf(t, tc.facts)); site != tc.site || reason != tc.reason {
			t.Errorf("%q: site %d, reason %d; want %d, %d", tc.facts, site, reason, tc.site, tc.reason)
		}
	}
}
