package oauth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"touchstone/core"
	"touchstone/core/remedy"
)

// callback is the loopback server to which the browser returns with the authorization code.
type callback struct {
	url       string
	listeners []net.Listener
	server    *http.Server
}

// listen awaits the browser at a redirect URL, or at the default one if that is empty. A port that is
// not zero replaces the URL's. With neither, a free one is taken.
func listen(redirectURL string, port int) (*callback, error) {
	u, err := url.Parse(cmp.Or(redirectURL, "http://127.0.0.1/callback"))
	if err != nil || u.Scheme != "http" || !isLoopback(u.Hostname()) {
		return nil, core.WithRemedy(fmt.Errorf("the redirect URL %.200q is not http on this machine", redirectURL),
			fmt.Sprintf("register another for the client, and pass %s",
				remedy.RedirectURL.With("http://localhost:PORT/callback")))
	}
	host, number := u.Hostname(), cmp.Or(u.Port(), "0")
	if port != 0 {
		number = strconv.Itoa(port)
	}
	byName := strings.EqualFold(host, "localhost")
	if byName {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, number))
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("awaiting the browser: %w", err),
			fmt.Sprintf("choose another %s", remedy.Port))
	}
	_, number, _ = net.SplitHostPort(listener.Addr().String()) // a listener's address has a port
	u.Host = net.JoinHostPort(u.Hostname(), number)
	c := &callback{u.String(), []net.Listener{listener}, &http.Server{ReadHeaderTimeout: requestTimeout}}
	if byName {
		// A browser may take the name for either address, and a machine may lack this one.
		if second, err := net.Listen("tcp", net.JoinHostPort("::1", number)); err == nil {
			c.listeners = append(c.listeners, second)
		}
	}
	return c, nil
}

func (c *callback) close() {
	c.server.Close()
	for _, listener := range c.listeners {
		listener.Close()
	}
}

// await calls show, and returns the query with which the browser comes back. A request with another
// state is not the answer, and does not end the wait.
func (c *callback) await(ctx context.Context, state string, show func()) (url.Values, error) {
	answers := make(chan url.Values, 1)
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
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
	for _, listener := range c.listeners {
		go func() { _ = c.server.Serve(listener) }() // it ends with Close
	}
	show()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case answer := <-answers:
		return answer, nil
	}
}
