package iris

import (
	"slices"
	"testing"
)

func TestReasoningThatAnEarlierReleaseStoredIsLeftOut(t *testing.T) {
	const stored = `{"version":1,"models":[{"label":"m","samples":{"p":{"texts":["<thought>odd?</thought>7","8"]}}}]}`
	l, err := DecodeLibrary([]byte(stored))
	if err != nil {
		t.Fatal(err)
	}
	if texts := l.Models[0].Samples["p"].Texts; !slices.Equal(texts, []string{"7", "8"}) {
		t.Errorf("the answers are %q", texts)
	}
}
