package oauth

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
	"touchstone/core/remedy"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource/mcp"
	issuerPath   = "/.well-known/oauth-authorization-server"
	issuerFields = `"authorization_endpoint":"BASE/consent","token_endpoint":"BASE/trade",
		"registration_endpoint":"BASE/clients","code_challenge_methods_supported":["S256"]`
)

// site is a simulated protected server and its authorization server, whose user always consents.
type site struct {
	*httptest.Server
	// pages maps a path to its JSON, with BASE for the site's URL, and hooks to a handler in its place.
	pages, hooks sync.Map
	// last maps a path to the latest request for it.
	last sync.Map
}

func newSite(t *testing.T, ip string) *site {
	t.Setenv("INSPECT_TOKENS", t.TempDir())
	listener, err := net.Listen("tcp", ip+":0")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{}
	s.pages.Store(resourcePath, `{"resource":"BASE/mcp","authorization_servers":["BASE"],"scopes_supported":["read"]}`)
	s.pages.Store(issuerPath, `{"issuer":"BASE",`+issuerFields+`}`)
	s.pages.Store("/clients", `{"client_id":"registered"}`)
	s.pages.Store("/trade", `{"access_token":"a-token","refresh_token":"a-refresh-token","token_type":"Bearer"}`)
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	s.last.Store(r.URL.Path, r)
	hook, hooked := s.hooks.Load(r.URL.Path)
	page, known := s.pages.Load(r.URL.Path)
	switch {
	case hooked:
		hook.(func(http.ResponseWriter))(w)
	case known:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.ReplaceAll(page.(string), "BASE", "http://"+r.Host))
	case r.URL.Path == "/consent":
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&state="+r.FormValue("state"), http.StatusFound)
	case r.URL.Path == "/mcp":
		w.WriteHeader(http.StatusUnauthorized)
	default:
		http.NotFound(w, r)
	}
}

// got returns the latest request for a path, or an empty one.
func (s *site) got(path string) *http.Request {
	r, _ := s.last.LoadOrStore(path, &http.Request{Form: url.Values{}})
	return r.(*http.Request)
}

func (s *site) login(t *testing.T, entry endpoint.OAuth) error {
	server := endpoint.Resolved{Endpoint: endpoint.Endpoint{
		Transport: endpoint.HTTP, URL: s.URL + "/mcp", OAuth: entry, Headers: map[string]string{"X-Gate": "open"},
	}}
	_, err := Login(t.Context(), server, 0, func(page string) {
		response, err := http.Get(page)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	})
	return err
}

func (s *site) mustLogin(t *testing.T, entry endpoint.OAuth) {
	t.Helper()
	if err := s.login(t, entry); err != nil {
		t.Fatal(err)
	}
}

