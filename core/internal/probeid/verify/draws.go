package verify

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// drawOrder is the order in which a tool's probes are drawn. It depends only on the
// seed and the tool, so that a resumed run draws what it would have drawn.
type drawOrder struct {
	rng         *rand.Rand
	bank        int
	replacement bool
	drawn       []int
}

func newDrawOrder(seed uint64, t *tool) *drawOrder {
	// A suspect sees every draw, so the generator must not give away the next.
	key := sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, seed), t.ref.Name...))
	return &drawOrder{
		rng:         rand.New(rand.NewChaCha8(key)),
		bank:        len(t.ref.Probes),
		replacement: t.plan.WithReplacement(),
	}
}

// at returns the probe of draw n, counting from 0.
func (d *drawOrder) at(n int) int {
	for n >= len(d.drawn) {
		if d.replacement {
			d.drawn = append(d.drawn, d.rng.IntN(d.bank))
		} else {
			d.drawn = append(d.drawn, d.rng.Perm(d.bank)...)
		}
	}
	return d.drawn[n]
}
