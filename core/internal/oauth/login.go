package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

// Login signs in to a remote server with the authorization code flow, and
// returns the file in which its tokens are kept. It calls visit with the page
// on which the user consents, and awaits the browser on the given loopback
// port, or on a free one if that is zero. Without a client id in the endpoint
// it registers a client.
func Login(ctx context.Context, server endpoint.Resolved, port int, visit func(page string)) (path string, err error) {
	request, response, err := requestChallenge(ctx, server) //nolint:bodyclose // it has no body
	if err != nil {
		return "", err
	}
	browser, err := listen(port)
	if err != nil {
		return "", err
	}
	defer browser.close()
	file, asked, kept := fileFor(server.URL), false, false
	config := clientConfig(server.OAuth, browser.url)
	config.AuthorizationCodeFetcher = func(
		ctx context.Context, args *auth.AuthorizationArgs,
	) (*auth.AuthorizationResult, error) {
		asked = true
		return browser.awaitCode(ctx, args.URL, visit)
	}
	config.NewTokenSource = func(
		_ context.Context, client *oauth2.Config, token *oauth2.Token,
	) (oauth2.TokenSource, error) {
		kept = true
		g := &grant{client.ClientID, client.ClientSecret, client.Endpoint.TokenURL, client.Endpoint.AuthStyle, *token}
		return oauth2.StaticTokenSource(token), file.write(g)
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err == nil {
		err = handler.Authorize(ctx, request, response)
	}
	switch {
	case err == nil && kept:
		return string(file), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("the sign-in was not completed: %w", ctx.Err())
	case err == nil, !asked && response.StatusCode != http.StatusUnauthorized:
		return "", fmt.Errorf("the server does not ask for an OAuth sign-in: it answers HTTP %d", response.StatusCode)
	}
	// The SDK's errors have no types, and may quote the server and the URL.
	text := core.Visible(server.Secrets.HideString(err.Error()))
	if !asked && server.OAuth.ClientID == "" && strings.Contains(text, "regist") {
		err = fmt.Errorf("dynamic client registration is not available, and no client id was given (%.300s)", text)
		return "", core.WithRemedy(err,
			fmt.Sprintf("register a client whose redirect URL is http://127.0.0.1:PORT/callback, then pass %s %s",
				remedy.ClientID.With("ID"), remedy.Port.With("PORT")))
	}
	return "", fmt.Errorf("signing in: %.500s", text)
}

// clientConfig sets up the sign-in with the given client, or with dynamic registration if that has no
// id.
func clientConfig(client endpoint.OAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: newHTTPClient(),
	}
	if len(client.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return client.Scopes }
	}
	if client.ClientID == "" {
		metadata := &oauthex.ClientRegistrationMetadata{
			ClientName:              "MCP client",
			RedirectURIs:            []string{redirect},
			GrantTypes:              []string{"authorization_code", "refresh_token"},
			ResponseTypes:           []string{"code"},
			TokenEndpointAuthMethod: "none",
		}
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: metadata}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: client.ClientID}
	if client.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: client.ClientSecret}
	}
	return config
}

// requestChallenge sends a request without a token, to get the header that says where to sign in.
func requestChallenge(ctx context.Context, server endpoint.Resolved) (*http.Request, *http.Response, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if server.Transport == endpoint.SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader(body))
	if err != nil {
		return nil, nil, errors.New("the server's address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := newHTTPClient().Do(request)
	if err != nil {
		return nil, nil, fmt.Errorf("reaching the server: %w", errors.Unwrap(err))
	}
	response.Body.Close()
	response.Body = http.NoBody
	// The SDK finds metadata by this URL, and a query would hide it.
	request.URL.RawQuery = ""
	return request, response, nil
}

// callback is the loopback server to which the browser returns with the authorization code.
type callback struct {
	url      string
	listener net.Listener
	server   *http.Server
}

// listen opens the loopback port that the browser is redirected to after signing in. Port 0 means any free one.
func listen(port int) (*callback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("awaiting the browser: %w", err),
			fmt.Sprintf("choose another %s", remedy.Port))
	}
	return &callback{
		"http://" + listener.Addr().String() + "/callback", listener, &http.Server{ReadHeaderTimeout: requestTimeout},
	}, nil
}

func (c *callback) close() {
	c.server.Close()
	c.listener.Close()
}

// awaitCode shows the consent page and returns the code that comes back. A request
// with another state is not the answer, and does not end the wait.
func (c *callback) awaitCode(ctx context.Context, page string, visit func(string)) (*auth.AuthorizationResult, error) {
	consent, err := url.Parse(page)
	if err != nil || consent.Scheme != "https" && consent.Scheme != "http" {
		return nil, errors.New("the consent page is not a web address")
	}
	answers := make(chan url.Values, 1)
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != consent.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		const note = "You can close this page and return to the terminal.\n"
		w.Header().Set("Content-Length", strconv.Itoa(len(note)))
		_, _ = io.WriteString(w, note) // the code has arrived, whether or not the page does
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- r.URL.Query():
		default:
		}
	})
	go func() { _ = c.server.Serve(c.listener) }() // it ends with Close
	visit(page)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the authorization server answered %s %s", answer.Get("error"),
				answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{
			Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss"),
		}, nil
	}
}
