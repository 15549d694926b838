package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"golang.org/x/oauth2"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/redirect"
	"touchstone/core/remedy"
)

// tokenSource supplies one server's access token from its file, and renews it when needed.
type tokenSource struct {
	file grantFile

	mu    sync.Mutex
	token oauth2.Token
}

// NewAuthorizer supplies the tokens of the server at exactly this URL. It has none
// until someone has signed in, and never opens a browser.
func NewAuthorizer(serverURL string) mcp.Authorizer { return &tokenSource{file: fileFor(serverURL)} }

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
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, newHTTPClient())
	client := oauth2.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret,
		Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.AuthStyle},
	}
	token, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text may repeat the request, tokens and all.
		err = fmt.Errorf("HTTP %d %.60s", refusal.Response.StatusCode, core.Visible(refusal.ErrorCode))
	}
	if err != nil {
		return nil, loginError(fmt.Errorf("the token could not be renewed: %w", err))
	}
	g.Token = *token
	if err := s.file.write(g); err != nil {
		return nil, fmt.Errorf("keeping the renewed token: %w", err)
	}
	return g, nil
}

// loginError marks err as a failed login, whose remedy is to sign in again.
func loginError(err error) error {
	return core.WithRemedy(fmt.Errorf("%w: %w", failure.Login, err),
		fmt.Sprintf("sign in again with `%s`", remedy.Login.With("ENDPOINT")))
}

// newHTTPClient returns a client that follows a redirect to another host only
// for public metadata.
func newHTTPClient() *http.Client {
	policy := redirect.Policy{PublicGET: true, ReturnResponse: true}
	return &http.Client{Timeout: requestTimeout, CheckRedirect: policy.Check}
}
