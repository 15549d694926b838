// Package redirect decides which HTTP redirects are followed, so that no
// credential reaches a host other than the one that it was given for.
package redirect

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"touchstone/core"
)

// maxRedirects is how many redirects one request may follow.
const maxRedirects = 5

// ErrOtherHost is the error of an address that is not followed because it names another host.
var ErrOtherHost = errors.New("the server points to another host")

// CheckOrigin returns nil if what was meant for one URL may be sent to the
// other: it has the same host and port, and does not give up TLS.
func CheckOrigin(from, to *url.URL) error {
	if strings.EqualFold(from.Host, to.Host) && (to.Scheme == from.Scheme || to.Scheme == "https") {
		return nil
	}
	err := fmt.Errorf("%w, %.400s, and is not followed", ErrOtherHost, core.Visible(to.Scheme+"://"+to.Host))
	return core.WithRemedy(err, "if you trust that host, name it as the endpoint")
}

// Policy follows a redirect that passes [CheckOrigin], with the first request's
// method, headers and body.
type Policy struct {
	// PublicGET also follows a GET to another host. It is only for a client
	// whose GET requests carry no credentials.
	PublicGET bool
	// ReturnResponse makes a redirect that is not followed the response, in place of an error.
	ReturnResponse bool
}

// Check is a CheckRedirect function for an [http.Client].
func (p Policy) Check(next *http.Request, via []*http.Request) error {
	first := via[0]
	err := CheckOrigin(via[len(via)-1].URL, next.URL)
	if p.PublicGET && first.Method == http.MethodGet {
		next.Header.Del("Referer") // the previous URL may hold a secret
		err = nil
	}
	if err == nil && len(via) > maxRedirects {
		err = fmt.Errorf("more than %d redirects", maxRedirects)
	}
	switch {
	case err != nil && p.ReturnResponse:
		return http.ErrUseLastResponse
	case err == nil && first.Method != http.MethodGet && next.Body == nil && first.GetBody != nil:
		// After a 301 or 302, net/http would send a GET without the body.
		next.Method, next.ContentLength, next.Header = first.Method, first.ContentLength, first.Header
		next.Body, err = first.GetBody()
	}
	return err
}
