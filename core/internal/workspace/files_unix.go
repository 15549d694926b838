//go:build unix

package workspace

import (
	"io/fs"
	"syscall"
)

const openWithoutWaiting = syscall.O_NONBLOCK

func permOf(info fs.FileInfo, _ fs.FileMode) fs.FileMode { return info.Mode().Perm() }
