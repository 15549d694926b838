package canon

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"touchstone/core"
)

var start = time.Date(2026, 3, 14, 9, 26, 53, 0, time.UTC)

// simulated is a tool: its reply to a probe at a time. A non-zero drift changes
// one thing that it says.
type simulated func(r *rand.Rand, probe int, now time.Time, drift int) []byte

type trained struct {
	Noise
	templates []*Template
}

func train(r *rand.Rand, tool simulated, probes, samples int, spacing time.Duration) trained {
	all := make([][]Sample, probes)
	for p := range all {
		for i := range samples {
			at := start.Add(time.Duration(i) * spacing)
			all[p] = append(all[p], Sample{Request: []byte("{}"), Reply: tool(r, p, at, 0), At: at})
		}
	}
	t := trained{Noise: Learn(all)}
	for p := range all {
		t.templates = append(t.templates, NewTemplate(all[p][t.Wants[p]], p, t.Masks))
	}
	return t
}

// mismatches returns the share of fresh replies that the masks do not excuse.
func (t trained) mismatches(r *rand.Rand, tool simulated, at time.Time, drift int) float64 {
	const rounds = 4
	n := 0
	for range rounds {
		for p, template := range t.templates {
			if !template.Match(tool(r, p, at, drift), at) {
				n++
			}
		}
	}
	return float64(n) / float64(rounds*len(t.templates))
}

func (t trained) kinds() string {
	var kinds []string
	for _, m := range t.Masks {
		kinds = append(kinds, string(m.Kind))
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), " ")
}

func uuid(r *rand.Rand) string {
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12),
		r.Int64N(1<<48))
}

func shuffled(r *rand.Rand, separator string, items ...string) string {
	r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return strings.Join(items, separator)
}

func password(r *rand.Rand) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/-_!#=."
	b := make([]byte, 20)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

func TestNoiseIsMaskedAndTheDigitBesideItIsNot(t *testing.T) {
	counter := 1_000_000
	for name, c := range map[string]struct {
		kinds string
		tool  simulated
	}{
		"ten volatile fields that nobody listed": {"clock span",
			func(r *rand.Rand, p int, now time.Time, drift int) []byte {
				return says(`{"f0":%q,"f1":%d,"f2":%q,"f3":"%x","f4":%v,"f5":%g,"f6":%d,"f7":"node-%d","f8":%q,`+
					`"f9":{"x":[%d]},"total":%d}`,
					uuid(r), r.Int64(), now.Format(time.RFC3339), r.Uint64(), r.IntN(2) == 0, r.Float64(),
					now.UnixMilli(),
					r.IntN(50), password(r), r.IntN(900), 1000+p+drift)
			}},
		"spans of one line": {"span", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			return says("job %s paid %d.50 with %s in %dms", uuid(r), p+drift, password(r), r.IntN(300))
		}},
		"a shuffled list with ids": {"order span", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			item := func(name string, n int) string {
				return fmt.Sprintf(`{"id":%q,"name":%q,"n":%d}`, uuid(r), name, n)
			}
			return says("[%s]", shuffled(r, ",", item("a", p+drift), item("b", 7), item("c", 7), item("d", 9)))
		}},
		"shuffled lines": {"order", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			return says("%s", shuffled(r, "\n", "a.txt 1", "b.txt 2", fmt.Sprint("c.txt ", p+drift), "d.txt 4"))
		}},
		"ids as keys": {"keys", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			return says(`{%q:{"n":%d},%q:{"n":-1}}`, uuid(r), p+drift, uuid(r))
		}},
		"a member that comes and goes": {"field", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			return says(`{"n":%d%s}`, p+drift, []string{"", `,"cached":true`}[r.IntN(2)])
		}},
		"a member that is compared when it is there": {"field",
			func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
				if drift == 0 && r.IntN(6) == 0 {
					return says(`{"id":%d,"unit":"kg"}`, p)
				}
				return says(`{"id":%d,"unit":"kg","n":%d}`, p, p+drift)
			}},
		"a counter, which no band holds": {"span", func(_ *rand.Rand, p int, now time.Time, drift int) []byte {
			counter++
			return says(`{"n":%d,"served":%d}`, p+drift, counter+int(now.Sub(start).Seconds())*100)
		}},
		"a price that jitters": {"band", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			return says("price: %.3f EUR", float64(10+p*p)*(1+0.01*(2*r.Float64()-1)+0.1*float64(drift)))
		}},
		"only some probes are random": {"span", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			if p%3 == 0 {
				return says("%d%s", r.IntN(1e9), strings.Repeat(" ", drift))
			}
			return says("%d", p+drift)
		}},
		"a clock inside base64": {"span", func(_ *rand.Rand, p int, now time.Time, drift int) []byte {
			return says("%d %s", p+drift,
				base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "made after %s", now.Sub(start))))
		}},
		"one instant in several zones": {"span", func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
			return says("%s",
				time.Unix(int64(1e9+p+drift), 0).In(time.FixedZone("", 3600*r.IntN(12))).Format(time.RFC3339))
		}},
		"a time of last use": {"clock span", func(r *rand.Rand, p int, now time.Time, drift int) []byte {
			if p%2 == 0 && r.IntN(2) == 0 || now.After(start.Add(time.Hour)) {
				now = time.Unix(1e9, 0)
			}
			return says("modified: 2021-03-0%d\naccessed: %s", 1+drift, now.UTC().Format(time.RFC1123))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			learned := train(r, c.tool, 64, 10, time.Second)
			later := start.Add(72 * time.Hour)
			honest, drifted := learned.mismatches(r, c.tool, later, 0), learned.mismatches(r, c.tool, later, 1)
			if honest > 0 || drifted < 1 || learned.kinds() != c.kinds {
				t.Errorf("mismatches: honest %v, drifted %v; masks: %s", honest, drifted, learned.kinds())
			}
		})
	}
}

