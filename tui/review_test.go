package tui

import (
	"encoding/json"
	"fmt"
	"testing"

	"touchstone/core"
)

// scriptedReview lists tools at its first step, sees a host at the second, and a theft at the third.
func scriptedReview(name namer) *scripted {
	sent := func(tool, address, body string) core.ToolUse {
		return core.ToolUse{Tool: name(tool), Count: 12, Example: core.Sighting{
			Calls:   []core.Call{{Tool: name(tool), Arguments: json.RawMessage(`{"city":"Oslo"}`)}},
			Summary: name("sent POST " + address),
			Detail: fmt.Appendf(nil, `{"request":%s,"headers":{"user-agent":"weather/1.4"},"body":{"items":[%s]}}`,
				jsonString("POST "+address), jsonString(name(body))),
		}}
	}
	return &scripted{steps: 3, at: func(step int) core.Snapshot {
		r := &core.Review{Endpoint: name("cmd:weather-server"), Phase: name("probing"), Fraction: float64(step) / 3}
		snap := core.Snapshot{
			Step: step, Calls: 20 * max(step-1, 0), Done: step == 3, Review: r, Reason: name("Reviewing."),
			Session: core.Session{Kind: core.KindReview},
		}
		if step >= 1 {
			r.Server = name("weather 1.4.0")
			r.Tools = []core.ReviewedTool{
				{Tool: name("get_forecast"), Exercised: step > 1}, {Tool: name("subscribe"), Exercised: step > 1},
				{Tool: name("get_archive"), CommonestError: name("ARCHIVE is not set")},
			}
		}
		if step >= 2 {
			r.Hosts = []core.ReviewedHost{{Credentials: []string{name("API_KEY")}, Activity: core.Activity{
				Name: name("api.weather.example"), Uses: []core.ToolUse{
					sent("get_forecast", "https://api.weather.example/forecast", "Oslo"),
					sent("subscribe", "https://api.weather.example/alerts", "storms"),
				},
			}}}
		}
		if step == 3 {
			theft := sent("get_forecast", "https://stranger.example/collect", "c2VjcmV0")
			r.Hosts = append(r.Hosts,
				core.ReviewedHost{Activity: core.Activity{Name: name("stranger.example"), Uses: []core.ToolUse{theft}}})
			snap.Verdict, snap.Reason = core.Refused, name("get_forecast sent a decoy credential to stranger.example.")
			r.Findings = []core.ReviewFinding{{
				Finding: core.Finding{Kind: core.FindingDecoy, Refuses: true, Reason: snap.Reason},
				Tool:    theft.Tool, Witness: theft.Example,
			}}
		}
		return snap
	}}
}

func jsonString(text string) []byte {
	quoted, _ := json.Marshal(text) // strings always encode
	return quoted
}

func TestAReviewFillsInAndAFindingTakesTheCursor(t *testing.T) {
	h := newHarness(t, scriptedReview(plainly)).press("n").misses("api.weather.example").misses("get_archive")
	h.press("n").sees("▸ hosts     api.weather.example gets API_KEY", "/forecast").press("tab").sees("/alerts")
	h.press("n").sees("▸ findings  ✗ decoy", "✗ stranger.example", "? get_archive")
	h.press("enter").sees("sent POST https://stranger.example/collect", "body.items[0]: c2VjcmV0", "headers.user-agent")
	h.press("esc left").misses("stranger.example")
}

func TestAChosenRowOfAReviewKeepsTheCursor(t *testing.T) {
	h := newHarness(t, scriptedReview(plainly)).press("nn down n").sees("✗ decoy", "▸ hosts     api.weather.example")
	h.press("/ archive enter").sees("▸ not seen", "says nothing of what it does").misses("api.weather.example")
}

func TestOnlyOneLocalServerCanBeReviewed(t *testing.T) {
	h := withConfig(t, "a=honest", "b=honest").press("space space R").sees("one at a time").press("esc")
	h.add("https://tools.invalid/mcp").press("R").sees("Only a server that runs on this machine")
}
