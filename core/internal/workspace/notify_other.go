//go:build !linux

package workspace

// tripwire is always tripped on this system, so the workspace is always scanned.
type tripwire struct{}

func (*tripwire) watch(string) {}

func (*tripwire) tripped() bool { return true }

func (*tripwire) close() {}
