//go:build interop

package main

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// BenchmarkInteropGuardWait times the first call of server-sequential-thinking at the default bank: with no guard, made
// at once through a guard, after a pause as long as that wait, and after a pause as long as that guard's own check.
func BenchmarkInteropGuardWait(b *testing.B) {
	const (
		patience = 60 * time.Second // that of the TypeScript SDK's client
		thought  = `{"thought":"Begin.","nextThoughtNeeded":false,"thoughtNumber":1,"totalThoughts":1}`
	)
	rig := newGuardRig(b)
	server := rig.npmServer("@modelcontextprotocol/server-sequential-thinking")
	// The long limit keeps a busy machine from cutting the bank short.
	b.Log(rig.run("inspect", "admit", "thinking", "cmd:node "+server, "--sandbox", "--seed", "1", "--time", "30m"))

	firstCall := func(pause func(), argv ...string) (took time.Duration, reports int64) {
		var heard atomic.Int64
		agent := rig.agentOf(sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, &sdk.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *sdk.ProgressNotificationClientRequest) { heard.Add(1) },
		}), "", argv...)
		defer agent.Close()
		agent.cards()
		pause()
		ctx, cancel := context.WithTimeout(b.Context(), patience)
		defer cancel()
		began := time.Now()
		result, err := agent.CallTool(ctx, &sdk.CallToolParams{
			Name: "sequentialthinking", Arguments: json.RawMessage(thought), Meta: sdk.Meta{"progressToken": 1},
		})
		if err != nil || result.IsError {
			b.Fatalf("after %v: %+v, %v", time.Since(began), result, err)
		}
		return time.Since(began), heard.Load()
	}
	guard := []string{"inspect", "guard", "thinking", "--skipped", "refuse"}
	verified := func() int { return strings.Count(rig.run("inspect", "sessions", "--json"), `"verdict": "verified"`) }
	for b.Loop() {
		direct, _ := firstCall(func() {}, "node", server)
		atOnce, reports := firstCall(func() {}, guard...)
		paused, _ := firstCall(func() { time.Sleep(atOnce) }, guard...)
		// No two checks take just as long, so the same pause may leave a remainder.
		before := verified()
		checked, _ := firstCall(func() {
			for began := time.Now(); verified() == before && time.Since(began) < 2*patience; {
				time.Sleep(250 * time.Millisecond)
			}
		}, guard...)
		b.ReportMetric(direct.Seconds()*1000, "direct-ms")
		b.ReportMetric(atOnce.Seconds()*1000, "at-once-ms")
		b.ReportMetric(float64(reports), "progress-reports")
		b.ReportMetric(paused.Seconds()*1000, "paused-ms")
		b.ReportMetric(checked.Seconds()*1000, "after-check-ms")
	}
}
