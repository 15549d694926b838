package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"touchstone/core/endpoint"
)

// maxMetadata is the size of the largest metadata document.
const maxMetadata = 1 << 20

// challenge is what a server's response says about signing in.
type challenge struct {
	status      int
	problem     string
	metadataURL string
	scopes      []string
}

func readChallenge(response *http.Response) challenge {
	c := challenge{status: response.StatusCode}
	for _, header := range response.Header.Values("WWW-Authenticate") {
		offers, _ := oauthex.ParseWWWAuthenticate([]string{header}) // without it, the well-known places are tried
		for _, offer := range offers {
			c.metadataURL = cmp.Or(c.metadataURL, offer.Params["resource_metadata"])
			if offer.Scheme == "bearer" {
				c.problem, c.scopes = offer.Params["error"], strings.Fields(offer.Params["scope"])
			}
		}
	}
	return c
}

// resourceMetadata is what a server publishes about itself (RFC 9728).
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// authority says where to sign in, and for which resource.
type authority struct {
	oauthex.AuthServerMeta
	resource string
	// scopes are those that the server names.
	scopes []string
}

var (
	errNoMetadata    = errors.New("no metadata is published")
	errOtherResource = errors.New("the server's metadata is for another resource")
)

// discover finds the authorization server. What the entry says comes before what the server says.
func (n *network) discover(ctx context.Context, c challenge, entry endpoint.OAuth) (authority, error) {
	published, resourceErr := n.findResource(ctx, c.metadataURL, entry.Resource)
	if errors.Is(resourceErr, errOtherResource) {
		return authority{}, resourceErr
	}
	own := url.URL{Scheme: n.server.Scheme, Host: n.server.Host, Path: n.server.Path, RawPath: n.server.RawPath}
	a := authority{resource: cmp.Or(entry.Resource, published.Resource, own.String()), scopes: c.scopes}
	if len(a.scopes) == 0 {
		a.scopes = published.Scopes
	}
	// A server of protocol 2025-03-26 is its own authorization server.
	issuer := cmp.Or(entry.Issuer, cmp.Or(published.Issuers...), origin(n.server))
	var err error
	switch {
	case entry.AuthorizationURL != "" && entry.TokenURL != "":
		a.Issuer = entry.Issuer
	case entry.MetadataURL != "":
		err = n.getJSON(ctx, entry.MetadataURL, &a.AuthServerMeta)
	default:
		a.AuthServerMeta, err = n.findIssuer(ctx, issuer)
		if !errors.Is(err, errNoMetadata) {
			break
		}
		if resourceErr != nil && !errors.Is(resourceErr, errNoMetadata) {
			return a, resourceErr
		}
		if resourceErr != nil && c.status != http.StatusUnauthorized {
			return a, fmt.Errorf("the server does not ask for an OAuth sign-in: it answers HTTP %d", c.status)
		}
		a.AuthServerMeta, err = defaultEndpoints(issuer), nil
	}
	a.AuthorizationEndpoint = cmp.Or(entry.AuthorizationURL, a.AuthorizationEndpoint)
	a.TokenEndpoint = cmp.Or(entry.TokenURL, a.TokenEndpoint)
	a.RegistrationEndpoint = cmp.Or(entry.RegistrationURL, a.RegistrationEndpoint)
	if err != nil {
		return a, err
	}
	return a, n.checkEndpoints(a)
}

// checkEndpoints refuses, before the user is asked, an authorization server that could not be used.
func (n *network) checkEndpoints(a authority) error {
	for _, address := range []string{a.AuthorizationEndpoint, a.TokenEndpoint} {
		u, err := url.Parse(address)
		if err == nil {
			err = n.checkURL(u)
		}
		if err != nil {
			return fmt.Errorf("an endpoint of the authorization server cannot be used: %w", err)
		}
	}
	return nil
}

// defaultEndpoints are those of an authorization server that publishes no metadata.
func defaultEndpoints(issuer string) oauthex.AuthServerMeta {
	base := strings.TrimRight(issuer, "/")
	return oauthex.AuthServerMeta{
		Issuer: issuer, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token",
		RegistrationEndpoint: base + "/register",
	}
}

