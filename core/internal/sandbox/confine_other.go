//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var host system = unsupported{}

// unsupported is a system that has no sandbox.
type unsupported struct{}

func (unsupported) main() {}

func (unsupported) available() error { return unavailable(errors.New("it needs Linux")) }

func (u unsupported) command(plan) (*exec.Cmd, error) { return nil, u.available() }

func (u unsupported) watched(Spec, Watch) (*exec.Cmd, observer, error) {
	return nil, nil, u.available()
}

func (u unsupported) monitored(plan, Watch) (*exec.Cmd, observer, error) {
	return nil, nil, u.available()
}
