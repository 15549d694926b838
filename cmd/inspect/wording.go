package main

import (
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/remedy"
)

// commandLineNames gives the command or flag for everything that a message
// from below can point to.
var commandLineNames = map[remedy.Ref]string{
	remedy.Admit:     "inspect admit",
	remedy.Approve:   "inspect approve",
	remedy.Audit:     "inspect audit",
	remedy.Compare:   "inspect compare",
	remedy.Diff:      "inspect diff",
	remedy.Endpoints: "inspect endpoints",
	remedy.Enroll:    "inspect enroll",
	remedy.Export:    "inspect export",
	remedy.Guard:     "inspect guard",
	remedy.Identify:  "inspect identify",
	remedy.Import:    "inspect import",
	remedy.List:      "inspect list",
	remedy.Lock:      "inspect lock",
	remedy.Login:     "inspect login",
	remedy.Masks:     "inspect masks",
	remedy.Plan:      "inspect plan",
	remedy.Resume:    "inspect sessions resume",
	remedy.Salvage:   "inspect salvage",
	remedy.Scan:      "inspect scan",
	remedy.Sessions:  "inspect sessions",
	remedy.Show:      "inspect show",
	remedy.Verify:    "inspect verify",
	remedy.Watch:     "inspect watch",

	remedy.AcceptChanged: "--accept-changed",
	remedy.Against:       "--against",
	remedy.All:           "--all",
	remedy.Allow:         "--allow",
	remedy.AllowHost:     "--allow-host",
	remedy.Alpha:         "--alpha",
	remedy.Answers:       "--answers",
	remedy.Bank:          "--bank",
	remedy.Block:         "--block",
	remedy.Budget:        "--budget",
	remedy.CardsOnly:     "--cards-only",
	remedy.Claimed:       "--claimed",
	remedy.ClientID:      "--client-id",
	remedy.Concurrency:   "--concurrency",
	remedy.Config:        "--config",
	remedy.Confine:       "--confine",
	remedy.Context:       "--context",
	remedy.Control:       "--control",
	remedy.Delta:         "--delta",
	remedy.Draws:         "--draws",
	remedy.DryRun:        "--dry-run",
	remedy.Epsilon:       "--epsilon",
	remedy.Every:         "--every",
	remedy.EveryCalls:    "--every-calls",
	remedy.Extend:        "--extend",
	remedy.From:          "--from",
	remedy.FullFeatures:  "--full-features",
	remedy.Header:        "--header",
	remedy.ImportAs:      "--as",
	remedy.Install:       "--install",
	remedy.Keep:          "--keep",
	remedy.Kind:          "--kind",
	remedy.Learn:         "--learn",
	remedy.Library:       "--library",
	remedy.Map:           "--map",
	remedy.MaxCost:       "--max-cost",
	remedy.MaxTokens:     "--max-tokens",
	remedy.Method:        "--method",
	remedy.Mode:          "--mode",
	remedy.OlderThan:     "--older-than",
	remedy.OnCopy:        "--on-copy",
	remedy.Output:        "-o",
	remedy.PointRates:    "--point-rates",
	remedy.Port:          "--port",
	remedy.Price:         "--price",
	remedy.Probe:         "--probe",
	remedy.Probes:        "--probes",
	remedy.Prompts:       "--prompts",
	remedy.Queries:       "--queries",
	remedy.Rate:          "--rate",
	remedy.RedirectURL:   "--redirect-url",
	remedy.Reasoning:     "--reasoning",
	remedy.Reference:     "--reference",
	remedy.Repeats:       "--repeats",
	remedy.Replace:       "--replace",
	remedy.Resolution:    "--resolution",
	remedy.SPRT:          "--sprt",
	remedy.Sandbox:       "--sandbox",
	remedy.SandboxRead:   "--sandbox-read",
	remedy.Sequential:    "--sequential",
	remedy.Skip:          "--skip",
	remedy.Skipped:       "--skipped",
	remedy.Store:         "--store",
	remedy.Temperature:   "--temperature",
	remedy.Time:          "--time",
	remedy.Shape:         "--shape",
	remedy.Timeout:       "--timeout",
	remedy.Tool:          "--tool",
	remedy.Uninstall:     "--uninstall",
	remedy.Workspace:     "--workspace",
	remedy.WorkspaceFrom: "--workspace-from",
}

func init() { remedy.SetDefault(commandLineWording) }

// commandLineWording returns the flag or command, with its arguments, that a remedy refers to, as the user would type
// it.
func commandLineWording(ref remedy.Ref, args string) (string, bool) {
	name, ok := commandLineNames[ref]
	return strings.TrimSuffix(name+" "+remedy.Wording(commandLineWording).Reword(args), " "), ok
}

// rewordedSessions words each session's remedies as commands and flags, in place. It never returns nil.
func rewordedSessions(sessions []core.Session) []core.Session {
	sessions = emptyIfNil(sessions)
	for i, s := range sessions {
		sessions[i] = s.Reworded(commandLineWording)
	}
	return sessions
}

// rewordedChecks returns a copy of a watch's checks, with the remedies in each reason worded as commands and flags.
func rewordedChecks(checks []app.Check) []app.Check {
	checks = slices.Clone(checks)
	for i, check := range checks {
		checks[i].Reason = remedy.Reword(check.Reason)
	}
	return checks
}
