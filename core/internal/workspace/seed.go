package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/paths"
)

// Limits on a seed, which is stored with each reference and copied for each server.
const (
	maxSeedFiles = 10_000
	maxSeedBytes = 32 << 20
	maxDepth     = 64
)

// The modes of a File that names none.
const (
	fileMode fs.FileMode = 0o644
	dirMode  fs.FileMode = 0o755
)

// File is a file, a folder or a symbolic link.
type File struct {
	// Path is relative to the workspace, with forward slashes.
	Path string `json:"path"`
	Data []byte `json:"data,omitempty"`
	// Mode holds permission bits; zero means 0644, or 0755 for a folder.
	Mode fs.FileMode `json:"mode,omitempty"`
	Dir  bool        `json:"dir,omitempty"`
	// Link is the target of a symbolic link.
	Link string `json:"link,omitempty"`
}

// Seed is what a fresh workspace holds. Parent folders may be left out.
type Seed []File

// perm returns the permissions to create the file with. Its owner can always read it.
func (f File) perm() fs.FileMode {
	switch {
	case f.Dir:
		return dirMode
	case f.Mode != 0:
		return f.Mode.Perm() | 0o400
	}
	return fileMode
}

// SeedFrom copies a folder. It leaves out sockets, devices, links that lead
// out of the folder, and whatever was passed to [paths.Conceal].
func SeedFrom(dir string) (Seed, error) {
	seed, err := readFolder(dir)
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("cannot seed a workspace from %s: %w", dir, err),
			"name a small, readable folder of sample files")
	}
	return seed, nil
}

// readFolder copies a folder's files into a seed, leaving out concealed paths. It fails past the limits on files and
// bytes.
func readFolder(dir string) (Seed, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	base, hidden := paths.Real(dir), paths.Concealed()
	seed, bytesLeft := Seed{}, int64(maxSeedBytes)
	err = fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == "." || paths.WithinAny(filepath.Join(base, name), hidden) {
			return err
		}
		if len(seed) == maxSeedFiles {
			return fmt.Errorf("it holds more than %d files", maxSeedFiles)
		}
		f, keep, err := readEntry(root, name, d, bytesLeft)
		if keep {
			seed, bytesLeft = append(seed, f), bytesLeft-int64(len(f.Data))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	_, err = seed.tree()
	return seed, err
}

// readEntry reads one entry of a folder for a seed. keep is false for one that a seed leaves out.
func readEntry(root *os.Root, name string, d fs.DirEntry, bytesLeft int64) (f File, keep bool, err error) {
	f.Path = name
	switch {
	case d.IsDir():
		f.Dir = true
	case d.Type() == fs.ModeSymlink:
		if f.Link, err = root.Readlink(name); err != nil || linkLeaves(f) {
			return f, false, err
		}
	case d.Type().IsRegular():
		info, err := d.Info()
		if err != nil {
			return f, false, err
		}
		if info.Size() > bytesLeft {
			return f, false, fmt.Errorf("it holds more than %d MB", maxSeedBytes>>20)
		}
		if info.Mode().Perm() != fileMode {
			f.Mode = info.Mode().Perm()
		}
		if f.Data, err = readRegular(root, name, bytesLeft); err != nil {
			return f, false, err
		}
	default:
		return f, false, nil
	}
	return f, true, nil
}

// linkLeaves reports whether a link may lead out of the workspace. A ".." that
// follows a name may, since that name could be a link itself.
func linkLeaves(f File) bool {
	descent := f.Link
	for strings.HasPrefix(descent, "../") {
		descent = descent[len("../"):]
	}
	return path.IsAbs(f.Link) || filepath.IsAbs(f.Link) || !filepath.IsLocal(path.Join(path.Dir(f.Path), f.Link)) ||
		strings.Contains(descent+"/", "/../")
}

// readRegular reads at most limit bytes. It neither blocks on nor reads from a
// pipe or a device that has taken the file's place.
func readRegular(root *os.Root, name string, limit int64) ([]byte, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|openWithoutWaiting, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	data := make([]byte, min(info.Size(), limit))
	n, err := io.ReadFull(f, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return data[:n], err
}

// tree checks the seed, which may come from somebody else's reference, and
// returns its top folder.
func (s Seed) tree() (*node, error) {
	if len(s) > maxSeedFiles {
		return nil, fmt.Errorf("the seed holds more than %d files", maxSeedFiles)
	}
	top, size := &node{File: File{Dir: true}}, 0
	for _, f := range s {
		if size += len(f.Data); size > maxSeedBytes {
			return nil, fmt.Errorf("the seed holds more than %d MB", maxSeedBytes>>20)
		}
		if err := top.add(f); err != nil {
			return nil, fmt.Errorf("seed file %q %w", f.Path, err)
		}
	}
	return top, nil
}

// add inserts a file into the tree, with any missing parent folders. It refuses a duplicate, and a path or link that
// leaves the workspace.
func (n *node) add(f File) error {
	if _, err := filepath.Localize(f.Path); err != nil || f.Path == "." {
		return errors.New("is not a plain path inside the workspace")
	}
	if f.Link != "" && (f.Dir || linkLeaves(f)) {
		return errors.New("links to somewhere outside the workspace")
	}
	parts := strings.Split(f.Path, "/")
	if len(parts) > maxDepth {
		return fmt.Errorf("is more than %d folders deep", maxDepth)
	}
	for _, name := range parts[:len(parts)-1] {
		if n.children[name] == nil {
			n.addChild(name, File{Path: path.Join(n.Path, name), Dir: true})
		}
		if n = n.children[name]; !n.Dir {
			return errors.New("lies under something that is not a folder")
		}
	}
	name := parts[len(parts)-1]
	if old := n.children[name]; old == nil {
		n.addChild(name, f)
	} else if !old.Dir || !f.Dir {
		return errors.New("is listed twice")
	}
	return nil
}
