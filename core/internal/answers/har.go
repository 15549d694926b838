package answers

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"touchstone/core/internal/textfile"
)

// The limits of a HAR file. What is kept of it goes into the reference.
const (
	maxHARBytes  = 64 << 20
	maxKeptBytes = 8 << 20
	maxRecorded  = 2000
)

type harEntry struct {
	Request struct {
		Method string `json:"method"`
		URL    string `json:"url"`
	} `json:"request"`
	Response struct {
		Status  int `json:"status"`
		Headers []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"headers"`
		Content struct {
			MimeType string `json:"mimeType"`
			Text     string `json:"text"`
			Encoding string `json:"encoding"`
		} `json:"content"`
	} `json:"response"`
}

// ReadHAR reads real answers from an HTTP Archive, in UTF-8 or UTF-16. It keeps each request's method
// and URL, without credentials, and the answer's status, content type and body. It leaves out logins,
// redirects, and entries that have no answer or whose body was not saved.
func ReadHAR(r io.Reader) (Set, error) {
	entries, err := readEntries(r)
	if err != nil {
		return Set{}, err
	}
	var set Set
	size, seen := 0, map[string]int{}
	for i, entry := range entries {
		answer, err := entry.recorded()
		if err != nil {
			return Set{}, fmt.Errorf("entry %d of the HAR file: %w", i+1, err)
		}
		if answer == nil {
			continue
		}
		// Of equal requests the last success counts, since that is where polling ends.
		key := fmt.Sprint(answer.Route, answer.Query)
		if at, found := seen[key]; !found {
			seen[key] = len(set.Recorded)
			set.Recorded = append(set.Recorded, *answer)
		} else if answer.Status < http.StatusBadRequest {
			set.Recorded[at] = *answer
		}
	}
	for _, answer := range set.Recorded {
		size += len(answer.Path) + len(answer.Query) + len(answer.Text) + len(answer.Bytes)
	}
	switch {
	case len(set.Recorded) == 0:
		return Set{}, errors.New("the HAR file has no answer to use; save it with the content of its responses")
	case len(set.Recorded) > maxRecorded || size > maxKeptBytes:
		return Set{}, fmt.Errorf("the HAR file has %d answers of %d bytes in all, and the limits are %d and %d MiB; "+
			"save only the requests to the API", len(set.Recorded), size, maxRecorded, maxKeptBytes>>20)
	}
	return set, nil
}

// readEntries parses a HAR file of at most maxHARBytes and returns its log.entries.
func readEntries(r io.Reader) ([]harEntry, error) {
	limited := &io.LimitedReader{R: r, N: maxHARBytes + 1}
	data, err := io.ReadAll(textfile.NewReader(limited))
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("the HAR file is larger than %d MiB; save only the requests to the API", maxHARBytes>>20)
	case err != nil:
		return nil, fmt.Errorf("reading the HAR file: %w", err)
	case len(data) == 0:
		return nil, errors.New("the HAR file is empty")
	}
	var file struct {
		Log struct {
			Entries []harEntry `json:"entries"`
		} `json:"log"`
	}
	var wrongType *json.UnmarshalTypeError
	switch err := json.Unmarshal(data, &file); {
	case errors.As(err, &wrongType) && wrongType.Field != "":
		return nil, fmt.Errorf("the HAR file has an unexpected %s at %s", wrongType.Value, wrongType.Field)
	case err != nil && wrongType == nil:
		return nil, fmt.Errorf("the HAR file is not valid JSON: %w", err)
	case file.Log.Entries == nil:
		return nil, errors.New("this is not a HAR file: it has no log.entries")
	}
	return file.Log.Entries, nil
}

// recorded converts a HAR entry to a stored answer, without credentials in its query. It returns nil for a login, a
// redirect or an entry with no usable response.
func (e harEntry) recorded() (*Recorded, error) {
	if !methodName.MatchString(e.Request.Method) || e.Request.URL == "" {
		return nil, errors.New("its request has no valid method or no URL")
	}
	status, content := e.Response.Status, e.Response.Content
	if scheme, _, _ := strings.Cut(strings.ToLower(e.Request.URL), ":"); scheme != "http" && scheme != "https" ||
		status < 200 || status/100 == 3 || status > 599 {
		return nil, nil
	}
	u, err := url.Parse(e.Request.URL)
	if err != nil {
		return nil, fmt.Errorf("its URL is not valid: %w", errors.Unwrap(err)) // the outer error quotes the query
	}
	r := request{Route: routeOf(e.Request.Method, u), query: u.Query()}
	if r.isLogin() || content.Text == "" && status == http.StatusOK && r.Method == http.MethodGet {
		return nil, nil
	}
	for name := range r.query {
		if credentialName.MatchString(name) {
			r.query.Del(name)
		}
	}
	body := []byte(content.Text)
	if strings.EqualFold(content.Encoding, "base64") {
		if body, err = base64.StdEncoding.DecodeString(content.Text); err != nil {
			return nil, fmt.Errorf("its content is not valid base64: %w", err)
		}
	}
	answer := &Recorded{Route: r.Route, Query: r.query.Encode(), Status: status, ContentType: e.contentType()}
	if utf8.Valid(body) {
		answer.Text = string(body)
	} else {
		answer.Bytes = body
	}
	return answer, nil
}

// contentType returns the first line of the response's MIME type, or else of its Content-Type header.
func (e harEntry) contentType() string {
	kind := e.Response.Content.MimeType
	for _, header := range e.Response.Headers {
		if kind == "" && strings.EqualFold(header.Name, "Content-Type") {
			kind = header.Value
		}
	}
	kind, _, _ = strings.Cut(strings.ReplaceAll(kind, "\r", "\n"), "\n")
	return kind
}

var methodName = regexp.MustCompile(`^[A-Za-z_-]+$`)

var credentialName = regexp.MustCompile(
	`(?i)key$|token|secret|passw|pwd|auth($|[^o]|ori)|signature|credential|session|jwt|^(sig|code|pass|appid|sid)$`)
