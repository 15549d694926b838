package sandbox

import (
	"os/exec"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

// Serving returns a confined process for real work, not yet started, and its monitor, which the caller closes. The
// server may change the real files and folders in writable, and all its traffic goes to network. The monitor reports
// only a limit that it passed.
func Serving(s Spec, writable []string, network Network) (*exec.Cmd, *Monitor, error) {
	p := s.plan()
	p.Watch, p.Mounts = &watchPlan{Serving: true}, withRealPaths(p.Mounts, writable)
	cmd, o, err := host.monitored(p, Watch{Network: network})
	if err != nil {
		return nil, nil, err
	}
	return cmd, &Monitor{o}, nil
}

// withRealPaths returns mounts with the given paths shown and writable. It leaves out a path that leads through a link
// in another of them, since the server may have put that link there.
func withRealPaths(mounts []mount, writable []string) []mount {
	var ends []string
	for _, p := range writable {
		ends = append(ends, paths.Real(p))
	}
	linkInWritable := func(m mount) bool { return m.Link != "" && paths.WithinAny(m.Path, ends) }
	mounts = slices.DeleteFunc(mounts, linkInWritable)
	for _, p := range writable {
		steps := mountsFor(p)
		if slices.ContainsFunc(steps, linkInWritable) {
			continue
		}
		for _, step := range steps {
			if step.Write = step.Link == ""; step.Write || !shows(mounts, step.Path) {
				mounts = append(slices.DeleteFunc(mounts, func(m mount) bool { return m.Path == step.Path }), step)
			}
		}
		slices.SortStableFunc(mounts, func(a, b mount) int { return strings.Compare(a.Path, b.Path) })
	}
	return mounts
}

// shows reports whether p lies in a real folder among the sorted mounts.
func shows(mounts []mount, p string) (shown bool) {
	for _, m := range mounts {
		if m.Link == "" && paths.Within(p, m.Path) {
			shown = !m.Empty
		}
	}
	return shown
}
