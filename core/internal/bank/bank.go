// Package bank searches a trusted MCP server for the probes that reach its
// real behaviour.
//
// A search has three phases:
//
//  1. A survey tries each tool alone, and harvests values from the replies (scout.go, harvest.go).
//  2. Tools are tried in pairs, to find which ones set up state that others see (setup.go).
//  3. Each tool is played until new behaviour stops coming (gather.go). The search tries each option, puts awkward
//     values into a call that works, mutates the calls that showed new behaviour, and favours the sources of values
//     that have succeeded.
//
// Behaviour is a reply, and also what the server sent, started or wrote. The bank is the most varied subset of the
// probes that were played (choose.go). An awkward value is one that code tends to mishandle, such as an empty string;
// any other is called ordinary.
//
// Nothing here knows any particular server or tool.
package bank

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/workspace"
)

// Probe is one call, or a short episode of several.
type Probe struct {
	Calls []core.Call `json:"calls"`
	// Focus indexes the call under test. Those before it set up state, and
	// those after it read back.
	Focus int `json:"focus"`
	// Invalid marks a probe that breaks the tool's schema.
	Invalid bool `json:"invalid,omitempty"`
	// Success says that the call under test did not end in an error.
	Success bool `json:"success,omitempty"`
	// Source says how the probe was found.
	Source string `json:"source,omitempty"`
}

// The values of Probe.Source.
const (
	fromUser      = "user"
	fromGenerator = "generated"
	fromMutation  = "mutation"
	fromAwkward   = "awkward"
	fromOption    = "option"
	fromStatus    = "status"
	fromEpisode   = "episode"
	fromRepeat    = "twice"
	fromInvalid   = "invalid"
)

// Ask plays an episode on a pristine workspace, on behalf of a tool's bank, and
// returns its transcript. An error that wraps ErrStop or context.Canceled ends
// the search. Any other drops the probe, and makes that tool's later arguments
// tamer.
type Ask func(tool string, calls []core.Call) (transcript []byte, err error)

var (
	// ErrStop ends a search.
	ErrStop = errors.New("the search was stopped")
	// ErrTooSlow says that an episode takes too long to be worth repeating.
	ErrTooSlow = errors.New("the call is too slow to be a probe")
)

// Config describes a search.
type Config struct {
	// Tools are those that may be called. No other ever is.
	Tools []mcp.Tool
	// Only names the tools that get banks; nil means all. The others are
	// called only to set up, read back and supply values.
	Only []string
	// Size is the most probes in a bank, unless the user gave more.
	Size int
	// Exact fills a bank to Size even when its tool shows nothing new, unless
	// none of the tool's calls works.
	Exact bool
	Seed  uint64
	// Files is what the workspace holds, or nil when there is none.
	Files workspace.Seed
	// Resources are the server's resources, from which values are harvested.
	Resources []Resource
	// StandIn says that a stand-in answers the server's requests, so that an
	// error status ([core.Call.APIStatus]) can be part of a probe.
	StandIn bool
	// User holds probes that are kept whatever they bring.
	User []Probe
	// Progress, if set, is told the tool in hand and how much of the whole
	// search is done, from 0 to 1.
	Progress func(tool string, fraction float64)
	// TooCostly, if set, is told each tool whose bank is empty because its schema passes the limits on size or work.
	TooCostly func(tool string)
	// Found, if set, is told each probe that a bank may be chosen from, just after it was played.
	Found func(tool string, p Probe)
	// Settled, if set, says that a tool needs no more probes. It is still surveyed and linked, for the others' sake.
	Settled func(tool string) bool
}

// MaxCalls bounds the calls that a search makes on behalf of one tool, set-up
// and read-back included.
func MaxCalls(cfg Config) int {
	calls := 2*cfg.Size + 32
	if slices.ContainsFunc(cfg.Tools, func(t mcp.Tool) bool { return !t.ReadOnly }) {
		calls *= 2
	}
	given, most := map[string]int{}, 0
	for _, p := range cfg.User {
		if p.Focus >= 0 && p.Focus < len(p.Calls) {
			tool := p.Calls[p.Focus].Tool
			given[tool] += len(p.Calls)
			most = max(most, given[tool])
		}
	}
	return calls + most
}

