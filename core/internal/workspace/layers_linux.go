package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxKeptBytes bounds the contents that the baselines of all layers hold in memory.
const maxKeptBytes = 64 << 20

// Layer is a folder outside the workspace that a confined server may write in.
type Layer struct {
	// At is where the server finds it, and View shows what the server finds there, without the mounts inside it.
	At   string
	View *os.Root
	// Upper and Lower are nil unless View is an overlay of them.
	Upper, Lower *os.Root
	// Decoys are written into the folder. Opening one of them is reported.
	Decoys Seed
}

// Layers compares folders with their baselines and puts them back, as a [Workspace] does. It reads only those in which
// the kernel has reported a write. It is for one goroutine at a time.
type Layers struct {
	all           []*layer
	writes, opens *notifier
	layerOf       map[int]*layer // by watch of writes
	decoyOf       map[int]string // by watch of opens
	opened        map[string]bool
	openedByUs    map[string]bool
	bytesLeft     int64 // left of maxKeptBytes
}

type layer struct {
	Layer
	set *Layers
	// parent has the baseline of the whole folder as its child ".".
	parent entry
	// clean means that it was found equal to the baseline, and that no write has been reported since.
	clean bool
}

// WatchLayers writes the decoys and makes the present contents the baseline. It takes over the roots, even if it fails.
func WatchLayers(layers []Layer) (*Layers, error) {
	s := &Layers{
		layerOf: map[int]*layer{}, decoyOf: map[int]string{}, opened: map[string]bool{}, openedByUs: map[string]bool{},
		bytesLeft: maxKeptBytes,
	}
	var errs [2]error
	s.writes, errs[0] = newNotifier()
	s.opens, errs[1] = newNotifier()
	err := errors.Join(errs[:]...)
	for _, given := range layers {
		l := &layer{Layer: given, set: s}
		l.parent.set(".", &entry{mode: fs.ModeDir | dirMode, inLower: given.Lower != nil})
		s.all, err = append(s.all, l), errors.Join(err, l.writeDecoys())
	}
	if err == nil {
		s.keep()
		err = s.watchDecoys()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// writeDecoys creates the layer's files of made-up credentials.
func (l *layer) writeDecoys() error {
	top, err := l.Decoys.tree()
	if err != nil {
		return err
	}
	for name, n := range top.children {
		if err := l.create(name, entryOf(n)); err != nil {
			return err
		}
	}
	return nil
}

// watchDecoys watches the files themselves, so that opening one by another name is seen too.
func (s *Layers) watchDecoys() error {
	for _, l := range s.all {
		for _, f := range l.Decoys {
			if f.Dir {
				continue
			}
			watch, err := watchEntry(s.opens, l.View, path.Dir(f.Path), path.Base(f.Path), unix.IN_OPEN)
			if errors.Is(err, unix.ENOSPC) {
				return fmt.Errorf("watching files (see fs.inotify.max_user_watches): %w", err)
			}
			if err == nil { // otherwise the server has removed it
				s.decoyOf[watch] = path.Join(l.At, f.Path)
			}
		}
	}
	return nil
}

// watchEntry watches an entry of a folder of root.
func watchEntry(n *notifier, root *os.Root, folder, name string, events uint32) (int, error) {
	dir, err := openFolder(root, folder)
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	return n.add(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name), events)
}

func openFolder(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
}

// watch adds an inotify watch for writes in a folder. If that fails, it marks the layer as possibly changed.
func (l *layer) watch(root *os.Root, folder string) {
	watch, err := watchEntry(l.set.writes, root, folder, ".", writeEvents)
	if err != nil {
		l.clean = false
		return
	}
	l.set.layerOf[watch] = l
}

// eachWritten visits the layers that may differ from their baselines. What a visit opens does not count as opened.
func (s *Layers) eachWritten(visit func(*layer)) {
	s.writes.drain(func(watch int, mask uint32) {
		for _, l := range s.all {
			l.clean = l.clean && mask&unix.IN_Q_OVERFLOW == 0 && s.layerOf[watch] != l
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(s.layerOf, watch)
		}
	})
	for _, l := range s.all {
		if !l.clean {
			s.noteOpens()
			visit(l)
			s.noteOpens()
			clear(s.openedByUs)
		}
	}
}

// noteOpens reads the waiting events, and records which decoys the server opened.
func (s *Layers) noteOpens() {
	s.opens.drain(func(watch int, mask uint32) {
		switch name := s.decoyOf[watch]; {
		case mask&unix.IN_Q_OVERFLOW != 0:
			for _, name := range s.decoyOf {
				s.opened[name] = true
			}
		case mask&unix.IN_IGNORED != 0:
			delete(s.decoyOf, watch)
		case name != "" && !s.openedByUs[name]:
			s.opened[name] = true
		}
	})
}

// Opened returns the sorted absolute paths of the decoys that were opened since it was last called.
func (s *Layers) Opened() []string {
	if s.noteOpens(); len(s.opened) == 0 {
		return nil
	}
	defer clear(s.opened)
	return slices.Sorted(maps.Keys(s.opened))
}

// Changes lists how the layers differ from their baselines, sorted by absolute path.
func (s *Layers) Changes() []Change {
	var found []Change
	bytesLeft := int64(maxScanBytes)
	s.eachWritten(func(l *layer) {
		for _, d := range l.compare() {
			if len(found) >= maxChanges {
				found = append(found, Change{Path: l.At, Kind: Unread})
				return
			}
			c := l.describe(d, bytesLeft)
			c.Path = path.Join(l.At, d.path)
			found, bytesLeft = append(found, c), bytesLeft-int64(len(c.Data))
		}
	})
	slices.SortStableFunc(found, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return found
}

// describe converts a difference from the baseline to a Change, reading at most bytesLeft of content.
func (l *layer) describe(d difference, bytesLeft int64) Change {
	switch {
	case d.info == nil:
		return Change{Kind: Removed}
	case d.unread:
		return Change{Kind: Unread}
	}
	usual := fileMode
	if d.was.sameKind(d.info) {
		usual = d.was.mode.Perm()
	} else if d.info.IsDir() {
		usual = dirMode
	}
	l.noteOwnOpen(d.path)
	return describe(l.View, d.path, d.info, usual, bytesLeft)
}

// noteOwnOpen records that this process is about to open a file, so that it is not reported as an opened decoy.
func (l *layer) noteOwnOpen(name string) { l.set.openedByUs[path.Join(l.At, name)] = true }

// Keep makes the present contents the baseline.
func (s *Layers) Keep() {
	s.keep()
	_ = s.watchDecoys() // fails only for want of a watch on a decoy that the server has replaced with its own
}

// keep makes the files as they are now the baseline that later changes are measured from.
func (s *Layers) keep() {
	s.eachWritten(func(l *layer) {
		for _, d := range l.compare() {
			l.keep(d)
		}
	})
}

// Reset restores whatever differs from the baselines. It fails if that is a socket, a pipe or a file too large to have
// been kept; only a new process then has the baseline again.
func (s *Layers) Reset() error {
	var errs []error
	s.eachWritten(func(l *layer) {
		if err := l.reset(); err != nil {
			errs = append(errs, fmt.Errorf("resetting %s: %w", l.At, err))
		}
		if len(l.Decoys) > 0 {
			errs = append(errs, s.watchDecoys())
		}
	})
	return errors.Join(errs...)
}

// Close releases the folders.
func (s *Layers) Close() {
	for _, n := range []*notifier{s.writes, s.opens} {
		if n != nil {
			n.close()
		}
	}
	for _, l := range s.all {
		l.Close()
	}
}

// Close closes the roots.
func (l Layer) Close() {
	for _, root := range []*os.Root{l.View, l.Upper, l.Lower} {
		if root != nil {
			_ = root.Close()
		}
	}
}
