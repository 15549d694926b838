package transcript

import (
	"bytes"
	"testing"
)

func FuzzParseAndEncode(f *testing.F) {
	f.Add([]byte(`{"replies":[{"result":{"content":[{"type":"text","text":"a"}]}},{"error":{"message":"b"}}]}`))
	f.Add([]byte(`{"replies":[],"workspace":{"a":null,"b":"c"},"effects":[{"request":"GET https://api.test/"}]}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		parsed := Parse(stored)
		for i, reply := range parsed.Replies {
			parsed.Failed(i) // it must not panic
			if reply.Result == nil && reply.Error == nil {
				return // no call is stored without a reply
			}
		}
		once := Parse(parsed.Encode())
		if len(once.Replies) != len(parsed.Replies) || len(once.Workspace) != len(parsed.Workspace) ||
			len(once.Effects) != len(parsed.Effects) {
			t.Fatalf("%s is stored as %s, which loses a part", stored, parsed.Encode())
		}
		if twice := Parse(once.Encode()); !bytes.Equal(twice.Encode(), once.Encode()) {
			t.Errorf("%s is stored again as %s", once.Encode(), twice.Encode())
		}
	})
}
