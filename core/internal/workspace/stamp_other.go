//go:build !linux

package workspace

import "io/fs"

// stampOf returns the metadata by which a change to a file is noticed. It relies on the modification time, which any
// write moves away from the seed's.
func stampOf(info fs.FileInfo) stamp {
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified, mode: info.Mode()}
}
