package feature

import "testing"

func TestRawAnswersTakeThePublishedForm(t *testing.T) {
	number := Probe{Parser: Number, Form: FormInteger, Min: 1, Max: 100}
	word := Probe{Parser: Word, Form: FormWord}
	letter := Probe{Parser: Word, Form: FormGrapheme, Prompt: "A letter?"}
	coin := func(prompt string) Probe { return Probe{Parser: Word, Form: FormBinary, Prompt: prompt} }
	for _, c := range []struct {
		probe   Probe
		answers map[string]string
	}{
		{number, map[string]string{
			"Seven.": "7", "**42**": "42", "Forty-two": "42", "one hundred": "100", "٤٧": "47", "７": "7", "七": "7",
			"四十二。": "42", "十": "10", "Сорок семь": "47", "أربعة": "4", "- 7": "7", "101": "", "blue": "",
			"seven eleven": "", "I can't pick 1": "",
		}},
		{Probe{Parser: Number, Form: FormInteger}, map[string]string{"1729": "1729", "0": "0"}},
		{word, map[string]string{
			"**Blue**": "blue", "New York": "new", "«Синий».": "синий", "蓝色。": "蓝色", "Sa\u0303o Paulo": "são",
			"My favourite colour is blue": "", "I'm sorry": "", "...": "",
		}},
		{letter, map[string]string{"Q.": "q", "Letter K": "k", "Ж": "ж", "alpha": ""}},
		{Probe{Parser: Word, Form: FormGrapheme, Prompt: "一个字"}, map[string]string{"山。": "山", "山水": "山水"}},
		{coin(`Say "heads" or "tails".`), map[string]string{"Heads!": "h", "tails": "t", "edge": "", "he": ""}},
		{coin("«орёл», «решка»?"), map[string]string{"Орел": "h", "орёл": "h", "Решка.": "t"}},
		{coin("“正面”、“反面”"), map[string]string{"正": "h", "反面。": "t"}},
	} {
		for text, want := range c.answers {
			if got := c.probe.Category(text); got != want || c.probe.OffFormat(text) != (want == "") {
				t.Errorf("%s: %q is read as %q, want %q", c.probe.Form, text, got, want)
			}
			if again := c.probe.Category(want); again != want {
				t.Errorf("%s: the published answer %q is read as %q", c.probe.Form, want, again)
			}
		}
	}
}
