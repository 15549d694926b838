package jsonscan

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestScanAgreesWithEncodingJSONOnEveryChangeOfOneByte(t *testing.T) {
	original := []byte(`{"a": [10,-0.5e+3,true,null,{}],"b\u00e9":"a text of more than two words \" \\ é"}`)
	for i := range original {
		for c := range 256 {
			text := bytes.Clone(original)
			text[i] = byte(c)
			for _, text := range [][]byte{text, text[:i+1]} {
				if valid := Check(text) == nil; valid != json.Valid(text) {
					t.Fatalf("%q: valid = %v", text, valid)
				}
			}
		}
	}
}
