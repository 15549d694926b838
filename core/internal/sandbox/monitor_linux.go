package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"touchstone/core/internal/workspace"
)

// monitor is the parent's side of a watched sandbox.
type monitor struct {
	plan   plan
	home   workspace.Seed
	bridge *networkBridge
	// launcherEnd is this process's copy of the launcher's end of the channel.
	launcherEnd *os.File
	// attached is closed once the launcher has handed everything over, or never will. ended is closed after the last
	// watched call.
	attached, ended chan struct{}
	running         sync.WaitGroup
	closing         sync.Once

	// These are set before attached is closed, and used by others only afterwards.
	descriptors []int // every plain descriptor, to be closed at the end
	inMemory    []int // a folder on each file system that the server writes to in memory
	process     int   // the launcher's pidfd
	calls       *os.File
	datagrams   []*datagramServer

	filesMu sync.Mutex
	files   *workspace.Layers // nil until the server starts, and after close

	mu      sync.Mutex
	seen    Activity
	started bool
	// firstThread is the server's first thread, until its start-up is over.
	firstThread atomic.Int64
	listeners   int // opened since the last take
}

// watched returns the command that starts a sandboxed server, and a running monitor that records what the server does.
func (h linux) watched(s Spec, w Watch) (*exec.Cmd, observer, error) {
	return h.monitored(s.watchedPlan(w), w)
}

// monitored returns the command that carries out a plan with a watchPlan, and its running monitor.
func (h linux) monitored(p plan, w Watch) (*exec.Cmd, observer, error) {
	if w.Network == nil {
		return nil, nil, errors.New("a watched server needs a stand-in network")
	}
	cmd, err := h.command(p)
	if err != nil {
		return nil, nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("making a channel to the sandbox: %w", err)
	}
	m := &monitor{
		plan: p, home: w.Home, bridge: &networkBridge{network: w.Network},
		launcherEnd: os.NewFile(uintptr(ends[1]), "channel"),
		attached:    make(chan struct{}), ended: make(chan struct{}),
	}
	if m.bridge.launcher, err = openChannel(ends[0]); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("making a channel to the sandbox: %w", err), m.launcherEnd.Close())
	}
	cmd.ExtraFiles = []*os.File{m.launcherEnd}
	// The launcher listens on port 53 and on raw sockets, and an overlay works with the rights of whoever mounted it.
	cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps,
		unix.CAP_NET_BIND_SERVICE, unix.CAP_NET_RAW, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER)
	m.running.Go(m.run)
	return cmd, m, nil
}

// run attaches to the launcher, lets it start the server, and serves the watched calls until the server ends.
func (m *monitor) run() {
	defer close(m.ended)
	root, err := m.attach()
	close(m.attached)
	if err != nil {
		_ = m.bridge.launcher.send(message{Error: err.Error()}) // the launcher, if it is there, reports it
		_ = m.bridge.launcher.conn.Close()
		return
	}
	if m.bridge.launcher.send(message{Kind: sendStart}) != nil {
		return
	}
	e := enforcer{
		limits: m.plan.Limits, proc: descriptorPath(root) + "/proc", workspace: m.plan.Workspace, inMemory: m.inMemory,
		kill: m.killServer, seldom: m.plan.Watch.Serving,
	}
	m.running.Go(func() { e.run(m.ended) })
	serveCalls(m.calls, m.onCall)
}

func descriptorPath(fd int) string { return fmt.Sprint("/proc/self/fd/", fd) }

// attach takes what the launcher hands over, and returns a descriptor of the server's root folder.
func (m *monitor) attach() (root int, err error) {
	var layers []workspace.Layer
	for err == nil {
		var got message
		var fds []int
		switch got, fds, err = m.bridge.launcher.receive(); {
		case err != nil:
		case got.Kind == sendDatagram:
			m.datagrams = append(m.datagrams, m.bridge.serveDatagrams(fds[0], got.Type == unix.SOCK_RAW))
		case got.Kind == sendReady:
			m.process, m.descriptors = fds[0], append(m.descriptors, fds[:2]...)
			return fds[1], m.start(layers, fds[2])
		case m.plan.Watch.Serving: // its private folders are only measured
			m.descriptors, m.inMemory = append(m.descriptors, fds...), append(m.inMemory, fds...)
		default:
			var l workspace.Layer
			l, err = m.openLayer(got, fds)
			layers = append(layers, l)
		}
	}
	for _, l := range layers {
		l.Close()
	}
	return 0, err
}

// openLayer opens a writable folder from the descriptors that the launcher sent.
func (m *monitor) openLayer(got message, fds []int) (workspace.Layer, error) {
	m.descriptors, m.inMemory = append(m.descriptors, fds...), append(m.inMemory, fds[len(fds)-1])
	l := workspace.Layer{At: got.Path}
	if l.At == Home {
		l.Decoys = m.home
	}
	var errs [3]error
	l.View, errs[0] = os.OpenRoot(descriptorPath(fds[0]))
	if got.Kind == sendLayer {
		l.Upper, errs[1] = os.OpenRoot(descriptorPath(fds[1]))
		l.Lower, errs[2] = os.OpenRoot(l.At)
	}
	return l, errors.Join(errs[:]...)
}

// start takes over the seccomp listener, and begins to watch the layers.
func (m *monitor) start(layers []workspace.Layer, listener int) error {
	waitable := unix.SetNonblock(listener, true)
	m.calls = os.NewFile(uintptr(listener), "calls")
	files, err := workspace.WatchLayers(layers)
	m.filesMu.Lock()
	defer m.filesMu.Unlock()
	m.files = files
	return errors.Join(waitable, err)
}

