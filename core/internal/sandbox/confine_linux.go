package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// launchVariable carries a plan to the launcher. It is the launcher's whole
// environment, so a server's variables, LD_PRELOAD among them, take effect
// only under confinement.
const launchVariable = "TOUCHSTONE_LAUNCH"

// confinedID is the user and group that a server sees itself as. It is not
// root, so the server holds no capability even inside its own namespaces.
const confinedID = 1000

// hasLauncher records that re-executing this binary gives a launcher.
var hasLauncher atomic.Bool

var host system = linux{}

// linux confines with namespaces, Landlock and seccomp.
type linux struct{}

func (linux) main() {
	if encoded, ok := os.LookupEnv(launchVariable); ok && os.Getpid() == 1 {
		os.Exit(runLauncher(encoded))
	}
	hasLauncher.Store(true)
}

// available returns nil if a sandbox can be built, which it finds out by trying.
func (linux) available() error {
	if !hasLauncher.Load() {
		return unavailable(errors.New("this program did not install the launcher as it started"))
	}
	return trySandbox()
}

// trySandbox builds a sandbox once, with no server in it, and returns why that failed.
var trySandbox = sync.OnceValue(func() error {
	cmd, err := linux{}.command(plan{Dir: "/", Mounts: planMounts(nil), Limits: defaultLimits})
	if err != nil {
		return err
	}
	said, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case len(said) > 0:
		return explainRefusal(fmt.Errorf("user namespaces are restricted (%s)", bytes.TrimSpace(said)),
			appArmorSettingFile)
	}
	return explainRefusal(fmt.Errorf("this user may not create namespaces (%w)", err), appArmorSettingFile)
})

// command returns the command that runs this binary again in new namespaces, as the sandbox's launcher. It fails
// without Landlock or a seccomp filter for this CPU.
func (linux) command(l plan) (*exec.Cmd, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return nil, unavailable(fmt.Errorf("the kernel has no Landlock (%w)", err))
	}
	if _, err := auditArch(); err != nil {
		return nil, unavailable(err)
	}
	if l.ABI == 0 {
		l.ABI = abi
	}
	encoded, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{
		Path: "/proc/self/exe",
		Args: []string{"init"},
		Env:  []string{launchVariable + "=" + string(encoded)},
		Dir:  "/",
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
				unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: confinedID, HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: confinedID, HostID: os.Getegid(), Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN},
			Pdeathsig:   unix.SIGKILL,
		},
	}, nil
}
