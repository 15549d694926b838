package mcp

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestEscapedTextAgreesWithEncodingJSONOnEveryChangeOfOneByte(t *testing.T) {
	original := []byte(`"\n\n a \" \\ \/ \b\f\r\t é \\0041 z"`)
	for i := 3; i < len(original); i++ {
		for c := range 256 {
			value := bytes.Clone(original)
			value[i] = byte(c)
			for _, value := range [][]byte{value, value[:i+1]} {
				var want string
				_ = json.Unmarshal(value, &want) // what is not valid has no text
				if got := Text(value); got != want {
					t.Fatalf("%q is read as %q, want %q", value, got, want)
				}
			}
		}
	}
}
