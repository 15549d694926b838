package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"touchstone/core/endpoint"
)

var errNoRegistration = errors.New("dynamic client registration is not available, and no client id was given")

// How a client shows its secret to the token endpoint.
const (
	noSecret       = "none"
	secretInBody   = "client_secret_post"
	secretInHeader = "client_secret_basic"
)

// identify returns a grant that holds only the client: the entry's, or else its metadata document if
// the authorization server takes one, or else one that it registers.
func (n *network) identify(ctx context.Context, a authority, entry endpoint.OAuth, redirect string) (*grant, error) {
	switch {
	case entry.ClientID != "":
		return newClient(entry.ClientID, entry.ClientSecret, a.authMethod(secretInBody, secretInHeader)), nil
	case entry.ClientMetadataURL != "" && a.ClientIDMetadataDocumentSupported:
		u, err := url.Parse(entry.ClientMetadataURL)
		if err != nil || u.Scheme != "https" || strings.Trim(u.Path, "/") == "" {
			return nil, errors.New("the address of a client's metadata document must be an https URL with a path")
		}
		return newClient(entry.ClientMetadataURL, "", noSecret), nil
	case a.RegistrationEndpoint == "":
		return nil, errNoRegistration
	}
	method := a.authMethod(noSecret, secretInBody, secretInHeader)
	if method == "" {
		method = noSecret
	}
	client, err := oauthex.RegisterClient(ctx, a.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "MCP client", ApplicationType: "native", RedirectURIs: []string{redirect},
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		TokenEndpointAuthMethod: method,
	}, n.client())
	// The SDK gives the status only as text.
	for _, status := range []string{"401", "403", "404", "405"} {
		if err != nil && strings.HasPrefix(err.Error(), "registration failed with status "+status) {
			return nil, fmt.Errorf("%w (HTTP %s)", errNoRegistration, status)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("registering a client: %w", err)
	}
	return newClient(client.ClientID, client.ClientSecret, client.TokenEndpointAuthMethod), nil
}

// authMethod returns the first of the methods that the token endpoint takes, or "".
func (a authority) authMethod(methods ...string) string {
	for _, method := range methods {
		if slices.Contains(a.TokenEndpointAuthMethodsSupported, method) {
			return method
		}
	}
	return ""
}

func newClient(id, secret, method string) *grant {
	g := &grant{ClientID: id, ClientSecret: secret, AuthStyle: oauth2.AuthStyleAutoDetect}
	switch {
	case secret == "" || method == noSecret || method == secretInBody:
		g.AuthStyle = oauth2.AuthStyleInParams
	case method == secretInHeader:
		g.AuthStyle = oauth2.AuthStyleInHeader
	}
	return g
}
