package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// maxLayerEntries bounds one comparison of a layer with its baseline.
const maxLayerEntries = 50_000

// entry is what a layer should hold at a path. It is nil where there should be nothing.
type entry struct {
	mode     fs.FileMode
	modified time.Time
	// data is a file's content or a link's target, unless contentLost says that it could not be kept.
	data        []byte
	contentLost bool
	children    map[string]*entry
	// inLower marks an entry whose content, or further children, are still to be read from the lower folder.
	inLower bool
	// seen is a stamp with which the entry is known to match the baseline.
	seen stamp
}

// entryOf converts a tree of seed files to the entries that the file system is compared with.
func entryOf(n *node) *entry {
	e := &entry{mode: n.perm(), data: n.Data}
	_, e.modified = seedTimes()
	if n.Dir {
		e.mode |= fs.ModeDir
	} else if n.Link != "" {
		e.mode, e.data = fs.ModeSymlink, []byte(n.Link)
	}
	for name, child := range n.children {
		e.set(name, entryOf(child))
	}
	return e
}

// set stores an entry of the folder e under name.
func (e *entry) set(name string, child *entry) {
	if e.children == nil {
		e.children = map[string]*entry{}
	}
	e.children[name] = child
}

func (e *entry) sameKind(info fs.FileInfo) bool {
	return e != nil && info != nil && e.mode.Type() == info.Mode().Type()
}

// remember caches the file metadata of an entry that matches the baseline, so that later scans need not read it. It
// skips a file modified so recently that another write could leave the metadata the same.
func (e *entry) remember(info fs.FileInfo) {
	if e.contentLost || time.Since(info.ModTime()) > clockTick {
		e.seen = stampOf(info)
	}
}

// contentOf returns a link's target or a file's content, if that is at most limit bytes long.
func contentOf(root *os.Root, name string, info fs.FileInfo, limit int64) (data []byte, ok bool) {
	switch {
	case info.Size() > limit:
	case info.Mode().IsRegular():
		data, err := readRegular(root, name, limit)
		return data, err == nil
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := root.Readlink(name)
		return []byte(link), err == nil
	}
	return nil, false
}

// read fills in the content of an entry that is no folder.
func (l *layer) read(e *entry, root *os.Root, name string, info fs.FileInfo) {
	data, ok := contentOf(root, name, info, l.set.bytesLeft)
	e.data, e.contentLost = data, !ok
	l.set.bytesLeft -= int64(len(data))
}

// load reads an entry's content from the overlay's lower folder on first need, so that files which are never compared
// are never opened.
func (l *layer) load(e *entry, name string) {
	if e == nil || !e.inLower || e.mode.IsDir() {
		return
	}
	e.inLower, e.contentLost = false, true
	if info, err := l.Lower.Lstat(name); err == nil {
		l.read(e, l.Lower, name, info)
	}
}

// expected returns the baseline of a path, given that of its folder.
func (l *layer) expected(folder *entry, name string) *entry {
	e, known := folder.children[path.Base(name)]
	if known || !folder.inLower {
		return e
	}
	if info, err := l.Lower.Lstat(name); err == nil {
		e = &entry{mode: info.Mode(), modified: info.ModTime(), inLower: true}
		folder.set(path.Base(name), e)
	}
	return e
}

// difference is a path that is not as the baseline has it.
type difference struct {
	path string
	// was is the path's baseline, and folder that of its folder.
	folder, was *entry
	// info is nil for a path that is gone.
	info fs.FileInfo
	// recordAdded stands for a new folder in the differences that lie in it.
	added  *entry
	unread bool
}

// comparison is one walk over what may have been written in a layer.
type comparison struct {
	*layer
	found   []difference
	entries int
}

// compare returns the differences, each after those of the folders that it lies in. It also watches those folders for
// later writes.
func (l *layer) compare() []difference {
	c := comparison{layer: l}
	l.clean = true
	c.visit(&l.parent, ".", false)
	l.clean = l.clean && len(c.found) == 0
	return c.found
}

// visit compares one path. opaque says that an overlay no longer shows the lower folder here.
func (c *comparison) visit(folder *entry, name string, opaque bool) {
	d := difference{path: name, folder: folder, was: c.expected(folder, name)}
	d.info, _ = c.View.Lstat(name)
	if d.info == nil || !d.info.IsDir() {
		if !c.matchesBaseline(d) {
			c.found = append(c.found, d)
		}
		return
	}
	base := d.was
	if !base.sameKind(d.info) {
		d.added = &entry{mode: d.info.Mode()}
		base = d.added
	}
	names, opaque, err := c.namesToCompare(base, name, opaque)
	d.unread = err != nil && !base.contentLost
	if d.unread || d.added != nil || base.mode != d.info.Mode() {
		c.found = append(c.found, d)
	}
	for _, child := range names {
		c.visit(base, path.Join(name, child), opaque)
	}
}

