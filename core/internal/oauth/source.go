package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/remedy"
)

// tokenSource supplies one server's access token from its file, and renews it when needed.
type tokenSource struct {
	file      grantFile
	serverURL string
	headers   map[string]string

	mu    sync.Mutex
	token oauth2.Token
}

// NewAuthorizer supplies the tokens of the server at exactly this URL. It has none
// until someone has signed in, and never opens a browser. The endpoint's headers
// go with a renewal if that is asked of the server's own origin.
func NewAuthorizer(serverURL string, headers map[string]string) mcp.Authorizer {
	return &tokenSource{file: fileFor(serverURL), serverURL: serverURL, headers: headers}
}

// Token returns an access token, and renews the stored one if it has expired or is the rejected one. It returns "" if
// the user never signed in.
func (s *tokenSource) Token(ctx context.Context, rejected string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if usable(s.token, rejected) {
		return s.token.AccessToken, nil
	}
	g, err := s.file.read()
	if g != nil && !usable(g.Token, rejected) {
		g, err = s.renew(ctx, rejected)
	}
	if g == nil {
		return "", err
	}
	s.token = g.Token
	return s.token.AccessToken, nil
}

// usable reports whether a token has neither expired nor just been rejected.
func usable(token oauth2.Token, rejected string) bool {
	return token.Valid() && token.AccessToken != rejected
}

// renew trades the refresh token for a new access token and stores that, unless another process has
// just done so.
func (s *tokenSource) renew(ctx context.Context, rejected string) (*grant, error) {
	unlock, err := s.file.lock(ctx)
	if err != nil {
		return nil, fmt.Errorf("renewing the token: %w", err)
	}
	defer unlock()
	g, err := s.file.read()
	switch {
	case g == nil || usable(g.Token, rejected): // another process was first
		return g, err
	case g.Token.RefreshToken == "":
		return nil, loginError(errors.New("the token has expired, and cannot be renewed"))
	}
	// A renewal that is given up half-way would lose the only valid refresh token.
	token, err := s.refresh(context.WithoutCancel(ctx), g)
	if err != nil {
		return nil, renewalError(err)
	}
	g.Token = *token
	if err := s.file.write(g); err != nil {
		return nil, fmt.Errorf("keeping the renewed token: %w", err)
	}
	return g, nil
}

// refresh sends the request that renews a grant. Of the oauth2 package's clients, only that for client
// credentials can add the resource to it.
func (s *tokenSource) refresh(ctx context.Context, g *grant) (*oauth2.Token, error) {
	server, err := url.Parse(s.serverURL)
	if err != nil {
		return nil, errNotURL
	}
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}}
	for name, value := range map[string]string{"resource": g.Resource, "audience": g.Audience} {
		if value != "" {
			form.Set(name, value)
		}
	}
	client := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: form,
	}
	return client.Token(context.WithValue(ctx, oauth2.HTTPClient, newNetwork(server, s.headers, g.TokenURL).client()))
}

// renewalError is a lost login only if the authorization server turned the refresh token down.
func renewalError(err error) error {
	const failed = "the token could not be renewed"
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		if unsent, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("%s: %w: %w", failed, failure.Closed, unsent.Err)
		}
		return fmt.Errorf("%s: %w from the authorization server", failed, failure.Malformed)
	}
	// Its own text may repeat the request, tokens and all.
	status, code := refusal.Response.StatusCode, fmt.Sprintf("%.60s", core.Visible(refusal.ErrorCode))
	switch {
	case isTemporary(status):
		wait := failure.RetryAfter(refusal.Response.Header, time.Now())
		return fmt.Errorf("%s for now: %w", failed, &mcp.StatusError{Code: status, RetryAfter: wait, Detail: code})
	case code == "temporarily_unavailable" || code == "server_error":
		return fmt.Errorf("%s for now: HTTP %d %s", failed, status, code)
	}
	return loginError(fmt.Errorf("%s: HTTP %d %s", failed, status, code))
}

// maxScopes bounds how many missing scopes are remembered.
const maxScopes = 100

// Forbidden notes the scopes that a response demands, so that the next sign-in asks for them.
func (s *tokenSource) Forbidden(ctx context.Context, response *http.Response) error {
	c := readChallenge(response)
	if c.problem != "insufficient_scope" || len(c.scopes) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = oauth2.Token{} // the next request reads the file, which a new sign-in may have replaced
	unlock, err := s.file.lock(ctx)
	if err != nil {
		return fmt.Errorf("noting a missing scope: %w", err)
	}
	defer unlock()
	g, err := s.file.read()
	if g == nil {
		return err
	}
	missing := union(c.scopes, g.MissingScopes)
	g.MissingScopes = missing[:min(len(missing), maxScopes)]
	if err := s.file.write(g); err != nil {
		return fmt.Errorf("noting a missing scope: %w", err)
	}
	return loginError(fmt.Errorf("the token lacks the scope %.200q", strings.Join(c.scopes, " ")))
}

// loginError marks err as a failed login, whose remedy is to sign in again.
func loginError(err error) error {
	return core.WithRemedy(fmt.Errorf("%w: %w", failure.Login, err),
		fmt.Sprintf("sign in again with `%s`", remedy.Login.With("ENDPOINT")))
}
