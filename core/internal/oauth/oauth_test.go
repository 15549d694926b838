package oauth

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/remedy"
	"touchstone/fixtures/faulty"
)

func serve(t *testing.T, fault string) (url string) {
	t.Setenv("INSPECT_TOKENS", t.TempDir())
	server := httptest.NewServer(faulty.Handler(fault, 0))
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}

func login(t *testing.T, url, clientID string) (string, error) {
	server := endpoint.Resolved{Endpoint: endpoint.Endpoint{
		Transport: endpoint.HTTP, URL: url, OAuth: endpoint.OAuth{ClientID: clientID},
	}}
	return Login(t.Context(), server, 0, func(page string) {
		response, err := http.Get(page)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	})
}

func signIn(t *testing.T) (url string, g *grant) {
	url = serve(t, "oauth")
	if _, err := login(t, url, ""); err != nil {
		t.Fatal(err)
	}
	g, err := fileFor(url).read()
	if err != nil {
		t.Fatal(err)
	}
	return url, g
}

func echo(t *testing.T, url, text string) (string, error) {
	c, err := mcp.Dial(t.Context(), mcp.Config{URL: url, Auth: NewAuthorizer(url, nil)})
	if err != nil {
		return "", err
	}
	defer c.Close()
	reply, err := c.CallTool(t.Context(), "echo", mcp.With(nil, "text", mcp.Quote(text)))
	return string(reply.Result), err
}

func expire(t *testing.T, url string) {
	response, err := http.Post(strings.TrimSuffix(url, "/mcp")+"/expire", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func TestSignInAndOut(t *testing.T) {
	for fault, clientID := range map[string]string{"oauth": "", "oauth-closed": faulty.ClientID} {
		url := serve(t, fault)
		if _, err := echo(t, url, "hi"); !errors.Is(err, failure.Login) ||
			!strings.Contains(core.Remedy(err), remedy.Login.With("ENDPOINT")) {
			t.Errorf("before signing in: %v", err)
		}
		path, err := login(t, url, clientID)
		if err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the token file: %v, %v", info, err)
		}
		if got, err := echo(t, url, "hi"); !strings.Contains(got, "hi") {
			t.Errorf("echo = %s, %v", got, err)
		}
		if !SignedIn(url) || SignedIn(url+"/other") {
			t.Error("the token is not bound to its URL")
		}
		if err := Forget(url); err != nil || SignedIn(url) {
			t.Errorf("still signed in: %v", err)
		}
	}
}

func TestSignInFailures(t *testing.T) {
	for _, tc := range []struct{ fault, clientID, want string }{
		{"oauth-closed", "", "dynamic client registration is not available, and no client id was given"},
		{"oauth-closed", "stranger", "unauthorized_client"},
		{"crash-at-start", "", "reaching the server"},
		{"sse-only", "", "does not ask for an OAuth sign-in"},
	} {
		url := serve(t, tc.fault)
		if _, err := login(t, url, tc.clientID); err == nil || !strings.Contains(err.Error(), tc.want) ||
			SignedIn(url) {
			t.Errorf("%s: error = %v; want %q", tc.fault, err, tc.want)
		}
	}
}

// A refresh token works once, so the clients must share one renewal.
func TestRejectedTokenIsRenewedOnce(t *testing.T) {
	url, _ := signIn(t)
	for range 2 {
		expire(t, url)
		var clients errgroup.Group
		for range 8 {
			clients.Go(func() error {
				_, err := echo(t, url, "hi")
				return err
			})
		}
		if err := clients.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestExpiredToken(t *testing.T) {
	url, g := signIn(t)
	g.Token.Expiry = time.Now().Add(-time.Hour)
	// The second time its refresh token is spent.
	for _, spent := range []bool{false, true} {
		if err := fileFor(url).write(g); err != nil {
			t.Fatal(err)
		}
		token, err := NewAuthorizer(url, nil).Token(t.Context(), "")
		if token == g.Token.AccessToken || (token == "") != spent || errors.Is(err, failure.Login) != spent {
			t.Errorf("spent %v: token %q, %v", spent, token, err)
		}
	}
}

func TestEchoedTokenIsHidden(t *testing.T) {
	url, g := signIn(t)
	if got, err := echo(t, url, g.Token.AccessToken); !strings.Contains(got, `"${OAUTH_TOKEN}"`) {
		t.Errorf("echo = %s, %v", got, err)
	}
}

func TestDamagedTokenFile(t *testing.T) {
	url, _ := signIn(t)
	if err := os.Truncate(string(fileFor(url)), 20); err != nil {
		t.Fatal(err)
	}
	if _, err := echo(t, url, "hi"); err == nil || !strings.Contains(err.Error(), string(fileFor(url))) {
		t.Errorf("error = %v; want it to name the file", err)
	}
}
