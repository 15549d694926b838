package app

import (
	"context"
	"errors"
	"time"
)

// ReviewRequest asks what an MCP server does, with no reference. The server always runs in the sandbox.
type ReviewRequest struct {
	// Endpoint is a spelling, or the name of an entry of Config or of a discovered config.
	Endpoint, Config string
	// Save, if set, keeps the run as a reference of that name, unless a finding refuses the server.
	Save string
	// Readable, WorkspaceFrom, Tools, Bank, ProbesFile, AnswersFile and Time are as in an [AdmitRequest].
	Readable                []string
	WorkspaceFrom           string
	Tools                   []string
	Bank                    int
	ProbesFile, AnswersFile string
	Time                    time.Duration
	Seed                    *uint64
	Limits
}

// Review starts a review. Its first step lists the server's tools, and calls none.
func (a *App) Review(_ context.Context, _ ReviewRequest) (*Live, error) {
	return nil, errors.New("this version cannot run a review")
}
