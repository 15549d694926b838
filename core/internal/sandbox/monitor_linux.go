package sandbox

import (
	"errors"
	"os/exec"
)

func (linux) watched(Spec, Watch) (*exec.Cmd, observer, error) {
	return nil, nil, errors.New("watching a server is not built yet")
}
