package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"touchstone/core/internal/paths"
)

// While the confined file system is built, the real one is at oldRoot.
const (
	oldRoot = "/old"
	newRoot = "/new"
)

// The modes of what the launcher makes.
const (
	fileMode = 0o644
	dirMode  = 0o755
)

// scratchOptions bounds each private folder, all of which live in memory.
const scratchOptions = "size=512m,nr_inodes=200k,mode=0755"

func scratchFolders() []string { return []string{"/tmp", "/var/tmp", "/run", "/dev/shm", Home} }

// devices lists the device files that a sandboxed server gets.
func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

// buildRoot replaces the file system by an empty one that shows only what the
// plan lists.
func (l launcher) buildRoot() error {
	for _, step := range []func() error{
		moveRootAside, l.mountPrivate, l.writeSettings, l.mountReadable, l.mountWorkspace, l.installAuthority,
		l.coverConcealedFiles, enterNewRoot,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// moveRootAside moves the real file system to oldRoot, and mounts an empty one at newRoot.
func moveRootAside() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	const staging = "/tmp" // any folder will do: the pivot uncovers it again
	if err := errors.Join(
		mountScratch(staging), os.Mkdir(staging+oldRoot, dirMode), os.WriteFile(staging+"/locked", nil, 0),
	); err != nil {
		return err
	}
	if err := unix.PivotRoot(staging, staging+oldRoot); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	return mountScratch(newRoot)
}

// mountScratch creates dir and mounts a tmpfs on it.
func mountScratch(dir string) error {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, scratchOptions); err != nil {
		return fmt.Errorf("mounting %s: %w", dir, err)
	}
	return nil
}

// mountPrivate mounts the private folders, the devices and /proc.
func (l launcher) mountPrivate() error {
	var errs []error
	for _, dir := range scratchFolders() {
		errs = append(errs, l.mountWritable(dir))
	}
	for _, device := range devices() {
		errs = append(errs, bind(oldRoot+device, newRoot+device, unix.MOUNT_ATTR_RDONLY))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		errs = append(errs, os.Symlink("/proc/self/fd"+target, newRoot+"/dev/"+name))
	}
	errs = append(errs, os.Mkdir(newRoot+"/proc", dirMode))
	// Inside some containers a new /proc is forbidden. A server then has none,
	// which confines it more, not less.
	_ = unix.Mount("proc", newRoot+"/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	return errors.Join(errs...)
}

// writeSettings writes the files of /etc that describe the user and name lookup.
func (l launcher) writeSettings() error {
	errs := []error{os.Mkdir(newRoot+"/etc", dirMode)}
	settings := map[string]string{
		"passwd":        fmt.Sprintf("user:x:%d:%[1]d::%s:/bin/sh\n", confinedID, Home),
		"group":         fmt.Sprintf("user:x:%d:\n", confinedID),
		"hosts":         "127.0.0.1 localhost\n::1 localhost\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
	}
	if l.Watch != nil {
		settings["nsswitch.conf"] = "passwd: files\ngroup: files\nhosts: files dns\n"
		settings["resolv.conf"] = "nameserver 127.0.0.53\n"
	}
	for name, text := range settings {
		errs = append(errs, os.WriteFile(newRoot+"/etc/"+name, []byte(text), fileMode))
	}
	return errors.Join(errs...)
}

// mountReadable puts each planned path into the new root: as an empty folder, an overlay, a bind mount or a link.
func (l launcher) mountReadable() error {
	for _, m := range l.Mounts {
		at := newRoot + m.Path
		var err error
		switch {
		case m.Empty:
			err = l.mountWritable(m.Path)
		case m.Layer:
			err = l.mountLayer(m.Path)
		case m.Write:
			err = bind(oldRoot+m.Path, at, unix.MOUNT_ATTR_NODEV)
		case m.Link == "":
			err = bind(oldRoot+m.Path, at, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
		case !paths.Exists(at): // a private folder wins over a link of the same name
			err = errors.Join(os.MkdirAll(filepath.Dir(at), dirMode), os.Symlink(m.Link, at))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mountWorkspace makes the workspace's parent read-only, so that a write just
// outside the workspace fails instead of lingering unseen.
func (l launcher) mountWorkspace() error {
	if l.Workspace == "" {
		return nil
	}
	parent := newRoot + filepath.Dir(l.WorkspaceAt)
	if err := mountScratch(parent); err != nil {
		return err
	}
	if err := bind(oldRoot+l.Workspace, newRoot+l.WorkspaceAt, unix.MOUNT_ATTR_NODEV); err != nil {
		return err
	}
	return unix.MountSetattr(-1, parent, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// coverConcealedFiles mounts an unreadable file over each file that no server may see.
func (l launcher) coverConcealedFiles() error {
	for _, file := range l.Concealed {
		if !paths.IsFile(newRoot + file) {
			continue
		}
		if err := l.pinFolder(filepath.Dir(file)); err != nil {
			return err
		}
		if err := bind("/locked", newRoot+file, unix.MOUNT_ATTR_RDONLY); err != nil {
			return err
		}
	}
	return nil
}

// pinFolder makes a mount point of dir and of each folder above it that the server could rename. Otherwise it could
// move a covered file away, and put its own in that place.
func (l launcher) pinFolder(dir string) error {
	above := filepath.Dir(dir)
	if above == dir ||
		!slices.ContainsFunc(l.Mounts, func(m mount) bool { return m.Write && paths.Within(above, m.Path) }) {
		return nil
	}
	if err := l.pinFolder(above); err != nil {
		return err
	}
	return bind(newRoot+dir, newRoot+dir, 0)
}

// enterNewRoot makes newRoot the root, and lets go of the real file system.
func enterNewRoot() error {
	for _, step := range []func() error{
		func() error {
			return unix.MountSetattr(-1, newRoot, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		},
		func() error { return unix.Chdir(newRoot) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return unix.Chdir("/") },
	} {
		if err := step(); err != nil {
			return fmt.Errorf("entering the new root: %w", err)
		}
	}
	return nil
}

// bind shows source, and every mount under it, at target with the given attributes.
func bind(source, target string, attributes uint64) error {
	var err error
	switch {
	case paths.Exists(target):
	case paths.IsDir(source):
		err = os.MkdirAll(target, dirMode)
	default:
		err = errors.Join(os.MkdirAll(filepath.Dir(target), dirMode), os.WriteFile(target, nil, fileMode))
	}
	if err == nil {
		err = unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err == nil {
		err = unix.MountSetattr(
			-1, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NOSUID},
		)
	}
	if err != nil {
		return fmt.Errorf("mounting %s: %w", target[len(newRoot):], err)
	}
	return nil
}
