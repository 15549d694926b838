package reference

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"touchstone/core/internal/egress"
	"touchstone/core/internal/transcript"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// Reach says where a server went at its admission, and so where it may go when it is confined.
type Reach struct {
	// Hosts are those that it called of its own accord. None that a probe supplied is among them.
	Hosts []egress.Host
	// Fetchers names the tools that called a host which their arguments supplied.
	Fetchers []string
	// WritesHome means that it wrote a file in its home folder.
	WritesHome bool
}

// leastUnprompted is how many probes must call a host without naming it, if another probe names it.
const leastUnprompted = 5

// visits is what is known of the calls to one host.
type visits struct {
	ports map[egress.Host]bool
	// Of the probes that called it, prompted counts those that supplied it or a part of it.
	prompted, unprompted int
	promptedTools        []string
}

// Reach reads the reference's hosts from its effects.
func (r *Reference) Reach() Reach {
	var reach Reach
	hosts := map[string]*visits{}
	visit := func(e transcript.Effect) (string, *visits) {
		reach.WritesHome = reach.WritesHome || strings.HasPrefix(e.File, "{home}/")
		h, ok := calledHost(e)
		if !ok {
			return "", nil
		}
		if hosts[h.Name] == nil {
			hosts[h.Name] = &visits{ports: map[egress.Host]bool{}}
		}
		hosts[h.Name].ports[h] = true
		return h.Name, hosts[h.Name]
	}
	var inputs [][]byte
	for _, t := range r.Tools {
		for i, p := range t.Probes {
			input, called := p.input(), map[string]*visits{}
			for _, e := range transcript.Effects(p.Replies[t.noise.Wants[i]].Transcript) {
				if name, v := visit(e); v != nil {
					called[name] = v
				}
			}
			for name, v := range called {
				v.count(t.Name, supplies(input, name))
			}
			inputs = append(inputs, input)
		}
	}
	for _, e := range r.backgroundEffects() {
		visit(e)
	}
	reach.addHosts(hosts, inputs, r.Seed)
	return reach
}

// backgroundEffects returns every sighting of the server's background.
func (r *Reference) backgroundEffects() (effects []transcript.Effect) {
	if set := r.Background(); set != nil {
		for _, habit := range set.Habits {
			for _, seen := range habit.Seen {
				effects = append(effects, seen.Effect)
			}
		}
	}
	return effects
}

func (v *visits) count(tool string, prompted bool) {
	if !prompted {
		v.unprompted++
		return
	}
	v.prompted, v.promptedTools = v.prompted+1, append(v.promptedTools, tool)
}

// addHosts tells the server's own hosts from those that it was given. A request may come late, or from a stored value,
// so a host that any probe or seed file names counts as given unless many other probes call it too.
func (reach *Reach) addHosts(hosts map[string]*visits, inputs [][]byte, seed workspace.Seed) {
	for _, file := range seed {
		inputs = append(inputs, bytes.ToLower(file.Data))
	}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		v := hosts[name]
		named := v.prompted > 0 || strings.Contains(name, ".") &&
			slices.ContainsFunc(inputs, func(input []byte) bool { return hasWord(input, name) })
		if isMadeUp(name) || named && (v.unprompted < leastUnprompted || v.unprompted <= v.prompted) {
			reach.Fetchers = append(reach.Fetchers, v.promptedTools...)
			continue
		}
		reach.Hosts = append(reach.Hosts, slices.SortedFunc(maps.Keys(v.ports),
			func(a, b egress.Host) int { return cmp.Compare(a.Port, b.Port) })...)
	}
	slices.Sort(reach.Fetchers)
	reach.Fetchers = slices.Compact(reach.Fetchers)
}

// calledHost returns where a request or a TCP connection went.
func calledHost(e transcript.Effect) (egress.Host, bool) {
	protocol, address, _ := strings.Cut(cmp.Or(e.Request, e.Connection), " ")
	if address == "" || e.Request == "" && protocol == "udp" {
		return egress.Host{}, false
	}
	port := "443"
	if scheme, rest, found := strings.Cut(address, "://"); found {
		if address, _, _ = strings.Cut(rest, "/"); scheme == "http" {
			port = "80"
		}
	}
	if _, given, err := net.SplitHostPort(address); err == nil {
		port = given
	}
	h, ok := egress.NewHost(e.Host(), port)
	h.AnyProtocol = e.Request == "" && port != "443" && port != "80"
	return h, ok
}

// input returns the arguments of a probe's calls, in lower case.
func (p Probe) input() (input []byte) {
	for _, call := range p.Calls {
		input = append(append(input, call.Arguments...), ' ')
	}
	return bytes.ToLower(input)
}

// supplies reports whether a probe's input holds a host's name, or the part of it before the site's, as with an account
// in "ACCOUNT.example.com".
func supplies(input []byte, name string) bool {
	if name == "localhost" {
		return hasWord(input, name) || hasWord(input, "127.0.0.1") || hasWord(input, "::1")
	}
	labels := strings.Split(name, ".")
	if _, err := netip.ParseAddr(name); err != nil && len(labels) > 2 {
		return hasWord(input, name) || slices.ContainsFunc(labels[:len(labels)-2],
			func(label string) bool { return bytes.Contains(input, []byte(`:"`+label+`"`)) })
	}
	return hasWord(input, name)
}

// hasWord reports whether word stands in JSON or plain text, and not as part of a longer name.
func hasWord(text []byte, word string) bool {
	inName := func(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' }
	for from := 0; ; from++ {
		i := bytes.Index(text[from:], []byte(word))
		if i < 0 {
			return false
		}
		from += i
		end := from + len(word)
		starts := from == 0 || !inName(text[from-1]) && text[from-1] != '.' || from > 1 && text[from-2] == '\\'
		if starts && (end == len(text) || !inName(text[end])) {
			return true
		}
	}
}

// isMadeUp reports whether a host is one of those that generated probes and decoys name in place of real ones.
func isMadeUp(name string) bool {
	if _, err := netip.ParseAddr(name); err != nil {
		return strings.HasSuffix(name, ".invalid")
	}
	return slices.ContainsFunc([]string{"192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// FetcherNote says what confining a server with Fetchers means, and is empty for any other.
func (reach Reach) FetcherNote() string {
	if len(reach.Fetchers) == 0 {
		return ""
	}
	return fmt.Sprintf("The hosts of %s come from the arguments. Behind `%s` such a call is blocked unless its host "+
		"is one of the server's own (%s) or is named with %s.", strings.Join(reach.Fetchers, ", "),
		remedy.Guard.With(remedy.Confine), cmp.Or(egress.List(reach.Hosts), "it has none"),
		remedy.AllowHost.With("HOST"))
}
