package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"touchstone/core/internal/paths"
)

// maxForeignFolders bounds the folders of one installation that are made writable although another user owns them.
const maxForeignFolders = 200

// mountWritable mounts an empty private folder, which the parent of a watched server gets to see.
func (l launcher) mountWritable(dir string) error {
	if err := mountScratch(newRoot + dir); err != nil || l.Watch == nil {
		return err
	}
	view, err := viewOf(newRoot + dir)
	if err != nil {
		return err
	}
	return l.parent.send(message{Kind: sendFolder, Path: dir}, view)
}

// viewOf returns a descriptor of a detached copy of the mount at dir, which later mounts inside dir do not affect.
func viewOf(dir string) (int, error) {
	return unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
}

// mountLayer shows a real folder under a layer in memory, which takes all writes.
func (l launcher) mountLayer(dir string) error {
	err := l.overlay(dir)
	if errors.Is(err, unix.EINVAL) {
		err = fmt.Errorf("%w; move the server to a folder that has no other mount inside it", err)
	}
	if err != nil {
		return fmt.Errorf("laying a throwaway layer (overlayfs) over %s: %w", dir, err)
	}
	return nil
}

// overlay mounts the layer over dir, and sends its descriptors to the parent.
func (l launcher) overlay(dir string) error {
	scratch, err := os.MkdirTemp("/", "layer")
	if err != nil {
		return err
	}
	// The link keeps commas and colons of the folder's name out of the mount's options.
	lower, upper, work := scratch+"/lower", scratch+"/upper", scratch+"/work"
	err = errors.Join(mountScratch(scratch), os.Symlink(oldRoot+dir, lower), os.Mkdir(upper, dirMode),
		os.Mkdir(work, dirMode), os.MkdirAll(newRoot+dir, dirMode))
	if err != nil {
		return err
	}
	if err := l.Watch.fillUpper(dir, upper); err != nil {
		return err
	}
	options := fmt.Sprintf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", lower, upper, work)
	if err := unix.Mount("overlay", newRoot+dir, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return err
	}
	view, err := viewOf(newRoot + dir)
	if err != nil {
		return err
	}
	written, err := viewOf(upper)
	if err != nil {
		return err
	}
	return l.parent.send(message{Kind: sendLayer, Path: dir}, view, written)
}

// fillUpper prepares the upper folder of the layer over dir. A folder that is there already belongs to the server,
// whoever owns the real one, and a device numbered zero hides the real entry of its name.
func (w *watchPlan) fillUpper(dir, upper string) error {
	inUpper := func(p string) string { return upper + strings.TrimPrefix(p, dir) }
	absent := slices.Compact(slices.Sorted(slices.Values(w.Absent)))
	var errs []error
	for _, code := range w.Code {
		if !paths.Within(code, dir) {
			continue
		}
		for _, folder := range foreignFolders(code) {
			if !paths.WithinAny(folder, absent) {
				errs = append(errs, os.MkdirAll(inUpper(folder), dirMode))
			}
		}
	}
	for i, p := range absent {
		if p != dir && paths.Within(p, dir) && paths.Exists(oldRoot+p) && !hiddenBy(p, absent[:i], dir) {
			errs = append(errs, os.MkdirAll(filepath.Dir(inUpper(p)), dirMode), unix.Mknod(inUpper(p), unix.S_IFCHR, 0))
		}
	}
	return errors.Join(errs...)
}

// hiddenBy reports whether p lies in one of the absent paths that are below dir.
func hiddenBy(p string, absent []string, dir string) bool {
	return slices.ContainsFunc(absent, func(outer string) bool {
		return len(outer) > len(dir) && paths.Within(p, outer)
	})
}

// foreignFolders returns the folders of an installation that the user could not write in, the nearest first. It leaves
// out its dependencies, which are too many.
func foreignFolders(code string) []string {
	if unix.Access(oldRoot+code, unix.W_OK) == nil {
		return nil
	}
	folders := []string{code}
	for i := 0; i < len(folders); i++ {
		if slices.Contains([]string{"node_modules", "site-packages", ".git"}, filepath.Base(folders[i])) {
			continue
		}
		entries, _ := os.ReadDir(oldRoot + folders[i])
		for _, entry := range entries {
			folder := filepath.Join(folders[i], entry.Name())
			if entry.IsDir() && len(folders) < maxForeignFolders &&
				unix.Access(oldRoot+folder, unix.R_OK|unix.X_OK) == nil {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}