func TestResourceAndIssuerSpellings(t *testing.T) {
	for _, tc := range []struct{ resource, listed, issuer, refusal string }{
		{"BASE/mcp", "BASE/", "BASE", ""},
		{"BASE/mcp/", "BASE", "BASE/", ""},
		{"BASE", "BASE", "BASE", ""},
		{"BASE/", "BASE/", "BASE/", ""},
		{"BASE/mc", "BASE", "BASE", "for another resource"},
		{"BASE/mcp/other", "BASE", "BASE", "for another resource"},
		{"http://127.0.0.1:1/mcp", "BASE", "BASE", "for another resource"},
		{"BASE/mcp", "BASE", "BASE/other", "names another issuer"},
	} {
		s := newSite(t, "127.0.0.1")
		s.pages.Store(resourcePath, fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q]}`, tc.resource, tc.listed))
		s.pages.Store(issuerPath, fmt.Sprintf(`{"issuer":%q,%s}`, tc.issuer, issuerFields))
		err := s.login(t, endpoint.OAuth{})
		asked := strings.Replace(s.got("/consent").FormValue("resource"), s.URL, "BASE", 1)
		if tc.refusal == "" && (err != nil || asked != tc.resource) ||
			tc.refusal != "" && (!strings.Contains(fmt.Sprint(err), tc.refusal) || asked != "") {
			t.Errorf("%+v: asked for %q, %v", tc, asked, err)
		}
	}
}

func TestEntryIsHonoured(t *testing.T) {
	s, issuer := newSite(t, "127.0.0.1"), newSite(t, "127.0.0.1")
	for _, entry := range []endpoint.OAuth{
		{Issuer: issuer.URL},
		{MetadataURL: issuer.URL + issuerPath},
		{AuthorizationURL: issuer.URL + "/consent", TokenURL: issuer.URL + "/trade"},
	} {
		issuer.last.Clear()
		entry.ClientID, entry.RedirectURL = "mine", "http://localhost/oauth/back"
		entry.Resource, entry.Audiences, entry.Scopes = "urn:api", []string{"team"}, []string{"a", "b"}
		s.mustLogin(t, entry)
		q := issuer.got("/consent").FormValue
		if got := fmt.Sprint([]string{q("client_id"), q("resource"), q("audience"), q("scope")}); got !=
			"[mine urn:api team a b]" || !strings.HasPrefix(q("redirect_uri"), "http://localhost:") ||
			!strings.HasSuffix(q("redirect_uri"), "/oauth/back") {
			t.Errorf("%+v: asked with %s and %s", entry, got, q("redirect_uri"))
		}
		if s.got(resourcePath).Header.Get("X-Gate") != "open" || issuer.got("/trade").Header.Get("X-Gate") != "" {
			t.Error("the entry's headers must go to the server's origin, and nowhere else")
		}
	}
}

func TestClientMetadataDocument(t *testing.T) {
	const document = "https://client.invalid/client.json"
	for supported, want := range map[bool]string{true: document, false: "registered"} {
		s := newSite(t, "127.0.0.1")
		s.pages.Store(issuerPath,
			fmt.Sprintf(`{"issuer":"BASE","client_id_metadata_document_supported":%v,%s}`, supported, issuerFields))
		s.mustLogin(t, endpoint.OAuth{ClientMetadataURL: document})
		if got := s.got("/trade").FormValue("client_id"); got != want {
			t.Errorf("client id = %q; want %q", got, want)
		}
	}
}

func TestRenewal(t *testing.T) {
	s := newSite(t, "127.0.0.1")
	s.mustLogin(t, endpoint.OAuth{})
	source := NewAuthorizer(s.URL+"/mcp", map[string]string{"X-Gate": "open"})
	for status, lost := range map[int]bool{503: false, 429: false, 400: true, 401: true} {
		s.hooks.Store("/trade", func(w http.ResponseWriter) { w.WriteHeader(status) })
		if _, err := source.Token(t.Context(), "a-token"); err == nil || errors.Is(err, failure.Login) != lost {
			t.Errorf("HTTP %d: %v", status, err)
		}
	}
	s.hooks.Clear()
	s.pages.Store("/trade", `{"access_token":"another-token"}`)
	token, err := source.Token(t.Context(), "a-token")
	sent := s.got("/trade")
	want := url.Values{
		"grant_type": {"refresh_token"}, "refresh_token": {"a-refresh-token"}, "client_id": {"registered"},
		"resource": {s.URL + "/mcp"},
	}
	if token != "another-token" || sent.Form.Encode() != want.Encode() || sent.Header.Get("X-Gate") != "open" {
		t.Errorf("token %q, %v, after %v", token, err, sent)
	}
	// The refresh token was not replaced, so it is still there to try.
	s.Close()
	if _, err := source.Token(t.Context(), token); failure.KindOf(err) != failure.Closed {
		t.Errorf("with the server down: %v", err)
	}
}

func TestScopeStepUp(t *testing.T) {
	for problem, want := range map[string]string{"insufficient_scope": "read write", "access_denied": "read"} {
		s := newSite(t, "127.0.0.1")
		s.mustLogin(t, endpoint.OAuth{})
		s.hooks.Store("/mcp", func(w http.ResponseWriter) {
			w.Header().Set("WWW-Authenticate", `Bearer scope="write", error="`+problem+`"`)
			w.WriteHeader(http.StatusForbidden)
		})
		_, err := echo(t, s.URL+"/mcp", "hi")
		if strings.Contains(fmt.Sprint(err), `lacks the scope "write"`) != (want != "read") ||
			!strings.Contains(core.Remedy(err), remedy.Login.With("ENDPOINT")) {
			t.Errorf("%s: %v", problem, err)
		}
		s.hooks.Clear()
		s.mustLogin(t, endpoint.OAuth{})
		if got := s.got("/consent").FormValue("scope"); got != want {
			t.Errorf("%s: asked for %q; want %q", problem, got, want)
		}
	}
}

func TestUnusableMetadata(t *testing.T) {
	for want, page := range map[string]string{
		"does not offer PKCE":  `{"issuer":"BASE"}`,
		"is not a web address": `{"issuer":"BASE",` + issuerFields + `,"authorization_endpoint":"file:///page"}`,
		"over the limit":       "{" + strings.Repeat(" ", maxMetadata) + "}",
	} {
		s := newSite(t, "127.0.0.1")
		s.pages.Store(issuerPath, page)
		if err := s.login(t, endpoint.OAuth{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v; want %q", err, want)
		}
	}
}

// Nothing is dialled here.
func TestAddressRule(t *testing.T) {
	for ip, want := range map[string][2]bool{
		"203.0.113.7": {true, true}, "10.9.8.7": {false, true}, "::ffff:192.168.3.4": {false, true},
		"100.64.0.9": {false, true}, "fd12::1": {false, true}, "127.0.0.1": {false, true},
		"169.254.7.7": {false, false}, "0.0.0.0": {false, false},
	} {
		address := netip.MustParseAddr(ip)
		if got := [2]bool{checkAddress(address, false) == nil, checkAddress(address, true) == nil}; got != want {
			t.Errorf("%s is allowed from a public and an internal server: %v; want %v", ip, got, want)
		}
	}
}
