package guard

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/policy"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// skipReasons words the policy's reasons for the agent and the log.
var skipReasons = map[policy.Reason]string{
	policy.Skipped:     "the guard was told to skip it",
	policy.Disabled:    "the config entry disables a tool that its probes call",
	policy.NoWorkspace: "it was admitted on a scratch workspace, which this endpoint does not take",
	policy.NoStandIn:   "it was admitted on the stand-in network, and there is no sandboxed copy to probe",
	policy.UsesAccount: "probing it would spend an account that its admission did not name",
	policy.MayWrite:    "its probes may write, and there is no sandboxed copy to send them to",
}

// probeSite says where a tool can be probed with no harm to the agent's data, or
// why it cannot be.
func (s *candidate) probeSite(t *reference.Tool) (at policy.Site, why string) {
	if t.Skipped != "" {
		return policy.Nowhere, "it was admitted without probes"
	}
	named := func(names []string) bool { return slices.Contains(names, t.Name) || slices.Contains(names, "*") }
	confined, scratch := s.confined(), target.HasWorkspace(s.probed, false)
	at, reason := policy.Decide(policy.Facts{
		Tool: policy.Tool{
			ReadOnly: t.ReadOnly, NeedsStandIn: t.HasEffects(), NeedsIsolation: t.Isolation != core.IsolateNone,
			Disabled: t.CallsAny(s.probed.Tools.Disables),
			// Reading every reply takes time, so it is done only where the answer can matter.
			DependsOnSandbox: confined && !scratch && (s.keepsState || repliesDependOnSandbox(t, s.Reference.Seed)),
		},
		Server: policy.Server{
			Guarded: true, Sandbox: confined, Credentialed: s.credentialed,
			Workspace: scratch, OnlyWorkspace: s.scratchOnly,
		},
		Operator:  policy.Operator{Skipped: named(s.Skip), CopyOnly: named(s.OnCopy)},
		Admission: s.Reference.AdmissionFacts(s.Setup.Foreign),
	})
	return at, skipReasons[reason]
}

// keepsState reports whether a server writes files outside the workspace. What
// the serving process answers then depends on the agent's own data.
func keepsState(ref *reference.Reference) bool {
	return ref.Watch != nil && len(ref.Watch.State) > 0 || slices.ContainsFunc(ref.Tools, (*reference.Tool).WritesFiles)
}

// markLength is how much of a seed file's start shows that a reply quotes it.
const markLength = 12

// repliesDependOnSandbox reports whether an honest server may answer a tool's probes differently outside the sandbox:
// few of them succeeded there, or their replies mention workspace or home files that the calls did not name.
func repliesDependOnSandbox(t *reference.Tool, seed workspace.Seed) bool {
	if !t.Reached {
		return true
	}
	marks := [][]byte{[]byte(workspace.Placeholder), []byte("{home}")}
	for _, file := range seed {
		if strings.Contains(file.Path, ".") {
			marks = append(marks, []byte(file.Path))
		}
		if len(file.Data) >= markLength {
			marks = append(marks, bytes.Trim(mcp.Quote(string(file.Data[:markLength])), `"`))
		}
	}
	for i, probe := range t.Probes {
		for _, mark := range marks {
			sent := func(call core.Call) bool { return bytes.Contains(call.Arguments, mark) }
			if probe.Success && bytes.Contains(t.Want(i), mark) && !slices.ContainsFunc(probe.Calls, sent) {
				return true
			}
		}
	}
	return false
}

// confined reports whether copies run in the sandbox.
func (s *candidate) confined() bool {
	return s.Reference.Sandbox && s.probed.Transport == endpoint.Stdio
}

// withFolder returns e with a real folder in the workspace's place.
func withFolder(e endpoint.Endpoint, folder string) endpoint.Endpoint {
	e.Command, e.Env = slices.Clone(e.Command), maps.Clone(e.Env)
	for i, arg := range e.Command {
		e.Command[i] = strings.ReplaceAll(arg, workspace.Placeholder, folder)
	}
	for name, value := range e.Env {
		e.Env[name] = strings.ReplaceAll(value, workspace.Placeholder, folder)
	}
	e.Dir = strings.ReplaceAll(e.Dir, workspace.Placeholder, folder)
	return e
}

// withWorkspace is the reverse of withFolder, for a command that names its real folder: it
// puts the workspace wherever the admitted command had it, and returns the
// folder that was there. Arguments are paired from the end, since a wrapper or
// a package runner comes at the start.
func withWorkspace(e, admitted endpoint.Endpoint) (_ endpoint.Endpoint, folder string, err error) {
	e.Command, e.Env = slices.Clone(e.Command), maps.Collect(maps.All(e.Env))
	swap := func(real, pattern string) string {
		before, after, found := strings.Cut(pattern, workspace.Placeholder)
		if !found {
			return real
		}
		inner, starts := strings.CutPrefix(real, before)
		if inner, ends := strings.CutSuffix(inner, after); starts && ends && filepath.IsAbs(inner) {
			folder = filepath.Clean(inner)
		}
		return pattern
	}
	for i, pattern := range admitted.Command {
		at := i + len(e.Command) - len(admitted.Command)
		before, _, found := strings.Cut(pattern, workspace.Placeholder)
		if !found {
			continue
		}
		if at < 1 || !strings.HasPrefix(e.Command[at], before) ||
			before == "" && strings.HasPrefix(e.Command[at], "-") {
			return e, "", core.WithRemedy(fmt.Errorf("%s has no folder where the admitted command has %s", e,
				workspace.Placeholder),
				"spell it with "+workspace.Placeholder+", and name the real folder with "+remedy.Workspace.With("DIR"))
		}
		e.Command[at] = swap(e.Command[at], pattern)
	}
	for _, name := range slices.Sorted(maps.Keys(admitted.Env)) {
		if value := swap(e.Env[name], admitted.Env[name]); value != "" {
			e.Env[name] = value
		}
	}
	e.Dir = swap(e.Dir, admitted.Dir)
	return e, folder, nil
}
