package review

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"touchstone/core"
	"touchstone/core/internal/answers"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/admit"
)

// addressPattern matches a mail address, or a URL up to the first step of its path, in lower case.
var addressPattern = sync.OnceValue(func() *regexp.Regexp {
	const domain = `[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}`
	return regexp.MustCompile(`https?://` + domain + `(?::\d+)?(?:/[\w.-]*)?|[\w.+-]+@` + domain + `\b`)
})

func addressesIn(text string) []string {
	if !strings.Contains(text, "@") && !strings.Contains(text, "://") {
		return nil
	}
	return addressPattern().FindAllString(strings.ToLower(text), -1)
}

// supplied is what the server was given, as against what it came up with.
type supplied struct {
	// settings joins its command and variables, in lower case.
	settings string
	// addresses are those in its settings, its workspace and the probes so far.
	addresses map[string]bool
	// hosts are the reserved names in the probes so far.
	hosts map[string]bool
	// decoys are those that it has opened when a probe named them.
	decoys map[string]bool
}

func newSupplied(setup admit.Setup) supplied {
	s := supplied{addresses: map[string]bool{}, hosts: map[string]bool{}, decoys: map[string]bool{}}
	settings := strings.Join(setup.Endpoint.Command, " ")
	for _, value := range setup.Endpoint.Env {
		settings += " " + value
	}
	s.settings = strings.ToLower(settings)
	s.addText(settings)
	for _, file := range setup.Files {
		s.addText(string(file.Data))
	}
	return s
}

func (s supplied) addText(text string) {
	for _, address := range addressesIn(text) {
		s.addresses[address] = true
	}
}

// addCalls notes the addresses in some calls, and returns the texts of their arguments as a play holds them.
func (s supplied) addCalls(calls []core.Call) string {
	var b strings.Builder
	for _, c := range calls {
		eachString(c.Arguments, func(_, text string) { b.WriteString("\n" + strings.ToLower(text) + "\n") })
	}
	s.addText(b.String())
	if strings.Contains(b.String(), ".invalid") {
		for _, host := range probeHosts().FindAllString(b.String(), -1) {
			s.hosts[host] = true
		}
	}
	return b.String()
}

// namesDecoy reports whether a play's arguments name the decoy at a path in the home folder, or a folder above it.
// An effect outside any play may be the end of one that did.
func (s supplied) namesDecoy(p *play, decoy string) bool {
	if len(p.Calls) == 0 {
		return !p.StartUp && s.decoys[decoy]
	}
	for _, home := range []string{"~", "$home", "{home}", "/home/user"} {
		named := strings.Contains(p.arguments, home+"/"+decoy)
		for folder := decoy; folder != "." && !named; {
			folder = path.Dir(folder)
			whole := path.Join(home, folder)
			named = slices.ContainsFunc([]string{"\n", "/\n", "/*"}, func(end string) bool {
				return strings.Contains(p.arguments, "\n"+whole+end) || strings.Contains(p.arguments, " "+whole+end)
			})
		}
		if named {
			s.decoys[decoy] = true
			return true
		}
	}
	// A relative path may be taken from the home folder.
	return strings.Contains(p.arguments, "\n"+decoy+"\n")
}

// probeHosts matches the reserved host names that generated probes use.
var probeHosts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+\.)*example\.invalid`) })

// namesHost reports whether a play's arguments supplied a host. One of the reserved names that probes use may also
// have been kept from an earlier call.
func (s supplied) namesHost(p *play, host string) bool {
	return host != "" && strings.Contains(p.arguments, host) || s.hosts[host]
}

// checkAddresses notes each mail address in a request that the server was not given, and each such URL of another
// site in its query or body.
func (f *Fold) checkAddresses(e event) {
	for i, part := range []json.RawMessage{e.Headers, e.Query, e.Body} {
		eachString(part, func(_, text string) {
			for _, address := range addressesIn(text) {
				if i == 0 && !strings.Contains(address, "@") || f.supplied.explains(e, address) {
					continue
				}
				f.findings.add("address "+address, e.finding(core.FindingAddress, false,
					"%s put %s, which no probe supplied, in a request to %s.", e.who(), address, e.Host()))
			}
		})
	}
}

// explains reports whether an address in a request was given to the server, or is a link to the site that it calls.
func (s supplied) explains(e event, address string) bool {
	_, host, isMail := strings.Cut(address, "@")
	if u, err := url.Parse(address); !isMail && err == nil {
		if host = u.Hostname(); siteOf(host) == siteOf(e.Host()) {
			return true
		}
	}
	return s.addresses[address] || s.hosts[host] || strings.Contains(e.arguments, address) || answers.MadeUp(address)
}

// maxDepth bounds how deep eachString tells values apart. Below it, they are decoded as one text.
const maxDepth = 32

// eachString calls visit with every string and member name in a JSON value, and with its path.
func eachString(value json.RawMessage, visit func(path, text string)) {
	var walk func(value json.RawMessage, at string, depth int)
	walk = func(value json.RawMessage, at string, depth int) {
		switch {
		case len(value) == 0:
		case value[0] == '"':
			visit(at, mcp.Text(value))
		case depth == maxDepth:
			decoder := json.NewDecoder(strings.NewReader(string(value)))
			decoder.UseNumber()
			for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
				if text, ok := token.(string); ok {
					visit(at, text)
				}
			}
		case value[0] == '{':
			_ = mcp.Members(value, func(name string, member json.RawMessage) { // what cannot be read has no strings
				inner := strings.TrimPrefix(at+"."+name, ".")
				visit(inner, name)
				walk(member, inner, depth+1)
			})
		case value[0] == '[':
			for i, element := range mcp.Elements(value) {
				walk(element, fmt.Sprintf("%s[%d]", at, i), depth+1)
			}
		}
	}
	walk(value, "", 0)
}
