package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

var errNotURL = errors.New("the server's address is not a URL")

// Login signs in to a remote server with the authorization code flow, and
// returns the file in which its tokens are kept. It calls visit with the page
// on which the user consents, and awaits the browser at the endpoint's redirect
// URL, on the given port unless that is zero.
func Login(ctx context.Context, server endpoint.Resolved, port int, visit func(page string)) (path string, err error) {
	browser, err := listen(server.OAuth.RedirectURL, port)
	if err != nil {
		return "", err
	}
	defer browser.close()
	file := fileFor(server.URL)
	g, err := authorize(ctx, server, browser, visit)
	if err == nil {
		err = file.replace(ctx, g)
	}
	switch {
	case err == nil:
		return string(file), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("the sign-in was not completed: %w", ctx.Err())
	case errors.Is(err, errNoRegistration):
		return "", core.WithRemedy(err,
			fmt.Sprintf("register a client whose redirect URL is http://127.0.0.1:PORT/callback, then pass %s %s",
				remedy.ClientID.With("ID"), remedy.Port.With("PORT")))
	}
	// The error may quote the server and the URL.
	return "", fmt.Errorf("signing in: %.500s", core.Visible(server.Secrets.HideString(err.Error())))
}

// authorize finds the authorization server, asks the user, and trades the code for tokens.
func authorize(ctx context.Context, server endpoint.Resolved, browser *callback, visit func(string)) (*grant, error) {
	address, err := url.Parse(server.URL)
	if err != nil {
		return nil, errNotURL
	}
	entry := server.OAuth
	n := newNetwork(address, server.Headers,
		entry.Issuer, entry.MetadataURL, entry.AuthorizationURL, entry.TokenURL, entry.RegistrationURL)
	c, err := n.requestChallenge(ctx, server.Transport)
	if err != nil {
		return nil, err
	}
	a, err := n.discover(ctx, c, entry)
	if err != nil {
		return nil, err
	}
	g, err := n.identify(ctx, a, entry, browser.url)
	if err != nil {
		return nil, err
	}
	earlier, _ := fileFor(server.URL).read() // a damaged file is about to be replaced
	g.Issuer, g.TokenURL, g.Resource = a.Issuer, a.TokenEndpoint, a.resource
	g.Scopes = chooseScopes(a, entry.Scopes, earlier)
	client := oauth2.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, RedirectURL: browser.url, Scopes: g.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationEndpoint, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle},
	}
	target := []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("resource", g.Resource)}
	if g.Audience = strings.Join(entry.Audiences, " "); g.Audience != "" {
		target = append(target, oauth2.SetAuthURLParam("audience", g.Audience))
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	page := client.AuthCodeURL(state, append(target, oauth2.S256ChallengeOption(verifier))...)
	answer, err := browser.await(ctx, state, func() { visit(page) })
	if err != nil {
		return nil, err
	}
	if err := a.checkAnswer(answer); err != nil {
		return nil, err
	}
	token, err := client.Exchange(context.WithValue(ctx, oauth2.HTTPClient, n.client()), answer.Get("code"),
		append(target, oauth2.VerifierOption(verifier))...)
	if err != nil {
		return nil, fmt.Errorf("trading the code for a token: %w", err)
	}
	g.Token = *token
	return g, nil
}

// chooseScopes returns the user's scopes if there are any, and otherwise the server's. If the earlier
// grant was found to lack some, it adds those and keeps the ones that it had.
func chooseScopes(a authority, chosen []string, earlier *grant) []string {
	if len(chosen) == 0 {
		chosen = a.scopes
		if earlier != nil && earlier.Issuer == a.Issuer && len(earlier.MissingScopes) > 0 {
			chosen = union(earlier.Scopes, chosen, earlier.MissingScopes)
		}
	}
	const refresh = "offline_access"
	if slices.Contains(a.ScopesSupported, refresh) {
		return union(chosen, []string{refresh})
	}
	return chosen
}

// checkAnswer refuses an answer that holds no code, or that comes from another issuer (RFC 9207).
func (a authority) checkAnswer(answer url.Values) error {
	switch issuer := answer.Get("iss"); {
	case issuer != "" && a.Issuer != "" && issuer != a.Issuer:
		return fmt.Errorf("the answer comes from the issuer %.200q, and not from %.200q", issuer, a.Issuer)
	case answer.Has("error"):
		return fmt.Errorf("the authorization server answered %s %s", answer.Get("error"),
			answer.Get("error_description"))
	case issuer == "" && a.AuthorizationResponseIssParameterSupported:
		return errors.New("the answer does not name its issuer, although the authorization server says that it will")
	case answer.Get("code") == "":
		return errors.New("the authorization server's answer holds no code")
	}
	return nil
}

// requestChallenge sends a request without a token, to get the header that says where to sign in.
func (n *network) requestChallenge(ctx context.Context, transport endpoint.Transport) (challenge, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if transport == endpoint.SSE {
		method, body = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, n.server.String(), strings.NewReader(body))
	if err != nil {
		return challenge{}, errNotURL
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := n.client().Do(request)
	if err != nil {
		return challenge{}, fmt.Errorf("reaching the server: %w", errors.Unwrap(err))
	}
	response.Body.Close()
	return readChallenge(response), nil
}
