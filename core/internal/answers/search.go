package answers

import (
	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// MaxPlays is the most plays that the search spends on one tool.
const MaxPlays = 60

// Play makes the calls while the stand-in gives the answers of with. An error ends the search of the tool.
type Play func(calls []core.Call, with Set) (transcript.Transcript, error)

// Searcher looks for answers that let tools succeed. It keeps what it learns from tool to tool.
type Searcher struct{ set Set }

// NewSearcher starts from the given answers. codeFolders hold the server's own code.
func NewSearcher(start Set, codeFolders []string) *Searcher { return &Searcher{set: start} }

// Tool searches for the answers of one tool. The probes made it send a request, and the best comes first.
func (s *Searcher) Tool(card mcp.Tool, probes [][]core.Call, play Play) {}

// Set returns the answers found so far.
func (s *Searcher) Set() Set { return s.set }
