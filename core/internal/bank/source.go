package bank

import (
	"fmt"
	"slices"
	"strings"
)

// valueSource is one way to get a value for a parameter. Its draw returns nil when it has none.
type valueSource struct {
	prior             float64
	awkward, ordinary bool
	// harvested sources give what the server has said, and givesPaths ones paths of the workspace.
	harvested, givesPaths bool
	draw                  func(g *generator, n *schemaNode) any
	tries, successes      float64
}

// weight is the prior times an estimate of how often the source succeeds.
func (s *valueSource) weight() float64 { return s.prior * (s.successes + 0.3) / (s.tries + 0.6) }

// drawnValue is a value, with the source that gave it.
type drawnValue struct {
	*valueSource
	leaf
}

// creditSources updates the success counts of the sources that gave a call's values. An error that points at
// some arguments counts little against the others.
func creditSources(drawn []drawnValue, o outcome) {
	pointed := !o.success && slices.ContainsFunc(drawn, func(c drawnValue) bool { return o.blames(c.leaf) })
	for _, c := range drawn {
		switch {
		case o.success:
			c.tries, c.successes = c.tries+1, c.successes+1
		case o.hadEffect:
			c.tries, c.successes = c.tries+1, c.successes+0.5
		case pointed && c.name != "" && !o.blames(c.leaf):
			c.tries += 0.15
		default:
			c.tries++
		}
	}
}

// blames reports whether an error repeats an argument's value, or names it.
func (o outcome) blames(l leaf) bool {
	start, value := clip(o.text, 512), relative(fmt.Sprint(l.value))
	return l.value != nil && len(value) >= 3 && strings.Contains(start, value) ||
		len(l.name) >= 4 && strings.Contains(start, l.name)
}
