package redirect

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestCheckOrigin(t *testing.T) {
	for pair, allowed := range map[[2]string]bool{
		{"http://a.example/x", "https://A.example/y"}:    true,
		{"https://a.example", "http://a.example"}:        false,
		{"https://a.example", "https://b.a.example"}:     false,
		{"https://a.example", "https://a.example:8443/"}: false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		if err := CheckOrigin(from, to); errors.Is(err, ErrOtherHost) == allowed {
			t.Errorf("%v: %v", pair, err)
		}
	}
}

func TestPolicy(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.Method+" "+string(body)+r.Referer())
	})
	other := httptest.NewServer(echo)
	defer other.Close()
	mux := http.NewServeMux()
	mux.Handle("/echo", echo)
	mux.Handle("/302", http.RedirectHandler("/307", http.StatusFound))
	mux.Handle("/307", http.RedirectHandler("/echo", http.StatusTemporaryRedirect))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	home := httptest.NewServer(mux)
	defer home.Close()

	for _, c := range []struct {
		policy                   Policy
		method, path, body, want string
	}{
		{Policy{}, "POST", "/302", "call", "POST call"},
		{Policy{}, "POST", "/loop", "call", "more than 5 redirects"},
		{Policy{}, "GET", "/away", "", "and is not followed"},
		{Policy{PublicGET: true}, "GET", "/away?key=secret", "", "GET "},
		{Policy{PublicGET: true}, "POST", "/away", "secret", "and is not followed"},
		{Policy{ReturnResponse: true}, "POST", "/away", "secret", "302 Found: "},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, home.URL+c.path, strings.NewReader(c.body))
		var got string
		if response, err := (&http.Client{CheckRedirect: c.policy.Check}).Do(request); err != nil {
			got = err.Error()
		} else {
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			got = response.Status + ": " + string(body)
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