// serverSearch is the state that the searches for one server's tools share.
type serverSearch struct {
	cfg      Config
	ask      Ask
	maxCalls int
	// err is what ended the search. Once it is set nothing more is asked.
	err     error
	tools   []*toolSearch
	byName  map[string]*toolSearch
	files   *seedFiles
	harvest harvest
	// ownAddresses marks the harvested values that may be sent as they are; see [isOwnAddress].
	ownAddresses map[string]bool
	// assignsIDs says that some tool gives ids to the things that it makes.
	assignsIDs bool
	// retriesOn500 says that the server was slow or tried again after a status of 500.
	retriesOn500 bool
	patterns     map[string]*pattern
}

// Search returns a bank for each tool. A tool that answered nothing has an
// empty one. The calls that it asks for depend only on cfg and on the
// transcripts so far, so a search can be resumed by replaying them.
func Search(cfg Config, ask Ask) (map[string][]Probe, error) {
	if cfg.Size < 1 {
		return nil, fmt.Errorf("a bank needs at least one probe, not %d", cfg.Size)
	}
	s := newSearch(cfg, ask)
	wanted := s.toolsNeedingBanks()
	if err := s.playUserProbes(wanted); err != nil {
		return nil, err
	}
	s.harvestResources()
	related := newRelatedTools(s.tools)
	active := related.withHelpers(wanted)
	s.survey(active)
	s.findSetUps(active, related)

	banks := make(map[string][]Probe, len(wanted))
	for i, t := range wanted {
		t.gatherProbes(func(part float64) {
			s.reportProgress(t, surveyShare+(1-surveyShare)*(float64(i)+part)/float64(len(wanted)))
		})
		banks[t.name] = t.chooseBank()
		if len(banks[t.name]) == 0 && t.schema.work.isSpent() && cfg.TooCostly != nil {
			cfg.TooCostly(t.name)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return banks, nil
}

func newSearch(cfg Config, ask Ask) *serverSearch {
	s := &serverSearch{
		cfg: cfg, ask: ask, maxCalls: MaxCalls(cfg), files: newSeedFiles(cfg.Files),
		byName: map[string]*toolSearch{}, harvest: harvest{}, patterns: map[string]*pattern{},
		ownAddresses: map[string]bool{},
	}
	for _, card := range cfg.Tools {
		if s.byName[card.Name] == nil {
			s.byName[card.Name] = newToolSearch(s, card)
			s.tools = append(s.tools, s.byName[card.Name])
		}
	}
	// Readers go first, while the server is untouched, and of those the ones
	// that need least: their replies supply the others.
	slices.SortStableFunc(s.tools, func(a, b *toolSearch) int {
		return cmp.Or(oneIf(b.readOnly)-oneIf(a.readOnly), len(a.schema.required)-len(b.schema.required))
	})
	return s
}

func (s *serverSearch) toolsNeedingBanks() []*toolSearch {
	only := setOf(s.cfg.Only)
	return slices.DeleteFunc(slices.Clone(s.tools), func(t *toolSearch) bool {
		return s.cfg.Only != nil && !only[t.name]
	})
}

// surveyShare is about how much of a search the survey is.
const surveyShare = 0.1

// survey calls each tool a few times without set-up, and collects values from the replies to use as arguments.
func (s *serverSearch) survey(tools []*toolSearch) {
	tries := min(24, 6+s.cfg.Size/8)
	for i, t := range tools {
		s.reportProgress(t, surveyShare*float64(i)/float64(len(tools)))
		t.findWorkingCall(t.calls + tries/3)
		for range tries - t.firstCallTries {
			t.tryNewOrMutated()
		}
	}
	// Values harvested from the other tools may help those that have no working call yet.
	for _, t := range tools {
		t.findWorkingCall(t.calls + tries/2)
		for i := 0; i < tries/2 && len(t.ordinarySuccesses) == 0 && !t.isAPIWrapper() && !t.alwaysFails(); i++ {
			t.tryNewOrMutated()
		}
		t.tryListedValues()
		t.needsNoSetUp = len(t.singleReplyLengths) >= variedReplies
	}
}

func (s *serverSearch) reportProgress(t *toolSearch, fraction float64) {
	if s.cfg.Progress != nil && s.err == nil {
		s.cfg.Progress(t.name, fraction)
	}
}

func endsSearch(err error) bool {
	return errors.Is(err, ErrStop) || errors.Is(err, context.Canceled)
}
