//go:build !linux

package workspace

import "io/fs"

// stampOf goes by the modification time, which any write moves off the seed's.
func stampOf(info fs.FileInfo) stamp {
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified, mode: info.Mode()}
}
