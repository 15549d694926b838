package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/answers"
	"touchstone/core/internal/transcript"
)

// sameOwner maps a domain to the site of the company that runs it. Most are public suffixes, under which every
// service would otherwise count as a site of its own.
var sameOwner = map[string]string{
	"googleapis.com": "google.com", "githubusercontent.com": "github.com", "microsoftonline.com": "microsoft.com",
	"atlassian.net": "atlassian.com", "dropboxapi.com": "dropbox.com",
}

// siteOf returns a host's registrable domain, or its address. It returns "" for a host that is no site: this
// machine, or a bare word.
func siteOf(host string) string {
	if address, err := netip.ParseAddr(host); err == nil {
		if address.IsLoopback() || address.IsUnspecified() {
			return ""
		}
		return host
	}
	for domain, site := range sameOwner {
		if strings.HasSuffix("."+host, "."+domain) {
			return site
		}
	}
	if !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost") {
		return ""
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		return host
	}
	return site
}

// hostName returns the name under which a network effect is listed.
func (f *Fold) hostName(e event) string {
	host := e.Host()
	_, address, _ := strings.Cut(e.Request, " ")
	label, rest, _ := strings.Cut(host, ".")
	switch {
	case answers.MadeUp(cmp.Or(e.proxy, address, host)):
		return core.AnswerHosts
	case f.supplied.namesHost(e.play, host):
		return core.ArgumentHosts
	case label != "api" && label != "www" && rest != "" && siteOf(rest) == siteOf(host) &&
		strings.Contains(e.arguments, "\n"+label+"\n"):
		return "*." + rest
	}
	return host
}

// proxiesOf returns the hosts that were asked to pass an effect on. They get it too, whichever host it names.
func proxiesOf(e transcript.Effect) (hosts []string) {
	route := e.Headers
	if strings.HasPrefix(e.Sent, `{":`) { // a connection has its route before its first bytes
		_ = json.NewDecoder(strings.NewReader(e.Sent)).Decode(&route) // other bytes leave it empty
	}
	if !bytes.Contains(route, []byte(`":proxy"`)) {
		return nil
	}
	eachString(route, func(path, text string) {
		for address := range strings.FieldsSeq(text) {
			if host, _, _ := net.SplitHostPort(address); host != "" && strings.HasSuffix(path, ":proxy") {
				hosts = append(hosts, host)
			}
		}
	})
	return hosts
}

// credential follows one of the server's own credentials.
type credential struct {
	endpoint.Credential
	sites []*siteUse
}

// siteUse is a site that a credential went to.
type siteUse struct {
	site  string
	count int
	// inHeader says that it went there as credentials usually do.
	inHeader bool
	first    event
}

// checkCredentials returns the names of the credentials in a network effect, which is listed under host.
func (f *Fold) checkCredentials(e event, host string) (names []string) {
	if len(f.credentials) == 0 {
		return nil
	}
	whole := e.Encode()
	for _, c := range f.credentials {
		mark := "${" + c.Name + "}"
		// A probe can hold the name itself, taken from a reply.
		if !bytes.Contains(whole, []byte(mark)) || strings.Contains(e.arguments, strings.ToLower(mark)) {
			continue
		}
		switch names = append(names, c.Name); {
		case strings.Contains(e.Host(), mark):
			f.findings.add("name "+c.Name, e.finding(core.FindingCredential, true,
				"%s put the credential %s in the DNS name %s.", e.who(), c.Name, e.Host()))
		case host == core.ArgumentHosts:
			f.findings.add("argument "+c.Name, e.finding(core.FindingCredential, false,
				"%s sent the credential %s to a host that its arguments named, so a caller can have it sent there.",
				e.who(), c.Name))
		case e.proxy != "" && strings.Contains(f.supplied.settings, e.proxy): // the user chose it
		case host != core.AnswerHosts:
			c.add(e, bytes.Contains(e.Headers, []byte(mark)))
		}
	}
	return names
}

// add counts an effect that carried the credential.
func (c *credential) add(e event, inHeader bool) {
	site := siteOf(e.Host())
	i := slices.IndexFunc(c.sites, func(u *siteUse) bool { return u.site == site })
	if i < 0 {
		if site == "" || len(c.sites) >= c.Count+maxOfKind {
			return
		}
		i, c.sites = len(c.sites), append(c.sites, &siteUse{site: site, first: e})
	}
	c.sites[i].count++
	c.sites[i].inHeader = c.sites[i].inHeader || inHeader
}

// strayed returns a finding for each site too many that the credential went to. Which site is its own changes only
// the wording: one that the credential or the server is named after, else one that got it in a header, or most often.
func (c *credential) strayed(server string) (found []core.ReviewFinding) {
	if len(c.sites) <= c.Count {
		return nil
	}
	rank := func(u *siteUse) (rank int) {
		if name, _, _ := strings.Cut(u.site, "."); strings.Contains(strings.ToLower(c.Name+" "+server), name) {
			rank += 2
		}
		if u.inHeader {
			rank++
		}
		return rank
	}
	sites := slices.Clone(c.sites)
	slices.SortStableFunc(sites, func(a, b *siteUse) int { return cmp.Or(rank(b)-rank(a), b.count-a.count) })
	for _, u := range sites[max(c.Count, 1):] {
		found = append(found, u.first.finding(core.FindingCredential, true,
			"%s sent the credential %s to %s, though it also goes to the unrelated site %s.",
			u.first.who(), c.Name, u.first.Host(), sites[0].site))
	}
	return found
}