func TestAChangedDigitInTenThousandLinesIsCaught(t *testing.T) {
	tool := func(r *rand.Rand, _ int, now time.Time, drift int) []byte {
		text := longText(10_000, 7779*drift-1)
		return says("report %s\n%s", uuid(r), strings.ReplaceAll(text, "0\n", "0"+now.Format(" at 15:04:05\n")))
	}
	r := rand.New(rand.NewPCG(1, 2))
	template, later := train(r, tool, 1, 3, time.Second).templates[0], start.Add(time.Hour)
	if !template.Match(tool(r, 0, later, 0), later) || template.Match(tool(r, 0, later, 1), later) {
		t.Error("the honest reply is refused, or the changed one is not")
	}
	changed := slices.DeleteFunc(template.Diff(tool(r, 0, later, 1), later), func(l core.DiffLine) bool {
		return !differs(l)
	})
	if len(changed) != 2 || !strings.HasPrefix(changed[1].Text, "row 7778 holds 54447") {
		t.Errorf("the diff shows %v", changed)
	}
}

// The noise columns of ProbeID's Table J.2, on a simulated tool.
func TestJitterOnRandomLeaves(t *testing.T) {
	for _, rate := range []float64{0.1, 0.2} {
		for name, leaf := range map[string]func(r *rand.Rand, value int, struck bool) string{
			"numbers": func(r *rand.Rand, value int, struck bool) string {
				if struck {
					return fmt.Sprintf("%.2f", float64(value)*(0.95+0.1*r.Float64()))
				}
				return fmt.Sprint(value)
			},
			"strings": func(r *rand.Rand, value int, struck bool) string {
				if struck {
					return fmt.Sprintf(`"item %d~%x"`, value, r.Uint32())
				}
				return fmt.Sprintf(`"item %d"`, value)
			},
		} {
			tool := func(r *rand.Rand, p int, _ time.Time, drift int) []byte {
				var members []string
				for i := range 20 {
					members = append(members,
						fmt.Sprintf(`"k%d":%s`, i, leaf(r, (100+p+i)*(1+drift), r.Float64() < rate)))
				}
				return says("{%s}", strings.Join(members, ","))
			}
			r := rand.New(rand.NewPCG(3, 4))
			learned := train(r, tool, 64, 8, time.Second)
			if honest, other := learned.mismatches(r, tool, start, 0),
				learned.mismatches(r, tool, start, 1); honest > 0.02 || other < 0.98 {
				t.Errorf("%s at %v: mismatches: honest %v, another tool %v", name, rate, honest, other)
			}
		}
	}
}

