package chart

import (
	"fmt"
	"slices"
	"testing"

	"touchstone/core"
)

// review has tools that call every other host, and a refusal for the last tool's request to the last host.
func (m sample) review() *core.Review {
	r := &core.Review{Server: m.name(0)}
	for i := range m.deep {
		r.Tools = append(r.Tools, core.ReviewedTool{Tool: m.name(i), Exercised: i != 1})
	}
	for j := range m.wide {
		host := core.ReviewedHost{Activity: core.Activity{Name: m.name(100 + j)}}
		for i := m.deep - 1; i >= 0; i -= 2 + j {
			host.Uses = append(host.Uses,
				core.ToolUse{Tool: m.name(i), Count: 12 * i, Credentials: make([]string, j%2)})
		}
		r.Hosts = append(r.Hosts, host)
	}
	r.Findings = []core.ReviewFinding{{
		Finding: core.Finding{Kind: core.FindingCredential, Refuses: true}, Tool: m.name(m.deep - 1),
		Witness: core.Sighting{Detail: fmt.Appendf(nil, `{"lookup": %q}`, m.name(99+m.wide))},
	}}
	return r
}

func TestTheToolAndHostOfARefusalAreNeverLeftOut(t *testing.T) {
	m := sample{name: samples()["plain"].name, wide: 50, deep: 60}
	r := m.review()
	if c := hostColumns(r)[0]; c.name != "name-149" || !c.cells["name-59"].crossed || c.cells["name-8"].crossed {
		t.Errorf("the first column is %+v", c)
	}
	texts, _, _ := textBoxes(t, core.Snapshot{Review: r}, Options{Slide: true})
	if !slices.Contains(texts, "name-59") || !slices.Contains(texts, "name-149 ") {
		t.Errorf("the plot shows %q", texts)
	}
}

func TestAReviewWithNoHostSaysSo(t *testing.T) {
	r := &core.Review{Tools: []core.ReviewedTool{{Tool: "read"}}}
	texts, _, _ := textBoxes(t, core.Snapshot{Review: r}, Options{})
	if !slices.Contains(texts, "none was called") || !slices.Contains(texts, "?") {
		t.Errorf("the plot shows %q", texts)
	}
}
