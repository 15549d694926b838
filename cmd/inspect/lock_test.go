//go:build linux

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestLockScripts(t *testing.T) {
	sandboxOperator(t)
	testscript.Run(t, scripts("testdata/lock"))
}
