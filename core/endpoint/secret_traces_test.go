package endpoint

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
)

func TestASecretIsFoundInEachEncoding(t *testing.T) {
	const key = "xk-9Zq~Lm4?Tb7>Wd2Rf8Hs5Jv"
	var s Secrets
	s.add("KEY", key, key)
	for _, prefix := range []string{"", "a", "ab", "abc", "abcd"} {
		data := []byte(prefix + key + " and more")
		for _, text := range []string{
			base64.StdEncoding.EncodeToString(data), base64.RawURLEncoding.EncodeToString(data),
			base32.StdEncoding.EncodeToString(data), strings.ToUpper(hex.EncodeToString(data)),
		} {
			if got := string(s.HideEncoded([]byte(text))); strings.Count(got, "${KEY}") != 1 {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
	if got := s.HideInAddress("xk-9zqlm4tb7.wd2rf8hs5jv.other.example"); got != "${KEY}.other.example" {
		t.Errorf("the name became %s", got)
	}
}

func TestWordsOfAMadeUpSecretAreNoTrace(t *testing.T) {
	var s Secrets
	s.add("KEY", "weather-example-made-up-key", "")
	if host := "api.weather.example"; s.HideInAddress(host) != host {
		t.Errorf("%s became %s", host, s.HideInAddress(host))
	}
}

func TestVariablesWithOneValueAreCounted(t *testing.T) {
	r, err := Endpoint{Transport: Stdio, Command: []string{"server"}, Env: map[string]string{
		"A_KEY": "made-up-key", "B_KEY": "made-up-key", "C_TOKEN": "made-up-token", "TEAM": "made-up-team",
	}}.Resolve()
	if want := []Credential{{"A_KEY", 2}, {"C_TOKEN", 1}}; err != nil || !slices.Equal(r.Credentials(), want) {
		t.Errorf("got %v, %v", r.Credentials(), err)
	}
}
