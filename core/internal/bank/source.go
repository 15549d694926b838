package bank

import (
	"fmt"
	"slices"
	"strings"
)

// source is one way to fill a slot. Its draw returns nil when it has nothing.
type source struct {
	prior         float64
	awkward, tidy bool
	// harvested sources give what the server has said, and local ones paths of the workspace.
	harvested, local bool
	draw             func(g *generator, n *node) any
	tries, wins      float64
}

// weight is the prior times an estimate of how often the source succeeds.
func (s *source) weight() float64 { return s.prior * (s.wins + 0.3) / (s.tries + 0.6) }

// choice is a value, with the source that gave it.
type choice struct {
	*source
	leaf
}

// credit tells sources how a call went. An error that points at some arguments
// says little against the others.
func credit(choices []choice, o outcome) {
	pointed := !o.success && slices.ContainsFunc(choices, func(c choice) bool { return o.blames(c.leaf) })
	for _, c := range choices {
		switch {
		case o.success:
			c.tries, c.wins = c.tries+1, c.wins+1
		case o.acted:
			c.tries, c.wins = c.tries+1, c.wins+0.5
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
	return l.value != nil && len(value) >= 3 && strings.Contains(start, value) || len(l.name) >= 4 && strings.Contains(start, l.name)
}
