package canon

import (
	"fmt"
	"testing"
	"time"
)

func TestAnUnrelatedInputLeavesTheClockMaskOn(t *testing.T) {
	expiry := func(now time.Time, days int) string { return now.AddDate(0, 0, days).Format(time.DateOnly) }
	for name, inputs := range map[string][]string{
		"long numbers":    {"1", "2", "1798761600", "1801234567890123", "20240229"},
		"only dates":      {`"1990-05-01"`, `"2001-01-09"`, `"2030-07-04"`, `"1970-01-01"`},
		"the date itself": {"1", "2", `"` + expiry(start, 30) + `"`},
	} {
		reply := func(input string, now time.Time, days int) []byte {
			return says(`{"asked":%s,"expires":%q}`, input, expiry(now, days))
		}
		var probes [][]Sample
		for _, input := range inputs {
			probes = append(probes, []Sample{{Request: []byte(input), Reply: reply(input, start, 30), At: start}})
		}
		noise, later := Learn(probes), start.Add(day)
		for i, input := range inputs {
			template := NewTemplate(probes[i][0], i, noise.Masks)
			if !template.Match(reply(input, later, 30), later) {
				t.Errorf("%s: %s is refused a day later", name, input)
			}
			if template.Match(reply(input, later, 60), later) {
				t.Errorf("%s: %s passes with twice the term", name, input)
			}
		}
	}
}

func TestADateComputedFromTheInputIsStillCompared(t *testing.T) {
	due := func(days int) []byte { return says(`{"due":%q}`, start.AddDate(0, 0, days+30).Format(time.DateOnly)) }
	var probes [][]Sample
	for days := 10; days < 200; days += 20 {
		request := fmt.Append(nil, start.AddDate(0, 0, days).Unix())
		probes = append(probes, []Sample{{Request: request, Reply: due(days), At: start}})
	}
	if NewTemplate(probes[0][0], 0, Learn(probes).Masks).Match(due(11), start.Add(day)) {
		t.Error("a date that is a day off passes")
	}
}

func TestAMaskTouchesOnlyWhatIsThere(t *testing.T) {
	const text = "result.content[0].text."
	for _, c := range []struct {
		kind MaskKind
		path string
		want bool
	}{
		{Field, "host", true}, {Field, "hots", false}, {Order, "tags", true}, {Order, "host", false},
		{Keys, "tags", false},
	} {
		m := Mask{Kind: c.kind, Path: text + c.path, Manual: true}
		if got := Touches(m, says(`{"host":"a","tags":[1,2]}`)); got != c.want {
			t.Errorf("%s at %s: %v", c.kind, c.path, got)
		}
	}
}
