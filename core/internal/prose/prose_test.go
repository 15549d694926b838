package prose

import "testing"

func TestPercentNeverRoundsToNoneOrAll(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 1e-9: "<0.01%", 0.001: "0.1%", 0.0143: "1.4%", 0.05: "5%", 0.0999: "10%", 0.3: "30%", 1.0 / 3: "33%",
		0.975: "97.5%", 0.9962: "99.6%", 0.999: "99.9%", 0.99999: ">99.9%", 1: "100%",
	} {
		if got := Percent(share); got != want {
			t.Errorf("Percent(%v) = %s, want %s", share, got, want)
		}
	}
}

func TestFirstWordsLeavesOutWhatVaries(t *testing.T) {
	for text, want := range map[string]string{
		"Error: /tmp/a1 not found; try again": "Error not found",
		"bad token abcdefghijkl : 42":         "bad token",
		"":                                    "",
	} {
		if got := FirstWords(text, 3, 8); got != want {
			t.Errorf("FirstWords(%q) = %q, want %q", text, got, want)
		}
	}
}