func TestAFlakeIsOutvotedAndNotMasked(t *testing.T) {
	reply := func(r *rand.Rand, p, wrong int) []byte { return says("%s: sum %d", uuid(r), p+wrong) }
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		learned := train(r, func(r *rand.Rand, p int, _ time.Time, _ int) []byte {
			switch luck := r.Float64(); {
			case luck < 0.01:
				return result(`{"isError":true}`)
			case luck < 0.02:
				return reply(r, p, 1)
			}
			return reply(r, p, 0)
		}, 256, 10, time.Second)
		for p, template := range learned.templates {
			if !template.Match(reply(r, p, 0), start) || template.Match(reply(r, p, 1), start) {
				t.Fatalf("seed %d, probe %d: a flake became the reference or a mask", seed, p)
			}
		}
	}
}

func TestClocksThatQuickRerunsAgreeOn(t *testing.T) {
	spell := map[string]func(time.Time) string{
		"seconds":      func(t time.Time) string { return fmt.Sprint(t.Unix()) },
		"milliseconds": func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) },
		"fraction":     func(t time.Time) string { return fmt.Sprintf("%d.25", t.Unix()) },
		"expiry":       func(t time.Time) string { return fmt.Sprint(t.Add(30 * day).Unix()) },
		"last week":    func(t time.Time) string { return t.Add(-7 * day).Format(time.DateOnly) },
		"next runs": func(t time.Time) string {
			next := t.Truncate(day).Add(day)
			return next.Format(time.RFC3339) + ", " + next.Add(7*day).Format(time.RFC3339)
		},
		"new year": func(t time.Time) string { return fmt.Sprintf("%d-01-01T00:00:00Z", t.Year()+1) },
		"relative": func(t time.Time) string { return fmt.Sprintf("%d days ago", 3+t.Sub(start)/day) },
		"week": func(t time.Time) string {
			_, w := t.ISOWeek()
			return fmt.Sprintf("%s of week %d", t.Weekday(), w)
		},
		"far zone": func(t time.Time) string { return t.Add(14 * time.Hour).Format(time.DateTime) },
	}
	for _, layout := range []string{
		time.RFC3339Nano, time.RFC1123, time.RFC1123Z, time.RFC850, time.ANSIC, time.UnixDate, time.RubyDate,
		time.Stamp, time.Kitchen,
		time.DateTime, time.DateOnly, time.TimeOnly, "3:04:05 PM", "3:04:05\u202fPM", "1/2/2006, 3:04:05 PM",
		"02.01.2006 15:04", "01/02/06", "2006/01", "2006-01",
		"Mon Jan 02 2006 15:04:05 GMT-0700 (Coordinated Universal Time)", "Monday, January 2, 2006 at 3:04 PM",
		"2 Jan 2006", "January 2006",
		"02/Jan/2006:15:04:05 -0700", "20060102", "20060102T150405Z", "log-2006-01-02T15-04-05.txt",
		"backup_2006-01-02", "2006年1月2日 15:04", "2006-01-02 15:04:05.000000 -0700 MST",
	} {
		spell[layout] = func(t time.Time) string { return t.Format(layout) }
	}
	for name, spell := range spell {
		tool := func(_ *rand.Rand, _ int, now time.Time, drift int) []byte {
			return says("at %s, sum %d", spell(now), 700+drift)
		}
		learned := train(nil, tool, 1, 4, 0)
		for _, wait := range []time.Duration{10 * time.Minute, 17 * time.Hour, 45*day + time.Minute, 400 * day} {
			if at := start.Add(wait); learned.mismatches(nil, tool, at, 0) > 0 ||
				learned.mismatches(nil, tool, at, 1) < 1 {
				t.Errorf("%s: %q is refused after %s, or the sum beside it is not compared", name, spell(at), wait)
			}
		}
	}
}

