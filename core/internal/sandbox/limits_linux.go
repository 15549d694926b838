package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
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

// Limits at any one time. Those on files apply to the workspace, and to all other folders together.
const (
	maxTasks = 1000
	maxFiles = 20_000
	maxBytes = 400 << 20
)

// How often the limits at any one time are checked.
const (
	checkEvery          = 20 * time.Millisecond
	checkWorkspaceEvery = 200 * time.Millisecond
)

// usage is what some folders hold.
type usage struct{ files, bytes int64 }

// exceededLimit names the limit that is passed, if any.
func (u usage) exceededLimit(where string) string {
	switch {
	case u.files > maxFiles:
		return fmt.Sprintf("more than %d files %s", maxFiles, where)
	case u.bytes > maxBytes:
		return fmt.Sprintf("more than %d MB of files %s", maxBytes>>20, where)
	}
	return ""
}

// checkPrivateFolders names the limit, if any, that the in-memory file systems of the given folders pass together.
func checkPrivateFolders(folders []int) string {
	var u usage
	for _, fd := range folders {
		var stat unix.Statfs_t
		if unix.Fstatfs(fd, &stat) == nil {
			u.files += int64(stat.Files - stat.Ffree)
			u.bytes += int64(stat.Blocks-stat.Bfree) * int64(stat.Bsize) //nolint:unconvert // its type varies
		}
	}
	return u.exceededLimit("outside the workspace")
}

// checkWorkspace names the limit, if any, that the workspace passes. It stops counting there.
func checkWorkspace(dir string) string {
	const where = "in the workspace"
	var u usage
	for waiting := []string{dir}; len(waiting) > 0 && u.exceededLimit(where) == ""; waiting = waiting[1:] {
		for _, info := range entriesOf(waiting[0]) {
			u.files++
			u.bytes += 512 * info.Sys().(*syscall.Stat_t).Blocks
			if info.IsDir() {
				waiting = append(waiting, path.Join(waiting[0], info.Name()))
			}
		}
	}
	return u.exceededLimit(where)
}

// entriesOf returns enough of a folder's entries to pass the limit on files.
func entriesOf(dir string) []fs.FileInfo {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.Readdir(maxFiles + 1)
	return entries
}

// taskCount counts the processes and threads of a sandbox through its /proc.
type taskCount struct {
	proc string
	// newest is the number of the newest task when they were last counted.
	newest string
}

// exceededLimit names the limit on processes and threads if it is passed, and otherwise returns "".
func (t *taskCount) exceededLimit() string {
	load, _ := os.ReadFile(t.proc + "/loadavg")
	newest := string(load[strings.LastIndexByte(string(load), ' ')+1:])
	if newest == t.newest {
		return ""
	}
	t.newest = newest
	dir, err := os.Open(t.proc)
	if err != nil {
		return ""
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(2 * maxTasks)
	tasks := 0
	for _, name := range names {
		var stat unix.Stat_t
		if _, err := strconv.Atoi(name); err == nil && unix.Fstatat(int(dir.Fd()), name+"/task", &stat, 0) == nil {
			tasks += int(stat.Nlink) - 2 // a folder has two links, and one for each folder in it
		}
	}
	if tasks > maxTasks {
		return fmt.Sprintf("more than %d processes and threads", maxTasks)
	}
	return ""
}

// checkPeriodically runs check at intervals, and kills the server once it names a limit. A slow check is run less
// often.
func (m *monitor) checkPeriodically(interval time.Duration, check func() string) {
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-m.ended:
			return
		case <-timer.C:
		}
		start := time.Now()
		if flood := check(); flood != "" {
			m.killServer(flood)
			return
		}
		timer.Reset(min(max(interval, 20*time.Since(start)), 5*interval))
	}
}
