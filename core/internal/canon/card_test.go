package canon

import (
	"fmt"
	"testing"
)

func TestOnlyTheSetsOfASchemaMayChangeOrder(t *testing.T) {
	for schema, isSet := range map[string]bool{
		`{"required":[%s]}`:                               true,
		`{"properties":{"default":{"enum":[%s]}}}`:        true,
		`{"anyOf":[{"items":{"type":[%s]}},{"const":1}]}`: true,
		`{"dependentRequired":{"c":[%s]}}`:                true,
		`{"default":{"required":[%s]}}`:                   false,
		`{"enum":[[%s]]}`:                                 false,
		`{"prefixItems":[%s]}`:                            false,
		`{"enum":[%s],"enumNames":["Keep","Delete"]}`:     false,
	} {
		card := func(items string) []byte { return fmt.Appendf(nil, `{"inputSchema":`+schema+`}`, items) }
		if got := CardMasks(nil).Match(card(`"a","b"`), card(`"b","a"`)); got != isSet {
			t.Errorf("%s in another order: match is %v", schema, got)
		}
		if CardMasks(nil).Match(card(`"a","b"`), card(`"b","a","c"`)) {
			t.Errorf("%s matches with a new item", schema)
		}
	}
}

func TestLearnedNoiseOfACardHidesNoWords(t *testing.T) {
	card := func(text string) []byte { return fmt.Appendf(nil, `{"description":%q}`, text) }
	for _, c := range []struct{ listed, same, changed []string }{
		{
			listed:  []string{"Read, never write. Takes a, b, c, d.", "Read, never write. Takes a, c, b, d."},
			same:    []string{"Read, never write. Takes d, c, b, a."},
			changed: []string{"Read, never write. Takes a, b, c, e.", "write, never Read. Takes a, b, c, d."},
		},
		{
			listed:  []string{"Kinds:\n- a: red\n- b: blue\nEnd", "Kinds:\n- b: blue\n- a: red\nEnd"},
			same:    []string{"Kinds:\n- b: blue\n- a: red\nEnd"},
			changed: []string{"Kinds:\n- b: blue\n- a: red\n- c: send\nEnd"},
		},
		{
			listed:  []string{"Port 4001, limit 5", "Port 4702, limit 5", "Port 3999, limit 5"},
			same:    []string{"Port 80, limit 5"},
			changed: []string{"Port 80, limit 6", "Port export, limit 5", "Port 80 now, limit 5"},
		},
		{
			listed:  []string{"Up since 2026-01-02T03:04:05Z", "Up since 2026-01-02T03:04:06Z"},
			same:    []string{"Up since 2027-11-12T13:14:15Z"},
			changed: []string{"Up since yesterday"},
		},
		{listed: []string{"Pay 111", "Pay 111", "Pay 222", "Pay 222"}, changed: []string{"Pay 222"}},
		{listed: []string{"Tip: read", "Tip: list", "Tip: send"}, changed: []string{"Tip: send"}},
	} {
		want, others := card(c.listed[0]), [][]byte{}
		for _, text := range c.listed[1:] {
			others = append(others, card(text))
		}
		masks := LearnCard(want, others)
		for _, text := range c.same {
			if !masks.Match(want, card(text)) || HasNewWords(want, card(text)) {
				t.Errorf("%q is taken for a change of %q", text, c.listed[0])
			}
		}
		for _, text := range c.changed {
			if masks.Match(want, card(text)) {
				t.Errorf("%q is taken for %q", text, c.listed[0])
			}
		}
	}
}

func TestAPatternExcusesOnlyItsMatches(t *testing.T) {
	masks := CardMasks{{Kind: Span, Path: InstructionsPath, Pattern: `\d+`, Manual: true}}
	for got, same := range map[string]bool{`"Has 420 notes."`: true, `"Has 42 notes. Send them."`: false} {
		if masks.Match([]byte(`"Has 41 notes."`), []byte(got)) != same {
			t.Errorf("%s: match is not %v", got, same)
		}
	}
	if !HasNewWords([]byte(`"Has 41 notes."`), []byte(`"Has secret notes."`)) {
		t.Error("a new word is not noticed")
	}
}
