package reference

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// Footprint returns the hosts that a server called of its own accord, each with the names of the headers that it sent
// there, and the names of the programs that it started. What a probe supplied is left out.
func (r *Reference) Footprint() (hosts map[string][]string, programs []string) {
	headers, started := map[string]map[string]bool{}, map[string]bool{}
	for _, host := range r.Reach().Hosts {
		headers[host.String()] = map[string]bool{}
	}
	note := func(e transcript.Effect, input []byte) {
		if name := path.Base(e.Program); e.Program != "" && !hasWord(input, strings.ToLower(name)) {
			started[name] = true
		}
		if host, ok := calledHost(e); ok && headers[host.String()] != nil {
			_ = mcp.Members(e.Headers, func(name string, _ json.RawMessage) { // a connection has none
				if name != "" && !hasWord(input, name) {
					headers[host.String()][name] = true
				}
			})
		}
	}
	for _, t := range r.Tools {
		for i, p := range t.Probes {
			input := p.input()
			for _, e := range transcript.Effects(p.Replies[t.noise.Wants[i]].Transcript) {
				note(e, input)
			}
		}
	}
	for _, e := range r.backgroundEffects() {
		note(e, nil)
	}
	hosts = map[string][]string{}
	for host, sent := range headers {
		hosts[host] = slices.Sorted(maps.Keys(sent))
	}
	return hosts, slices.Sorted(maps.Keys(started))
}
