package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/lazy"
)

// The ports of HTTP and HTTPS.
const (
	httpPort  = 80
	httpsPort = 443
)

// localhost stands for 127.0.0.1 and ::1 too, since a client that is given the name picks either.
const localhost = "localhost"

// Host is a port of a host that a server may reach.
type Host struct {
	// Name is a DNS name or an address, in the spelling of [NewHost].
	Name string
	Port uint16
	// AnyProtocol also lets through what is neither TLS nor HTTP, and so names no host.
	AnyProtocol bool
}

// String returns the name, with the port unless that is the one of HTTPS.
func (h Host) String() string {
	if h.Port == httpsPort {
		return h.Name
	}
	return h.address()
}

func (h Host) address() string { return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port))) }

var dnsName = lazy.Regexp(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)

// canonical returns the one spelling of a name or an address.
func canonical(name string) string {
	address, err := netip.ParseAddr(strings.Trim(name, "[]"))
	if err != nil {
		return strings.ToLower(strings.TrimSuffix(name, "."))
	}
	if address = address.Unmap(); address == netip.IPv6Loopback() || address.String() == "127.0.0.1" {
		return localhost
	}
	return address.String()
}

func isAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name == localhost
}

// NewHost returns a port of a host, and reports whether both are well formed.
func NewHost(name, port string) (Host, bool) {
	number, err := strconv.ParseUint(port, 10, 16)
	h := Host{Name: canonical(name), Port: uint16(number)}
	return h, err == nil && number != 0 && (isAddress(h.Name) || dnsName().MatchString(h.Name))
}

// Parse reads "HOST", which stands for its ports of HTTPS and HTTP, or "HOST:PORT".
func Parse(text string) ([]Host, error) {
	name, ports := text, []string{strconv.Itoa(httpsPort), strconv.Itoa(httpPort)}
	if host, port, err := net.SplitHostPort(text); err == nil {
		name, ports = host, []string{port}
	}
	var hosts []Host
	for _, port := range ports {
		h, ok := NewHost(name, port)
		if !ok {
			return nil, fmt.Errorf("%q is not a host", text)
		}
		h.AnyProtocol = h.Port != httpsPort && h.Port != httpPort
		hosts = append(hosts, h)
	}
	return hosts, nil
}

// List spells hosts in their order, each once.
func List(hosts []Host) string {
	var names []string
	for _, h := range hosts {
		if !slices.Contains(names, h.String()) {
			names = append(names, h.String())
		}
	}
	return strings.Join(names, ", ")
}
