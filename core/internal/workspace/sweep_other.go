//go:build !unix

package workspace

import "os"

// This system cannot lock a folder, so an abandoned workspace is not known for one.

func claim(*os.Root) (release func()) { return func() {} }

func sweep(string) {}
