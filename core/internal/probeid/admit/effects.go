package admit

import (
	"touchstone/core/internal/bank"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// watchOutside records the effects that the server had outside any call. With wait, it first lets the server idle, so
// that late effects show.
func (s *script) watchOutside(wait bool) error {
	if s.Watch == nil {
		return nil
	}
	var outside target.Outside
	err := s.replayOrCompute(roleOutside, &outside, func() (any, int, error) {
		if _, err := s.ensureStarted(s.ctx); err != nil {
			return nil, 0, err
		}
		quiet := target.Linger
		if !wait {
			quiet = 0
		}
		outside, err := s.server.Outside(s.ctx, quiet)
		return outside, 0, err
	})
	s.outside, s.paced = append(s.outside, outside.Effects...), s.paced || outside.Paced
	s.acts = s.acts || len(outside.Effects) > 0
	return err
}

// noteEffects records that the server has effects, and adds the files that it wrote in its install folder to its known
// state.
func (s *script) noteEffects(effects []transcript.Effect) {
	for _, e := range effects {
		s.acts = true
		s.Setup = s.with(surroundings{State: withState(s.Watch.State, e), Answers: s.Watch.Answers})
	}
}

// learnBackground learns which of the server's effects belong to no particular call, from all plays so far.
func (s *script) learnBackground() {
	if s.Watch == nil {
		return
	}
	var probes []reference.Probe
	for _, t := range s.active() {
		for _, p := range t.probes {
			probes = append(probes, p.Probe)
		}
	}
	s.background = reference.LearnBackground(probes, s.outside)
	for _, t := range s.tools {
		t.background = s.background
	}
}

// watched returns the settings for recording effects that the reference stores, or nil if none were recorded.
func (s *script) watched() *target.Watch {
	if s.Watch == nil || s.CardsOnly {
		return nil
	}
	watch := *s.Watch
	watch.Paced, watch.Versions, watch.Background = s.paced, s.cards.Versions, s.background
	return &watch
}

// resources returns the server's MCP resources, as a source of argument values. It reads none from a server with
// credentials.
func (s *script) resources() ([]bank.Resource, error) {
	if s.Credentialed || mcp.Member(s.cards.Info.Capabilities, "resources") == nil {
		return nil, nil
	}
	var listed []target.Resource
	err := s.replayOrCompute(roleResources, &listed, func() (any, int, error) {
		if _, err := s.ensureStarted(s.ctx); err != nil {
			return nil, 0, err
		}
		return s.server.Resources(s.ctx), 0, s.ctx.Err()
	})
	var resources []bank.Resource
	for _, r := range listed {
		resources = append(resources, bank.Resource{URI: r.URI, Name: r.Name, Text: r.Text})
	}
	return resources, err
}
