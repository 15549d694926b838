package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/policy"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/probeid/verifysession"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/target"
	"touchstone/core/remedy"
)

// applyPolicy notes in s which tools must not be called on its endpoints, and
// refuses a verification that cannot be run safely at all.
func applyPolicy(s *verifysession.Setup, ref loadedReference, req VerifyRequest) error {
	s.Skip = map[string]string{}
	for _, e := range s.Endpoints {
		facts, err := endpointFacts(e, s.Confines(e), ref, req)
		if err != nil {
			return err
		}
		disabled := func(tool string) bool { return e.Tools.Disables(cmp.Or(s.Map[tool], tool)) }
		for _, t := range ref.Tools {
			if disabled(t.Name) {
				s.Disabled = append(s.Disabled, t.Name)
			}
			facts.Tool = policy.Tool{ReadOnly: t.ReadOnly, NeedsStandIn: t.HasEffects()}
			facts.Tool.Disabled = t.CallsAny(disabled)
			facts.Operator.Allowed = slices.Contains(req.Allow, t.Name)
			if site, reason := policy.Decide(facts); site == policy.Nowhere {
				s.Skip[t.Name] = skipReason(reason, t.Name)
			}
		}
	}
	open := s.Unconfined()
	s.Confined = len(open) == 0
	if ref.Watch.SeesEffects() && !s.Confined && len(open) < len(s.Endpoints) &&
		slices.ContainsFunc(ref.Tools, (*reference.Tool).HasEffects) {
		return core.WithRemedy(
			fmt.Errorf("%s is a remote server, so it cannot share probes that need the stand-in network", open[0]),
			"verify it apart from the local servers")
	}
	s.Notes = append(s.Notes, privateDataWarnings(ref.Reference, open)...)
	return nil
}

// endpointFacts returns the facts that hold for every tool of e. It fails if e
// cannot be started as asked, or if its account would rule out every tool.
func endpointFacts(e endpoint.Endpoint, confined bool, ref loadedReference, req VerifyRequest) (policy.Facts, error) {
	resolved, err := e.Resolve()
	if err != nil {
		return policy.Facts{}, err
	}
	facts := policy.Facts{
		Tool: policy.Tool{ReadOnly: true},
		Server: policy.Server{
			Sandbox: confined, Credentialed: oauth.Credentialed(resolved), Workspace: target.HasWorkspace(e, false),
		},
		// A run that names any tool plays only those that it names.
		Operator:  policy.Operator{Named: len(req.Tools) > 0},
		Admission: ref.AdmissionFacts(ref.foreign),
	}
	switch _, reason := policy.Decide(facts); {
	case confined:
		err = sandbox.Available()
	case req.Sandbox:
		err = core.WithRemedy(fmt.Errorf("%s is a remote server, which no sandbox can confine", e),
			fmt.Sprintf("leave out %s", remedy.Sandbox))
	case reason == policy.UsesAccount && !ref.CardsOnly && len(req.Allow) == 0:
		err = core.WithRemedy(fmt.Errorf("%s carries a credential, so probing it spends a real account's quota", e),
			fmt.Sprintf("name the tools that may be called with %s", remedy.Tool))
	}
	return facts, err
}

// skipReason words the policy's reason for a verification's report.
func skipReason(reason policy.Reason, tool string) string {
	switch reason {
	case policy.Disabled:
		return "the config entry disables a tool that its probes call"
	case policy.NoStandIn:
		return "it was admitted on the stand-in network, which only the sandbox has"
	case policy.UsesAccount:
		return "probing it would spend a real account's quota; add " + remedy.Allow.With(tool)
	}
	return "its probes may write, and this run is outside the sandbox; add " + remedy.Allow.With(tool)
}

// privateDataWarnings returns a warning for each endpoint that would be sent probes holding data from another server's
// account.
func privateDataWarnings(ref *reference.Reference, endpoints []endpoint.Endpoint) (warnings []string) {
	for _, e := range endpoints {
		if ref.Credentialed && !ref.CardsOnly && !e.SameLaunch(ref.Endpoint) {
			warnings = append(warnings,
				fmt.Sprintf("The probes hold values harvested from an account at %s, and are sent to %s.",
					ref.Endpoint, e))
		}
	}
	return warnings
}

// Cautions says what the operator should know before a verification's next
// step: what runs unconfined, what is called there, and who is sent private
// values. There are none for a demo, or for a session of another kind.
func (l *Live) Cautions() []string {
	v, snap := l.verification, l.Snapshot()
	if v == nil || snap.Done || snap.Session.Demo != "" || snap.Session.Imported {
		return nil
	}
	var cautions, tools []string
	open := v.Setup.Unconfined()
	for _, e := range open {
		if e.Transport == endpoint.Stdio {
			cautions = append(cautions,
				fmt.Sprintf("Starting %s unconfined, with your rights to files and network.", e))
		}
	}
	probes := 0
	for _, t := range snap.Verification.Candidates[0].Tools {
		if t.Planned > 0 {
			tools, probes = append(tools, t.Tool), probes+t.Planned
		}
	}
	if len(open) > 0 && probes > 0 {
		cautions = append(cautions,
			fmt.Sprintf("About %d probes will have their real effects. They are of: %s", probes,
				strings.Join(tools, " ")))
	}
	return append(cautions, privateDataWarnings(v.Reference, open)...)
}
