package bank

import (
	"encoding/json"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/mcp"
)

// maxShrinkTries bounds the episodes that Shrink asks about.
const maxShrinkTries = 200

// Shrink looks for a smaller episode for which differs still holds: one with
// fewer calls, and with fewer and shorter arguments that satisfy their schemas.
// It returns the smallest found, with an error too.
func Shrink(tools []mcp.Tool, calls []core.Call, differs func([]core.Call) (bool, error)) ([]core.Call, error) {
	s := newSearch(Config{Tools: tools}, nil)
	s.files.root = workspaceMark
	tried := map[string]bool{}
	for shrunk := true; shrunk; {
		shrunk = false
		for _, smaller := range s.smallerEpisodes(calls) {
			key := string(encode(smaller))
			if tried[key] || len(tried) == maxShrinkTries {
				continue
			}
			tried[key] = true
			still, err := differs(smaller)
			if err != nil {
				return calls, err
			}
			if still {
				calls, shrunk = smaller, true
				break
			}
		}
	}
	return calls, nil
}

// smallerEpisodes returns the episodes that have one call less, or one argument simpler.
func (s *serverSearch) smallerEpisodes(calls []core.Call) (episodes [][]core.Call) {
	for i := 0; i < len(calls) && len(calls) > 1; i++ {
		episodes = append(episodes, slices.Delete(slices.Clone(calls), i, i+1))
	}
	for i, c := range calls {
		t := s.byName[c.Tool]
		arguments, ok := decode(c.Arguments)
		if t == nil || !ok {
			continue
		}
		t.schema.work.left = maxSteps
		for _, smaller := range t.newGenerator(nil).smaller(t.schema, "", arguments) {
			if t.schema.accepts(smaller) && !t.schema.work.isSpent() {
				episode := slices.Clone(calls)
				episode[i].Arguments = encode(smaller)
				episodes = append(episodes, episode)
			}
		}
	}
	return episodes
}

// smaller returns values that are each one step simpler than value.
func (g *generator) smaller(schema *schemaNode, name string, value any) (simpler []any) {
	n := flatten(g.rng, schema)
	switch v := value.(type) {
	case object:
		return g.smallerObjects(n, v)
	case []any:
		for i := range min(len(v), maxItems) {
			simpler = append(simpler, slices.Delete(slices.Clone(v), i, i+1))
		}
		for i := range min(len(v), maxItems) {
			for _, item := range g.smaller(n.item(i), name, v[i]) {
				simpler = append(simpler, slices.Replace(slices.Clone(v), i, i+1, item))
			}
		}
	case json.Number:
		f, _ := floatOf(v)
		for _, less := range []float64{0, 1, math.Trunc(f / 2), math.Trunc(f), math.Trunc(f) - 1} {
			if math.Abs(less) < math.Abs(f) {
				simpler = append(simpler, number(less))
			}
		}
	case string:
		for _, shorter := range shorterStrings(v) {
			if n.format == "" && len(shorter) < len(v) && g.makeSafe(stemsOf(name), shorter) == shorter {
				simpler = append(simpler, shorter)
			}
		}
	}
	return simpler
}

// smallerObjects returns variants of o that each lack one optional property or have one simpler value.
func (g *generator) smallerObjects(n *schemaNode, o object) (simpler []any) {
	for _, key := range sortedKeys(o) {
		if !g.mustGive(n, key) {
			without := maps.Clone(o)
			delete(without, key)
			simpler = append(simpler, without)
		}
	}
	for _, key := range sortedKeys(o) {
		for _, value := range g.smaller(n.property(key), key, o[key]) {
			with := maps.Clone(o)
			with[key] = value
			simpler = append(simpler, with)
		}
	}
	return simpler
}

// shorterStrings returns shorter variants of s: its halves, and s without its last or first character. A workspace path
// gives its folder, and its base name at the workspace's root.
func shorterStrings(s string) []string {
	if strings.HasPrefix(s, workspaceMark+"/") {
		return []string{path.Dir(s), path.Join(workspaceMark, path.Base(s))}
	}
	runes := []rune(s)
	if len(runes) < 2 || strings.Contains(s, workspaceMark) {
		return nil
	}
	half, last := len(runes)/2, len(runes)-1
	return []string{string(runes[:half]), string(runes[half:]), string(runes[:last]), string(runes[1:])}
}
