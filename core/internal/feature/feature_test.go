package feature

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func lookup(t testing.TB, id string) Probe {
	t.Helper()
	p, err := Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestCatalogue(t *testing.T) {
	seen := map[string]bool{}
	for _, p := range Catalogue() {
		if err := p.Validate(); err != nil || seen[p.ID] || seen[p.Prompt] {
			t.Errorf("%s: invalid or repeated: %v", p.ID, err)
		}
		seen[p.ID], seen[p.Prompt] = true, true
	}
	caps := map[string]int{"c10_1": 48, "c100_1": 48, "c2_1": 48, "c2_8": 72, "c2_16": 88, "c10_8": 72,
		"c26_1": 48, "c16_1": 48, "c6_1": 48, "c2_4": 72, "c2_32": 136, "c10_16": 88, "c6_8": 72}
	for code, want := range caps {
		if got := lookup(t, code).MaxTokens; got != want {
			t.Errorf("%s is capped at %d tokens, want %d", code, got, want)
		}
	}
	if len(Published()) != len(caps) || len(Defaults()) != 7 ||
		!slices.ContainsFunc(Defaults(), func(p Probe) bool { return p.ID == "digits8" }) {
		t.Errorf("%d published and %d default probes", len(Published()), len(Defaults()))
	}
}

func TestCategory(t *testing.T) {
	for _, c := range [][3]string{
		{"int100", " **42**.\n", "42"},
		{"int100", "−007", "-7"},
		{"int100", "I cannot", ""},
		{"coin", "Heads", "H"},
		{"coin", "The coin shows: h", "H"},
		{"letter", "I'd pick 'Q'.", "q"},
		{"bits8", "0 1 1 0, 1 0 0 1", "01101001"},
		{"digits8", "Here are 8 digits: 40718263", "40718263"},
		{"bits16-log", "dev=probe1 state=ok FLAGS=0110\nthen 1111111", "0110"},
		{"bits16-task", "ref: 0101\n10101 nm light scatters", "0101"},
		{"colour", "**Blue.**", "blue"},
		{"city", "New York!", "new york"},
		{"city", "Lima is a fine city", "lima"},
		{"animal", "长颈鹿。", "长颈鹿"},
		{"animal", "🦊", "🦊"},
		{"animal", " ... ", ""},
	} {
		if got := lookup(t, c[0]).Category(c[1]); got != c[2] {
			t.Errorf("%s reads %q as %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

// The keys are the row numbers of the paper's dictionary; the values were worked out by hand.
func TestFeaturesFollowTheDictionary(t *testing.T) {
	for _, c := range []struct {
		probe, text string
		want        map[int]float64
	}{
		{"bits8", "0001 1011\n",
			map[int]float64{1: 2, 2: 10, 3: 8, 4: 1, 5: 1, 6: 0, 10: 8, 11: 1, 12: 1, 16: 0, 17: 1, 24: 4, 25: 2,
				26: math.Sqrt(.5), 27: 3, 29: 3. / 7, 30: .5, 34: 1. / 8, 37: 0, 38: 1, 39: 4, 42: .5, 59: 2. / 7,
				60: 2. / 7, 61: 1. / 7, 62: 2. / 7,
				65: .75, 66: .25, 67: .5, 68: math.Sqrt(.125)}},
		{"digits8", "no: 021999", map[int]float64{7: 3, 8: 9, 9: 1. / 3, 12: 0, 13: -2, 14: 2, 15: .25, 20: .5, 57: 3,
			69: .2, 86: .2, 84: .2, 164: .4}},
		{"int100", "73",
			map[int]float64{1: 100, 165: 1, 166: 73, 167: math.Log10(73), 168: 2, 169: 1, 170: 3, 171: 73, 138: 1}},
		{"bits16-tosses", "HTT",
			map[int]float64{39: 0, 63: 1. / 3, 64: 2. / 3, 172: 1, 173: 1. / 3, 174: 2, 177: .5, 179: .5}},
	} {
		got := lookup(t, c.probe).Features(c.text)
		for row, want := range c.want {
			if math.Abs(float64(got[row-1])-want) > 1e-6 {
				t.Errorf("%s %q: feature %d is %v, want %v", c.probe, c.text, row, got[row-1], want)
			}
		}
	}
}

func TestContentIgnoresFormat(t *testing.T) {
	p := lookup(t, "bits8")
	plain, dressed := "01101001", "Sure:\n`0 1 1 0 1 0 0 1`"
	if !slices.Equal(p.Content(plain), p.Content(dressed)) || slices.Equal(p.Features(plain), p.Features(dressed)) {
		t.Error("formatting must move the full features and only those")
	}
	if slices.Equal(p.Content(plain), p.Content("01101010")) {
		t.Error("other bits have the same content")
	}
}

func TestInfer(t *testing.T) {
	for _, c := range []struct {
		answers  string
		parser   Parser
		alphabet string
	}{
		{"42|7|-3|100|57|none", Number, ""},
		{"1984|2024|1066", Number, ""},
		{"0110|1011|1 1 0 0", Symbols, bits},
		{"40718263|99120034", Symbols, digits},
		{"HTTH|HHTH|TTHT", Symbols, "HT"},
		{"blue|blue|Blue", Word, ""},
		{"狗|猫", Word, ""},
		{"", Word, ""},
	} {
		p := Infer("x", "y", strings.Split(c.answers, "|"))
		if p.Parser != c.parser || p.Alphabet != c.alphabet || p.Validate() != nil {
			t.Errorf("%q: inferred %+v", c.answers, p)
		}
	}
}

func TestReadProbes(t *testing.T) {
	a, b := `{"id":"tree","prompt":"Name a tree."}`, `{"id":"mine","like":"bits8","task":"Sum up Hamlet."}`
	utf16 := "\xff\xfe" + strings.Join(strings.Split(a+b, ""), "\x00") + "\x00"
	for _, file := range []string{a + "\n" + b, "\ufeff" + a + "\r\n\r\n" + b + "\r\n", " [" + a + ",\n" + b + "]\n",
		utf16} {
		probes, err := ReadProbes(strings.NewReader(file))
		if err != nil || len(probes) != 2 {
			t.Fatalf("%q: %v, %v", file, probes, err)
		}
		if probes[0].Parser != Word || probes[1].Category("Ref: 0110\n11111") != "0110" ||
			!strings.HasPrefix(probes[1].Prompt, "Sum up") {
			t.Errorf("%q: read %+v", file, probes)
		}
	}
	for file, want := range map[string]string{
		"":                             "no probe",
		a + "\n" + a:                   "line 2: the id",
		a + "\n\n" + `{"id":"x"}`:      `line 3: "prompt"`,
		`{"id":"x","promt":"y"}`:       "promt",
		`{"id":"coin","prompt":"y"}`:   "built-in",
		`{"id":"x","like":"nope"}`:     "nope",
		"[" + a:                        "cut short",
		a + "]":                        "other text",
		strings.Repeat(" ", 5<<20) + a: "at most",
		`{"id":"x","prompt":"y","alphabet":"aa"}`: "twice",
	} {
		if _, err := ReadProbes(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", file, err, want)
		}
	}
}

func TestWholeNumbersMayBeFloats(t *testing.T) {
	got, err := ReadProbes(strings.NewReader(`{"id":"y","prompt":"A year?","min":1900.0,"max":2e3,"max_tokens":9.0}`))
	want := Probe{ID: "y", Prompt: "A year?", Parser: Number, Min: 1900, Max: 2000, MaxTokens: 9}
	if err != nil || got[0] != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{"", "0110", "-99999999999999999999999", "ref: İ\xff", "flags=", "aaaa"} {
		f.Add(seed)
	}
	probes := Catalogue()
	f.Fuzz(func(t *testing.T, text string) {
		for _, p := range append(probes, Infer("x", "y", strings.Fields(text))) {
			if err := p.Validate(); err != nil {
				t.Fatal(err)
			}
			full, content := p.Features(text), p.Content(text)
			if len(full) != Count || len(content) != ContentCount {
				t.Fatalf("%s: %d and %d features", p.ID, len(full), len(content))
			}
			if i := slices.IndexFunc(full, func(x float32) bool { return math.IsNaN(float64(x - x)) }); i >= 0 {
				t.Fatalf("%s: feature %d is %v", p.ID, i+1, full[i])
			}
			if c := p.Category(text); p.Parser != Word && p.Category(c) != c {
				t.Fatalf("%s: %q is not its own category", p.ID, c)
			}
		}
	})
}

func FuzzReadProbes(f *testing.F) {
	f.Add(`[{"id":"a","prompt":"b","alphabet":"xy","length":4}]`)
	f.Fuzz(func(t *testing.T, file string) {
		probes, _ := ReadProbes(strings.NewReader(file))
		for _, p := range probes {
			if err := p.Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
