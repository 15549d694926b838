package app

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/sandbox"
	"touchstone/core/remedy"
)

// checkSafety decides what may be called on the endpoints, and refuses what
// cannot be done safely.
func (s *verifySetup) checkSafety(ref trusted, req VerifyRequest) error {
	s.Confined = true
	// onlyAllowed is set when Allow is all that names the tools for an account.
	onlyAllowed := false
	for _, e := range s.Endpoints {
		resolved, err := e.Resolve()
		if err != nil {
			return err
		}
		if s.confines(e) {
			if err := sandbox.Available(); err != nil {
				return err
			}
			continue
		}
		s.Confined = false
		if req.Sandbox {
			return core.WithRemedy(fmt.Errorf("%s is a remote server, which no sandbox can confine", e), fmt.Sprintf("leave out %s", remedy.Sandbox))
		}
		if oauth.Credentialed(resolved) && !ref.Credentialed && !ref.CardsOnly && len(req.Tools) == 0 {
			if onlyAllowed = true; len(req.Allow) == 0 {
				return core.WithRemedy(fmt.Errorf("%s carries a credential, so probing it spends a real account's quota", e),
					fmt.Sprintf("name the tools that may be called with %s", remedy.Tool))
			}
		}
	}
	if open := s.unconfined(); ref.Watch.SeesEffects() && len(open) > 0 && len(open) < len(s.Endpoints) &&
		slices.ContainsFunc(ref.Tools, (*reference.Tool).HasEffects) {
		return core.WithRemedy(fmt.Errorf("%s is a remote server, so it cannot share probes that need the stand-in network", open[0]),
			"verify it apart from the local servers")
	}
	s.Notes = append(s.Notes, harvestWarnings(ref.Reference, s.unconfined())...)
	s.Skip = map[string]string{}
	for _, t := range ref.Tools {
		switch {
		case s.Confined:
		case t.HasEffects():
			s.Skip[t.Name] = "it was admitted on the stand-in network, which only the sandbox has"
		case slices.Contains(req.Allow, t.Name):
		case !t.ReadOnly && (ref.Sandbox || ref.foreign):
			s.Skip[t.Name] = "its probes may write, and this run is outside the sandbox; add " + remedy.Allow.With(t.Name)
		case onlyAllowed:
			s.Skip[t.Name] = "probing it would spend a real account's quota; add " + remedy.Allow.With(t.Name)
		}
	}
	return nil
}

// unconfined returns the endpoints that run outside the sandbox.
func (s *verifySetup) unconfined() []endpoint.Endpoint {
	return slices.DeleteFunc(slices.Clone(s.Endpoints), s.confines)
}

// harvestWarnings names the endpoints that would be sent another's private values.
func harvestWarnings(ref *reference.Reference, endpoints []endpoint.Endpoint) (warnings []string) {
	for _, e := range endpoints {
		if ref.Credentialed && !ref.CardsOnly && !e.SameLaunch(ref.Endpoint) {
			warnings = append(warnings, fmt.Sprintf("The probes hold values harvested from an account at %s, and are sent to %s.", ref.Endpoint, e))
		}
	}
	return warnings
}

// checkReadOnly takes no file's word that a tool's probes only read: each call
// must be of a tool whose card says so, since suspects are held to the cards.
func checkReadOnly(ref *reference.Reference) {
	reads := map[string]bool{}
	for _, card := range ref.Cards.Tools {
		others, twice := reads[card.Name]
		reads[card.Name] = card.ReadOnly && (others || !twice)
	}
	for _, t := range ref.Tools {
		for _, probe := range t.Probes {
			for _, call := range probe.Calls {
				t.ReadOnly = t.ReadOnly && reads[call.Tool]
			}
		}
	}
}

// Cautions says what the operator should know before a verification's next
// step: what runs unconfined, what is called there, and who is sent private
// values. There are none for a demo, or for a session of another kind.
func (l *Live) Cautions() []string {
	v, snap := l.engine.verification, l.Snapshot()
	if v == nil || snap.Done || snap.Session.Demo != "" || snap.Session.Imported {
		return nil
	}
	var cautions, tools []string
	open := v.setup.unconfined()
	for _, e := range open {
		if e.Transport == endpoint.Stdio {
			cautions = append(cautions, fmt.Sprintf("Starting %s unconfined, with your rights to files and network.", e))
		}
	}
	probes := 0
	for _, t := range snap.Verification.Candidates[0].Tools {
		if t.Planned > 0 {
			tools, probes = append(tools, t.Tool), probes+t.Planned
		}
	}
	if len(open) > 0 && probes > 0 {
		cautions = append(cautions, fmt.Sprintf("About %d probes will have their real effects. They are of: %s", probes, strings.Join(tools, " ")))
	}
	return append(cautions, harvestWarnings(v.ref, open)...)
}
