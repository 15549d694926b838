package app

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

// namesInRemedy is how many stored names a remedy lists.
const namesInRemedy = 8

// unknownArtifact names what is missing, and says what there is in its place.
func (a *App) unknownArtifact(kind core.ArtifactKind, name string) error {
	advice := map[core.ArtifactKind]string{
		core.ArtifactReference: fmt.Sprintf("record one with `%s`", remedy.Admit.With("NAME", "ENDPOINT")),
		core.ArtifactLibrary:   fmt.Sprintf("record one with `%s`", remedy.Enroll.With("LIBRARY", "ENDPOINT...")),
		core.ArtifactPlan:      fmt.Sprintf("make one with `%s`", remedy.Plan.With("LIBRARY", remedy.Claimed.With("LABEL"))),
	}[kind]
	stored, _ := a.store.Artifacts(kind) // the list only improves the remedy
	var names []string
	for _, s := range stored {
		names = append(names, s.Name)
	}
	if names = slices.Compact(names); len(names) > namesInRemedy {
		names = append(names[:namesInRemedy], "…")
	}
	if len(names) > 0 {
		advice = "use one of " + strings.Join(names, ", ") + ", or " + advice
	}
	return core.WithRemedy(fmt.Errorf("%s %q %w", kind, endpoint.Redact(name), core.ErrNotFound), advice)
}
