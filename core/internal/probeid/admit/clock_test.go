package admit

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowServerIsCutToFitTheTime(t *testing.T) {
	for _, c := range []struct {
		limit time.Duration
		cut   bool
	}{{time.Hour, false}, {time.Minute, true}, {20 * time.Second, true}} {
		synctest.Test(t, func(t *testing.T) { // its clock is simulated
			slow := func(name string) fakeTool {
				quick := double(name, true)
				return fakeTool{name, true, func(p *process, n int) (string, error) {
					p.mu.Unlock()
					defer p.mu.Lock()
					time.Sleep(100 * time.Millisecond)
					return quick.answer(p, n)
				}}
			}
			w, setup, began := newWorld(slow("a"), slow("b"), double("quick", true)), testSetup(), time.Now()
			setup.Bank, setup.Time = 64, c.limit
			o := w.admit(t, setup)
			said := slices.ContainsFunc(o.Notes, func(note string) bool { return strings.Contains(note, "time limit") })
			if took := time.Since(began); took > c.limit || said != c.cut {
				t.Errorf("with %v it took %v, and noted %q", c.limit, took, o.Notes)
			}
			for _, tool := range o.ref.Tools {
				if full := len(tool.Probes) == 64; tool.Skipped != "" || full == (c.cut && tool.Name != "quick") {
					t.Errorf("with %v, %s has %d probes: %s", c.limit, tool.Name, len(tool.Probes), tool.Skipped)
				}
			}
			if again, err := w.finish(
				setup,
				o.log[:len(o.log)/2],
			); err != nil ||
				again.ref.Summary() != o.ref.Summary() {
				t.Errorf("resumed with %v: %v", c.limit, err)
			}
		})
	}
}
