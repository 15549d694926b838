package mcp

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"touchstone/core/internal/jsonscan"
)

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,null],"b\u00e9":"long enough for a word \" \\ é"}`, `{"a":1,"a":2,"A":3}`,
		`01`, `1.`, `-`, `1e`, `[1,]`, `{"a"}`, `{"a":1,}`, "\"1234567\x1f12345678\"", `"\u12g4"`, `"\x"`, ` [ ] `,
		`{} x`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		err := jsonscan.Check(text)
		tooDeep := err != nil && strings.Contains(err.Error(), "nested deeper")
		if valid := err == nil; !tooDeep && valid != json.Valid(text) {
			t.Fatalf("valid = %v, unlike encoding/json", valid)
		}
		var want map[string]json.RawMessage
		if err != nil || json.Unmarshal(text, &want) != nil {
			return
		}
		edited := With(text, "added", []byte("1"))
		for key, value := range want {
			if got := Member(edited, key); key != "added" && !bytes.Equal(got, value) {
				t.Errorf("member %q = %s; want %s", key, got, value)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"n":1.0},"error":null}`))
	f.Add([]byte("\ufeff[{\"id\":\"a\",\"method\":\"m\",\"params\":{\r\n}},{\"id\":2,\"error\":{}}]"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		messages, _ := Parse(frame)
		for _, m := range messages {
			line := m.Append(nil)
			again, err := Parse(line)
			if err != nil || bytes.ContainsAny(line, "\r\n") || !json.Valid(line) {
				t.Fatalf("%q is not one line of JSON-RPC: %v", line, err)
			}
			if !bytes.ContainsAny(frame, "\r\n") && !reflect.DeepEqual(again[0], m) {
				t.Errorf("%q reads back as %q", m, again[0])
			}
		}
	})
}
