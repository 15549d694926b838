package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"touchstone/core/internal/redirect"
)

// network carries the requests of a sign-in. A server chooses most of their addresses, so it must not
// be able to reach through them what it could not reach itself.
type network struct {
	server *url.URL
	// headers are the endpoint's own. They go to the server's origin only.
	headers map[string]string
	// trusted are the hosts that the user named, the server's among them.
	trusted []string
	// internal is set while the server is reached at a private or loopback address.
	internal        atomic.Bool
	direct, proxied *http.Transport
}

// newNetwork returns the network for a server. The hosts of the trusted URLs may have any address.
func newNetwork(server *url.URL, headers map[string]string, trusted ...string) *network {
	n := &network{server: server, headers: headers, trusted: []string{strings.ToLower(server.Hostname())}}
	for _, text := range trusted {
		if u, err := url.Parse(text); err == nil && u.Host != "" {
			n.trusted = append(n.trusted, strings.ToLower(u.Hostname()))
		}
	}
	n.direct = &http.Transport{DialContext: n.dial, ForceAttemptHTTP2: true, DisableKeepAlives: true}
	n.proxied = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	return n
}

// client follows a redirect to another host only for public metadata.
func (n *network) client() *http.Client {
	policy := redirect.Policy{PublicGET: true, ReturnResponse: true}
	return &http.Client{Transport: n, Timeout: requestTimeout, CheckRedirect: policy.Check}
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := n.checkURL(request.URL); err != nil {
		return nil, err
	}
	if redirect.CheckOrigin(n.server, request.URL) == nil {
		request = request.Clone(request.Context())
		for name, value := range n.headers {
			if !strings.EqualFold(name, "Authorization") && request.Header.Get(name) == "" {
				request.Header.Set(name, value)
			}
		}
	}
	if proxy, err := http.ProxyFromEnvironment(request); proxy != nil || err != nil {
		return n.proxied.RoundTrip(request)
	}
	return n.direct.RoundTrip(request)
}

func (n *network) trusts(host string) bool { return slices.Contains(n.trusted, strings.ToLower(host)) }

// checkURL refuses what is not a web address, and one without TLS unless it is on loopback, or on a
// trusted host of a server that has no TLS either.
func (n *network) checkURL(u *url.URL) error {
	host := u.Hostname()
	ip, err := netip.ParseAddr(host)
	plainAllowed := isLoopback(host) || n.trusts(host) && n.server.Scheme == "http"
	switch {
	case host == "" || u.Scheme != "https" && u.Scheme != "http":
		return fmt.Errorf("%.200q is not a web address", u)
	case u.Scheme == "http" && !plainAllowed:
		return fmt.Errorf("http://%s does not use HTTPS", u.Host)
	case err == nil && !n.trusts(host):
		return checkAddress(ip, n.internal.Load())
	}
	return nil
}

// dial checks the address that a name resolves to, just before it connects.
func (n *network) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	var dialer net.Dialer
	if !n.trusts(host) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			to, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return checkAddress(to.Addr(), n.internal.Load())
		}
	}
	conn, err := dialer.DialContext(ctx, kind, address)
	if err == nil && strings.EqualFold(host, n.server.Hostname()) {
		to, err := netip.ParseAddrPort(conn.RemoteAddr().String())
		n.internal.Store(err == nil && isInternal(to.Addr()))
	}
	return conn, err
}

// checkAddress allows a public address, and an internal one if the server has one too.
func checkAddress(ip netip.Addr, serverIsInternal bool) error {
	switch internal := isInternal(ip); {
	case internal && !serverIsInternal:
		return fmt.Errorf("a public server points to the private address %s, and you did not name it as the issuer", ip)
	case !internal && !ip.IsGlobalUnicast():
		return fmt.Errorf("the server points to the reserved address %s", ip)
	}
	return nil
}

// sharedAddresses is the range of RFC 6598, which VPNs use.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

func isInternal(ip netip.Addr) bool {
	return ip.IsLoopback() || ip.IsPrivate() || sharedAddresses.Contains(ip.Unmap())
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
