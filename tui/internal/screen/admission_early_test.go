package screen

import (
	"fmt"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

func TestAdmissionShowsAnEarlyWitness(t *testing.T) {
	found := core.EarlyWitness{Tool: "second", Witness: core.Witness{
		Calls: []core.Call{{Tool: "second", Arguments: []byte(`{"n":7}`)}}, Repeats: 9,
		Diff: core.Diff{{Op: core.DiffGot, Path: "result", Text: "fifteen"}},
	}}
	snap := core.Snapshot{Calls: 2, Admission: &core.Admission{
		Tools:     []core.AdmittedTool{{Tool: "first", PlannedCalls: 9}, {Tool: "second", PlannedCalls: 9}},
		Witnesses: []core.EarlyWitness{found},
	}}
	for selected, want := range map[string]bool{"": true, "first": false, "second": true} {
		drawn := fmt.Sprint(Admission{Snapshot: snap, Tool: selected}.Draw(draw.Size{W: 100, H: 30}))
		if !strings.Contains(drawn, "✗ early witness") || strings.Contains(drawn, "fifteen") != want {
			t.Errorf("with %q selected it drew %s", selected, drawn)
		}
	}
}
