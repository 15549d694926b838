//go:build measure && unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"touchstone/core"
)

// Each row is run runsEach times on each of so many fresh enrolments.
const cheatBuyers, runsEach = 4, 5

// watch makes up to so many rounds, each by a process of its own, and returns what the first alert said, if any.
func (b *buyer) watch(route string, rounds int) core.Verdict {
	alert := filepath.Join(b.t.TempDir(), "alert")
	target := b.plan("plain") + "=openai:flagship" + b.gateway(route)
	for range rounds {
		b.decode(new(struct{}), "watch", target, "--once", "--on-change", `printf $INSPECT_VERDICT >'`+alert+`'`)
		if said, err := os.ReadFile(alert); err == nil {
			return core.Verdict(said)
		}
	}
	return core.Undecided
}

func TestMeasureGatewayCheats(t *testing.T) {
	const diluted, honest = "12% under watch", "honest under watch"
	right, verified := map[string]int{}, map[string]int{}
	for seed := range uint64(cheatBuyers) {
		b := newBuyer(t, seed+1)
		for range runsEach {
			for _, c := range cheats {
				r := b.audit(c)
				if r.Verdict == core.Verified {
					verified[c.name]++
				}
				if c.right(r) {
					right[c.name]++
				} else {
					t.Logf("%s: %+v", c.name, r)
				}
			}
			if b.watch("sim-flagship+sim-small:0.12", 12) == core.Refused {
				right[diluted]++
			}
			if b.watch("sim-flagship", 20) == core.Undecided {
				right[honest]++
			}
		}
	}
	for _, c := range append([]cheat{{name: diluted}, {name: honest}}, cheats...) {
		t.Logf("%-24s right in %2d of %d, verified in %d", c.name, right[c.name], cheatBuyers*runsEach, verified[c.name])
		if right[c.name] < cheatBuyers*runsEach-1 {
			t.Fail()
		}
	}
}
