//go:build !unix

package workspace

import "io/fs"

const openWithoutWaiting = 0

// permOf returns usual, since this system keeps no permission bits.
func permOf(_ fs.FileInfo, usual fs.FileMode) fs.FileMode { return usual }
