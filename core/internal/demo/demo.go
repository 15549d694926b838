// Package demo describes the built-in demonstrations, and runs the simulated
// gateway that some of them audit. Their endpoints are child processes of the
// running binary, which must serve them as `fixture NAME`.
package demo

import (
	"slices"
	"strings"

	"touchstone/core/endpoint"
)

// Scenario is one demonstration. Exactly one of Tools, Review and Audit is set.
type Scenario struct {
	Name, Title string
	// Story tells an audience what is going on, and what to watch for.
	Story  string
	Tools  *Tools
	Review *Review
	Audit  *Audit
}

// Scenarios lists the demos, the default first.
func Scenarios() []Scenario {
	return slices.Concat(toolScenarios(), reviewScenarios(), modelScenarios())
}

// Tools is a demo that admits one fixture, and verifies others against it.
type Tools struct {
	// Trusted is the fixture to admit, with its flags.
	Trusted string
	// Only, Allow, Bank and Sandbox are the settings of the admission.
	Only, Allow []string
	Bank        int
	Sandbox     bool
	// Candidates are verified at Resolution, where zero means the default.
	Candidates []Server
	Resolution float64
}

// Server is a fixture with its flags, under the name that the audience sees.
type Server struct{ Name, Fixture string }

// Endpoint returns the command that starts the fixture.
func (s Server) Endpoint() endpoint.Endpoint {
	command := append([]string{"{inspect}", "fixture"}, strings.Fields(s.Fixture)...)
	return endpoint.Endpoint{Name: s.Name, Transport: endpoint.Stdio, Command: command}
}
