package app

import (
	"cmp"
	"context"
	"fmt"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/oauth"
)

// LoginRequest asks to sign in to a remote MCP server with OAuth.
type LoginRequest struct {
	// Endpoint is a URL, or the name of an entry in Config or a discovered config.
	Endpoint, Config string
	// Client overrides what the entry says of the client, its scopes, its redirect
	// URL and the issuer. With no client id at all, one is registered.
	Client endpoint.OAuth
	// Port is the loopback port that the browser comes back to; zero leaves it to the redirect URL.
	Port int
	// Visit is called with the page on which the user consents.
	Visit func(page string)
}

// Login signs in, and returns the private file that holds the tokens. From
// then on they are sent to that URL, and renewed as needed. No store is involved.
func Login(ctx context.Context, req LoginRequest) (file string, err error) {
	e, err := findRemote(req.Endpoint, req.Config)
	if err != nil {
		return "", err
	}
	e.OAuth.ClientID = cmp.Or(req.Client.ClientID, e.OAuth.ClientID)
	e.OAuth.ClientSecret = cmp.Or(req.Client.ClientSecret, e.OAuth.ClientSecret)
	e.OAuth.ClientMetadataURL = cmp.Or(req.Client.ClientMetadataURL, e.OAuth.ClientMetadataURL)
	e.OAuth.RedirectURL = cmp.Or(req.Client.RedirectURL, e.OAuth.RedirectURL)
	e.OAuth.Issuer = cmp.Or(req.Client.Issuer, e.OAuth.Issuer)
	if len(req.Client.Scopes) > 0 {
		e.OAuth.Scopes = req.Client.Scopes
	}
	server, err := e.Resolve()
	if err != nil {
		return "", err
	}
	return oauth.Login(ctx, server, req.Port, req.Visit)
}

// Logout deletes an endpoint's tokens, and reports whether there were any.
func Logout(spelling, config string) (bool, error) {
	e, err := findRemote(spelling, config)
	if err != nil {
		return false, err
	}
	e.Headers, e.OAuth = nil, endpoint.OAuth{} // their variables need not be set
	server, err := e.Resolve()
	if err != nil {
		return false, err
	}
	had := oauth.SignedIn(server.URL)
	return had, oauth.Forget(server.URL)
}

// findRemote is findServer, but fails unless the server has a URL.
func findRemote(spelling, config string) (endpoint.Endpoint, error) {
	e, err := findServer(spelling, config)
	if err == nil && e.URL == "" {
		err = core.WithRemedy(fmt.Errorf("%s is not a remote server", e),
			"give the URL of one; a local server takes its credentials from its environment")
	}
	return e, err
}
