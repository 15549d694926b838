package jsonlist

import (
	"fmt"
	"strings"
	"testing"
)

// summary returns LINE:N for each object of a file, and then the error.
func summary(file string) string {
	var got strings.Builder
	err := Read(strings.NewReader(file), Limits{File: 1 << 20, Object: 64}, func(line int, object []byte) error {
		var v struct {
			N Int    `json:"n"`
			S string `json:"s"`
		}
		err := DecodeStrict(object, &v)
		if err == nil {
			fmt.Fprintf(&got, "%d:%d ", line, v.N)
		}
		return err
	})
	return got.String() + fmt.Sprint(err)
}

func TestRead(t *testing.T) {
	const one = `{"n":1}`
	for file, want := range map[string]string{
		one + "\r\n\r\ufeff" + one:             "1:1 3:1 <nil>",
		"[\n{\n\"n\": 2\n},\n" + one + "\n]\n": "2:2 5:1 <nil>",
		`{"s":"}\"{\\"}` + one:                 "1:0 1:1 <nil>",
		`{"n":1900.0}{"n":1.9e3}{"n":"1900"}`:  "1:1900 1:1900 1:1900 <nil>",
		`{"n":9007199254740993}{"n":null}`:     "1:9007199254740993 1:0 <nil>",
		"[]":                                   "<nil>",

		`{"n":1.5}`:                `line 1: "n" is 1.5, not a whole number`,
		`{"n":"1.000"}`:            `line 1: "n" is "1.000", not a whole number`,
		`{"n":9007199254740993.0}`: `line 1: "n" is 9007199254740993.0, not a whole number`,
		`{"s":1}`:                  `line 1: "s" cannot be a JSON number`,
		`{"x":1}`:                  `line 1: unknown field "x"`,
		one + "\n7":                "1:1 line 2: not a JSON object",
		"[" + one:                  "1:1 line 1: the array is cut short",
		"[" + one + "]\n" + one:    "1:1 line 2: other text follows",
		one + "\n{\"s\":\"\xe9\"}": "1:1 line 2: not UTF-8",

		"{\"n\":1\n" + strings.Repeat(one+"\n", 20): "line 1: not one JSON object",
		`{"s":"` + strings.Repeat("x", 64) + `"}`:   "line 1: longer than 64 bytes",
		strings.Repeat(" ", 1<<20) + one:            "the file may hold at most 1 MiB",
	} {
		if got := summary(file); !strings.HasPrefix(got, want) {
			t.Errorf("%.60q gave %q, want %q", file, got, want)
		}
	}
}
