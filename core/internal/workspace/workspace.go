// Package workspace gives a stdio server a scratch folder.
//
// A [Workspace] is filled from a [Seed]; it reports what a server changed in it
// and undoes that.
package workspace

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"touchstone/core/internal/paths"
)

// Placeholder stands for the workspace in a command, its environment and its folder.
const Placeholder = "{workspace}"

// workspaceName is the same everywhere, since replies often hold a folder's own name.
const workspaceName = "workspace"

// A workspace's private parent is named by a prefix and some random letters.
const (
	scratchPrefix  = "ws"
	scratchLetters = 10
)

var removedAbandoned sync.Once

// clockTick is above the granularity of file times. A file may change without
// a new change time for this long after its last change.
const clockTick = 25 * time.Millisecond

// seedTimes returns the access and modification times of every seeded file. The access time is in the future, because a
// kernel leaves such a time alone when the file is read.
func seedTimes() (accessed, modified time.Time) {
	return time.Date(2037, 6, 1, 12, 0, 0, 0, time.UTC), time.Date(2021, 3, 4, 5, 6, 7, 0, time.UTC)
}

// node is an entry that the workspace should hold.
type node struct {
	File
	children map[string]*node
	names    []string // of children, in the order in which they are created
	// seen is the entry's stamp when it last matched the baseline. stampReliable
	// says that it is old enough for any later change to alter it.
	seen          stamp
	stampReliable bool
}

// stamp is the metadata that moves whenever an entry is changed.
type stamp struct {
	inode                   uint64
	size, modified, changed int64
	mode                    fs.FileMode
}

func (n *node) addChild(name string, f File) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[name], n.names = &node{File: f}, append(n.names, name)
}

// remember caches the file metadata of an entry that matched the baseline at the given time, so that later scans need
// not read it.
func (n *node) remember(info fs.FileInfo, at time.Time) {
	n.seen = stampOf(info)
	n.stampReliable = at.UnixNano()-n.seen.changed > int64(clockTick)
}

// sameKind reports whether the node and info are both folders, both links or both regular files.
func (n *node) sameKind(info fs.FileInfo) bool {
	switch {
	case n.Dir:
		return info.IsDir()
	case n.Link != "":
		return info.Mode().Type() == fs.ModeSymlink
	}
	return info.Mode().IsRegular()
}

// Workspace is a scratch folder that can be compared with its baseline and
// put back. A server may be at work in it meanwhile: no link leads a read or a
// write out of it. It is for one goroutine at a time.
type Workspace struct {
	scratch string   // the private parent of the workspace
	root    *os.Root // of scratch
	release func()   // ends the claim on scratch
	seeded  *node
	top     *node // the baseline: seeded, unless Keep moved it
	// clean means that the last pass found every entry untouched. detector tells whether that still holds.
	clean    bool
	detector changeDetector
}

// NewWorkspace makes a workspace, under a fresh path, that holds seed. The
// first of a process removes those that killed processes have left behind.
func NewWorkspace(seed Seed) (*Workspace, error) {
	top, err := seed.tree()
	if err != nil {
		return nil, err
	}
	temp := paths.Real(os.TempDir())
	removedAbandoned.Do(func() { removeAbandoned(temp) })
	scratch := filepath.Join(temp, scratchPrefix+strings.ToLower(rand.Text()[:scratchLetters]))
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return nil, fmt.Errorf("making a workspace: %w", err)
	}
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making a workspace: %w", err), os.Remove(scratch))
	}
	w := &Workspace{scratch: scratch, root: root, release: claim(root), seeded: top, top: top}
	if err := w.Reset(); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Path returns where the workspace is.
func (w *Workspace) Path() string { return filepath.Join(w.scratch, workspaceName) }

// ConfinedPath returns where a confined server finds the workspace. Its shape
// is the same on every machine.
func (w *Workspace) ConfinedPath() string {
	return path.Join("/tmp", filepath.Base(w.scratch), workspaceName)
}

// Reset restores whatever differs from the baseline, times and modes included.
func (w *Workspace) Reset() error {
	if !w.needsScan() {
		return nil
	}
	if err := w.restore(w.top); err != nil {
		return fmt.Errorf("resetting the workspace: %w", err)
	}
	return nil
}

// Keep makes the present contents the baseline, so that what a server set up
// as it started survives a Reset. Contents that no seed could hold are not kept.
func (w *Workspace) Keep() {
	if len(w.Changes()) == 0 {
		return
	}
	if seed, err := readFolder(w.Path()); err == nil {
		w.top, _ = seed.tree() // readFolder has checked it
		w.clean = false
	}
}

// Renew makes the seed the baseline again, and restores it.
func (w *Workspace) Renew() error {
	w.top, w.clean = w.seeded, w.clean && w.top == w.seeded
	return w.Reset()
}

// Close removes the workspace.
func (w *Workspace) Close() error {
	defer w.release()
	w.detector.close()
	return errors.Join(remove(w.root, workspaceName), w.root.Close(), os.RemoveAll(w.scratch))
}

