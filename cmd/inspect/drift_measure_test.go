//go:build measure && linux

package main

import (
	"strconv"
	"testing"
)

func TestMeasureDriftAndReach(t *testing.T) {
	others := []string{
		"calc-old",
		"time-mcp",
		"@modelcontextprotocol/server-everything",
		"@modelcontextprotocol/server-sequential-thinking",
	}
	for seed := 1; seed <= 5; seed++ {
		t.Run("filesystem/"+strconv.Itoa(seed), func(t *testing.T) { checkFilesystemDrift(t, seed) })
		t.Run("memory/"+strconv.Itoa(seed), func(t *testing.T) { checkMemoryDrift(t, seed) })
		t.Run("reach/"+strconv.Itoa(seed), func(t *testing.T) { checkReach(t, seed, others) })
	}
}
