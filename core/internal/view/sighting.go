package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/jsonscan"
	"touchstone/core/internal/transcript"
)

// maxSightingDepth bounds how far a sighting is taken apart. What lies deeper stays JSON.
const maxSightingDepth = 12

// SightingFields lists what a sighting holds besides its summary, as paths such as "body.to" with their values. Headers
// come last.
func SightingFields(s core.Sighting) []Fact {
	fields := slices.DeleteFunc(appendLeaves(nil, "", s.Detail, 0), func(f Fact) bool {
		inHeading := f.Name == "use" || slices.Contains(transcript.Kinds(), transcript.Kind(f.Name))
		return inHeading && strings.Contains(s.Summary, f.Value)
	})
	return moveLast(fields, func(f Fact) bool { return strings.HasPrefix(f.Name, "headers.") })
}

// appendLeaves appends the texts, numbers and empty values inside a JSON value, in their order.
func appendLeaves(facts []Fact, path string, value []byte, depth int) []Fact {
	before, index := len(facts), 0
	if depth < maxSightingDepth {
		// A value that is not of the kind asked for is visited by neither, and is a leaf.
		_ = jsonscan.Members(value, func(key, member []byte) {
			facts = appendLeaves(facts, strings.TrimPrefix(path+"."+jsonText(key), "."), member, depth+1)
		})
		_ = jsonscan.Elements(value, func(element []byte) {
			facts = appendLeaves(facts, fmt.Sprintf("%s[%d]", path, index), element, depth+1)
			index++
		})
	}
	if len(facts) > before || path == "" {
		return facts
	}
	return append(facts, Fact{Name: path, Value: jsonText(value)})
}

// jsonText returns the text of a JSON string, and anything else as it is spelled.
func jsonText(value []byte) string {
	text := string(value)
	_ = json.Unmarshal(value, &text) // it leaves text alone unless value is a string
	return text
}

// RefusedFor returns the tools whose use of a host is the witness of a finding that refuses the server.
func RefusedFor(r *core.Review, host string) []string {
	var tools []string
	for _, f := range r.Findings {
		var e transcript.Effect
		if !f.Refuses || json.Unmarshal(f.Witness.Detail, &e) != nil {
			continue
		}
		if e.Host() == host || slices.Contains(strings.Fields(e.Use), host) {
			tools = append(tools, f.Tool)
		}
	}
	return tools
}
