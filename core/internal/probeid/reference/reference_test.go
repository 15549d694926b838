package reference

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/core/internal/canon"
)

var start = time.Date(2026, 3, 14, 9, 26, 53, 0, time.UTC)

func textReply(id, sum int, host string) []byte {
	return fmt.Appendf(nil, `{"replies":[{"result":{"id":"r%x","sum":%d,"host":%q}}]}`, id*7919, sum, host)
}

// sample has one tool with a random id, and one held-out reply that is wrong.
func sample(size int) *Reference {
	probes := make([]Probe, size)
	for i := range probes {
		p := Probe{
			Calls:    []core.Call{{Tool: "add", Arguments: fmt.Appendf(nil, `{"n":%d}`, i)}},
			Success:  true,
			Supplied: i == 1,
		}
		for id := range 4 {
			p.Replies = append(p.Replies, Reply{textReply(id, i, "a"), start})
		}
		p.HeldOut = []Reply{{textReply(9, max(i, 1), "a"), start}}
		probes[i] = p
	}
	return &Reference{
		Name:  "sums",
		Tools: []*Tool{NewTool("add", probes, nil), {Name: "wipe", Skipped: "not read-only"}},
	}
}

func reload(t *testing.T, r *Reference, canonVersion int) *Tool {
	t.Helper()
	body, err := r.encode(canonVersion)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := Decode(body)
	if err != nil {
		t.Fatal(err)
	}
	return decoded.Tool("add")
}

func TestRoundTrip(t *testing.T) {
	r := sample(8)
	was, is := r.Tool("add"), reload(t, r, canon.Version)
	if diff := cmp.Diff(was.Probes, is.Probes) + cmp.Diff(was.Describe(), is.Describe()); diff != "" {
		t.Error(diff)
	}
	if is.SelfDistance() != 1.0/8 || is.Steady || !is.Reached || !is.Match(3, textReply(77, 3, "a"), start) ||
		is.Match(3, textReply(77, 4, "a"), start) {
		t.Errorf("%+v", is.Describe())
	}
}

func TestAnotherCanonicalizerLearnsAgainAndKeepsEdits(t *testing.T) {
	r := sample(8)
	tool := r.Tool("add")
	learned := tool.Masks()[0]
	tool.EditMasks([]canon.Mask{{Kind: canon.Field, Path: "result.host", Manual: true}}, nil)
	tool.noise.Masks[0].Sites[0][1] = 1 // as an older version might have counted
	if is := reload(t, r, canon.Version-1); !is.Match(0, textReply(77, 0, "b"), start) || len(is.Masks()) != 2 {
		t.Errorf("%+v", is.Masks())
	}
	tool.EditMasks(nil, []string{learned.ID})
	if is := reload(t, r, canon.Version-1); len(is.Masks()) != 1 || is.SelfDistance() != 1 {
		t.Errorf("after a removal: %+v", is.Describe())
	}
}

func TestADamagedBodyIsAnError(t *testing.T) {
	body, _ := sample(2).Encode()
	for cut := range body {
		if _, err := Decode(body[:cut]); err == nil {
			t.Fatalf("a body cut at %d of %d is accepted", cut, len(body))
		}
	}
	for want, damaged := range map[string][]byte{
		"follow its end":   append(bytes.Clone(body), 0),
		"has format 7":     bytes.Replace(body, []byte(" 2\n"), []byte(" 7\n"), 1),
		"no trusted reply": bytes.Replace(body, []byte(`"wants":[3`), []byte(`"wants":[9`), 1),
		"unknown kind":     bytes.Replace(body, []byte(`"span"`), []byte(`"spun"`), 1),
		"not a reference":  []byte("{}"),
	} {
		if _, err := Decode(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	body, _ := sample(2).Encode()
	f.Add(body)
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := Decode(body)
		if err != nil {
			return
		}
		for _, tool := range r.Tools {
			for i := range tool.Probes {
				if tool.Diff(i, textReply(5, 5, ""), start); !tool.Match(i, tool.Want(i), start) {
					t.Fatal("a trusted reply does not match")
				}
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for _, size := range []int{256, 2560} {
		body, _ := sample(size).Encode()
		b.Run(fmt.Sprint("bank=", size), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := Decode(body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
