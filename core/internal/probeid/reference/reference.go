// Package reference holds what an admission recorded of a trusted MCP server:
// its cards, and for each tool a bank of probes, their raw replies and the
// noise learned from those.
package reference

import (
	"fmt"
	"sync"
	"time"

	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/policy"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
)

// Reference is a trusted server as it was admitted.
type Reference struct {
	Name string `json:"name"`
	// Endpoint is in its stored form, with no secrets.
	Endpoint endpoint.Endpoint `json:"endpoint"`
	Sandbox  bool              `json:"sandbox,omitempty"`
	Seed     workspace.Seed    `json:"seed,omitempty"`
	Readable []string          `json:"readable,omitempty"`
	// Watch says which effects were recorded, and is nil if none were.
	Watch *target.Watch `json:"watch,omitempty"`
	// CardsOnly means that no tool was called, and Credentialed that the replies
	// came from an account and may be private.
	CardsOnly    bool `json:"cards_only,omitempty"`
	Credentialed bool `json:"credentialed,omitempty"`
	// OwnFiles marks the seed as the operator's.
	OwnFiles bool `json:"own_files,omitempty"`
	// Only, Allow, Bank and Time are what the operator asked for, kept so that the
	// admission can be repeated.
	Only  []string      `json:"only,omitempty"`
	Allow []string      `json:"allow,omitempty"`
	Bank  int           `json:"bank,omitempty"`
	Time  time.Duration `json:"time,omitempty"`
	Cards target.Cards  `json:"cards"`
	// CardNoise says what may vary in the cards and the instructions.
	CardNoise CardNoise `json:"card_noise,omitempty"`
	// Hosted and HostedInstructions are what it shows to clients with other capabilities or
	// protocol versions. They are pinned, and never probed.
	Hosted             []mcp.Tool `json:"hosted,omitempty"`
	HostedInstructions []string   `json:"hosted_instructions,omitempty"`
	// Tools has an entry for each name among the cards, in their order.
	Tools []*Tool `json:"tools"`

	indexed sync.Once
	effects map[string][]usualEffect
}

// Tool returns the tool with the given name, or nil.
func (r *Reference) Tool(name string) *Tool {
	for _, t := range r.Tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// Summary says in a few words how much the reference covers.
func (r *Reference) Summary() string {
	probed, exercised, probes := 0, 0, 0
	for _, t := range r.Tools {
		if t.Skipped == "" {
			probed, probes = probed+1, probes+len(t.Probes)
		}
		if t.Coverage().Exercised {
			exercised++
		}
	}
	if probed == 0 {
		return fmt.Sprintf("cards only, of %d tools", len(r.Tools))
	}
	return fmt.Sprintf("%d of %d tools, %d exercised, %d probes", probed, len(r.Tools), exercised, probes)
}

// AdmissionFacts tells the policy how r was admitted. A foreign reference is one from a file or an import.
func (r *Reference) AdmissionFacts(foreign bool) policy.Admission {
	return policy.Admission{
		Local: !foreign, Sandbox: r.Sandbox, Credentialed: r.Credentialed,
		Workspace: target.HasWorkspace(r.Endpoint, false),
	}
}

// CallsAny reports whether t, or a tool that one of its probes calls along the way, passes the test.
func (t *Tool) CallsAny(test func(tool string) bool) bool {
	for _, probe := range t.Probes {
		for _, call := range probe.Calls {
			if test(call.Tool) {
				return true
			}
		}
	}
	return test(t.Name)
}
