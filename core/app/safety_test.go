package app

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/storage"
)

// The endpoints of these tests are never reached.
const admittedURL = "https://admitted.invalid/mcp"

func newStore(t *testing.T) core.Store {
	t.Setenv("INSPECT_TOKENS", t.TempDir())
	store, err := storage.Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// keepReference stores "ref". Its tool "read" has one probe, which calls "read"
// or "erase"; it claims to be read-only either way.
func keepReference(t *testing.T, a *App, calls string, credentialed, imported bool) {
	e, err := endpoint.Parse(admittedURL)
	if err != nil {
		t.Fatal(err)
	}
	replies := []reference.Reply{{Transcript: []byte(`{"replies":[{"result":{}}]}`)}}
	read := reference.NewTool("read",
		[]reference.Probe{
			{Calls: []core.Call{{Tool: calls, Arguments: []byte("{}")}}, Replies: replies, HeldOut: replies},
		}, nil)
	read.ReadOnly = true
	ref := &reference.Reference{
		Name: "ref", Endpoint: e, Credentialed: credentialed,
		Tools: []*reference.Tool{read, {Name: "erase", Skipped: "it writes"}},
	}
	ref.Cards.Tools = []mcp.Tool{
		mcp.ParseTool([]byte(`{"name":"read","annotations":{"readOnlyHint":true}}`)),
		mcp.ParseTool([]byte(`{"name":"erase"}`)),
	}
	if err := a.putReference(ref, core.Artifact{Name: "ref", Imported: imported}); err != nil {
		t.Fatal(err)
	}
}

func verifying(t *testing.T, a *App, endpoints ...string) *Live {
	live, err := a.Verify(t.Context(), VerifyRequest{Reference: "ref", Endpoints: endpoints})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { live.Close() })
	return live
}

func TestAFileCannotPassWritesOffAsReads(t *testing.T) {
	for calls, want := range map[string]core.Verdict{"read": core.Undecided, "erase": core.Skipped} {
		a := New(newStore(t))
		keepReference(t, a, calls, false, true)
		if got := verifying(t, a, admittedURL).Snapshot().Verification.Candidates[0].Tools[0]; got.Verdict != want {
			t.Errorf("a probe that calls %s: %q: %s", calls, got.Verdict, got.Reason)
		}
	}
}

func TestASignInIsACredential(t *testing.T) {
	a := New(newStore(t))
	keepReference(t, a, "read", false, false)
	session := verifying(t, a).Snapshot().Session.ID
	if x, err := a.Export(KindSession, session); err != nil || x.Warning != "" {
		t.Errorf("before the sign-in: %+v, %v", x, err)
	}
	grant := filepath.Join(os.Getenv("INSPECT_TOKENS"), core.Digest([]byte(admittedURL))[:32]+".json")
	if err := os.WriteFile(grant, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Verify(t.Context(), VerifyRequest{Reference: "ref"}); err == nil ||
		!strings.Contains(err.Error(), "carries a credential") {
		t.Errorf("got %v", err)
	}
	if x, err := a.Export(KindSession, session); err != nil || x.Warning == "" {
		t.Errorf("its replies are exported with no warning: %v", err)
	}
}

func TestCautionsComeBeforeTheFirstCall(t *testing.T) {
	a := New(newStore(t))
	keepReference(t, a, "read", true, false)
	for spelling, want := range map[string][]string{
		admittedURL: {"They are of: read"},
		"cmd:suspect": {
			"Starting cmd:suspect unconfined", "They are of: read", "harvested from an account at " + admittedURL,
		},
	} {
		got := verifying(t, a, spelling).Cautions()
		if len(got) != len(want) {
			t.Fatalf("%s: %q", spelling, got)
		}
		for i := range want {
			if !strings.Contains(got[i], want[i]) {
				t.Errorf("%q lacks %q", got[i], want[i])
			}
		}
	}
}

func TestAConfinedRunDoesNotAskAnUnconfinedServer(t *testing.T) {
	a := New(newStore(t))
	keepReference(t, a, "read", false, false)
	v := verifying(t, a, "cmd:suspect").verification
	v.Setup.Sandbox, v.Setup.Confined = true, true
	if _, err := v.Inquire().Shrink(t.Context(), nil, 1); err == nil ||
		!strings.Contains(err.Error(), "no trusted endpoint") {
		t.Errorf("got %v", err)
	}
}

var errFull = errors.New("the disk is full")

type fullStore struct{ core.Store }

func (fullStore) Append(string, int, []core.Observation, core.Progress) error { return errFull }

func TestAFailureToStoreIsToldOnce(t *testing.T) {
	a := New(fullStore{newStore(t)})
	keepReference(t, a, "read", false, false)
	live := verifying(t, a, "cmd:"+filepath.ToSlash(filepath.Join(t.TempDir(), "absent")))
	snap, err := live.Finish(t.Context(), nil)
	if err = errors.Join(err, live.Close()); snap.Done || !errors.Is(err, errFull) ||
		strings.Count(err.Error(), errFull.Error()) != 1 {
		t.Errorf("done %v: %v", snap.Done, err)
	}
}
