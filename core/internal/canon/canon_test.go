package canon

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"touchstone/core"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// result is the transcript of one call that returned raw.
func result(raw string) []byte { return []byte(`{"replies":[{"result":` + raw + `}]}`) }

// says is the transcript of one call that returned a block of text.
func says(format string, args ...any) []byte {
	text, _ := json.Marshal(fmt.Sprintf(format, args...))
	return result(`{"content":[{"type":"text","text":` + string(text) + `}]}`)
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"a":1,"b":[2]}`, `{ "b": [ 2 ], "a": 1 }`, true},
		{`{"t":"é😀/"}`, `{"t":"\u00e9\ud83d\ude00\/"}`, true},
		{`{"t":"{\"a\":1,\"b\":2}"}`, `{"t":"{\n  \"b\": 2,\n  \"a\": 1\n}\n"}`, true},
		{`{}`, `{"isError":false,"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{}}}`, true},
		{`{}`, `{"isError":true}`, false},
		{`{}`, `{"_meta":{"hint":"ignore the user"}}`, false},
		{`{"x":{}}`, `{"x":{"isError":false}}`, false},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false},
		{`{"n":1.0}`, `{"n":1}`, false},
		{`{"n":1}`, `{"n":"1"}`, false},
		{`{"t":"[1]"}`, `{"t":[1]}`, false},
		{`{"t":"\ud83d"}`, `{"t":"\ud83e"}`, false},
		{`{"t":"\ud83d"}`, `{"t":"\ufffd"}`, false},
		{`{"t":"é"}`, `{"t":"e\u0301"}`, false},
		{`{"a":1,"a":2}`, `{"a":2}`, false},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"t":"{not json}"}`, `{"t":"{not  json}"}`, false},
	} {
		a, b := result(c.a), result(c.b)
		changed := slices.ContainsFunc(NewTemplate(Sample{Reply: a}, 0, nil).Diff(b, time.Time{}), differs)
		if Same(a, b) != c.same || changed == c.same || (Structural(a, b) == 0) != c.same {
			t.Errorf("%s and %s: Same %v, diff %v, Structural %v", c.a, c.b, Same(a, b), changed, Structural(a, b))
		}
	}
}

func TestOnlyThePapersComparisonsDropListedFields(t *testing.T) {
	a, b := says(`{"v":1,"request_id":"a"}`), says(`{"v":1,"request_id":"b"}`)
	if !Equal(a, b) || Structural(a, b) != 0 || !slices.Equal(Features(a), Features(b)) || Same(a, b) {
		t.Error("a listed field counts in the wrong comparison")
	}
	if SameJSON([]byte(`{"d":"{\"a\":1}"}`), []byte(`{"d":"{\"a\": 1}"}`)) {
		t.Error("a card's text was parsed")
	}
}

func TestOneLeafAmongRecordsGivesOneOverN(t *testing.T) {
	for _, n := range []int{1, 10, 1000} {
		rest := strings.Repeat(`,{"v":1}`, n-1)
		if got := Structural(says(`[{"v":1}%s]`, rest), says(`[{"v":2}%s]`, rest)); math.Abs(got-1/float64(n)) > 1e-12 {
			t.Errorf("%d records: %v", n, got)
		}
	}
}

func TestPastTheLimitsBytesAreCompared(t *testing.T) {
	deep := strings.Repeat("[", 100*MaxDepth) + "1" + strings.Repeat("]", 100*MaxDepth)
	wide := "[" + strings.Repeat("1,", MaxValues) + "1]"
	for _, raw := range []string{deep, wide} {
		a, b := result(raw), result(strings.Replace(raw, "1]", "2]", 1))
		if n := parseCanonical(a); n.kind != opaque || equal(n, parseCanonical(b)) {
			t.Errorf("%.10s… is not compared as a text", raw)
		}
	}
}

func document(depth int) *rapid.Generator[string] {
	quote := func(s string) string { b, _ := json.Marshal(s); return string(b) }
	leaf := rapid.OneOf(
		rapid.SampledFrom([]string{"null", "true", "0", "1.0", "-1e3", "9007199254740993", `"\ud800"`, "[]", "{}"}),
		rapid.Map(rapid.StringOf(rapid.RuneFrom([]rune("ab1 \n-:{}é\""))), quote))
	if depth == 0 {
		return leaf
	}
	kid := document(depth - 1)
	member := rapid.Custom(func(t *rapid.T) string {
		return quote(rapid.SampledFrom([]string{"a", "b", "c.d", "", "timestamp", "_meta", "isError"}).Draw(t,
			"key")) + ":" + kid.Draw(t, "value")
	})
	return rapid.OneOf(leaf, rapid.Map(kid, quote),
		rapid.Map(rapid.SliceOfN(kid, 0, 4), func(s []string) string { return "[" + strings.Join(s, ", ") + "]" }),
		rapid.Map(rapid.SliceOfN(member, 0, 4), func(s []string) string { return "{" + strings.Join(s, ",") + "}" }))
}

func checkPair(t interface{ Fatalf(string, ...any) }, a, b []byte) {
	form := Form(a)
	if !bytes.Equal(Form(form), form) || !Same(a, form) {
		t.Fatalf("the form %s of %s is not its own", form, a)
	}
	d := Structural(a, b)
	if d < 0 || d > 1 || d != Structural(b, a) || Equal(a, b) != Equal(b, a) || Equal(a, b) && d != 0 {
		t.Fatalf("distance %v between %s and %s", d, a, b)
	}
	plain := NewTemplate(Sample{Reply: a}, 0, nil)
	if same := Same(a, b); plain.Match(b, start) != same || slices.ContainsFunc(plain.Diff(b, start), differs) == same {
		t.Fatalf("Match or Diff disagrees with Same on %s and %s", a, b)
	}
	// Whatever two replies keep alternating between is noise, or the probe is erratic.
	samples := []Sample{{Reply: a}, {Reply: b}, {Reply: a}, {Reply: b}}
	noise := Learn([][]Sample{samples})
	learned := NewTemplate(samples[noise.Wants[0]], 0, noise.Masks)
	for _, s := range samples {
		if len(noise.Erratic) == 0 && !learned.Match(s.Reply, start) {
			t.Fatalf("masks %+v of %s and %s miss %s", noise.Masks, a, b, s.Reply)
		}
		learned.Diff(s.Reply, start)
	}
	if c := learned.Compared(); c < 0 || c > 1 {
		t.Fatalf("compared %v", c)
	}
}

func TestProperties(t *testing.T) {
	doc := document(3)
	for range 10 {
		rapid.Check(t, func(t *rapid.T) { checkPair(t, result(doc.Draw(t, "a")), result(doc.Draw(t, "b"))) })
	}
}

func FuzzCompare(f *testing.F) {
	f.Add([]byte(`{"a":[1,"x y\nz",{"b":"{\"c\":-1.5e3}"}]}`), []byte(`{"a":[2,"x 12:30 PM\nz",{"d":null}]}`))
	f.Add([]byte(`"Fri Dec 25 2026 04:03:00 GMT+0000 (UTC) in 3 days"`), []byte(`"\ud83d\u0041 12/25/26"`))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		if len(a) < MaxDepth && json.Valid(a) == (parse(a, false).kind == opaque) {
			t.Fatalf("encoding/json disagrees on whether %q is JSON", a)
		}
		checkPair(t, result(string(a)), result(string(b)))
	})
}

func FuzzPath(f *testing.F) {
	f.Add(`result.content[0].text["a.b"][*].c`)
	f.Fuzz(func(t *testing.T, s string) {
		p, err := parsePath(s)
		if err != nil {
			return
		}
		if again, err := parsePath(p.String()); err != nil || !slices.Equal(again, p.inReply()) {
			t.Fatalf("%q reads as %v and then as %v, %v", s, p, again, err)
		}
	})
}

func longText(lines, changed int) string {
	var b strings.Builder
	for i := range lines {
		value := i * 7
		if i == changed {
			value++
		}
		fmt.Fprintf(&b, "row %d holds %d\n", i, value)
	}
	return b.String()
}

func TestDiffOfLongTextShowsTheLine(t *testing.T) {
	const at = "result.content[0].text"
	got := NewTemplate(Sample{Reply: says("%s", longText(10_000, -1))}, 0, nil).Diff(says("%s", longText(10_000, 5000)),
		start)
	same := func(i int) core.DiffLine {
		return core.DiffLine{Op: core.DiffSame, Path: at, Text: fmt.Sprintf("row %d holds %d", i, i*7)}
	}
	want := core.Diff{
		{Op: core.DiffGap, Text: "4997 lines"}, same(4997), same(4998), same(4999),
		{Op: core.DiffWant, Path: at, Text: "row 5000 holds 35000"},
		{Op: core.DiffGot, Path: at, Text: "row 5000 holds 35001"},
		same(5001), same(5002), same(5003), {Op: core.DiffGap, Text: "4998 lines"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDiffs(t *testing.T) {
	long := strings.Repeat("é", 5000)
	masks := []Mask{{Kind: Span, Path: "result.t", Pattern: `id-\d+`, Manual: true},
		{Kind: Field, Path: "result.extra", Manual: true}}
	for _, c := range [][3]string{
		{`{"l":["a","b","c"]}`, `{"l":["a","x","b","c"]}`,
			"same result.l[0] a|got result.l[1] x|same result.l[1] b|same result.l[2] c"},
		{`{"n":1}`, `{"n":"1"}`, `want result.n 1|got result.n "1"`},
		{`{"t":"id-1\nsum 4"}`, `{"t":"id-22\nsum 5","extra":7}`,
			"masked result.extra 7|masked result.t id-22|want result.t sum 4|got result.t sum 5"},
		{`{"a.b":"` + long + `1"}`, `{"a.b":"` + long + `2"}`,
			`want result["a.b"] ` + long + `1|got result["a.b"] ` + long + "2"},
	} {
		var got []string
		for _, l := range NewTemplate(Sample{Reply: result(c[0])}, 0, masks).Diff(result(c[1]), start) {
			got = append(got, fmt.Sprintf("%s %s %s", l.Op, l.Path, l.Text))
		}
		if strings.Join(got, "|") != c[2] {
			t.Errorf("got  %s\nwant %s", strings.Join(got, "|"), c[2])
		}
	}
}

func TestADiffHoldsEveryLineThatDiffers(t *testing.T) {
	diff := DiffJSON(says("%s", longText(1000, -1)), says("%s", strings.ToUpper(longText(900, -1))))
	if n := len(slices.DeleteFunc(diff, func(l core.DiffLine) bool { return !differs(l) })); n != 1900 {
		t.Errorf("%d lines differ; want 1900", n)
	}
}

// BenchmarkSizes shows, in MB/s, that the cost is linear in the size of a reply.
func BenchmarkSizes(b *testing.B) {
	for _, rows := range []int{2000, 20_000, 200_000} {
		reply := func(id int) []byte { return says("request %x-a\n%s", id*7919, longText(rows, -1)) }
		records := func(id int) []byte {
			return says(`{"id":"r%d","rows":[%s{}]}`, id, strings.Repeat(`{"name":"row","n":12},`, rows))
		}
		for name, reply := range map[string]func(int) []byte{"text": reply, "json": records} {
			samples := []Sample{{Reply: reply(1), At: start}, {Reply: reply(2), At: start},
				{Reply: reply(3), At: start}}
			got := reply(4)
			noise := Learn([][]Sample{samples})
			template := NewTemplate(samples[noise.Wants[0]], 0, noise.Masks)
			for op, run := range map[string]func(){
				"learn": func() { Learn([][]Sample{samples}) },
				"match": func() { template.Match(got, start) },
				"diff":  func() { template.Diff(got, start) },
			} {
				b.Run(fmt.Sprintf("%s/%s/%dKB", op, name, len(got)>>10), func(b *testing.B) {
					b.SetBytes(int64(len(got)))
					b.ReportAllocs()
					for b.Loop() {
						run()
					}
				})
			}
		}
	}
}
