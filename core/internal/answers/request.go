package answers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/mcp"
)

// request is what an answer may depend on.
type request struct {
	Route
	query  url.Values
	header http.Header
	body   []byte
}

// isLogin reports whether the request trades credentials for a token.
func (r request) isLogin() bool {
	if r.query.Has("grant_type") || bytes.HasPrefix(r.body, []byte("grant_type=")) ||
		bytes.Contains(r.body, []byte("&grant_type=")) || mcp.Member(r.body, "grant_type") != nil {
		return true
	}
	parts := strings.Split(strings.ToLower(strings.Trim(r.Path, "/")), "/")
	last := strings.NewReplacer("_", "", "-", "", ".json", "").Replace(parts[len(parts)-1])
	if last == "gettoken" || strings.HasSuffix(last, "accesstoken") {
		return true
	}
	if r.Method != http.MethodPost {
		return last == "token" && len(parts) > 1 && strings.Contains(parts[len(parts)-2], "auth")
	}
	return slices.Contains([]string{"token", "accesstokens", "login", "signin", "auth", "authenticate"}, last) ||
		slices.Contains(parts[:len(parts)-1], "auth") && strings.Contains(strings.Join(parts, "/"), "token")
}

// wrap returns the content type and body for a JSON answer: a JSON-RPC response or an event stream if the request asks
// for one. Lists are emptied for a later page.
func (r request) wrap(answer []byte) (string, []byte) {
	if r.asksForLaterPage() {
		answer = withoutItems(answer, 2)
	}
	if id := mcp.Member(r.body, "id"); id != nil && mcp.Member(r.body, "jsonrpc") != nil {
		return jsonType, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, answer)
	}
	if string(mcp.Member(r.body, "stream")) == "true" || r.header.Get("Accept") == "text/event-stream" {
		var line bytes.Buffer
		_ = json.Compact(&line, answer) // a stored rule may have been indented
		return "text/event-stream", fmt.Appendf(nil, "data: %s\n\ndata: [DONE]\n\n", line.Bytes())
	}
	return jsonType, answer
}

// lastFullPage is the highest page number or offset that is answered with items.
const lastFullPage = 2

// asksForLaterPage reports whether the request goes on from an earlier answer.
// Its lists are left empty, for clients that read on until they get an empty page.
func (r request) asksForLaterPage() bool {
	value := func(name string) string {
		if r.query.Has(name) {
			return r.query.Get(name)
		}
		return strings.Trim(string(mcp.Member(r.body, name)), `"`)
	}
	for _, name := range []string{"page", "page[number]", "pageNumber", "offset", "skip", "$skip", "startAt"} {
		if n, err := strconv.Atoi(value(name)); err == nil && n > lastFullPage {
			return true
		}
	}
	for _, name := range []string{"after", "before", "starting_after", "since_id", "max_id", "cursor"} {
		if strings.HasPrefix(value(name), markPrefix) {
			return true
		}
	}
	return false
}

// withoutItems empties the lists that lie at most depth objects deep.
func withoutItems(value []byte, depth int) []byte {
	if bytes.HasPrefix(value, []byte("[")) {
		return []byte("[]")
	}
	if depth == 0 || !bytes.HasPrefix(value, []byte("{")) {
		return value
	}
	var members [][]byte
	_ = mcp.Members(value, func(key string, member json.RawMessage) {
		members = append(members, fmt.Appendf(nil, "%s:%s", mcp.Quote(key), withoutItems(member, depth-1)))
	})
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
}
