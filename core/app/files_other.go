//go:build !unix

package app

import "io/fs"

// keepOwner does nothing, since a new file takes its access rights from its folder.
func keepOwner(string, fs.FileInfo) {}
