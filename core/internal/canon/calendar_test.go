package canon

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestThePresentInAFormatThatAProbeChoseMayMoveOn(t *testing.T) {
	layouts := []string{time.RFC3339, "*.{42}", "4", "1504", "PM3", "Mon02", "Jan_002", "x 06012"}
	tool := func(_ *rand.Rand, probe int, now time.Time, drift int) []byte {
		return says("%s, sum %d", now.Format(layouts[probe]), 700+drift)
	}
	learned := train(nil, tool, len(layouts), 4, 0)
	for _, wait := range []time.Duration{time.Minute, 17 * time.Hour, 45*day + time.Minute, 400 * day} {
		for probe, template := range learned.templates {
			at := start.Add(wait)
			if !template.Match(tool(nil, probe, at, 0), at) || template.Match(tool(nil, probe, at, 1), at) {
				t.Errorf("after %s, %q is refused, or the sum beside it is not compared", wait, layouts[probe])
			}
		}
	}
	later := start.Add(20 * time.Minute)
	if learned.templates[1].Match(tool(nil, 1, later.Add(time.Minute), 0), later) {
		t.Error("a minute that is not the present one passes")
	}
}

func TestANumberThatEqualsTheMinuteByChanceStaysCompared(t *testing.T) {
	tool := func(_ *rand.Rand, _ int, now time.Time, _ int) []byte { return says("%d items", now.Minute()) }
	if train(nil, tool, 1, 4, 0).mismatches(nil, tool, start.Add(10*time.Minute), 0) < 1 {
		t.Error("it may change, though the tool never shows a time")
	}
}
