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

// measuredCheats adds those that only the text shows, which take a full enrolment.
var measuredCheats = append([]cheat{
	{"long prompts, forged", "shapes", "sim-flagship+sim-small/only=long/forge", refusedOn("long prompts")},
	{"tools, forged", "shapes", "sim-flagship+sim-small/only=tools/forge", refusedOn("requests with tools")},
	{"honest in all shapes", "shapes", "sim-flagship", func(r auditResult) bool { return r.Verdict != core.Refused }},
}, cheats...)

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

// tally counts the right results of each row, and fails for a row with more than one wrong.
type tally struct {
	t            *testing.T
	runs, misses map[string]int
}

func (c tally) add(row string, right bool, result any) {
	if c.runs[row]++; !right {
		c.misses[row]++
		c.t.Logf("%s: %+v", row, result)
	}
	if c.misses[row] > 1 {
		c.t.Fail()
	}
	if c.runs[row]%runsEach == 0 {
		c.t.Logf("%-24s right in %d of %d", row, c.runs[row]-c.misses[row], c.runs[row])
	}
}

// measureRows calls run 20 times.
func measureRows(t *testing.T, run func(*buyer, tally)) {
	t.Parallel()
	counts := tally{t, map[string]int{}, map[string]int{}}
	for seed := range uint64(cheatBuyers) {
		b := newBuyer(t, seed+1)
		for range runsEach {
			run(b, counts)
		}
	}
}

func TestMeasureGatewayCheats(t *testing.T) {
	measureRows(t, func(b *buyer, counts tally) {
		for _, c := range measuredCheats {
			r := b.audit(c)
			counts.add(c.name, c.right(r), r)
		}
	})
}

func TestMeasureGatewayWatches(t *testing.T) {
	measureRows(t, func(b *buyer, counts tally) {
		alert := b.watch("sim-flagship+sim-small:0.12", 12)
		counts.add("12% under watch", alert == core.Refused, alert)
		alert = b.watch("sim-flagship", 20)
		counts.add("honest under watch", alert == core.Undecided, alert)
	})
}
