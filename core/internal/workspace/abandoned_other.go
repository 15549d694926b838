//go:build !unix

package workspace

import "os"

// This system cannot lock a folder, so abandoned workspaces cannot be recognized and are left.

// claim does nothing on this system.
func claim(*os.Root) (release func()) { return func() {} }

func removeAbandoned(string) {}
