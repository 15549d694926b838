package workspace

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// Limits on one comparison of a workspace with its baseline.
const (
	maxChanges     = 2000
	maxChangeBytes = 4 << 20  // read of one file
	maxScanBytes   = 32 << 20 // read of all files
)

// ChangeKind says what a changed path now is.
type ChangeKind int

// The kinds of change.
const (
	Removed ChangeKind = iota
	Regular
	Folder
	Link
	// Special is a pipe, a socket or a device.
	Special
	// Unread is a file or folder that is locked, or lies past the limits.
	Unread
)

// Change is one path that differs from the baseline. A new time alone is no change.
type Change struct {
	Path string
	Kind ChangeKind
	// Data is a link's target, or the first bytes of a file of Size bytes.
	Data []byte
	Size int64
	// Mode holds the present permissions, and Usual the baseline's or, for a
	// new path, the customary ones.
	Mode, Usual fs.FileMode
}

// Changes lists how the workspace differs from its baseline, sorted by path.
// It reads only entries whose metadata moved. A removed folder is one change.
func (w *Workspace) Changes() []Change {
	if !w.needsScan() {
		return nil
	}
	s := scan{w: w, now: time.Now(), bytesLeft: maxScanBytes}
	s.compare(w.top)
	slices.SortStableFunc(s.found, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return s.found
}

// scan is one comparison of a workspace with its baseline.
type scan struct {
	w         *Workspace
	now       time.Time
	bytesLeft int64
	found     []Change
}

// compare records how an entry, and everything under it, differs from the baseline.
func (s *scan) compare(n *node) {
	info, err := s.w.lstat(n.Path)
	switch untouched := s.w.untouched(n, info); {
	case err != nil:
		s.found = append(s.found, Change{Path: path.Clean(n.Path), Kind: Removed})
		return
	case untouched:
	case !n.sameKind(info):
		s.recordAdded(n.Path)
		return
	case n.Dir:
		if !s.compareFolder(n, info) {
			return
		}
	case !s.w.matchesBaseline(n, info) || n.Link == "" && permOf(info, n.perm()) != n.perm():
		s.record(n.Path, info, n.perm())
	default:
		s.rememberUnchanged(n, info)
	}
	for _, name := range n.names {
		s.compare(n.children[name])
	}
}

// rememberUnchanged spares later scans from reading an entry that was found right.
func (s *scan) rememberUnchanged(n *node, info fs.FileInfo) {
	if _, modified := seedTimes(); info.ModTime().Equal(modified) {
		n.remember(info, s.now)
	}
}

// compareFolder records a folder's changed mode and its new entries, and reports whether it could be listed.
func (s *scan) compareFolder(n *node, info fs.FileInfo) bool {
	before := len(s.found)
	if permOf(info, dirMode) != dirMode {
		s.record(n.Path, info, dirMode)
	}
	if !s.recordAddedIn(n.Path, n.children) {
		return false
	}
	if len(s.found) == before {
		s.rememberUnchanged(n, info)
	}
	return true
}

// recordAddedIn records a folder's entries that are not known, unless they are too many.
func (s *scan) recordAddedIn(dir string, known map[string]*node) bool {
	limit := len(known) + max(maxChanges-len(s.found), 0)
	names, err := listNames(s.w.root, inRoot(dir), limit+1)
	if err != nil || len(names) > limit || strings.Count(dir, "/") >= maxDepth {
		s.found = append(s.found, Change{Path: path.Clean(dir), Kind: Unread})
		return false
	}
	slices.Sort(names)
	for _, name := range names {
		if known[name] == nil {
			s.recordAdded(path.Join(dir, name))
		}
	}
	return true
}

// recordAdded records a new path, and everything under it.
func (s *scan) recordAdded(rel string) {
	info, err := s.w.root.Lstat(inRoot(rel))
	switch {
	case err != nil: // gone again
	case info.IsDir():
		s.record(rel, info, dirMode)
		s.recordAddedIn(rel, nil)
	default:
		s.record(rel, info, fileMode)
	}
}

// record adds a changed file to the scan's findings, and counts its content against bytesLeft.
func (s *scan) record(rel string, info fs.FileInfo, usual fs.FileMode) {
	c := describe(s.w.root, inRoot(rel), info, usual, s.bytesLeft)
	if c.Path = path.Clean(rel); c.Kind != Link {
		s.bytesLeft -= int64(len(c.Data))
	}
	s.found = append(s.found, c)
}

// describe returns what is now at a path, without the path. It reads at most room bytes of a file.
func describe(root *os.Root, name string, info fs.FileInfo, usual fs.FileMode, bytesLeft int64) Change {
	c := Change{Kind: Special, Mode: permOf(info, usual), Usual: usual}
	var err error
	switch info.Mode().Type() {
	case fs.ModeDir:
		c.Kind = Folder
	case fs.ModeSymlink:
		var link string
		link, err = root.Readlink(name)
		c.Kind, c.Data, c.Mode = Link, []byte(link), usual
	case 0:
		c.Kind, c.Size = Regular, info.Size()
		c.Data, err = readRegular(root, name, min(maxChangeBytes, max(bytesLeft, 0)))
	}
	if err != nil {
		c.Kind = Unread
	}
	return c
}
