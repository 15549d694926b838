package report

import (
	"touchstone/core"
	"touchstone/core/internal/view"
)

// SightingFields lists what a sighting holds besides its summary, as paths with their values.
func SightingFields(s core.Sighting) []Fact { return view.SightingFields(s) }

// RefusedFor returns the tools whose use of a host is the witness of a finding that refuses the server.
func RefusedFor(r *core.Review, host string) []string { return view.RefusedFor(r, host) }