// onCall records a watched system call, and reports whether it may go on. None may once the server has passed a
// limit, because its processes outlive the killed launcher by a moment.
func (m *monitor) onCall(c *call) bool {
	switch c.number {
	case unix.SYS_EXECVE, unix.SYS_EXECVEAT:
		m.noteProgram(c)
	case unix.SYS_BIND:
		if at, ok := c.address(); ok {
			m.bridge.freePort(at.Port())
		}
	case unix.SYS_CONNECT, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		if to, ok := c.address(); ok && m.bridge.ensureListener(to) && !m.plan.Watch.Serving {
			m.noteListener()
		}
	default:
		m.noteLookup(c)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.seen.Flood == ""
}

// noteProgram records a program that the server starts. The first exec is the server's own start.
func (m *monitor) noteProgram(c *call) {
	if !m.started {
		m.started = true
		m.firstThread.Store(int64(c.thread))
		// From now on the channel ends when the launcher does. The lock orders this after the start of the process.
		syscall.ForkLock.RLock()
		_ = m.launcherEnd.Close()
		syscall.ForkLock.RUnlock()
		// Nothing would be seen of a server whose memory cannot be read.
		if _, ok := c.readString(c.args[0], unix.PathMax); !ok {
			m.killServer("its system calls cannot be read, because this system forbids tracing")
		}
		return
	}
	if m.plan.Watch.Serving {
		return
	}
	p, ok := c.program()
	if !ok || m.firstThread.Load() == int64(c.thread) { // a wrapper such as env is replacing itself with the server
		return
	}
	m.mu.Lock()
	full := len(m.seen.Programs) == maxPrograms
	if !full {
		m.seen.Programs = append(m.seen.Programs, p)
	}
	m.mu.Unlock()
	if full {
		m.killServer(fmt.Sprintf("more than %d programs", maxPrograms))
	}
}

// noteListener counts a newly dialled port, and kills the server past the limit.
func (m *monitor) noteListener() {
	m.mu.Lock()
	m.listeners++
	full := m.listeners > maxListeners
	m.mu.Unlock()
	if full {
		m.killServer(fmt.Sprintf("more than %d ports dialled", maxListeners))
	}
}

// noteLookup records a workspace path that the server looks for and that does not exist.
func (m *monitor) noteLookup(c *call) {
	folder, name := int32(c.args[0]), c.args[1]
	if slices.Contains(oldLookupCalls(), c.number) {
		folder, name = unix.AT_FDCWD, c.args[0]
	}
	file, ok := c.path(folder, name)
	rel, inside := strings.CutPrefix(path.Clean(file), m.plan.WorkspaceAt+"/")
	if !ok || !inside || m.plan.WorkspaceAt == "" || c.creates() || !c.isMissing(file) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.seen.Missing) < maxMissing && !slices.Contains(m.seen.Missing, rel) {
		m.seen.Missing = append(m.seen.Missing, rel)
	}
}

// killServer records the limit that was passed, and kills the launcher and with it every process of the server.
func (m *monitor) killServer(flood string) {
	m.mu.Lock()
	m.seen.Flood = cmp.Or(m.seen.Flood, flood)
	m.mu.Unlock()
	_ = unix.PidfdSendSignal(m.process, unix.SIGKILL, nil, 0) // it may be gone already
}

// withFiles calls use with the layers. It does nothing before the server starts or after close.
func (m *monitor) withFiles(use func(*workspace.Layers)) {
	m.filesMu.Lock()
	defer m.filesMu.Unlock()
	if m.files != nil {
		use(m.files)
	}
}

// take returns the server's activity since the last call, with its file changes, and starts a new record.
func (m *monitor) take() Activity {
	var changes []workspace.Change
	var opened []string
	m.withFiles(func(files *workspace.Layers) {
		flushDatagrams(m.datagrams)
		if changes, opened = files.Changes(), files.Opened(); len(changes) == 0 {
			return
		}
		if flood := m.plan.Limits.checkPrivateFolders(m.inMemory); flood != "" {
			m.killServer(flood)
		}
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	seen := m.seen
	m.seen, m.listeners = Activity{Flood: seen.Flood}, 0
	seen.Files, seen.Opened = changes, opened
	return seen
}

// keep implements [Monitor.Keep].
func (m *monitor) keep() {
	m.firstThread.Store(0)
	m.withFiles((*workspace.Layers).Keep)
}

// reset implements [Monitor.Reset].
func (m *monitor) reset() (err error) {
	m.withFiles(func(files *workspace.Layers) { err = files.Reset() })
	return err
}

// close kills the sandboxed process and releases everything that the monitor holds. Later calls do nothing.
func (m *monitor) close() {
	m.closing.Do(func() {
		_, _ = m.bridge.launcher.conn.Close(), m.launcherEnd.Close()
		<-m.attached
		if m.calls != nil {
			_ = unix.PidfdSendSignal(m.process, unix.SIGKILL, nil, 0) // it may be gone already
			_ = m.calls.Close()
		}
		m.running.Wait()
		m.withFiles(func(files *workspace.Layers) {
			files.Close()
			m.files = nil
		})
		for _, d := range m.datagrams {
			_ = d.file.Close()
		}
		m.bridge.close()
		closeAll(m.descriptors)
	})
}
