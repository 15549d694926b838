package answers

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// markPrefix starts every made-up text.
const markPrefix = "sample-"

// MadeUp reports whether a URL, host or mail address is one that the made-up answers hold.
func MadeUp(address string) bool {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = rest
	}
	return strings.HasPrefix(address, "api.example.com/"+markPrefix) ||
		strings.HasPrefix(address+"/", "sample.example.com/") ||
		strings.HasPrefix(address, markPrefix) && strings.HasSuffix(address, "@example.com")
}

// defaultBody returns the JSON served on a route that no rule covers. Stored references depend on it, so it must not
// change.
func defaultBody() []byte {
	const item = `{"id":"sample-id","name":"sample-name"}`
	return []byte(`{"id":"sample-id","name":"sample-name","ok":true,"success":true,"status":"completed",` +
		`"data":[` + item + `],"results":[` + item + `],"items":[` + item + `]}`)
}

// loginBody holds a token under its usual names. The token has the form of a JWT, since some
// clients read its expiry. It lasts 20 days: a longer time overflows the timers of JavaScript.
var loginBody = sync.OnceValue(func() []byte {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	token := encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(`{"sub":"sample-id","exp":4102444800}`) + "." +
		encode("sample-signature")
	fields := fmt.Sprintf(`"access_token":%[1]q,"accessToken":%[1]q,"token":%[1]q,"token_type":"Bearer",`+
		`"refresh_token":"sample-refresh_token","expires_in":1728000,"expiresIn":1728000,"id":"sample-id"`, token)
	return fmt.Appendf(nil, `{%[1]s,"ok":true,"success":true,"code":0,"expires_at":"2100-01-01T00:00:00Z",`+
		`"instance_url":"https://sample.example.com","data":{%[1]s}}`, fields)
})

// errorBody reports a status in the members that clients usually read.
func errorBody(status int) []byte {
	name := strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_")
	detail := fmt.Sprintf(`"code":%q,"message":"sample-message","status":%d`, name, status)
	return fmt.Appendf(nil, `{%[1]s,"ok":false,"detail":"sample-detail","error":{%[1]s},"errors":[{%[1]s}]}`, detail)
}
