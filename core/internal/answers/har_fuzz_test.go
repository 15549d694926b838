package answers

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzReadHAR(f *testing.F) {
	f.Add(`{"log":{"entries":[{"request":{"method":"GET","url":"https://api.test/a?b=1&token=t"},` +
		`"response":{"status":200,"content":{"mimeType":"application/json","text":"{}"}}}]}}`)
	f.Add(`{"log":{"entries":[{"request":{"method":"POST","url":"http://api.test/"},"response":{"status":404,` +
		`"headers":[{"name":"Content-Type","value":"a\nb"}],"content":{"text":"/w==","encoding":"base64"}}}]}}`)
	f.Fuzz(func(t *testing.T, file string) {
		set, err := ReadHAR(strings.NewReader(file))
		if err != nil {
			return
		}
		if _, err := json.Marshal(set); err != nil || len(set.Recorded) == 0 {
			t.Fatalf("accepted %d answers, and storing them gives %v", len(set.Recorded), err)
		}
		for _, answer := range set.Recorded {
			if answer.Status < 200 || answer.Status > 599 || strings.ContainsAny(answer.ContentType, "\r\n") {
				t.Errorf("an answer cannot be sent as HTTP: %+v", answer)
			}
		}
	})
}
