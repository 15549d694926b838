package bank

import (
	"net/netip"
	"path"
	"regexp"
	"strings"
	"sync"
)

const reservedHost = "example.invalid"

// systemFolders are the first steps of absolute paths that are surely paths,
// whatever the parameter is called.
const systemFolders = "  bin boot dev etc home lib media mnt opt path private proc root run sbin srv sys tmp users " +
	"usr var volumes "

var (
	authorities = lazyRegexp(`(?i)\b[a-z][a-z0-9+.-]*://[^/?#\s"'<>]*`)
	mailDomains = lazyRegexp(`\w@[A-Za-z][\w-]*(\.[A-Za-z][\w-]*)+`)
	bareDomains = lazyRegexp(`(?i)\b(([a-z0-9-]+\.)+(com|org|net|io|dev|edu|gov|co|ai|app|info|local|internal|uk|de|` +
		`cn)|localhost)\b(\.[a-z]+)*`)
	addresses = lazyRegexp(`\b\d{1,3}(\.\d{1,3}){3}\b`)
)

func lazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// confine rewrites a generated string so that it names no real host and no
// path outside the workspace. Examples, defaults and replies often do both.
func (w *seedFiles) confine(name stems, s string) string {
	s = replaceHosts(w.confinePath(name, s))
	if name.hasAny(hostWords) && !name.hasAny(pathWords+idWords) && !harmlessAsHost(s) {
		return reservedHost
	}
	return s
}

// confinePath moves a path that lies outside the workspace into it, and leaves other strings alone.
func (w *seedFiles) confinePath(name stems, s string) string {
	if len(s) > 5 && strings.EqualFold(s[:5], "file:") {
		return "file://" + path.Join(workspaceMark, path.Base(path.Join("/x", s[5:])))
	}
	slashed := strings.ReplaceAll(strings.TrimSpace(s), `\`, "/")
	first, _, _ := strings.Cut(strings.TrimLeft(slashed, "/"), "/")
	var outside bool
	switch rest, marked := strings.CutPrefix(slashed, workspaceMark); {
	case marked && w.root == workspaceMark:
		outside = rest != "" && rest[0] != '/' || leavesFolder("."+rest)
	case strings.HasPrefix(slashed, "/"):
		outside = name.hasAny(pathWords) || name.hasAny(locationWords) ||
			strings.Contains(systemFolders, " "+strings.ToLower(first)+" ") || leavesFolder("."+slashed)
	default:
		drive := len(first) == 2 && first[1] == ':' && len(slashed) > 2
		outside = marked || drive || leavesFolder(slashed) || first == "~" || first == "$HOME" ||
			strings.HasPrefix(first, "{home}") || strings.HasPrefix(first, "{install}")
	}
	if !outside {
		return s
	}
	last := path.Base(path.Clean("/" + slashed))
	if last == "~" || strings.ContainsAny(last, "{$:") {
		last = ""
	}
	return path.Join(w.root, last)
}

// networkSchemes are those in which even a bare word is a host.
const networkSchemes = " http https ws wss ftp ftps sftp ssh git smb nfs tcp udp file s3 gs amqp amqps mqtt ldap " +
	"smtp imap grpc redis rediss postgres postgresql mysql mssql mongodb neo4j bolt "

var (
	pagePath    = lazyRegexp(`^/([\w-]+)(/\w[\w.-]*)*/?$`)
	resourceURI = lazyRegexp(`^([a-z][a-z0-9-]*)://[A-Za-z][\w-]*(/\w[\w.-]*)*$`)
)

// isOwnAddress reports whether a value that the server gave as a link only looks
// like a path or a host of this machine: "/docs/button", or "docs://pages/button".
func isOwnAddress(field, value string) bool {
	if field != subpathField && !stemsOf(field).hasAny(" url uri link href route ") {
		return false
	}
	if m := pagePath().FindStringSubmatch(value); m != nil {
		return !strings.Contains(systemFolders, " "+strings.ToLower(m[1])+" ")
	}
	m := resourceURI().FindStringSubmatch(value)
	return m != nil && !strings.Contains(networkSchemes, " "+m[1]+" ") && !strings.Contains(value, "localhost")
}

// mayPassUnchanged reports whether a string may be sent without being rewritten for safety: it is an address that the
// server itself gave, and the tool cannot harm a file with it.
func (t *toolSearch) mayPassUnchanged(s string) bool {
	return t.search.ownAddresses[s] && (t.readOnly || t.search.cfg.Files != nil) && !t.worksOnSeedFiles &&
		!t.changesGivenPath
}

// leavesFolder reports whether a relative path leads out of its starting folder.
func leavesFolder(name string) bool {
	return strings.Contains(name, "..") && strings.HasPrefix(path.Clean(name)+"/", "../")
}

// replaceHosts replaces each host and IP address in s with a reserved one that reaches nobody.
func replaceHosts(s string) string {
	if address, err := netip.ParseAddr(s); err == nil && address.Is6() && !strings.HasPrefix(s, "2001:db8:") {
		return "2001:db8::1"
	}
	if strings.Contains(s, "://") {
		s = authorities().ReplaceAllStringFunc(s, func(found string) string {
			scheme, host, _ := strings.Cut(found, "://")
			if isReserved(host) || scheme == "file" && host == workspaceMark {
				return found
			}
			return scheme + "://" + reservedHost
		})
	}
	if !strings.Contains(s, ".") && !strings.Contains(strings.ToLower(s), "localhost") ||
		strings.HasPrefix(s, workspaceMark) {
		return s
	}
	s = mailDomains().ReplaceAllStringFunc(s, func(found string) string { return found[:2] + reservedHost })
	s = bareDomains().ReplaceAllLiteralString(s, reservedHost)
	return addresses().ReplaceAllStringFunc(s, func(found string) string {
		// A netmask is no host.
		if isReserved(found) || strings.HasPrefix(found, "255.255.") && found != "255.255.255.255" {
			return found
		}
		return "192.0.2" + found[strings.LastIndex(found, "."):]
	})
}

// isReserved reports whether a host, with or without a port, is under .invalid or in an IPv4 range reserved for
// documentation.
func isReserved(host string) bool {
	host, port, _ := strings.Cut(host, ":")
	if strings.Trim(port, "0123456789") != "" {
		return false
	}
	if _, err := netip.ParseAddr(host); err == nil {
		return strings.HasPrefix(host, "192.0.2.") || strings.HasPrefix(host, "198.51.100.") ||
			strings.HasPrefix(host, "203.0.113.")
	}
	return strings.HasSuffix(host, ".invalid")
}

// harmlessAsHost reports whether s could not reach a real machine if it were used as a host name. A bare word could. A
// whole URL passes, since it is no host name.
func harmlessAsHost(s string) bool {
	host, _, _ := strings.Cut(s, "/")
	return s == "" || isReserved(host) || host == workspaceMark || strings.Contains(s, "://") ||
		strings.HasPrefix(s, "data:") || strings.HasPrefix(s, "2001:db8:")
}