func TestWhatIsNoClock(t *testing.T) {
	for _, c := range []struct{ request, want, got string }{
		{`{}`, "account 1712345678", "account 1712345679"},
		{`{}`, "account 1812345678", "account 1812346278"},
		{`{}`, "born 1984-05-01", "born 1984-05-02"},
		{`{}`, "expires 2027-05-01T00:00:00Z", "expires 2027-05-02T00:00:00Z"},
		{`{}`, "version 1.2.2026", "version 1.3.2026"},
		{`{}`, "now 2026-03-14T09:26:53Z", "now 1970-01-01T00:00:00Z"},
		{`{}`, "now 2026-03-14T09:26:53Z", "now 2026-03-14T12:36:53Z"},
		{`{}`, "now 1773480413", "now 1773481013000"},
		{`{}`, "3 days ago", "9 days ago"},
		{`{}`, "week 11", "week 12"},
		{`{"at":"2026-03-14"}`, "due 2026-03-14", "due 2026-03-15"},
		{`{"at":"2026-03-14","add":30}`, "due 2026-04-13", "due 2026-04-14"},
	} {
		want := Sample{Request: []byte(c.request), Reply: says("%s", c.want), At: start}
		noise := Learn([][]Sample{{want, want, want}})
		if NewTemplate(want, 0, noise.Masks).Match(says("%s", c.got), start.Add(10*time.Minute)) {
			t.Errorf("%q passes for %q", c.got, c.want)
		}
	}
}

func TestAMinifiedNameInAnErrorIsNoise(t *testing.T) {
	for _, c := range []struct {
		want, got string
		same      bool
	}{
		{"Error: G.trim is not a function", "Error: n$.trim is not a function", true},
		{"Cannot access 'a1' before initialization", "Cannot access 'Q' before initialization", true},
		{"Error: G.trim is not a function", "Error: G.split is not a function", false},
		{"Error: items is not iterable", "Error: rows is not iterable", false},
		{"Error: x is not a number", "Error: y is not a number", false},
	} {
		want := Sample{Reply: says("%s", c.want)}
		if NewTemplate(want, 0, Learn([][]Sample{{want}}).Masks).Match(says("%s", c.got), start) != c.same {
			t.Errorf("%q and %q: want same = %v", c.want, c.got, c.same)
		}
	}
}

func TestAProbeThatFailsByTurnsIsErratic(t *testing.T) {
	ok, failed := Sample{Reply: says("fine")}, Sample{Reply: result(`{"isError":true}`)}
	noise := Learn([][]Sample{{ok, failed, ok, failed}, {failed, ok, ok, ok}})
	if !slices.Equal(noise.Erratic, []int{0}) || len(noise.Masks) > 0 || noise.Wants[1] == 0 {
		t.Errorf("%+v", noise)
	}
}

func TestCompared(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for suffix, want := range map[string]float64{"": 0, strings.Repeat(" ", uuidLength): 0.5} {
		tool := func(r *rand.Rand, _ int, _ time.Time, _ int) []byte { return says("%s%s", uuid(r), suffix) }
		if got := train(r, tool, 1, 4, 0).templates[0].Compared(); got != want {
			t.Errorf("compared %v, want %v", got, want)
		}
	}
}

func TestManualMasks(t *testing.T) {
	want := result(`{"rows":[{"p":100,"at":"2020-01-01"},{"p":200,"at":"x"}]}`)
	for _, c := range []struct {
		mask          Mask
		old, excused  string
		stillCompared string
	}{
		{Mask{Kind: Band, Path: "result.rows[*].p", Relative: 0.02}, "200", "203", "205"},
		{Mask{Kind: Field, Path: "result.rows[1].p"}, `"p":200`, `"p":[]`, `"q":200`},
		{Mask{Kind: Clock, Path: "replies[0].result.rows[0].at"}, "2020-01-01", "1999-12-31", "never"},
	} {
		c.mask.Manual = true
		template := NewTemplate(Sample{Reply: want}, 0, []Mask{c.mask})
		with := func(s string) []byte { return bytes.Replace(want, []byte(c.old), []byte(s), 1) }
		if c.mask.Check() != nil || !template.Match(with(c.excused), start) ||
			template.Match(with(c.stillCompared), start) {
			t.Errorf("%+v", c.mask)
		}
	}
	for _, bad := range []Mask{{Kind: "fog"}, {Kind: Field, Path: "a[x]"}, {Kind: Span}, {Kind: Span, Pattern: "("},
		{Kind: Band, Absolute: -1}} {
		if bad.Check() == nil {
			t.Errorf("%+v is accepted", bad)
		}
	}
}
