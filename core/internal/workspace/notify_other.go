//go:build !linux

package workspace

// changeDetector always reports a change on this system, so the workspace is always scanned.
type changeDetector struct{}

func (*changeDetector) watch(string) {}

// changed always reports true, since files are not watched on this system.
func (*changeDetector) changed() bool { return true }

func (*changeDetector) close() {}
