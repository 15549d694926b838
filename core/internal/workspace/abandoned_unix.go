//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// A workspace's parent is locked for as long as its process lives, and gets
// this file once it is. So one that has the file and no lock was abandoned.
const claimFile = ".claimed"

// claim marks a workspace's parent as in use. Where that fails it stays
// unmarked, and is never removed as abandoned.
func claim(scratch *os.Root) (release func()) {
	release, locked := lockFolder(scratch)
	if locked {
		_ = scratch.WriteFile(claimFile, nil, 0o600)
	}
	return release
}

// lockFolder tries to lock a folder, without waiting. The lock ends with release, or with the process.
func lockFolder(folder *os.Root) (release func(), locked bool) {
	lock := flock.New(folder.Name(), flock.SetFlag(os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW))
	locked, _ = lock.TryLock() // a folder that cannot be locked counts as in use
	return func() { _ = lock.Close() }, locked
}

// removeAbandoned removes this user's abandoned workspaces from temp, as far as it can.
func removeAbandoned(temp string) {
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		letters, named := strings.CutPrefix(entry.Name(), scratchPrefix)
		if !named || len(letters) != scratchLetters || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			removeIfAbandoned(filepath.Join(temp, entry.Name()))
		}
	}
}

// removeIfAbandoned removes a scratch folder that has a claim file and that no process holds a lock on.
func removeIfAbandoned(scratch string) {
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return
	}
	defer root.Close()
	if _, err := root.Lstat(claimFile); err != nil {
		return
	}
	release, locked := lockFolder(root)
	defer release()
	if locked && remove(root, workspaceName) == nil {
		_ = os.RemoveAll(scratch)
	}
}
