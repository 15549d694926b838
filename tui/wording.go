package tui

import (
	"errors"
	"strings"

	"touchstone/core"
	"touchstone/core/remedy"
)

// fieldLabels gives the form field of each setting that has one.
var fieldLabels = map[remedy.Ref]string{
	remedy.Alpha: "α", remedy.Delta: "δ", remedy.Resolution: "Resolution",
	remedy.Against: "Against", remedy.Answers: "Answers", remedy.Bank: "Bank", remedy.Budget: "Budget",
	remedy.Claimed: "Claimed", remedy.Control: "Control", remedy.Epsilon: "Dilution",
	remedy.Context: "Context",
	remedy.Header:  "Header", remedy.Map: "Renamed", remedy.MaxCost: "Max cost", remedy.Method: "Method",
	remedy.Mode: "Mode", remedy.Probes: "Probes", remedy.Rate: "Rate", remedy.Repeats: "Repeats",
	remedy.Library: "Library", remedy.Queries: "Queries",
	remedy.Sandbox: "Sandbox", remedy.Sequential: "Sequential", remedy.Time: "Time", remedy.WorkspaceFrom: "Workspace",
	remedy.MaxTokens: "Token cap", remedy.Reasoning: "Reasoning",
	remedy.Allow: "Allow", remedy.Block: "Block", remedy.CardsOnly: "Cards only", remedy.Concurrency: "Concurrency",
	remedy.Draws: "Draws", remedy.Extend: "Extend", remedy.From: "From", remedy.FullFeatures: "Full features",
	remedy.PointRates: "Point rates", remedy.Prompts: "Prompts", remedy.SPRT: "SPRT", remedy.Shape: "Shapes",
	remedy.SandboxRead: "Sandbox read", remedy.Temperature: "Temperature", remedy.Timeout: "Timeout",
	remedy.Tool: "Tools",
}

// actionKeys gives the key of each action that has one, and the screen that it works on.
var actionKeys = map[remedy.Ref]string{
	remedy.Admit: "a on the endpoints", remedy.Verify: "v on the endpoints", remedy.Audit: "v on the endpoints",
	remedy.Plan: "N on the endpoints", remedy.Scan: "S on the endpoints", remedy.Import: "i on the sessions",
	remedy.Approve: "A on the sessions", remedy.Export: "e on the sessions", remedy.Resume: "enter on the sessions",
	remedy.Identify:  "I on the endpoints",
	remedy.Endpoints: "1", remedy.Sessions: "2",
}

// wording words a setting as its form field and an action as its key. What the
// UI does not offer is left to the program's default wording.
var wording remedy.Wording = func(ref remedy.Ref, args string) (string, bool) {
	if label, ok := fieldLabels[ref]; ok {
		return "“" + strings.TrimSuffix(label+": "+args, ": ") + "”", true
	}
	key, ok := actionKeys[ref]
	return "key " + key, ok
}

// rewordedError returns err and its remedy in the UI's wording, or nil.
func rewordedError(err error) error {
	if err == nil {
		return nil
	}
	return core.WithRemedy(errors.New(wording.Reword(err.Error())), wording.Reword(core.Remedy(err)))
}
