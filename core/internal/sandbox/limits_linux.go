package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Limits between one Take and the next.
const (
	maxPrograms  = 200
	maxListeners = 200
	maxMissing   = 1000 // more are left out, and the server is not killed for them
)

// How often the limits at any one time are checked.
const (
	checkEvery          = 20 * time.Millisecond
	checkWorkspaceEvery = 200 * time.Millisecond
	checkSeldomEvery    = time.Second
)

// usage is what some folders hold.
type usage struct{ files, bytes int64 }

// checkUsage names the limit on files that is passed, if any.
func (l limits) checkUsage(u usage, where string) string {
	switch {
	case u.files > l.Files:
		return fmt.Sprintf("more than %d files %s", l.Files, where)
	case u.bytes > l.Bytes:
		return fmt.Sprintf("more than %d MB of files %s", l.Bytes>>20, where)
	}
	return ""
}

// checkPrivateFolders names the limit, if any, that the in-memory file systems of the given folders pass together.
func (l limits) checkPrivateFolders(folders []int) string {
	var u usage
	for _, fd := range folders {
		var stat unix.Statfs_t
		if unix.Fstatfs(fd, &stat) == nil {
			u.files += int64(stat.Files - stat.Ffree)
			u.bytes += int64(stat.Blocks-stat.Bfree) * int64(stat.Bsize) //nolint:unconvert // its type varies
		}
	}
	return l.checkUsage(u, "outside the workspace")
}

// checkWorkspace names the limit, if any, that the workspace passes. It stops counting there.
func (l limits) checkWorkspace(dir string) string {
	const where = "in the workspace"
	var u usage
	for waiting := []string{dir}; len(waiting) > 0 && l.checkUsage(u, where) == ""; waiting = waiting[1:] {
		for _, info := range l.entriesOf(waiting[0]) {
			u.files++
			u.bytes += 512 * info.Sys().(*syscall.Stat_t).Blocks
			if info.IsDir() {
				waiting = append(waiting, path.Join(waiting[0], info.Name()))
			}
		}
	}
	return l.checkUsage(u, where)
}

// entriesOf returns enough of a folder's entries to pass the limit on files.
func (l limits) entriesOf(dir string) []fs.FileInfo {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.Readdir(int(l.Files) + 1)
	return entries
}

// checkProcesses names the limit, if any, that the processes in a sandbox's /proc pass together.
func (l limits) checkProcesses(proc string) string {
	dir, err := os.Open(proc)
	if err != nil {
		return ""
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var tasks int64
	var processes []string
	for _, name := range names {
		var stat unix.Stat_t
		// The first process is the launcher.
		if pid, _ := strconv.Atoi(name); pid > 1 && unix.Fstatat(int(dir.Fd()), name+"/task", &stat, 0) == nil {
			tasks += int64(stat.Nlink) - 2 // a folder has two links, and one for each folder in it
			processes = append(processes, proc+"/"+name)
		}
		if tasks > l.Tasks {
			return fmt.Sprintf("more than %d processes and threads", l.Tasks)
		}
	}
	if usesMoreMemory(processes, l.Memory) {
		return fmt.Sprintf("more than %d MB of memory", l.Memory>>20)
	}
	return ""
}

// enforcer holds a server to its limits. That of a watched server runs in the monitor, and any other in the launcher.
type enforcer struct {
	limits
	// proc and workspace are paths where the enforcer runs. workspace may be empty.
	proc, workspace string
	// inMemory has a folder on each file system that the server writes to in memory.
	inMemory []int
	// kill is given the limit that was passed.
	kill func(flood string)
	// seldom suits a server that runs all day.
	seldom bool
}

// run checks the limits until ended is closed.
func (e enforcer) run(ended <-chan struct{}) {
	var checks sync.WaitGroup
	defer checks.Wait()
	if e.workspace != "" {
		checks.Go(func() {
			e.checkPeriodically(ended, checkWorkspaceEvery, func() string { return e.checkWorkspace(e.workspace) })
		})
	}
	interval := checkEvery
	if e.seldom {
		interval = checkSeldomEvery
	}
	e.checkPeriodically(ended, interval, func() string {
		return cmp.Or(e.checkProcesses(e.proc), e.checkPrivateFolders(e.inMemory))
	})
}

// checkPeriodically runs check at intervals, and kills the server once it names a limit. A slow check is run less
// often.
func (e enforcer) checkPeriodically(ended <-chan struct{}, interval time.Duration, check func() string) {
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-ended:
			return
		case <-timer.C:
		}
		start := time.Now()
		if flood := check(); flood != "" {
			e.kill(flood)
			return
		}
		timer.Reset(min(max(interval, 20*time.Since(start)), 5*interval))
	}
}
