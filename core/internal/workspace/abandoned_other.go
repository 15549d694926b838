//go:build !unix

package workspace

import "os"

// This system cannot lock a folder, so abandoned workspaces cannot be recognized and are left.

func claim(*os.Root) (release func()) { return func() {} }

func removeAbandoned(string) {}