// findResource returns the first metadata that is about the server, or about the resource that the
// entry names.
func (n *network) findResource(ctx context.Context, announced, named string) (resourceMetadata, error) {
	root := origin(n.server) + "/.well-known/oauth-protected-resource"
	own := n.server.EscapedPath()
	failed := errNoMetadata
	for _, place := range union([]string{announced, root + strings.TrimRight(own, "/"), root + own, root}) {
		var m resourceMetadata
		err := n.getJSON(ctx, place, &m)
		switch {
		case err == nil && m.Resource == "": // some servers answer every path
		case err == nil && (m.Resource == named || covers(m.Resource, n.server)):
			return m, nil
		case err == nil:
			failed = fmt.Errorf("%w, %.200q", errOtherResource, m.Resource)
		case errors.Is(failed, errNoMetadata):
			failed = err
		}
	}
	return resourceMetadata{}, failed
}

// covers reports whether a resource is the server, or a path above it on the same origin.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	folder := func(u *url.URL) string { return strings.TrimSuffix(path.Clean("/"+u.EscapedPath()), "/") + "/" }
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return err == nil && u.Scheme == server.Scheme && strings.EqualFold(u.Hostname(), server.Hostname()) &&
		port(u) == port(server) && strings.HasPrefix(folder(server), folder(u))
}

// findIssuer reads an authorization server's metadata from the places of RFC 8414 and OpenID Connect.
func (n *network) findIssuer(ctx context.Context, issuer string) (oauthex.AuthServerMeta, error) {
	issuer = strings.TrimRight(issuer, "/")
	u, err := url.Parse(issuer)
	if err != nil {
		return oauthex.AuthServerMeta{}, fmt.Errorf("the authorization server's address: %w", err)
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	failed := errNoMetadata
	for _, place := range union([]string{
		origin(u) + oauth + u.EscapedPath(), origin(u) + openID + u.EscapedPath(), issuer + openID, issuer + oauth,
	}) {
		var m oauthex.AuthServerMeta
		err := n.getJSON(ctx, place, &m)
		switch {
		case err != nil:
		case m.Issuer == "" && m.TokenEndpoint == "":
			continue
		case strings.TrimRight(m.Issuer, "/") != issuer:
			err = fmt.Errorf("the metadata of %.200q names another issuer, %.200q", issuer, m.Issuer)
		case !slices.Contains(m.CodeChallengeMethodsSupported, "S256"):
			err = fmt.Errorf("the authorization server %.200q does not offer PKCE with S256", issuer)
		default:
			return m, nil
		}
		if errors.Is(failed, errNoMetadata) {
			failed = err
		}
	}
	return oauthex.AuthServerMeta{}, failed
}

// getJSON reads a metadata document. Its error is errNoMetadata if the server says that there is none,
// or sends a page in its place.
func (n *network) getJSON(ctx context.Context, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := n.client().Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := readMetadata(response, into); err != nil {
		return fmt.Errorf("reading %.200s: %w", address, err)
	}
	return nil
}

func readMetadata(response *http.Response, into any) error {
	switch {
	case isTemporary(response.StatusCode):
		return fmt.Errorf("HTTP %d", response.StatusCode)
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%w (HTTP %d)", errNoMetadata, response.StatusCode)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"): // it would never end
		return errNoMetadata
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadata+1))
	switch {
	case err != nil:
		return err
	case !strings.HasPrefix(strings.TrimSpace(string(body)), "{"):
		return errNoMetadata
	case len(body) > maxMetadata:
		return fmt.Errorf("it is over the limit of %d MB", maxMetadata>>20)
	}
	return json.Unmarshal(body, into)
}

// isTemporary reports whether an HTTP status says nothing about the request, which may succeed later.
func isTemporary(status int) bool {
	return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// union returns the distinct strings of the lists that are not empty, in order.
func union(lists ...[]string) (all []string) {
	seen := map[string]bool{"": true}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item], all = true, append(all, item)
		}
	}
	return all
}
