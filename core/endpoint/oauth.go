package endpoint

import (
	"cmp"
	"strconv"
	"strings"
)

// OAuth is what an entry says about signing in. What it leaves out is asked of the server.
type OAuth struct {
	// ClientID and ClientSecret are those of a client that was registered beforehand.
	ClientID     string   `json:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	// ClientMetadataURL is the address of a document that describes the client. Without a ClientID it
	// serves as one, where the authorization server allows that.
	ClientMetadataURL string `json:"client_metadata_url,omitempty"`
	// RedirectURL is the loopback address to which the browser comes back.
	RedirectURL string `json:"redirect_url,omitempty"`

	// Issuer names the authorization server, and MetadataURL its metadata.
	Issuer      string `json:"issuer,omitempty"`
	MetadataURL string `json:"metadata_url,omitempty"`
	// AuthorizationURL, TokenURL and RegistrationURL replace the endpoints in that metadata.
	AuthorizationURL string `json:"authorization_url,omitempty"`
	TokenURL         string `json:"token_url,omitempty"`
	RegistrationURL  string `json:"registration_url,omitempty"`

	// Resource and Audiences say for whom the tokens are.
	Resource  string   `json:"resource,omitempty"`
	Audiences []string `json:"audiences,omitempty"`
}

// addresses returns the fields that hold a URL.
func (o *OAuth) addresses() []*string {
	return []*string{
		&o.ClientMetadataURL, &o.RedirectURL, &o.Issuer, &o.MetadataURL, &o.AuthorizationURL, &o.TokenURL,
		&o.RegistrationURL, &o.Resource,
	}
}

// readOAuth reads an entry's sign-in settings, under the names that the clients have for them.
func readOAuth(entry fieldReader) OAuth {
	auth := entry.in("oauth")
	if auth.fields == nil {
		auth = entry.in("auth")
	}
	o := OAuth{
		ClientID:          auth.text("clientId", "client_id", "CLIENT_ID"),
		ClientSecret:      auth.text("clientSecret", "client_secret", "CLIENT_SECRET"),
		Scopes:            auth.wordList("scopes", "scope"),
		ClientMetadataURL: auth.text("clientMetadataUrl", "client_metadata_url"),
		RedirectURL:       auth.text("redirectUri", "redirect_uri", "redirectUrl", "callbackUrl", "callback_url"),
		Issuer:            auth.text("issuer"),
		MetadataURL:       auth.text("authServerMetadataUrl"),
		AuthorizationURL:  auth.text("authorizationUrl"),
		TokenURL:          auth.text("tokenUrl"),
		RegistrationURL:   auth.text("registrationUrl"),
		Resource:          cmp.Or(auth.text("resource"), entry.text("oauth_resource")),
		Audiences:         auth.wordList("audiences", "audience"),
	}
	if o.Scopes == nil {
		o.Scopes = entry.fields.names("scopes")
	}
	// Claude Code's redirect URL says localhost, and Codex's has the address.
	for _, form := range [][2]string{{"callbackPort", "localhost"}, {"callback_port", "127.0.0.1"}} {
		port := auth.text(form[0])
		if port == "" || o.RedirectURL != "" {
			continue
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil && !strings.Contains(port, "$") {
			auth.fail(form[0], "a port")
		}
		o.RedirectURL = "http://" + form[1] + ":" + port + "/callback"
	}
	return o
}

// wordList reads a list of strings, or one string with spaces between the items.
func (r fieldReader) wordList(keys ...string) []string {
	for _, key := range keys {
		if list := r.fields.names(key); list != nil {
			return list
		}
		if list := strings.Fields(r.text(key)); len(list) > 0 {
			return list
		}
	}
	return nil
}
