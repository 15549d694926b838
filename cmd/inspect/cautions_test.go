//go:build linux

package main

import "testing"

func TestATerminalIsToldOfAnUnconfinedStart(t *testing.T) {
	o := newOperator(t)
	const server = "cmd:{inspect} fixture honest"
	for _, args := range [][]string{
		{"diff", server, server, "--tool", "text_stats", "--bank", "8", "--save", "shop"},
		{"verify", "shop"},
		{"watch", "shop", "--once"},
	} {
		o.startUI(smallest, args...).press("", `(?s)Starting cmd:.* unconfined.*They are of: text_stats.*(?i:verified)`)
	}
}