// needsScan reports whether the entries must be compared with the baseline, and starts a new pass if so. They always
// must once a server has added to the baseline, because it may have mapped such a file, and a write to mapped memory
// raises no event.
func (w *Workspace) needsScan() bool {
	if changed := w.detector.changed(); w.clean && !changed && w.top == w.seeded {
		return false
	}
	w.clean = true
	return true
}

// untouched reports whether an entry's stamp shows that it matches the baseline. Otherwise it starts to watch the
// entry, and marks the workspace as not clean.
func (w *Workspace) untouched(n *node, info fs.FileInfo) bool {
	if info != nil && n.stampReliable && n.seen == stampOf(info) {
		return true
	}
	w.clean = false
	if info != nil {
		w.watch(n)
	}
	return false
}

// watch asks to be told of changes to the node's path.
func (w *Workspace) watch(n *node) { w.detector.watch(filepath.Join(w.Path(), n.Path)) }

// inRoot converts a path relative to the workspace to one relative to w.root, the workspace's parent folder.
func inRoot(rel string) string { return path.Join(workspaceName, rel) }

// lstat is os.Lstat for a path in the workspace. It bypasses w.root to save system calls, so the caller must have
// checked that the parent folders are no links.
func (w *Workspace) lstat(rel string) (fs.FileInfo, error) {
	return os.Lstat(filepath.Join(w.scratch, workspaceName, rel))
}

// restore makes an entry, and everything under it, match the baseline.
func (w *Workspace) restore(n *node) error {
	now := time.Now()
	info, err := w.lstat(n.Path)
	untouched := w.untouched(n, info)
	if !untouched {
		if err != nil || !n.sameKind(info) || !n.Dir && !w.matchesBaseline(n, info) {
			info, err = nil, w.create(n)
			w.watch(n)
		} else if n.Dir {
			err = w.removeExtraEntries(n, info)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range n.names {
		if err := w.restore(n.children[name]); err != nil {
			return err
		}
	}
	if untouched && !n.Dir {
		return nil
	}
	if n.Dir || info == nil { // restoring a child may have touched the folder
		if info, err = w.lstat(n.Path); err != nil {
			return err
		}
	}
	return w.restoreMetadata(n, info, now)
}

// restoreMetadata resets a file's permissions and times to the seed's, if they have changed.
func (w *Workspace) restoreMetadata(n *node, info fs.FileInfo, now time.Time) error {
	accessed, modified := seedTimes()
	if n.Link != "" || info.ModTime().Equal(modified) && permOf(info, n.perm()) == n.perm() {
		n.remember(info, now)
		return nil
	}
	n.stampReliable = false
	return errors.Join(w.root.Chmod(inRoot(n.Path), n.perm()), w.root.Chtimes(inRoot(n.Path), accessed, modified))
}

// matchesBaseline reports whether a file or link of the right kind has the right content.
func (w *Workspace) matchesBaseline(n *node, info fs.FileInfo) bool {
	if n.Link != "" {
		link, err := w.root.Readlink(inRoot(n.Path))
		return err == nil && filepath.ToSlash(link) == n.Link
	}
	if info.Size() != int64(len(n.Data)) {
		return false
	}
	data, err := readRegular(w.root, inRoot(n.Path), info.Size())
	return err == nil && bytes.Equal(data, n.Data)
}

// create removes whatever is at the node's path and makes it anew. It never writes into an existing file, which may be
// a hard link to another.
func (w *Workspace) create(n *node) error {
	name := inRoot(n.Path)
	if err := remove(w.root, name); err != nil {
		return err
	}
	switch {
	case n.Dir:
		return w.root.Mkdir(name, dirMode)
	case n.Link != "":
		return w.root.Symlink(n.Link, name)
	}
	f, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = f.Write(n.Data)
	return errors.Join(err, f.Close())
}

// removeExtraEntries removes what a folder holds beyond its baseline.
func (w *Workspace) removeExtraEntries(n *node, info fs.FileInfo) error {
	if permOf(info, dirMode) != dirMode {
		if err := w.root.Chmod(inRoot(n.Path), dirMode); err != nil {
			return err
		}
	}
	for more := true; more; {
		names, err := listNames(w.root, inRoot(n.Path), len(n.names)+maxChanges)
		if err != nil {
			return err
		}
		more = len(names) == len(n.names)+maxChanges
		for _, name := range names {
			if n.children[name] != nil {
				continue
			}
			if err := remove(w.root, inRoot(path.Join(n.Path, name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// listNames returns up to limit names of a folder, or all when limit is negative.
func listNames(root *os.Root, name string, limit int) ([]string, error) {
	dir, err := root.OpenFile(name, os.O_RDONLY|openWithoutWaiting, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(limit)
	if len(names) == 0 && limit > 0 {
		err = nil // io.EOF
	}
	return names, err
}

// remove deletes an entry, even when it holds folders that were made read-only.
func remove(root *os.Root, name string) error {
	if err := root.RemoveAll(name); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	makeWritable(root, name)
	return root.RemoveAll(name)
}

// makeWritable makes a folder and those under it writable. It ignores errors: the removal that follows reports what is
// left.
func makeWritable(root *os.Root, name string) {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	_ = root.Chmod(name, dirMode)
	children, _ := listNames(root, name, -1)
	for _, child := range children {
		makeWritable(root, path.Join(name, child))
	}
}