// matchesBaseline reports whether a path that is no folder is as it should be.
func (c *comparison) matchesBaseline(d difference) bool {
	switch {
	case d.info == nil || d.was == nil:
		return d.info == nil && d.was == nil
	case d.was.seen == stampOf(d.info):
		return true
	case d.was.mode != d.info.Mode():
		return false
	case d.was.mode&(fs.ModeSocket|fs.ModeNamedPipe) != 0: // its times move as it is used
		return true
	}
	if c.load(d.was, d.path); d.was.contentLost || d.info.Size() != int64(len(d.was.data)) {
		return false
	}
	c.noteOwnOpen(d.path)
	data, ok := contentOf(c.View, d.path, d.info, d.info.Size())
	if !ok || !bytes.Equal(data, d.was.data) {
		return false
	}
	d.was.remember(d.info)
	return true
}

// namesToCompare returns the sorted names in a folder that may differ from the baseline, and whether the folder is
// opaque.
func (c *comparison) namesToCompare(base *entry, name string, opaque bool) ([]string, bool, error) {
	if c.entries >= maxLayerEntries || strings.Count(name, "/") >= maxDepth {
		return nil, false, errors.New("past the limits")
	}
	c.watch(c.View, name)
	if c.Upper != nil {
		c.watch(c.Upper, name) // the first write below a folder shows only here
	}
	dir, err := openFolder(cmp.Or(c.Upper, c.View), name)
	if err != nil {
		return nil, false, err
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxLayerEntries)
	if base.inLower && !opaque {
		_, err := unix.Fgetxattr(int(dir.Fd()), "user.overlay.opaque", nil)
		opaque = err == nil
	}
	c.entries += len(names)
	return c.withExpected(names, base, name, opaque), opaque, nil
}

// withExpected adds the names that a folder's baseline has, with or without those that are only in the lower folder.
func (l *layer) withExpected(names []string, base *entry, name string, lower bool) []string {
	if lower && base.inLower {
		below, _ := listNames(l.Lower, name, -1) // what cannot be listed could not have been emptied
		names = append(names, below...)
	}
	names = slices.AppendSeq(names, maps.Keys(base.children))
	slices.Sort(names)
	return slices.Compact(names)
}

// keep makes a difference part of the baseline.
func (l *layer) keep(d difference) {
	var now *entry
	switch {
	case d.info == nil:
	case d.info.IsDir():
		now = cmp.Or(d.added, d.was)
		now.mode, now.contentLost = d.info.Mode(), d.unread
	default:
		l.noteOwnOpen(d.path)
		now = &entry{mode: d.info.Mode(), modified: d.info.ModTime()}
		l.read(now, l.View, d.path, d.info)
		now.remember(d.info)
	}
	d.folder.set(path.Base(d.path), now)
}

// reset restores the baseline. It writes through the view, since an overlay does not notice changes to its upper
// folder, and takes another pass for what lay in a locked folder. What a server writes meanwhile is left for the next
// comparison.
func (l *layer) reset() error {
	for range maxDepth {
		again, removed := false, map[*entry]bool{}
		for _, d := range l.compare() {
			if d.added != nil {
				removed[d.added] = true
			}
			if removed[d.folder] {
				continue
			}
			if err := l.restore(d); err != nil {
				return err
			}
			again = again || d.unread
		}
		if !again {
			return nil
		}
	}
	return errors.New("it holds a folder that cannot be read")
}

// restore undoes one difference.
func (l *layer) restore(d difference) error {
	l.load(d.was, d.path)
	switch same := d.was.sameKind(d.info); {
	case same && d.info.IsDir():
		return l.View.Chmod(d.path, d.was.mode)
	case same && d.info.Mode().IsRegular() && !d.was.contentLost && d.info.Sys().(*syscall.Stat_t).Nlink == 1:
		// The file stays the same one, so that later writes of a server that holds it open are still seen.
		if err := l.View.Chmod(d.path, 0o600); err != nil {
			return err
		}
		return l.write(d.path, d.was, os.O_TRUNC)
	}
	if err := remove(l.View, d.path); err != nil {
		return err
	}
	return l.create(d.path, d.was)
}

// create makes a path, and everything under it, as its baseline has it.
func (l *layer) create(name string, e *entry) error {
	l.load(e, name)
	switch {
	case e == nil:
		return nil
	case e.contentLost:
		return fmt.Errorf("%q has changed, and is too large or too special to be put back", name)
	case e.mode.IsRegular():
		return l.write(name, e, os.O_CREATE|os.O_EXCL)
	case !e.mode.IsDir():
		return l.View.Symlink(string(e.data), name)
	}
	if err := l.View.Mkdir(name, dirMode); err != nil {
		return err
	}
	for _, child := range l.withExpected(nil, e, name, true) {
		child = path.Join(name, child)
		if err := l.create(child, l.expected(e, child)); err != nil {
			return err
		}
	}
	return l.View.Chmod(name, e.mode)
}

// write writes an entry's data to a file, and gives it the entry's mode and modification time.
func (l *layer) write(name string, e *entry, flags int) error {
	l.noteOwnOpen(name)
	f, err := l.View.OpenFile(name, os.O_WRONLY|openWithoutWaiting|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(e.data, 0) // unlike Write, it fails on a pipe that has taken the file's place
	return errors.Join(err, f.Chmod(e.mode), f.Close(), l.View.Chtimes(name, time.Time{}, e.modified))
}
