package iris

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/fixtures/gateway"
)

// BenchmarkPlanOf45Models plans on the paper's six primary probes, with 100
// simulated answers of each model. Its MB is all the memory that the process
// has ever taken from the system.
func BenchmarkPlanOf45Models(b *testing.B) {
	l := &Library{Probes: feature.Published()[:6]}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 45 {
		m := Model{Label: fmt.Sprint("sim-", i), Samples: map[string]Sample{}}
		for _, p := range l.Probes {
			model, s := gateway.Simulate(m.Label, p.Prompt, 1), Sample{MaxTokens: p.MaxTokens}
			for range 100 {
				s.Texts = append(s.Texts, model.Answer(random))
			}
			m.Samples[p.ID] = s
		}
		l.Models = append(l.Models, m)
	}
	for _, method := range []core.Method{core.MethodExact, core.MethodPaper} {
		for _, mode := range []core.Mode{core.ModeDilution, core.ModeSubstitution} {
			b.Run(fmt.Sprint(method, "/", mode), func(b *testing.B) {
				for b.Loop() {
					if _, err := NewPlan("large",
						l, PlanOptions{Claimed: "sim-0", Method: method, Mode: mode, Seed: 1}); err != nil {
						b.Fatal(err)
					}
				}
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.Sys)/1e6, "MB")
			})
		}
	}
}
