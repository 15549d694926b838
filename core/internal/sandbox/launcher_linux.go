package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// exitLauncher is the launcher's own failure, by the convention of env and docker.
const exitLauncher = 125

// maxFileBytes limits each file that a confined server writes.
const maxFileBytes = 1 << 30

// launcher carries out a plan, inside the new namespaces.
type launcher struct {
	plan
	// parent is open only for a watched server.
	parent channel
}

// runLauncher is the first process of the new namespaces. It confines itself,
// starts the server and waits for it; when it exits, the kernel kills whatever
// the server left behind.
func runLauncher(encoded string) int {
	// Capabilities, Landlock and seccomp apply to a thread, and the server
	// inherits them from the thread that starts it.
	runtime.LockOSThread()
	var l launcher
	err := json.Unmarshal([]byte(encoded), &l.plan)
	if err == nil && l.Watch != nil {
		l.parent, err = openChannel(channelFD)
	}
	if err == nil {
		err = l.confine()
	}
	status := 0
	if err == nil && len(l.Args) > 0 {
		status, err = l.supervise()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		return exitLauncher
	}
	return status
}

// confine applies every restriction to this thread, in order.
func (l launcher) confine() error {
	unix.Umask(0o022)
	for _, step := range []struct {
		doing string
		do    func() error
	}{
		{"preparing for a lack of memory", volunteerForOOMKill},
		{"building the file system", l.buildRoot},
		{"naming the host", func() error { return unix.Sethostname([]byte("localhost")) }},
		{"raising loopback", raiseLoopback},
		{"making the stand-in network", l.openNetwork},
		{"setting limits", setLimits},
		{"limiting processes", l.limitTasks},
		{"dropping privileges", dropPrivileges},
		{"applying Landlock", l.restrictFiles},
		{"applying seccomp", l.restrictCalls},
		{"starting to watch", l.startWatching},
	} {
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.doing, err)
		}
	}
	return nil
}

// raiseLoopback brings up the network namespace's own loopback interface.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// setLimits caps the size of files at maxFileBytes and turns off core dumps.
func setLimits() error {
	var size unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &size); err != nil {
		return err
	}
	size.Cur, size.Max = min(size.Cur, maxFileBytes), min(size.Max, maxFileBytes)
	return errors.Join(unix.Setrlimit(unix.RLIMIT_FSIZE, &size), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
}

// limitTasks sets a kernel limit on processes, in case they multiply faster than they are counted. The kernel does
// not apply it to root.
func (l launcher) limitTasks() error {
	var tasks unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &tasks); err != nil {
		return err
	}
	most := 2 * uint64(l.Limits.Tasks)
	tasks.Cur, tasks.Max = min(tasks.Cur, most), min(tasks.Max, most)
	return unix.Setrlimit(unix.RLIMIT_NPROC, &tasks)
}

// enforceLimits starts to hold an unwatched server to its limits. The channel is given the limit that it passed,
// before it is killed.
func (l launcher) enforceLimits() (<-chan string, error) {
	if l.Watch != nil {
		return nil, nil
	}
	passed := make(chan string, 2) // one for each of the enforcer's checks
	e := enforcer{limits: l.Limits, proc: "/proc", workspace: l.WorkspaceAt, kill: func(flood string) {
		passed <- flood
		// The launcher is the first process of its namespace, so this reaches only the server's processes.
		_ = unix.Kill(-1, unix.SIGKILL)
	}}
	folders := scratchFolders()
	for _, m := range l.Mounts {
		if m.Empty && !slices.Contains(folders, m.Path) {
			folders = append(folders, m.Path)
		}
	}
	for _, dir := range folders {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, fmt.Errorf("opening %s: %w", dir, err)
		}
		e.inMemory = append(e.inMemory, fd)
	}
	go e.run(nil)
	return passed, nil
}

// dropPrivileges drops this thread's capabilities and forbids gaining new ones. It also keeps the server from
// inheriting open descriptors, and from tracing the launcher, whose other threads stay privileged.
func dropPrivileges() error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.CloseRange(3, math.MaxInt32, unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	)
}

// supervise runs the server in a session of its own, which has no terminal,
// and returns its exit status as a shell would give it.
func (l launcher) supervise() (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	passed, err := l.enforceLimits()
	if err != nil {
		return 0, err
	}
	server, err := syscall.ForkExec(l.Args[0], l.Args, &syscall.ProcAttr{
		Dir: l.Dir, Env: l.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, fmt.Errorf("cannot start %s in %s: %w", l.Args[0], l.Dir, err)
	}
	// The client must see the pipes close when the server closes them.
	_, _ = os.Stdin.Close(), os.Stdout.Close()
	go func() {
		for s := range signals {
			_ = unix.Kill(-server, s.(syscall.Signal)) // it may be gone already
		}
	}()
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, unix.EINTR), err == nil && pid != server:
		case err != nil:
			return 0, err
		case len(passed) > 0:
			return 0, fmt.Errorf("the server was cut off after %s", <-passed)
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		default:
			return status.ExitStatus(), nil
		}
	}
}
