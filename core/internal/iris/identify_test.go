package iris

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/llm"
)

// wordModel is a simulated model. It has a few favourite words for each probe, and now and then says a rare one.
type wordModel uint64

func (m wordModel) answer(probe string, rng *rand.Rand) string {
	if rng.IntN(10) == 0 {
		return fmt.Sprint("rare", rng.IntN(500))
	}
	var number uint64
	_, _ = fmt.Sscanf(probe, "p%d", &number) // wordLibrary names them so
	favourites := rand.New(rand.NewPCG(uint64(m), number))
	for rng.IntN(3) == 0 {
		favourites.ExpFloat64()
	}
	return fmt.Sprint("word", int(4*favourites.ExpFloat64()))
}

// wordLibrary enrolls simulated models as m0, m1 and so on, as a published data set would hold them.
func wordLibrary(models []wordModel, probes, repeats int) *Library {
	l, rng := &Library{}, rand.New(rand.NewPCG(1, 1))
	for i := range probes {
		l.Probes = append(l.Probes, feature.Probe{
			ID: fmt.Sprint("p", i), Prompt: "A word?", Parser: feature.Word, Form: feature.FormWord, MaxTokens: 16,
		})
	}
	for i, m := range models {
		samples := map[string]Sample{}
		for _, p := range l.Probes {
			s := Sample{MaxTokens: p.MaxTokens}
			for range repeats {
				s.Texts = append(s.Texts, m.answer(p.ID, rng))
			}
			samples[p.ID] = s
		}
		l.Models = append(l.Models, Model{Label: fmt.Sprint("m", i), Samples: samples})
	}
	return l
}

func identifiers(t testing.TB, l *Library) func() Script {
	t.Helper()
	newScript, err := Identification{Queries: DefaultIdentifyQueries}.Identifiers(l)
	if err != nil {
		t.Fatal(err)
	}
	return newScript
}

// answerAll answers a script's queries until it is done. An empty answer says that the probe has no more.
func answerAll(script Script, answer func(probe string) string) core.Snapshot {
	for step := 1; !script.done(); step++ {
		o := core.Observation{Step: step, Role: roleSpent, Subject: script.pendingQueries()[0].question.ID}
		if text := answer(o.Subject); text != "" {
			o.Role = roleAnswer
			o.Reply, _ = json.Marshal(record{Reply: llm.Reply{Text: text}}) // strings always encode
		}
		script.Apply(o)
	}
	return script.Snapshot()
}

func TestIdentifyNamesAModelATwinOrNone(t *testing.T) {
	newScript := identifiers(t, wordLibrary([]wordModel{0, 1, 2, 3, 4, 5, 6, 6}, 20, 30))
	rng := rand.New(rand.NewPCG(2, 2))
	for _, c := range []struct {
		suspect       wordModel
		reason        string
		models, twins []string
	}{
		{2, "It answers as m2", []string{"m2"}, nil},
		{6, "cannot tell from it", []string{"m6", "m7"}, []string{"m6", "m7"}},
		{99, "None of these", []string{""}, nil},
	} {
		right := 0
		for range 10 {
			s := answerAll(newScript(), func(probe string) string { return c.suspect.answer(probe, rng) + "." })
			id := s.Identification
			if slices.Contains(c.models, id.Model) && strings.Contains(s.Reason, c.reason) &&
				(s.Verdict == core.Abstained) == (id.Model == "") &&
				slices.Equal(slices.Sorted(slices.Values(id.Twins)), c.twins) {
				right++
			}
		}
		if right < 9 {
			t.Errorf("%q came of %d runs in 10", c.reason, right)
		}
	}
}

func TestIdentifyLeavesOutAModelWithNextToNoAnswers(t *testing.T) {
	l, rng := wordLibrary([]wordModel{0, 1, 2}, 20, 30), seeded()
	l.Models = append(l.Models, Model{Label: "sparse", Samples: map[string]Sample{"p0": {Texts: []string{"word1"}}}})
	s := answerAll(identifiers(t, l)(), func(probe string) string { return wordModel(1).answer(probe, rng) })
	if id := s.Identification; id.Model != "m1" || id.Twins != nil ||
		!slices.Contains(s.Notes, "Left out, with too few answers to be recognised: sparse.") {
		t.Errorf("%s %v", s.Reason, s.Notes)
	}
}

func TestIdentifyAsksTheProbeThatSeparates(t *testing.T) {
	l := wordLibrary([]wordModel{0, 0, 0}, 5, 0)
	for i, m := range l.Models {
		for _, p := range l.Probes {
			m.Samples[p.ID] = Sample{Texts: slices.Repeat([]string{"same"}, 20)}
		}
		m.Samples["p3"] = Sample{Texts: slices.Repeat([]string{fmt.Sprint("own", i)}, 20)}
	}
	if next := identifiers(t, l)().Snapshot().Identification.Next; next != "p3" {
		t.Errorf("the first probe is %s", next)
	}
}

func TestIdentifyNamesNothingWithoutUsableAnswers(t *testing.T) {
	newScript := identifiers(t, wordLibrary([]wordModel{0}, 20, 10))
	for answer, reason := range map[string]string{"": "holds no answers", "Here is a word for you": "not of the kind"} {
		s := answerAll(newScript(), func(string) string { return answer })
		if s.Verdict != core.Abstained || !strings.Contains(s.Reason, reason) {
			t.Errorf("answering %q: %s, %s", answer, s.Verdict, s.Reason)
		}
	}
}

// BenchmarkIdentify takes a stored library of the published data set's size, with simulated models, to a result.
func BenchmarkIdentify(b *testing.B) {
	models := make([]wordModel, 176)
	for i := range models {
		models[i] = wordModel(i)
	}
	body, err := wordLibrary(models, 60, 30).Encode()
	if err != nil {
		b.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(3, 3))
	for b.Loop() {
		l, err := DecodeLibrary(body)
		if err != nil {
			b.Fatal(err)
		}
		answerAll(identifiers(b, l)(), func(probe string) string { return models[7].answer(probe, rng) })
	}
}
