// Package oauth signs in to remote MCP servers, and keeps their tokens fresh.
//
// Each server's tokens are in a private file of their own, apart from the
// store, so that no export or copy of a store carries them.
package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"touchstone/core"
	"touchstone/core/endpoint"
)

const (
	// requestTimeout bounds one request to an authorization server.
	requestTimeout = 30 * time.Second
	lockPoll       = 20 * time.Millisecond
)

// grant is what a sign-in leaves: the tokens, and what it takes to renew them.
type grant struct {
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        oauth2.Token     `json:"token"`

	Issuer   string `json:"issuer,omitempty"`
	Resource string `json:"resource,omitempty"`
	Audience string `json:"audience,omitempty"`
	// Scopes were asked for. MissingScopes are those that the server has since demanded.
	Scopes        []string `json:"scopes,omitempty"`
	MissingScopes []string `json:"missing_scopes,omitempty"`
}

// grantFile is the path of one server's grant.
type grantFile string

// fileFor returns the file that holds a server's tokens. It is named by a hash of the URL.
func fileFor(serverURL string) grantFile {
	dir := os.Getenv("INSPECT_TOKENS")
	if dir == "" {
		dir = filepath.Join(xdg.StateHome, "touchstone", "tokens")
	}
	return grantFile(filepath.Join(dir, core.Digest([]byte(serverURL))[:32]+".json"))
}

// read returns the stored tokens, or nil if nobody has signed in.
func (f grantFile) read() (*grant, error) {
	text, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	g := &grant{}
	if err == nil && (json.Unmarshal(text, g) != nil || g.Token.AccessToken == "") {
		err = fmt.Errorf("%s holds no token", f)
	}
	if err != nil {
		return nil, loginError(err)
	}
	return g, nil
}

// write replaces the file in one step. A temporary file has mode 0600.
func (f grantFile) write(g *grant) error {
	dir := filepath.Dir(string(f))
	next, err := os.CreateTemp(dir, "next-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	if err := errors.Join(json.NewEncoder(next).Encode(g), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), string(f))
}

// replace writes a new grant, after any renewal of the old one that is under way.
func (f grantFile) replace(ctx context.Context, g *grant) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return f.write(g)
}

// lock takes a file lock that keeps other processes from renewing the same tokens, since a server may revoke them when
// a refresh token is used twice. The lock ends with its process.
func (f grantFile) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(strings.TrimSuffix(string(f), ".json") + ".lock")
	_, err = lock.TryLockContext(ctx, lockPoll)
	return func() { _ = lock.Close() }, err
}

// SignedIn reports whether tokens are kept for the server.
func SignedIn(serverURL string) bool {
	_, err := os.Stat(string(fileFor(serverURL)))
	return err == nil
}

// Credentialed reports whether calls to a server would use somebody's account:
// it is given a secret, or it has been signed in to.
func Credentialed(server endpoint.Resolved) bool {
	return server.Secrets.Any() || server.URL != "" && SignedIn(server.URL)
}

// Forget deletes the server's tokens, if any are kept.
func Forget(serverURL string) error {
	if err := os.Remove(string(fileFor(serverURL))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
